"""Piecewise polynomial motion, interpolated as joint_trajectory_controller does it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array

# The coefficients of s^0 .. s^5 on a unit interval, from the rows p0, p1, v0, v1, a0, a1.
LINEAR = np.array([[1.0, 0], [-1, 1]])
CUBIC = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [-3, 3, -2, -1], [2, -2, 1, 1]])
QUINTIC = np.array(
    [
        [1.0, 0, 0, 0, 0, 0],
        [0, 0, 1, 0, 0, 0],
        [0, 0, 0, 0, 0.5, 0],
        [-10, 10, -6, -4, -1.5, 0.5],
        [15, -15, 8, 7, 1.5, -1],
        [-6, 6, -3, -3, -0.5, 0.5],
    ]
)
# Knots closer together than this, in seconds, are taken as one.
SHORTEST_SEGMENT = 1e-4
_BASES = (LINEAR, CUBIC, QUINTIC)


def _differentiated(basis: Array) -> Array:
    """Return, as (power, derivative, row), the basis and its first two derivatives."""
    derive = np.diag(np.arange(1.0, len(basis)), k=1)
    return np.stack([basis, derive @ basis, derive @ derive @ basis], axis=1)


_WEIGHTS = tuple(_differentiated(basis).reshape(len(basis), -1) for basis in _BASES)
_ORDERS = np.arange(3.0)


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
        return cls(np.array([time]), knots)

    @property
    def end(self) -> float:
        """The time of the last knot."""
        return float(self.times[-1])

    def sample(self, times: Array) -> Array:
        """Return position, velocity and acceleration, shaped (time, 3, joint)."""
        count, given, joints = self.knots.shape
        if count == 1:
            states = np.zeros((len(times), 3, joints))
            states[:, 0] = self.knots[0, 0]
            return states
        inside = np.minimum(np.maximum(times, self.times[0]), self.times[-1])
        first = np.searchsorted(self.times[1:-1], inside, side="right")
        start = self.times[first]
        duration = self.times[first + 1] - start
        scale = (duration[:, None] ** _ORDERS)[:, :, None]
        ends = np.empty((len(times), given, 2, joints))
        ends[:, :, 0] = self.knots[first] * scale[:, :given]
        ends[:, :, 1] = self.knots[first + 1] * scale[:, :given]
        powers = ((inside - start) / duration)[:, None] ** np.arange(2 * given)
        weights = (powers @ _WEIGHTS[given - 1]).reshape(len(times), 3, -1)
        states = weights @ ends.reshape(len(times), -1, joints) / scale
        states[np.abs(inside - times) > 1e-6, 1:] = 0.0
        return states

    def at(self, time: float) -> Array:
        """Return position, velocity and acceleration, shaped (3, joint)."""
        return self.sample(np.array([time]))[0]

    def since(self, time: float) -> "Spline":
        """Return the same motion with its first knot at `time`."""
        later = self.times > time + SHORTEST_SEGMENT
        first = self.at(time)[None, : self.knots.shape[1]]
        return Spline(np.append(time, self.times[later]), np.vstack([first, self.knots[later]]))

    def then(self, following: "Spline") -> "Spline":
        """Return this motion until `following` starts, and that from there on."""
        earlier = self.times < following.times[0] - SHORTEST_SEGMENT
        times = np.append(self.times[earlier], following.times)
        return Spline(times, np.concatenate([self.knots[earlier], following.knots]))


def side_by_side(splines: Sequence[Spline], start: float) -> Spline:
    """Return one quintic spline for the joints of all, in turn, from `start` on."""
    times = np.sort(np.concatenate([[start], *(s.times[s.times > start] for s in splines)]))
    times = times[np.append(True, np.diff(times) > SHORTEST_SEGMENT)]
    return Spline(times, np.concatenate([spline.sample(times) for spline in splines], axis=2))
