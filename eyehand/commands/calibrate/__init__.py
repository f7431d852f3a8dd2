"""Calibrate cameras, or a running robot."""
