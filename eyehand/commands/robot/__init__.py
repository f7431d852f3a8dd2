"""Draft, check and place your own robot."""
