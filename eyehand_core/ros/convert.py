"""Between standard messages and seconds, arrays and splines."""

import itertools
from array import array
from collections.abc import Sequence
from typing import Any

import numpy as np
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from eyehand_core.arrays import Array
from eyehand_core.geometry import pose_of, xyzw_of
from eyehand_core.ros.stamps import NANOSECONDS as NANOSECONDS  # noqa: PLC0414
from eyehand_core.ros.stamps import seconds as seconds  # noqa: PLC0414
from eyehand_core.ros.stamps import set_seconds as set_seconds  # noqa: PLC0414
from eyehand_core.ros.stamps import to_stamp as to_stamp  # noqa: PLC0414
from eyehand_core.trajectory import Spline

DERIVATIVES = ("positions", "velocities", "accelerations")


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


def set_rotation(quaternion: Any, matrix: Array) -> None:
    """Fill a `Quaternion` from a rotation matrix."""
    xyzw = xyzw_of(matrix).tolist()
    quaternion.x, quaternion.y, quaternion.z, quaternion.w = xyzw


def to_trajectory(
    joints: Sequence[str], spline: Spline, stamp: float, reused: JointTrajectory | None = None
) -> JointTrajectory:
    """Return the knots as a message whose times count from `stamp`.

    Filling the message of the last call again saves half of the time.
    """
    message = reused or JointTrajectory(joint_names=list(joints))
    set_seconds(message.header.stamp, stamp)
    count, derivatives, width = spline.knots.shape
    points = message.points
    del points[count:]
    points += [JointTrajectoryPoint() for _ in range(count - len(points))]
    values = doubles(spline.knots)
    size = derivatives * width
    for index, time in enumerate(spline.times.tolist()):
        point = points[index]
        set_seconds(point.time_from_start, time - stamp)
        state = values[index * size : (index + 1) * size]
        point.positions[:] = state[:width]
        point.velocities[:] = state[width : 2 * width]
        point.accelerations[:] = state[2 * width :]
    return message


def from_trajectory(message: JointTrajectory, start: float | None = None) -> Spline:
    """Return a message's knots, timed from `start` or its stamp, or raise `ValueError`."""
    points = message.points
    width = len(message.joint_names)
    if not points:
        raise ValueError("it has no points")
    given = 1
    if all(point.velocities for point in points):
        given = 3 if all(point.accelerations for point in points) else 2
    rows = [getattr(point, name) for point in points for name in DERIVATIVES[:given]]
    if any(len(row) != width for row in rows):
        raise ValueError(f"a point does not have {width} values, one for each joint")
    start = seconds(message.header.stamp) if start is None else start
    times = [start + seconds(point.time_from_start) for point in points]
    if any(later <= earlier for earlier, later in itertools.pairwise(times)):
        raise ValueError("its times do not strictly increase")
    knots = np.frombuffer(bytearray().join(rows)).reshape(len(points), given, width)
    return Spline(np.array(times), knots)
