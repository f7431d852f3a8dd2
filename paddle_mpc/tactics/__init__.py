"""Choosing each shot of a game."""
