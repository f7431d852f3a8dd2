"""`JointTrajectory` in arrays. A tick sends several, which cost far more as messages."""

import functools
import itertools
import math
import operator
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from eyehand_core.arrays import Array
from eyehand_core.ros import cdr
from eyehand_core.ros.adapted import Adapted
from eyehand_core.ros.rosidl_private import new_message
from eyehand_core.ros.stamps import NANOSECONDS
from eyehand_core.trajectory import Spline

DERIVATIVES = ("positions", "velocities", "accelerations")
# The knots of a message whose points differ in length.
RAGGED = np.empty((0, 0, 0))
# So many layouts of serialized trajectories are remembered, of no more points than this.
MOST_LAYOUTS = 64
MOST_POINTS_IN_LAYOUT = 32
_TIME = struct.Struct("<iI")
_derivatives_of = operator.attrgetter(*DERIVATIVES)


@dataclass(slots=True, eq=False)
class Trajectory(Adapted):
    """Times are whole nanoseconds, as in the message. `spline` checks what it holds."""

    kind: ClassVar[type] = JointTrajectory

    stamp_ns: int
    joints: tuple[str, ...]
    times_from_start_ns: list[int]
    knots: Array
    """As a `Spline`'s."""
    effort: Array | None = None
    """Of the first point."""

    @classmethod
    def of(
        cls, joints: Sequence[str], spline: Spline, stamp: float, effort: Array | None = None
    ) -> Self:
        """Return a copy of a spline, with times that count from `stamp`."""
        return cls(
            round(stamp * NANOSECONDS),
            tuple(joints),
            [round((time - stamp) * NANOSECONDS) for time in spline.times.tolist()],
            np.array(spline.knots, float),
            None if effort is None else np.array(effort, float),
        )

    @property
    def stamp(self) -> float:
        """In seconds."""
        return to_seconds(self.stamp_ns)

    def spline(self, start: float | None = None) -> Spline:
        """Return the knots, timed from `start` or the stamp, or raise `ValueError`."""
        if not self.times_from_start_ns:
            raise ValueError("it has no points")
        if self.knots is RAGGED or self.knots.shape[2] != len(self.joints):
            raise ValueError(f"a point does not have {len(self.joints)} values, one for each joint")
        start = self.stamp if start is None else start
        times = [start + to_seconds(time) for time in self.times_from_start_ns]
        if not all(map(operator.lt, times, times[1:])):
            raise ValueError("its times do not strictly increase")
        return Spline(np.array(times), self.knots)

    @classmethod
    def from_message(cls, message: JointTrajectory) -> Self:
        points = message.points
        stamp_ns, *times_ns = (
            time.sec * NANOSECONDS + time.nanosec
            for time in (message.header.stamp, *(point.time_from_start for point in points))
        )
        effort = np.array(points[0].effort) if points and points[0].effort else None
        knots = _knots_of(points) if points else RAGGED
        return cls(stamp_ns, tuple(message.joint_names), times_ns, knots, effort)

    def to_message(self) -> JointTrajectory:
        message = new_message(JointTrajectory)
        message.joint_names.extend(self.joints)
        stamp = message.header.stamp
        stamp.sec, stamp.nanosec = divmod(self.stamp_ns, NANOSECONDS)
        for time_ns, knot in zip(self.times_from_start_ns, self.knots, strict=True):
            point = new_message(JointTrajectoryPoint)
            time = point.time_from_start
            time.sec, time.nanosec = divmod(time_ns, NANOSECONDS)
            for values, row in zip(_derivatives_of(point), knot, strict=False):
                values.frombytes(row.tobytes())
            message.points.append(point)
        if self.effort is not None:
            message.points[0].effort.frombytes(self.effort.tobytes())
        return message

    @classmethod
    def from_bytes(cls, serialized: bytes) -> Self:
        layout = _layouts_heard.get(len(serialized))
        if layout and (read := layout.read(serialized)):
            (stamp_ns, *times_ns), knots = read
            return cls(stamp_ns, layout.joints, times_ns, knots)
        trajectory = cls.from_message(cdr.deserialize(serialized, JointTrajectory))
        if layout := trajectory._layout():
            if len(_layouts_heard) == MOST_LAYOUTS:
                _layouts_heard.clear()
            _layouts_heard[layout.size] = layout
        return trajectory

    def to_bytes(self) -> bytes:
        if layout := self._layout():
            return layout.write([self.stamp_ns, *self.times_from_start_ns], self.knots)
        return cdr.serialize(self.to_message())

    def _layout(self) -> "_Layout | None":
        is_usual = self.effort is None and len(self.knots) <= MOST_POINTS_IN_LAYOUT
        return _layout_of(self.joints, self.knots.shape) if is_usual and self.knots.size else None


def to_seconds(nanoseconds: int) -> float:
    """Return just what `seconds` would for the same time in a message."""
    return nanoseconds // NANOSECONDS + nanoseconds % NANOSECONDS / NANOSECONDS


def _knots_of(points: Sequence[JointTrajectoryPoint]) -> Array:
    """Return the positions, and the derivatives that every point gives."""
    positions, velocities, accelerations = zip(*map(_derivatives_of, points), strict=True)
    given = [positions, *itertools.takewhile(all, (velocities, accelerations))]
    rows = list(itertools.chain(*zip(*given, strict=True)))
    if len(set(map(len, rows))) > 1:
        return RAGGED
    return np.ndarray((len(points), len(given), len(rows[0])), buffer=bytearray().join(rows))


class _Layout:
    """Serialized trajectories with these joints and this shape differ only in times and knots.

    Their bytes are a fixed part and a variable one by turns. The variable ones are the stamp, and
    then each point's rows and its time.
    """

    def __init__(self, joints: tuple[str, ...], shape: tuple[int, ...]) -> None:
        self.joints = joints
        self._shape = shape
        count, derivatives, width = shape
        self._stride = derivatives + 1
        """From one time to the next, among the variable parts."""
        self._row_size = 8 * width
        sizes = [_TIME.size, *count * [*derivatives * [self._row_size], _TIME.size]]
        # These two differ in the first byte of each variable part, and in no fixed one.
        zeros = self._filled_with(0, 0.0)
        others = self._filled_with(NANOSECONDS, math.ulp(0.0))
        differing = (np.frombuffer(zeros, np.uint8) != np.frombuffer(others, np.uint8)).tobytes()
        fixed = []
        end = 0
        for size in sizes:
            start = differing.index(True, end)
            fixed.append(zeros[end:start])
            end = start + size
        self._fixed = tuple(fixed)
        parts = (f"{len(part)}s{size}s" for part, size in zip(fixed, sizes, strict=True))
        self._parts = struct.Struct("".join(parts))
        self.size = self._parts.size

    def read(self, serialized: bytes) -> tuple[list[int], Array] | None:
        """Return the stamp and the times in nanoseconds, and the knots; None if it does not fit."""
        parts = self._parts.unpack(serialized)
        if parts[::2] != self._fixed:
            return None
        rows = list(parts[1::2])
        times = _TIME.iter_unpack(b"".join(rows[:: self._stride]))
        del rows[:: self._stride]
        knots: Array = np.ndarray(self._shape, buffer=bytearray().join(rows))
        return [sec * NANOSECONDS + nanosec for sec, nanosec in times], knots

    def write(self, times_ns: list[int], knots: Array) -> bytes:
        """Do the reverse of `read`."""
        values = knots.tobytes()
        size = self._row_size
        variable = [values[start : start + size] for start in range(0, len(values), size)]
        for index, time_ns in enumerate(times_ns):
            variable.insert(index * self._stride, _TIME.pack(*divmod(time_ns, NANOSECONDS)))
        return b"".join(itertools.chain(*zip(self._fixed, variable, strict=True)))

    def _filled_with(self, time_ns: int, value: float) -> bytes:
        knots = np.full(self._shape, value)
        trajectory = Trajectory(time_ns, self.joints, len(knots) * [time_ns], knots)
        return cdr.serialize(trajectory.to_message())


_layout_of = functools.lru_cache(MOST_LAYOUTS)(_Layout)
_layouts_heard: dict[int, _Layout] = {}
"""By their sizes. They save time, and change no result."""
