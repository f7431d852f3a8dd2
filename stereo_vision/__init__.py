"""Cameras to a predicted flight: detect, track, predict and calibrate."""
