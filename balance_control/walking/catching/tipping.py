"""How the robot is tipping, under gravity and an outside push that it estimates.

With `c`, `l` and `p` as in `pattern.py`, the floor's load `n` in weights, and the push `d` as the
shift of the centre of mass that would tip the robot as much:

    l' = n (c - p) + d

The capture point `c + d + omega l` is where the ZMP must be for the robot to come to rest.
"""

import math
from typing import NamedTuple

from balance_control.axes import XY, Z
from balance_control.law import Stance
from balance_control.planar import Pose, clipped
from eyehand_core.humanoid import FORCE_Z, GRAVITY, TORQUE_X, TORQUE_Y

# A sole that rocks or lands makes the measured momentum jump. No more of a jump is believed than a
# push of so many heights of the centre of mass would make in a tick.
LARGEST_SURPRISE = 1.0
# A landing disturbs the estimate before it is noticed. Its jolt is bridged with the push's mean
# over this time.
BRIDGING_TIME_S = 0.08


class Tipping(NamedTuple):
    """`c`, `l` and `d`, as complex numbers. The momentum is about the floor under `c`."""

    centre: complex
    momentum: complex
    push: complex

    def capture_point(self, omega: float) -> complex:
        """Return the capture point of a pendulum that falls at the rate `omega`."""
        return self.centre + self.push + omega * self.momentum

    def centre_after(self, time: float, zmp: complex, omega: float) -> complex:
        """Return where the centre of mass will be after some time over a constant ZMP."""
        falling = (self.centre + self.push - zmp) * (math.cosh(omega * time) - 1)
        return self.centre + falling + omega * self.momentum * math.sinh(omega * time)

    def placed(self, frame: Pose) -> "Tipping":
        """Return the same state in a frame in which its own lies at `frame`."""
        turn = frame.forward
        return Tipping(frame.point + turn * self.centre, turn * self.momentum, turn * self.push)


class TippingObserver:
    """Filters the momentum and the push along `world`'s axes, so that steps disturb neither."""

    def __init__(self, weight: float, period: float) -> None:
        self._weight = weight
        self._period = period
        self.restart()

    def restart(self) -> None:
        """Take the next stance as it is, with no push."""
        self._momentum = 0j
        self._push = 0j
        self._mean_push = 0j
        self._imbalance: complex | None = None

    def update(
        self, stance: Stance, bandwidth: float, rise: float = 0.0, *, jolted: bool = False
    ) -> Tipping:
        """Return the state in the stance frame. The centre of mass moves up at `rise`, m/s.

        While the robot is `jolted` by a landing, the push is taken to stay as it has been.
        """
        forward = stance.place.forward
        centre = complex(*stance.centre_of_mass[XY].tolist())
        height = stance.centre_of_mass.item(Z)
        ground = stance.ground.tolist()
        about_origin = -1j * complex(*stance.angular_momentum[XY].tolist()) / self._weight
        measured = forward * (about_origin + centre * rise / GRAVITY)
        moment = ground[FORCE_Z] * centre - complex(-ground[TORQUE_Y], ground[TORQUE_X])
        imbalance = forward * moment / self._weight
        if self._imbalance is None:
            self._momentum = measured
        else:
            pole = math.exp(-bandwidth * self._period)
            rate = self._push + (imbalance + self._imbalance) / 2
            if rise:
                rate += self._momentum * rise / height
            self._momentum += self._period * rate
            largest = LARGEST_SURPRISE * height * self._period
            surprise = clipped(measured - self._momentum, complex(largest, largest))
            self._momentum += (1 - pole**2) * surprise
            if jolted:
                self._push = self._mean_push
            else:
                self._push += (1 - pole) ** 2 / self._period * surprise
                self._mean_push += self._period / BRIDGING_TIME_S * (self._push - self._mean_push)
        self._imbalance = imbalance
        return Tipping(centre, self._momentum / forward, self._push / forward)
