"""The fastest way along a joint path within speed and acceleration limits.

This is time-optimal path parameterisation by reachability. With s along the path, x = s'^2 and
u = s'', joint j accelerates at `q_j' u + q_j'' x`, so its limit leaves u within
`-slope_j x +- room_j`. A backward pass finds the greatest x from which the end can still be
reached at rest, and a forward pass accelerates as hard as that allows.
"""

import math

import numpy as np
from scipy.interpolate import CubicSpline

from eyehand_core.arrays import Array
from eyehand_core.robot import Limits
from eyehand_core.trajectory import Spline

GRID_PER_POSTURE = 3
KNOT_INTERVAL = 0.01  # s
SMOOTHING = 4  # knots averaged, which bounds the jerk and can exceed no limit
LEAD = (SMOOTHING + 1) * KNOT_INTERVAL


class TimedPath:
    """A path through evenly spaced postures (n, joint), from rest to rest.

    `pace` is the share of the speed and acceleration limits to use.
    """

    def __init__(self, postures: Array, limits: Limits, pace: float) -> None:
        self.end = postures[-1]
        self._path = CubicSpline(np.linspace(0.0, 1.0, len(postures)), postures)
        self._grid = np.linspace(0.0, 1.0, GRID_PER_POSTURE * len(postures))
        self._span = 2 * self._grid[1]
        tangent = self._path(self._grid, 1)
        tangent[np.abs(tangent) < 1e-9] = 1e-9
        self._room = pace * limits.acceleration / np.abs(tangent)
        self._slope = self._path(self._grid, 2) / tangent
        speeds = pace * _speed_limits(self._path(self._grid), tangent, limits)
        self._squared_speeds = self._fastest(np.square(speeds / tangent).min(axis=1))
        # The limits hold at the grid's points; slow down by what they are exceeded in between.
        self._stretch = 1.0
        velocity = self._knots(self._squared_speeds)[:, 1]
        acceleration = np.diff(velocity, axis=0) / KNOT_INTERVAL
        self._stretch = max(
            1.0,
            np.abs(velocity / (pace * limits.velocity)).max(),
            math.sqrt(np.abs(acceleration / (pace * limits.acceleration)).max()),
        )

    def motion(self, start: float, brake_at: float | None = None) -> Spline:
        """Return the motion that begins at time `start`.

        With `brake_at` it is the same up to that time, and then stops on the path at once.
        """
        squared_speeds = self._squared_speeds
        if brake_at is not None:
            squared_speeds = self._braked(brake_at - start + LEAD)
        knots = self._knots(squared_speeds)
        return Spline(start + KNOT_INTERVAL * np.arange(len(knots)), knots)

    def _fastest(self, by_speed: Array) -> Array:
        room, slope, span = self._room, self._slope, self._span
        disagreement = np.abs(slope[:, :, None] - slope[:, None, :]) + 1e-12
        by_curvature = ((room[:, :, None] + room[:, None, :]) / disagreement).min(axis=(1, 2))
        squared: Array = np.minimum(by_speed, by_curvature)
        squared[[0, -1]] = 0.0
        carried = np.maximum(1 - span * slope, 1e-12)
        for i in reversed(range(len(squared) - 1)):
            squared[i] = min(squared[i], ((squared[i + 1] + span * room[i]) / carried[i]).min())
        for i in range(len(squared) - 1):
            reachable = squared[i] + span * (room[i] - slope[i] * squared[i]).min()
            squared[i + 1] = min(squared[i + 1], max(reachable, squared[i] / 4))
        return squared

    def _braked(self, elapsed: float) -> Array:
        squared = self._squared_speeds.copy()
        first = max(1, int(np.searchsorted(self._times(squared), elapsed)))
        for i in range(first, len(squared) - 1):
            slowest = squared[i] + self._span * (-self._room[i] - self._slope[i] * squared[i]).max()
            squared[i + 1] = min(squared[i + 1], max(slowest, 0.0))
            if squared[i + 1] == 0.0:
                return squared[: i + 2]
        return squared

    def _times(self, squared_speeds: Array) -> Array:
        speeds = np.sqrt(squared_speeds) / self._stretch
        return np.append(0.0, (self._span / (speeds[:-1] + speeds[1:])).cumsum())

    def _knots(self, squared_speeds: Array) -> Array:
        """Return positions and velocities (knot, 2, joint), with constant acceleration between."""
        times = self._times(squared_speeds)
        speeds = np.sqrt(squared_speeds) / self._stretch
        ticks = KNOT_INTERVAL * np.arange(-SMOOTHING, times[-1] / KNOT_INTERVAL + SMOOTHING + 1)
        ticks = ticks.clip(0.0, times[-1])
        before = np.searchsorted(times[1:-1], ticks, side="right")
        mean_speeds = (speeds[before] + np.interp(ticks, times, speeds)) / 2
        samples = self._path(self._grid[before] + mean_speeds * (ticks - times[before]))
        smooth = np.lib.stride_tricks.sliding_window_view(samples, SMOOTHING, axis=0).mean(axis=2)
        positions = (smooth[:-1] + smooth[1:]) / 2
        return np.stack([positions, np.diff(smooth, axis=0) / KNOT_INTERVAL], axis=1)


def _speed_limits(positions: Array, tangent: Array, limits: Limits) -> Array:
    """Return the speeds that the guard lets pass, which are lower toward a position limit."""
    ahead = np.where(tangent > 0, limits.upper - positions, positions - limits.lower)
    braking_time = (limits.velocity / limits.acceleration).max()
    return np.minimum(limits.velocity, np.maximum(ahead, 1e-3) / braking_time)
