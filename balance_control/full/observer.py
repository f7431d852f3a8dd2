"""An estimate of the outside force, from the angular momentum that the feet do not explain."""

import math
from collections import deque

import numpy as np

from balance_control.axes import XY, X, Y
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
        self._imbalance: complex | None = None
        self._pushes = deque([0j], maxlen=round(UNNOTICED_FAULT_S / period))

    def resume(self, stance: Stance) -> None:
        """Go on after a fault with the push known before it, since the body may still ring."""
        self.push = _as_array(self._pushes[0])
        self.momentum = tipping(stance.angular_momentum) / self._weight
        zmp = tipping(stance.ground[TORQUE]) / -self._weight
        self._imbalance = complex(*stance.centre_of_mass[XY] - zmp)

    def update(self, stance: Stance, bandwidth: float) -> None:
        """Take in one tick. Both of the error's poles lie at `bandwidth`, in rad/s."""
        measured = _tipping(stance.angular_momentum.tolist()) / self._weight
        zmp = _tipping(stance.ground.tolist()[TORQUE]) / -self._weight
        self.centre = stance.centre_of_mass[XY]
        imbalance = complex(*self.centre.tolist()) - zmp
        momentum = measured
        push = -imbalance
        if self._imbalance is not None:
            pole = math.exp(-bandwidth * self._period)
            momentum = complex(*self.momentum.tolist())
            push = complex(*self.push.tolist())
            momentum += self._period * (push + (imbalance + self._imbalance) / 2)
            innovation = measured - momentum
            momentum += (1 - pole**2) * innovation
            push += (1 - pole) ** 2 / self._period * innovation
        self.zmp = _as_array(zmp)
        self.momentum = _as_array(momentum)
        self.push = _as_array(push)
        self._imbalance = imbalance
        self._pushes.append(push)


def _tipping(moment: list[float]) -> complex:
    """Do as `tipping`, to forward + i left: at this size, numbers are faster than arrays."""
    return complex(moment[Y], -moment[X])


def _as_array(point: complex) -> Array:
    return np.array([point.real, point.imag])
