"""The `world` frame's name, and conversions between quaternions and matrices.

ROS and SciPy order a quaternion `xyzw`; MuJoCo and Viser order it `wxyz`.
"""

from collections.abc import Sequence

import numpy as np
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array

WORLD = "world"


def pose_of(position: Sequence[float] | Array, xyzw: Sequence[float] | Array) -> Array:
    """Return a position and a quaternion as a 4 x 4 matrix; NaN if the quaternion has no length.

    It runs several times in each control tick, where SciPy's `Rotation` would cost ten times more.
    """
    x, y, z, w = xyzw
    s = 2.0 / ((x * x + y * y + z * z + w * w) or np.nan)
    first = (1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), position[0])
    second = (s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), position[1])
    third = (s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), position[2])
    return np.array((*first, *second, *third, 0.0, 0.0, 0.0, 1.0)).reshape(4, 4)


def pose_of_rpy(position: Sequence[float] | Array, rpy: Sequence[float] | Array) -> Array:
    """Return a position and a URDF's roll, pitch and yaw as a 4 x 4 matrix."""
    return pose_of(position, Rotation.from_euler("xyz", rpy).as_quat())


def xyzw_of(matrix: Array) -> Array:
    """Return the quaternion of a 3 x 3 rotation or a 4 x 4 pose, or of each in a stack."""
    return Rotation.from_matrix(matrix[..., :3, :3]).as_quat()


def wxyz_of(matrix: Array) -> Array:
    """Return the same quaternion as `xyzw_of`, with its scalar part first."""
    return np.roll(xyzw_of(matrix), 1, axis=-1)
