"""Numbers out of the parts of decoded messages."""

from typing import Any

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.geometry import pose_of

# What a message raises whose type has the name that we know, and other fields or lengths.
MALFORMED = (AttributeError, LookupError, TypeError, ValueError, ArithmeticError, RecursionError)


def seconds(stamp: Any) -> float:
    """Return a time or a duration in seconds."""
    return stamp.sec + stamp.nanosec / 1e9


def xyz(point: Any) -> Array:
    """Return a point or a vector as an array."""
    return np.array([point.x, point.y, point.z])


def xyzw(turn: Any) -> Array:
    """Return a quaternion as an array, scalar last."""
    return np.array([turn.x, turn.y, turn.z, turn.w])


def placement(position: Array, quaternion: Array) -> Array:
    """Return the 4 x 4 pose. Raises `ValueError` for a quaternion that is zero."""
    if not np.linalg.norm(quaternion) > 0:
        raise ValueError("the quaternion has no length")
    return pose_of(position, quaternion)
