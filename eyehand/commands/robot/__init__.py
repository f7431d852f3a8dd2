"""Draft and check the profile of your own robot, and find where to bolt it."""
