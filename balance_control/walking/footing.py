"""Foot impedance while walking: each sole gives way until it bears the wrench that is asked of it.

This is the standing impedance law, `M x'' + D x' + K (x - rest) = F - F0`, on height, roll and
pitch. On the floor `rest` follows `x`, so that the foot keeps whatever ground it has found. In the
air `rest` is where the floor is expected.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from balance_control.axes import OFFSET_HEIGHT, POSITION, VELOCITY, YAW, Z
from balance_control.impedance import FootImpedance, discretise
from balance_control.law import Bandwidth, Gain, Share
from balance_control.walking.pattern import PatternSample
from eyehand_core.arrays import Array, Mask
from eyehand_core.compiled import njit
from eyehand_core.humanoid import LEFT, RIGHT
from eyehand_core.settings import within

LAG_S = 0.012  # M / D
RETURN_RATE_PER_S = 14.0  # K / D
# The rate at which the pelvis follows the floor's height.
LEVEL_OFF_RATE_PER_S = 1.5
# Below this share of the gait's lift, a swinging foot may meet the floor.
LOW_LIFT_SHARE = 0.35
# The largest offsets: in height, as a share of the gait's lift, and in roll and pitch.
MOST_HEIGHT_SHARE = 1.0
MOST_TILT_RAD = 0.2


@dataclass(frozen=True)
class FootingGains:
    """How the feet meet the floor."""

    stiffness: tuple[Gain, Gain, Gain] = (2.0e5, 900.0, 2550.0)
    """How one loaded leg and its sole give way: in height (N/m), roll and pitch (Nm/rad).

    To measure it, push the robot and divide a foot's torque by its tilt. The modifier `capture`
    uses no other of these gains.
    """
    bandwidth: tuple[Bandwidth, Bandwidth, Bandwidth] = (15.0, 15.0, 15.0)
    """How fast a foot closes an error of force, roll torque and pitch torque.

    Lower it if the feet chatter; raise it if they follow the floor too slowly.
    """
    seek_speed: Annotated[float, within(1e-4, 1, "m/s")] = 0.06
    """How fast a late foot descends. Lower it for softer landings."""
    contact: Share = 0.04
    """The share of the weight at which a foot has touched down."""


class Footing:
    """`offsets` holds each foot's displacement (height, roll, pitch) from the pattern."""

    def __init__(self, gains: FootingGains, weight: float, lift: float, period: float) -> None:
        self._weight = weight
        self._lift = lift
        self._period = period
        self._state = np.zeros((2, 2, 3))  # (x, x'), foot, axis
        self.offsets = self._state[POSITION]
        self.down = np.ones(2, dtype=bool)
        """Whether each foot has met the floor since its last swing."""
        self.tune(gains)

    def tune(self, gains: FootingGains) -> None:
        """Change the gains."""
        damping = np.divide(gains.stiffness, gains.bandwidth)
        height, roll, pitch = damping.tolist()
        dampers = (1.0, 1.0, height, roll, pitch, 1.0)  # Those of x, y and yaw are not used.
        # The spring changes with the contact, so `_step` adds it as a force.
        foot = FootImpedance(
            mass=tuple(np.multiply(dampers, LAG_S).tolist()),
            damping=dampers,
            stiffness=(0.0,) * 6,
        )
        steps = discretise(foot, self._period)[Z:YAW].copy()
        contact = gains.contact * self._weight
        sag = self._weight / gains.stiffness[OFFSET_HEIGHT]
        self._constants = steps, damping, self._lift, gains.seek_speed, contact, sag

    def restart(self, offsets: Array) -> None:
        """Rest on the floor at the given offsets."""
        self._state[:] = (offsets, np.zeros_like(offsets))
        self.down[:] = True

    def step(self, moment: PatternSample, loads: Array, excess: Array, expected: Array) -> Array:
        """Return the moment's posture with the feet displaced.

        `loads` are the measured forces, or NaN without sensors, and `excess` is F - F0. `expected`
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
    """Advance `state` and `down` by a tick, and return the posture with the offsets added."""
    posture = planned.copy()
    shares = (1 - right_share, right_share)
    heights = state[POSITION, :, OFFSET_HEIGHT]
    sinking = LEVEL_OFF_RATE_PER_S * (shares[LEFT] * heights[LEFT] + shares[RIGHT] * heights[RIGHT])
    for foot in range(2):
        height = planned[POSITION, foot, Z] / lift
        climb = planned[VELOCITY, foot, Z]
        down[foot], speed, spring = _approach(
            down[foot], height, climb, shares[foot], loads[foot] / contact, seek_speed
        )
        for axis in range(3):
            offset = state[POSITION, foot, axis]
            rate = state[VELOCITY, foot, axis]
            drive = spring * (expected[foot, axis] - offset)
            largest_offset = MOST_TILT_RAD
            if axis == OFFSET_HEIGHT:
                drive += speed - sinking
                largest_offset = MOST_HEIGHT_SHARE * lift
            force = excess[foot, axis] + damping[axis] * drive
            if offset * force > 0 and abs(offset) > largest_offset:
                force = 0.0
            for order in (POSITION, VELOCITY):
                by_offset, by_rate, by_force = steps[axis, order]
                state[order, foot, axis] = by_offset * offset + by_rate * rate + by_force * force
                posture[order, foot, Z + axis] += state[order, foot, axis]
        # A leg sinks under its load, so it reaches further by as much.
        posture[POSITION, foot, Z] -= sag * (shares[foot] - 0.5)
        posture[VELOCITY, foot, Z] -= sag * (share_rate if foot == RIGHT else -share_rate)
    return posture


@njit(cache=True)
def _approach(
    down: bool, height: float, climb: float, share: float, load: float, seek_speed: float
) -> tuple[bool, float, float]:
    """Return whether a foot is down, the speed to add to its climb, and its spring's rate.

    `height` is in lifts, and `load` is 1 at contact.
    """
    if height > LOW_LIFT_SHARE:  # in mid-swing
        return False, 0.0, RETURN_RATE_PER_S
    if down or load > 1:  # on the floor, perhaps early: cancel any further descent
        return True, max(-climb, 0.0), 0.0
    if np.isnan(load):  # without sensors: down once it should bear most of the weight
        return share > 0.5, 0.0, RETURN_RATE_PER_S
    if height > 0:  # near the floor
        return False, 0.0, RETURN_RATE_PER_S
    return False, -seek_speed - climb, 0.0  # late: seek the floor
