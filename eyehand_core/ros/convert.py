"""Between standard messages and seconds, arrays and splines."""

import itertools
import operator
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
_derivatives_of = operator.attrgetter(*DERIVATIVES)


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
    fill_points(message, [time - stamp for time in spline.times.tolist()], spline.knots)
    return message


def fill_points(message: JointTrajectory, times_from_start: Sequence[float], knots: Array) -> None:
    """Make a message's points those of a spline's knots."""
    count, derivatives, width = knots.shape
    points = message.points
    del points[count:]
    while len(points) < count:
        points.append(JointTrajectoryPoint())
    values = doubles(knots)
    size = derivatives * width
    start = 0
    for point, time in zip(points, times_from_start, strict=True):
        set_seconds(point.time_from_start, time)
        state = values[start : start + size]
        point.positions[:] = state[:width]
        point.velocities[:] = state[width : 2 * width]
        point.accelerations[:] = state[2 * width :]
        start += size


def from_trajectory(message: JointTrajectory, start: float | None = None) -> Spline:
    """Return a message's knots, timed from `start` or its stamp, or raise `ValueError`."""
    points = message.points
    width = len(message.joint_names)
    if not points:
        raise ValueError("it has no points")
    positions, velocities, accelerations = zip(*map(_derivatives_of, points), strict=True)
    given = [positions, *itertools.takewhile(all, (velocities, accelerations))]
    rows = list(itertools.chain(*zip(*given, strict=True)))
    if set(map(len, rows)) != {width}:
        raise ValueError(f"a point does not have {width} values, one for each joint")
    start = seconds(message.header.stamp) if start is None else start
    times = [start + seconds(point.time_from_start) for point in points]
    if not all(map(operator.lt, times, times[1:])):
        raise ValueError("its times do not strictly increase")
    knots = np.ndarray((len(points), len(given), width), buffer=bytearray().join(rows))
    return Spline(np.array(times), knots)
