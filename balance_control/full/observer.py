"""An estimate of the outside force, from the angular momentum that the feet do not explain."""

import math
from collections import deque

import numpy as np

from balance_control.axes import XY, X, Y
from balance_control.law import Stance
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
        # Each is forward + i left: at this size, numbers are faster than arrays.
        self._momentum = 0j
        self._push = 0j
        self._zmp = 0j
        self._centre = 0j
        self._imbalance: complex | None = None
        self._pushes = deque([0j], maxlen=round(UNNOTICED_FAULT_S / period))

    @property
    def momentum(self) -> Array:
        """The filtered angular momentum."""
        return _as_array(self._momentum)

    @property
    def push(self) -> Array:
        """The outside moment."""
        return _as_array(self._push)

    @property
    def zmp(self) -> Array:
        """As last measured."""
        return _as_array(self._zmp)

    @property
    def centre(self) -> Array:
        """The centre of mass, as last measured."""
        return _as_array(self._centre)

    @property
    def sway(self) -> tuple[complex, complex, complex]:
        """The momentum, the centre of mass plus the push, and the ZMP, as forward + i left."""
        return self._momentum, self._centre + self._push, self._zmp

    def resume(self, stance: Stance) -> None:
        """Go on after a fault with the push known before it, since the body may still ring."""
        self._push = self._pushes[0]
        self._momentum, zmp, centre = self._measure(stance)
        self._imbalance = centre - zmp

    def update(self, stance: Stance, bandwidth: float) -> None:
        """Take in one tick. Both of the error's poles lie at `bandwidth`, in rad/s."""
        measured, self._zmp, self._centre = self._measure(stance)
        imbalance = self._centre - self._zmp
        if self._imbalance is None:
            self._momentum = measured
            self._push = -imbalance
        else:
            pole = math.exp(-bandwidth * self._period)
            self._momentum += self._period * (self._push + (imbalance + self._imbalance) / 2)
            innovation = measured - self._momentum
            self._momentum += (1 - pole**2) * innovation
            self._push += (1 - pole) ** 2 / self._period * innovation
        self._imbalance = imbalance
        self._pushes.append(self._push)

    def _measure(self, stance: Stance) -> tuple[complex, complex, complex]:
        """Return the momentum, the ZMP and the centre of mass."""
        momentum = _tipping(stance.angular_momentum.tolist()) / self._weight
        zmp = _tipping(stance.ground.tolist()[TORQUE]) / -self._weight
        return momentum, zmp, complex(*stance.centre_of_mass.tolist()[XY])


def _tipping(moment: list[float]) -> complex:
    """Turn a moment about x and y into the direction in which it tips a body."""
    return complex(moment[Y], -moment[X])


def _as_array(point: complex) -> Array:
    return np.array([point.real, point.imag])
