"""The fastest way along a joint path within speed and acceleration limits.

This is time-optimal path parameterisation by reachability. With s along the path, x = s'^2 and
u = s'', joint j accelerates at `q_j' u + q_j'' x`, so its limit leaves u within
`-slope_j x +- room_j`. A backward pass finds the greatest x from which the end can still be
reached at rest, and a forward pass accelerates as hard as that allows.
"""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.interpolate import CubicSpline

from eyehand_core.arrays import Array
from eyehand_core.robot import Limits
from eyehand_core.trajectory import Spline

GRID_PER_POSTURE = 3
KNOT_INTERVAL_S = 0.01
# How many knots are averaged, which bounds the jerk and can exceed no limit.
SMOOTHING_KNOTS = 4
# That average looks this far ahead, so braking may change the path only from this much later.
LEAD_S = (SMOOTHING_KNOTS + 1) * KNOT_INTERVAL_S
# The forward pass never takes x below this share of the x before, so it cannot stall on the way.
LEAST_CARRIED_SHARE = 0.25
# A joint is taken to have at least this far to go to its limit.
LEAST_ROOM_RAD = 1e-3


class TimedPath:
    """A path through evenly spaced postures (n, joint), from rest to rest.

    `pace` is the share of the speed and acceleration limits to use.
    """

    def __init__(self, postures: Array, limits: Limits, pace: float) -> None:
        self.end = postures[-1]
        self._path = CubicSpline(np.linspace(0.0, 1.0, len(postures)), postures)
        self._grid = np.linspace(0.0, 1.0, GRID_PER_POSTURE * len(postures))
        self._span = 2 * self._grid[1]
        """From one point of the grid to the next, x changes by `span * u`."""
        tangent = self._path(self._grid, 1)
        tangent[np.abs(tangent) < 1e-9] = 1e-9
        self._room = pace * limits.acceleration / np.abs(tangent)
        self._slope = self._path(self._grid, 2) / tangent
        speeds = pace * _speed_limits(self._path(self._grid), tangent, limits)
        self._squared_speeds = self._fastest(np.square(speeds / tangent).min(axis=1))
        # The limits hold at the grid's points; slow down by what they are exceeded in between.
        self._stretch = 1.0
        velocity = self._knots(self._squared_speeds)[:, 1]
        acceleration = np.diff(velocity, axis=0) / KNOT_INTERVAL_S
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
            squared_speeds = self._braked(brake_at - start + LEAD_S)
        knots = self._knots(squared_speeds)
        return Spline(start + KNOT_INTERVAL_S * np.arange(len(knots)), knots)

    def _fastest(self, by_speed: Array) -> Array:
        """Return x at each point of the grid, given its bound from the speed limits."""
        room = self._room
        slope = self._slope
        span = self._span
        # Above some x, two joints' ranges for u no longer overlap.
        disagreement = np.abs(slope[:, :, None] - slope[:, None, :]) + 1e-12
        by_curvature = ((room[:, :, None] + room[:, None, :]) / disagreement).min(axis=(1, 2))
        squared: Array = np.minimum(by_speed, by_curvature)
        squared[[0, -1]] = 0.0
        carried = np.maximum(1 - span * slope, 1e-12)
        for i in reversed(range(len(squared) - 1)):
            squared[i] = min(squared[i], ((squared[i + 1] + span * room[i]) / carried[i]).min())
        for i in range(len(squared) - 1):
            reachable = squared[i] + span * (room[i] - slope[i] * squared[i]).min()
            squared[i + 1] = min(squared[i + 1], max(reachable, LEAST_CARRIED_SHARE * squared[i]))
        return squared

    def _braked(self, elapsed: float) -> Array:
        """Return x up to where the arm rests, if it brakes hardest from `elapsed` seconds on."""
        squared = self._squared_speeds.copy()
        first = max(1, int(np.searchsorted(self._times(squared), elapsed)))
        for i in range(first, len(squared) - 1):
            slowest = squared[i] + self._span * (-self._room[i] - self._slope[i] * squared[i]).max()
            squared[i + 1] = min(squared[i + 1], max(slowest, 0.0))
            if squared[i + 1] == 0.0:
                return squared[: i + 2]
        return squared

    def _times(self, squared_speeds: Array) -> Array:
        """Return when each point of the grid is passed."""
        speeds = np.sqrt(squared_speeds) / self._stretch
        return np.append(0.0, (self._span / (speeds[:-1] + speeds[1:])).cumsum())

    def _knots(self, squared_speeds: Array) -> Array:
        """Return positions and velocities (knot, 2, joint), with constant acceleration between."""
        times = self._times(squared_speeds)
        speeds = np.sqrt(squared_speeds) / self._stretch
        ticks = KNOT_INTERVAL_S * np.arange(
            -SMOOTHING_KNOTS, times[-1] / KNOT_INTERVAL_S + SMOOTHING_KNOTS + 1
        )
        ticks = ticks.clip(0.0, times[-1])
        before = np.searchsorted(times[1:-1], ticks, side="right")
        mean_speeds = (speeds[before] + np.interp(ticks, times, speeds)) / 2
        samples = self._path(self._grid[before] + mean_speeds * (ticks - times[before]))
        smooth = sliding_window_view(samples, SMOOTHING_KNOTS, axis=0).mean(axis=2)
        positions = (smooth[:-1] + smooth[1:]) / 2
        return np.stack([positions, np.diff(smooth, axis=0) / KNOT_INTERVAL_S], axis=1)


def _speed_limits(positions: Array, tangent: Array, limits: Limits) -> Array:
    """Return the speeds that the guard lets pass, which are lower toward a position limit."""
    ahead = np.where(tangent > 0, limits.upper - positions, positions - limits.lower)
    braking_time = (limits.velocity / limits.acceleration).max()
    return np.minimum(limits.velocity, np.maximum(ahead, LEAST_ROOM_RAD) / braking_time)
