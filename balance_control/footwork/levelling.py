"""Keeps a stepping foot at its planned height over the floor while the body tilts on the other.

A sole that bears the balance law's torque gives way. Across a wide stance, a tilt of half a degree
would bring the stepping foot down 4 mm early, and the robot would bounce from foot to foot.

A lean is as in `walking/modifier.py`.
"""

import cmath

import numpy as np

from balance_control.axes import BODY, POSITION, SOLES, XY, YAW, Z
from balance_control.walking.catching.approach import move_at
from eyehand_core.arrays import Array

# How fast a foot in the air follows the lean, and how fast one that has landed rights the body.
# That must be slow, since a millimetre moves a third of the weight from one foot to the other.
FOLLOWING_RAD_S = 35.0
RIGHTING_RAD_S = 4.0
# The lean on both feet is averaged over this time. That much is the IMU's error, and is ignored.
BIAS_TIME_S = 2.0
# A foot is raised or lowered by no more than this share of the stance's lift.
MOST_LIFT_SHARE = 0.6
# It accelerates no harder than this, since the swing leaves the knee little to spare.
MOST_ACCELERATION_M_S2 = 2.0


class SwingLevelling:
    """Call `level` on each tick."""

    def __init__(self, lift: float, period: float) -> None:
        self._most = MOST_LIFT_SHARE * lift
        self._period = period
        self._bias = 0j
        self._heights = np.zeros((2, 2))
        """What is added to each sole's height, and then to its rate."""

    def restart(self) -> None:
        """Stand on both feet."""
        self._heights[:] = 0.0

    def level(self, posture: Array, swinging: int | None, lean: complex | None) -> None:
        """Raise a posture's `swinging` foot by as much as the body's unwanted `lean` lowers it."""
        wanted = np.zeros(2)
        bandwidth = np.full(2, RIGHTING_RAD_S)
        heights, rates = self._heights
        if lean is not None and swinging is None:
            self._bias += self._period / BIAS_TIME_S * (lean - self._bias)
        elif lean is not None and swinging is not None:
            poses = posture[POSITION]
            across = complex(*poses[swinging, XY] - poses[1 - swinging, XY])
            across /= cmath.rect(1.0, poses[BODY, YAW])
            drop = ((lean - self._bias).conjugate() * across).real
            wanted[swinging] = heights[1 - swinging] + min(max(drop, -self._most), self._most)
            bandwidth[swinging] = FOLLOWING_RAD_S
        pull = bandwidth * (bandwidth * (wanted - heights) - 2 * rates)
        pull = np.clip(pull, -MOST_ACCELERATION_M_S2, MOST_ACCELERATION_M_S2)
        move_at(self._heights, rates + self._period * pull, self._period)
        posture[:, SOLES, Z] += self._heights
