"""Piecewise polynomial motion, interpolated as joint_trajectory_controller does it."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import types

from eyehand_core.arrays import Array
from eyehand_core.compiled import in_place, njit

SHORTEST_SEGMENT = 1e-4
"""Knots closer together than this, in seconds, are taken as one."""
ROUNDING = 1e-6
"""A time this near a knot, in seconds, is on it: stamps are rounded, and large."""

VECTOR_TYPE = types.Array(types.float64, 1, "A", readonly=True)
KNOTS_TYPE = types.Array(types.float64, 3, "A", readonly=True)


@njit(cache=True, inline="always")
def _coefficients(start: Array, end: Array, span: float) -> tuple[float, ...]:
    """Return c1 to c5 of `start[0] + c1 s + ... + c5 s^5`, with s from 0 to 1 over the segment.

    `start` and `end` are one joint's position and as many of its derivatives as are given.
    """
    travel = end[0] - start[0]
    if len(start) == 1:
        return travel, 0.0, 0.0, 0.0, 0.0
    v0 = span * start[1]
    v1 = span * end[1]
    if len(start) == 2:
        return v0, 3 * travel - 2 * v0 - v1, -2 * travel + v0 + v1, 0.0, 0.0
    a0 = span**2 * start[2] / 2
    a1 = span**2 * end[2] / 2
    c3 = 10 * travel - 6 * v0 - 4 * v1 - 3 * a0 + a1
    c4 = -15 * travel + 8 * v0 + 7 * v1 + 3 * a0 - 2 * a1
    c5 = 6 * travel - 3 * v0 - 3 * v1 - a0 + a1
    return v0, a0, c3, c4, c5


@in_place((VECTOR_TYPE, KNOTS_TYPE, VECTOR_TYPE, types.float64[:, :, ::1]), error_model="numpy")
def _fill_samples(knot_times: Array, knots: Array, times: Array, states: Array) -> None:
    count, _, joints = knots.shape
    for i, time in enumerate(times):
        if count == 1 or not knot_times[0] - ROUNDING <= time <= knot_times[-1] + ROUNDING:
            for j in range(joints):
                states[i, 0, j] = knots[0 if time < knot_times[0] else -1, 0, j]
            continue
        k = min(max(np.searchsorted(knot_times, time, side="right") - 1, 0), count - 2)
        span = knot_times[k + 1] - knot_times[k]
        s = min(max((time - knot_times[k]) / span, 0.0), 1.0)
        for j in range(joints):
            c1, c2, c3, c4, c5 = _coefficients(knots[k, :, j], knots[k + 1, :, j], span)
            states[i, 0, j] = knots[k, 0, j] + s * (c1 + s * (c2 + s * (c3 + s * (c4 + s * c5))))
            states[i, 1, j] = (c1 + s * (2 * c2 + s * (3 * c3 + s * (4 * c4 + s * 5 * c5)))) / span
            states[i, 2, j] = (2 * c2 + s * (6 * c3 + s * (12 * c4 + s * 20 * c5))) / span**2


# With a signature it is compiled on import, and never in the middle of a motion.
@njit((VECTOR_TYPE, KNOTS_TYPE, VECTOR_TYPE), cache=True)
def sample_knots(knot_times: Array, knots: Array, times: Array) -> Array:
    """Do as `Spline.sample`, for compiled callers."""
    states = np.zeros((len(times), 3, knots.shape[2]))
    _fill_samples(knot_times, knots, times, states)
    return states


@in_place((VECTOR_TYPE, types.float64))
def is_below(values: Array, bound: float) -> bool:
    """Return whether all values are smaller in size than a bound, and none is NaN."""
    for value in values:  # noqa: SIM110 - Numba compiles no generators
        if not abs(value) < bound:
            return False
    return True


@dataclass(frozen=True)
class Spline:
    """Hermite knots at absolute times. It rests at its first knot before, and at its last after.

    `knots[i, d, j]` is derivative d of joint j at `times[i]`. Positions alone interpolate
    linearly, with velocities cubically, and with accelerations too quintically.
    """

    times: Array
    knots: Array

    @classmethod
    def at_rest(cls, time: float, position: Array) -> "Spline":
        """Return the motion that stays at `position`."""
        knots = np.zeros((1, 3, len(position)))
        knots[0, 0] = position
        return cls(np.array([time], dtype=float), knots)

    @property
    def end(self) -> float:
        """The time of the last knot."""
        return float(self.times[-1])

    def sample(self, times: Array) -> Array:
        """Return position, velocity and acceleration, shaped (time, 3, joint)."""
        states = np.zeros((len(times), 3, self.knots.shape[2]))
        _fill_samples(self.times, self.knots, times, states)
        return states

    def at(self, time: float) -> Array:
        """Return position, velocity and acceleration, shaped (3, joint)."""
        return self.sample(np.array([time], dtype=float))[0]

    def since(self, time: float) -> "Spline":
        """Return the same motion with its first knot at `time`."""
        later = bisect_right(self.times.tolist(), time + SHORTEST_SEGMENT)
        times = np.concatenate([[time], self.times[later:]])
        first = self.sample(times[:1])[:, : self.knots.shape[1]]
        return Spline(times, np.concatenate([first, self.knots[later:]]))

    def then(self, following: "Spline") -> "Spline":
        """Return this motion until `following` starts, and that from there on."""
        earlier = bisect_left(self.times.tolist(), following.times.item(0) - SHORTEST_SEGMENT)
        times = np.concatenate([self.times[:earlier], following.times])
        return Spline(times, np.concatenate([self.knots[:earlier], following.knots]))


def side_by_side(splines: Sequence[Spline], start: float) -> Spline:
    """Return one quintic spline for the joints of all, in turn, from `start` on."""
    distinct = [start]
    for time in sorted(time for spline in splines for time in spline.times.tolist()):
        if time > distinct[-1] + SHORTEST_SEGMENT:
            distinct.append(time)
    times = np.array(distinct)
    return Spline(times, np.concatenate([spline.sample(times) for spline in splines], axis=2))
