"""Draft and check the profile of your own robot."""
