"""Between standard messages and seconds, arrays and splines."""

from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from trajectory_msgs.msg import JointTrajectory

from eyehand_core.arrays import Array
from eyehand_core.geometry import pose_of, xyzw_of
from eyehand_core.ros.stamps import NANOSECONDS as NANOSECONDS  # noqa: PLC0414
from eyehand_core.ros.stamps import seconds as seconds  # noqa: PLC0414
from eyehand_core.ros.stamps import set_seconds as set_seconds  # noqa: PLC0414
from eyehand_core.ros.stamps import to_stamp as to_stamp  # noqa: PLC0414
from eyehand_core.ros.trajectories import DERIVATIVES as DERIVATIVES  # noqa: PLC0414
from eyehand_core.ros.trajectories import Trajectory
from eyehand_core.trajectory import Spline

XyzXyzw = tuple[float, ...]
"""A pose as a position and then a quaternion."""


def doubles(values: Array | Sequence[float]) -> "array[float]":
    """Return values in the form that a `float64[]` field takes without checking each."""
    return array("d", np.asarray(values, dtype=np.float64).tobytes())


def vector(message: Any) -> Array:
    """Return a `Vector3` or a `Point` as an array."""
    return np.array([message.x, message.y, message.z])


def set_vector(message: Any, values: Array) -> None:
    """Fill a `Vector3` or a `Point`."""
    message.x, message.y, message.z = values.tolist()


def placed(point: Any, turn: Any) -> Array:
    """Return a `Point` or `Vector3` and a `Quaternion` as `pose_of` does."""
    return pose_of((point.x, point.y, point.z), (turn.x, turn.y, turn.z, turn.w))


def xyz_xyzw(point: Any, turn: Any) -> XyzXyzw:
    """Return a `Point` or `Vector3` and a `Quaternion` as seven numbers."""
    return point.x, point.y, point.z, turn.x, turn.y, turn.z, turn.w


def set_xyz_xyzw(point: Any, turn: Any, pose: XyzXyzw) -> None:
    """Do the reverse of `xyz_xyzw`."""
    point.x, point.y, point.z, turn.x, turn.y, turn.z, turn.w = pose


def set_rotation(quaternion: Any, matrix: Array) -> None:
    """Fill a `Quaternion` from a rotation matrix."""
    xyzw = xyzw_of(matrix).tolist()
    quaternion.x, quaternion.y, quaternion.z, quaternion.w = xyzw


def to_trajectory(
    joints: Sequence[str], spline: Spline, stamp: float, reused: JointTrajectory | None = None
) -> JointTrajectory:
    """Return the knots as a message whose times count from `stamp`; in `reused` if given."""
    message = Trajectory.of(joints, spline, stamp).to_message()
    if reused is None:
        return message
    reused.header.stamp = message.header.stamp
    reused.points = message.points
    return reused


def from_trajectory(message: JointTrajectory, start: float | None = None) -> Spline:
    """Return a message's knots, timed from `start` or its stamp, or raise `ValueError`."""
    return Trajectory.from_message(message).spline(start)
