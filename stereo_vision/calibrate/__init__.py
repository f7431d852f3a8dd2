"""Lenses, stereo pairs and camera poses from views of a printed board."""
