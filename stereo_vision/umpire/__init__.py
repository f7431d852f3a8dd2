"""Keeping the score of a game from the tracked ball alone."""
