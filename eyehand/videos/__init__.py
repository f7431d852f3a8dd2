"""The files around `eyehand track`: videos, calibration folders, marks, and drawn tracks."""
