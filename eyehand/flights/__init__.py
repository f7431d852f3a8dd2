"""Measured flights of a ball, as the commands read them."""
