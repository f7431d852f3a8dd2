"""Judging a walk from the true state."""

import cmath
import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.humanoid import Feet
from eyehand_sim.humanoid.truth import AIRBORNE_SHARE, Truth

# A foot has made a step if it rose by this many sole lengths while it bore no load.
LEAST_LIFT = 0.04


class WalkReferee:
    """`goal` is x, y and yaw from the first pose that it is shown, if there is a goal."""

    def __init__(self, goal: tuple[float, float, float] | None, feet: Feet, weight: float) -> None:
        self._goal, self._least_load = goal, AIRBORNE_SHARE * weight
        self._half_size = np.array(feet.size) / 2
        self.feet_overlap = False
        self._start: tuple[complex, complex] | None = None
        self._least_lift = LEAST_LIFT * feet.size[0]
        self._last_loaded = [(0.0, math.inf)] * 2  # time and height
        self._lifted = [False, False]
        self._first_lift, self._last_landing = math.inf, -math.inf
        self.falls = self.steps = 0
        self.point, self.yaw = 0j, 0.0
        """Midway between the soles, from the start pose: x + iy, and the heading."""

    def judge(self, time: float, truth: Truth, *, down: bool) -> None:
        """Take in one tick. Nothing counts after a fall."""
        self.falls |= down
        if self.falls:
            return
        point = complex(*truth.sole_positions[:, :2].mean(axis=0))
        forward = complex(*truth.sole_rotations[:, :2, 0].sum(axis=0))
        origin, ahead = self._start = self._start or (point, forward / abs(forward))
        self.point, self.yaw = (point - origin) / ahead, cmath.phase(forward / ahead)
        self.feet_overlap = _overlap(truth, self._half_size)
        for foot, load in enumerate(truth.wrenches[:, 2].tolist()):
            height, (since, floor) = truth.sole_positions[foot, 2], self._last_loaded[foot]
            if load <= self._least_load:
                self._lifted[foot] |= bool(height - floor > self._least_lift)
                continue
            if self._lifted[foot]:
                self.steps += 1
                self._first_lift, self._last_landing = min(self._first_lift, since), time
            self._last_loaded[foot], self._lifted[foot] = (time, height), False

    def result(self) -> dict[str, float | None]:
        """Return the figures under their public names. Without a goal, speed is from the start."""
        gained, error, turn = abs(self.point), None, None
        if self._goal:
            x, y, yaw = self._goal
            error = abs(self.point - complex(x, y))
            turn = abs(math.degrees(math.remainder(self.yaw - yaw, math.tau)))
            gained = math.hypot(x, y) - error
        return {
            "falls": int(self.falls),
            "steps": self.steps,
            "goal_error_m": error,
            "goal_error_deg": turn,
            "speed_m_s": gained / (self._last_landing - self._first_lift) if self.steps else None,
        }


def _overlap(truth: Truth, half_size: Array) -> bool:
    """Return whether the soles overlap from above: whether no edge of either parts them."""
    axes = truth.sole_rotations[:, :2, :2].transpose(0, 2, 1).reshape(4, 2)
    apart = np.abs(axes @ (truth.sole_positions[0, :2] - truth.sole_positions[1, :2]))
    return bool((apart < np.abs(axes @ axes.T) @ np.concatenate([half_size, half_size])).all())
