"""Simulated plants, sensors and referees: the only code that knows the truth."""

import os
from ctypes.util import find_library

import eyehand_core.compatibility  # noqa: F401

# MuJoCo reads this on import, and its own default needs a screen.
if "MUJOCO_GL" not in os.environ and find_library("OSMesa"):
    os.environ["MUJOCO_GL"] = "osmesa"


def put_off_opengl() -> None:
    """Keep MuJoCo from loading OSMesa's 70 MB on import. Only `cameras.render` can then draw."""
    if os.environ.get("MUJOCO_GL") == "osmesa":
        os.environ["MUJOCO_GL"] = "disable"
