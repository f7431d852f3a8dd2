"""Simulated plants, sensors and referees: the only code that knows the truth."""

import os
from ctypes.util import find_library

import eyehand_core.compatibility  # noqa: F401

# MuJoCo reads this on import, and its own default needs a screen.
if "MUJOCO_GL" not in os.environ and find_library("OSMesa"):
    os.environ["MUJOCO_GL"] = "osmesa"
