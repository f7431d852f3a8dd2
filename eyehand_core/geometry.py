"""The `world` frame's name, and conversions between quaternions and matrices.

ROS and SciPy order a quaternion `xyzw`; MuJoCo and Viser order it `wxyz`. Every process imports
this module, so it does without SciPy, which would add 20 MB to each.
"""

import math
from collections.abc import Sequence

import numpy as np

from eyehand_core.arrays import Array

WORLD = "world"


def pose_of(position: Sequence[float] | Array, xyzw: Sequence[float] | Array) -> Array:
    """Return a position and a quaternion as a 4 x 4 matrix; NaN for one of no length."""
    x, y, z, w = xyzw
    s = 2.0 / ((x * x + y * y + z * z + w * w) or np.nan)
    first = (1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), position[0])
    second = (s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), position[1])
    third = (s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), position[2])
    return np.array((*first, *second, *third, 0.0, 0.0, 0.0, 1.0)).reshape(4, 4)


def pose_of_rpy(position: Sequence[float] | Array, rpy: Sequence[float] | Array) -> Array:
    """Return a position and a URDF's roll, pitch and yaw as a 4 x 4 matrix."""
    cos_roll, cos_pitch, cos_yaw = (math.cos(angle / 2) for angle in rpy)
    sin_roll, sin_pitch, sin_yaw = (math.sin(angle / 2) for angle in rpy)
    x = sin_roll * cos_pitch * cos_yaw - cos_roll * sin_pitch * sin_yaw
    y = cos_roll * sin_pitch * cos_yaw + sin_roll * cos_pitch * sin_yaw
    z = cos_roll * cos_pitch * sin_yaw - sin_roll * sin_pitch * cos_yaw
    w = cos_roll * cos_pitch * cos_yaw + sin_roll * sin_pitch * sin_yaw
    return pose_of(position, (x, y, z, w))


def xyzw_of(matrix: Array) -> Array:
    """Return the quaternion of a 3 x 3 rotation or a 4 x 4 pose, or of each in a stack."""
    rotation = matrix[..., :3, :3]
    transposed = np.swapaxes(rotation, -1, -2)
    trace = np.trace(rotation, axis1=-2, axis2=-1)
    # It is 4 q q', so each row is a multiple of the quaternion. The longest is the most exact.
    outer = np.empty((*trace.shape, 4, 4))
    outer[..., :3, :3] = rotation + transposed + (1 - trace)[..., None, None] * np.eye(3)
    outer[..., 3, :3] = (rotation - transposed)[..., [2, 0, 1], [1, 2, 0]]
    outer[..., :3, 3] = outer[..., 3, :3]
    outer[..., 3, 3] = 1 + trace
    longest = np.diagonal(outer, axis1=-2, axis2=-1).argmax(axis=-1)
    row = np.take_along_axis(outer, longest[..., None, None], axis=-2)[..., 0, :]
    return np.asarray(row / np.linalg.norm(row, axis=-1, keepdims=True))


def wxyz_of(matrix: Array) -> Array:
    """Return the same quaternion as `xyzw_of`, with its scalar part first."""
    return np.roll(xyzw_of(matrix), 1, axis=-1)
