"""Measured flights of a ball, for the commands and the Python API."""
