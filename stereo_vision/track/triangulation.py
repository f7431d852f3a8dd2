"""Where two cameras' rays meet: the start of a new track."""

import math
from typing import NamedTuple

import numpy as np

from eyehand_core.arrays import Array
from stereo_vision.track.sensing import NEAREST_DEPTH_M, SensorFrame

SMALLEST_PARALLAX_RAD = 0.01  # nearer to parallel, two rays say nothing of the depth


class RayCrossing(NamedTuple):
    """Where two rays come closest."""

    point: Array
    """Halfway between them, in the tracker's frame."""
    gap: float
    """Between them there, in m."""
    distance: float
    """From the cameras, on average, in m."""


def triangulate(
    first: SensorFrame, first_index: int, second: SensorFrame, second_index: int
) -> RayCrossing | None:
    """Return where two rays come closest; None if they are nearly parallel or meet behind."""
    one = _direction(first, first_index)
    other = _direction(second, second_index)
    cosine = one @ other
    sine_squared = 1.0 - cosine * cosine
    if sine_squared < SMALLEST_PARALLAX_RAD**2:
        return None
    baseline = second.sensor_position - first.sensor_position
    along_one = one @ baseline
    along_other = other @ baseline
    length = (along_one - cosine * along_other) / sine_squared
    other_length = (cosine * along_one - along_other) / sine_squared
    if min(length, other_length) < NEAREST_DEPTH_M:
        return None
    gap = baseline + other_length * other - length * one
    point = first.sensor_position + length * one + 0.5 * gap
    return RayCrossing(point, math.hypot(*gap), float(length + other_length) / 2)


def _direction(frame: SensorFrame, index: int) -> Array:
    """Return a ray's unit vector in the tracker's frame."""
    x, y = frame.detections[index].tolist()
    direction: Array = frame.sensor_to_world[:3, :3] @ np.array((x, y, 1.0))
    return direction / math.hypot(x, y, 1.0)
