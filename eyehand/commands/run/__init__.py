"""Simulate a task, and report what the referee saw."""
