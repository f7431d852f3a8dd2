"""Cameras to a predicted flight: detect, track, predict and calibrate."""

import eyehand_core.compatibility  # noqa: F401
