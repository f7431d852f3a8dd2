"""Juggling on a flat paddle that only translates: estimation, strategy and control."""
