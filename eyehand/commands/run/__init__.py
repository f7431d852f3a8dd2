"""Simulate a task in lock-step, and report what the referee saw."""
