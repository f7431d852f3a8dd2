"""Follows balls through the frames of any number of cameras and marker systems."""
