"""An estimate of the outside force, from the angular momentum that the feet do not explain."""

from collections import deque

import numpy as np

from balance_control.axes import XY
from balance_control.law import Stance
from balance_control.zmp import tipping
from eyehand_core.arrays import Array
from eyehand_core.humanoid import TORQUE

# A sensor may have been wrong for this long before its fault is found.
UNNOTICED_FAULT_S = 0.4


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
        self._pushes = deque([self.push.copy()], maxlen=round(UNNOTICED_FAULT_S / period))

    def resume(self, stance: Stance) -> None:
        """Go on after a fault with the push known before it, since the body may still ring."""
        self.push = self._pushes[0].copy()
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
        self._pushes.append(self.push.copy())
