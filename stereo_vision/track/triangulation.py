"""Where two cameras' rays meet: the start of a new track."""

import math

import numpy as np

from eyehand_core.arrays import Array
from stereo_vision.track.sensing import NEAREST_DEPTH, SensorFrame

SMALLEST_PARALLAX = 0.01  # rad


def triangulate(
    first: SensorFrame, first_index: int, second: SensorFrame, second_index: int
) -> tuple[Array, float, float] | None:
    """Return the point between two rays, the gap between them (m) and their mean length (m).

    None when the rays are nearly parallel, or come closest behind a camera.
    """
    one, other = _direction(first, first_index), _direction(second, second_index)
    origin = first.sensor_to_world[:3, 3]
    baseline = second.sensor_to_world[:3, 3] - origin
    cosine, along_one, along_other = one @ other, one @ baseline, other @ baseline
    sine_squared = 1.0 - cosine * cosine
    if sine_squared < SMALLEST_PARALLAX**2:
        return None
    length = (along_one - cosine * along_other) / sine_squared
    other_length = (cosine * along_one - along_other) / sine_squared
    if min(length, other_length) < NEAREST_DEPTH:
        return None
    gap = baseline + other_length * other - length * one
    return origin + length * one + 0.5 * gap, math.hypot(*gap), float(length + other_length) / 2


def _direction(frame: SensorFrame, index: int) -> Array:
    x, y = frame.detections[index].tolist()
    direction: Array = frame.sensor_to_world[:3, :3] @ np.array((x, y, 1.0))
    return direction / math.hypot(x, y, 1.0)
