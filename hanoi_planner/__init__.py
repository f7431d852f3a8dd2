"""The Tower of Hanoi by camera: puzzle solver, perception, grasps, motion and sequencing."""

import eyehand_core.compatibility  # noqa: F401
