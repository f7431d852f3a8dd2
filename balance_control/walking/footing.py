"""Foot impedance while walking: each sole gives way until it bears the wrench that is asked of it.

This is the standing impedance law, `M x'' + D x' + K (x - rest) = F - F0`, on height, roll and
pitch. On the floor `rest` follows `x`, so that the foot keeps whatever ground it has found. In the
air `rest` is where the floor is expected.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

from balance_control.impedance import FootImpedance, discretise
from balance_control.law import Gain, Tolerance
from balance_control.walking.pattern import YAW, Moment, Z
from eyehand_core.arrays import Array, Mask
from eyehand_core.settings import Fraction

LAG = 0.012  # s: M / D
RETURN_RATE = 14.0  # 1/s: K / D
LEVEL_OFF_RATE = 1.5  # 1/s at which the pelvis follows the floor's height
LOW = 0.35  # of the lift: below this a foot may meet the floor
MOST_HEIGHT, MOST_TILT = 1.0, 0.2  # in lifts, and rad


@dataclass(frozen=True)
class FootingGains:
    """How the feet meet the floor."""

    stiffness: tuple[Gain, Gain, Gain] = (2.0e5, 900.0, 2550.0)
    """How one loaded leg and its sole give way: in height (N/m), roll and pitch (Nm/rad)."""
    bandwidth: tuple[Tolerance, Tolerance, Tolerance] = (15.0, 15.0, 15.0)
    """How fast a foot closes an error of force, roll torque and pitch torque, rad/s."""
    seek_speed: Tolerance = 0.06
    """How fast a late foot goes on down, m/s."""
    contact: Fraction = 0.04
    """The share of the weight at which a foot has touched down."""


class Footing:
    """`offsets` holds each foot's displacement (height, roll, pitch) from the pattern."""

    def __init__(self, gains: FootingGains, weight: float, lift: float, period: float) -> None:
        self._weight, self._lift, self._period = weight, lift, period
        self._state = np.zeros((2, 2, 3))  # (x, x'), foot, axis
        self.offsets = self._state[0]
        self.down = np.ones(2, dtype=bool)
        """Whether each foot has met the floor since its last swing."""
        self.tune(gains)

    def tune(self, gains: FootingGains) -> None:
        """Change the gains."""
        damping = np.divide(gains.stiffness, gains.bandwidth)
        axes = np.array([1.0, 1.0, *damping, 1.0])
        foot = FootImpedance(*(tuple(axes * share) for share in (LAG, 1.0, 0.0)))
        steps = discretise(foot, self._period)[Z:YAW].copy()
        contact, sag = gains.contact * self._weight, self._weight / gains.stiffness[0]
        self._constants = steps, damping, self._lift, gains.seek_speed, contact, sag

    def restart(self, offsets: Array) -> None:
        """Rest on the floor at the given offsets."""
        self._state[:], self.down[:] = (offsets, np.zeros_like(offsets)), True

    def step(self, moment: Moment, loads: Array, excess: Array, expected: Array) -> Array:
        """Return the moment's posture with the feet displaced.

        `loads` are the measured forces, or NaN to go blindly, and `excess` is F - F0. `expected`
        has the offsets at which each foot should find the floor.
        """
        posture, _, _, share, rate = moment
        return _step(
            self._state, self.down, posture, share, rate, loads, excess, expected, *self._constants
        )


@njit(cache=True)
def _step(
    state: Array,
    down: Mask,
    planned: Array,
    right_share: float,
    share_rate: float,
    loads: Array,
    excess: Array,
    expected: Array,
    steps: Array,
    damping: Array,
    lift: float,
    seek_speed: float,
    contact: float,
    sag: float,
) -> Array:
    posture, shares = planned.copy(), (1 - right_share, right_share)
    sinking = LEVEL_OFF_RATE * (shares[0] * state[0, 0, 0] + shares[1] * state[0, 1, 0])
    for foot in range(2):
        height, climb = planned[0, foot, Z] / lift, planned[1, foot, Z]
        down[foot], speed, spring = _approach(
            down[foot], height, climb, shares[foot], loads[foot] / contact, seek_speed
        )
        for axis in range(3):
            offset, rate = state[0, foot, axis], state[1, foot, axis]
            drive = spring * (expected[foot, axis] - offset) + (0.0 if axis else speed - sinking)
            force = excess[foot, axis] + damping[axis] * drive
            if offset * force > 0 and abs(offset) > (MOST_TILT if axis else MOST_HEIGHT * lift):
                force = 0.0
            for order, row in enumerate(steps[axis]):
                state[order, foot, axis] = row[0] * offset + row[1] * rate + row[2] * force
                posture[order, foot, Z + axis] += state[order, foot, axis]
        # A leg sinks under its load, so it reaches further by as much.
        posture[0, foot, Z] -= sag * (shares[foot] - 0.5)
        posture[1, foot, Z] -= sag * (share_rate if foot else -share_rate)
    return posture


@njit(cache=True)
def _approach(
    down: bool, height: float, climb: float, share: float, load: float, seek_speed: float
) -> tuple[bool, float, float]:
    """Return whether a foot is down, the speed to add to its climb, and its spring's rate.

    `height` is in lifts, and `load` is 1 at contact.
    """
    if height > LOW:
        return False, 0.0, RETURN_RATE
    if down or load > 1:
        return True, max(-climb, 0.0), 0.0
    if np.isnan(load):
        return share > 0.5, 0.0, RETURN_RATE
    if height > 0:
        return False, 0.0, RETURN_RATE
    return False, -seek_speed - climb, 0.0
