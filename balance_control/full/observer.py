"""An estimate of the outside force, from the angular momentum that the feet do not explain."""

import numpy as np

from balance_control.axes import XY
from balance_control.law import Stance
from balance_control.zmp import tipping
from eyehand_core.arrays import Array
from eyehand_core.humanoid import TORQUE


class PushObserver:
    """Filters `momentum' = centre of mass + push - zmp`, forward and left.

    Momentum and moments are divided by the weight, so `push` is the outside moment as the shift
    of the centre of mass that would tip the robot as much, in metres. It includes mass errors.
    """

    def __init__(self, weight: float, period: float) -> None:
        self._weight = weight
        self._period = period
        self.momentum = np.zeros(2)
        self.push = np.zeros(2)
        self.zmp = np.zeros(2)
        self.centre = np.zeros(2)
        self._imbalance: Array | None = None

    def resume(self, stance: Stance) -> None:
        """Go on after a gap with the push that was known, since the body may still be ringing."""
        self.momentum = tipping(stance.angular_momentum) / self._weight
        self._imbalance = stance.centre_of_mass[XY] + tipping(stance.ground[TORQUE]) / self._weight

    def update(self, stance: Stance, bandwidth: float) -> None:
        """Take in one tick. Both of the error's poles lie at `bandwidth`, in rad/s."""
        measured = tipping(stance.angular_momentum) / self._weight
        self.zmp = tipping(stance.ground[TORQUE]) / -self._weight
        self.centre = stance.centre_of_mass[XY]
        imbalance = self.centre - self.zmp
        if self._imbalance is None:
            self.momentum = measured
            self.push = -imbalance
        else:
            pole = np.exp(-bandwidth * self._period)
            self.momentum += self._period * (self.push + (imbalance + self._imbalance) / 2)
            innovation = measured - self.momentum
            self.momentum += (1 - pole**2) * innovation
            self.push += (1 - pole) ** 2 / self._period * innovation
        self._imbalance = imbalance
