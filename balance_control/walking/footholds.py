"""Where the soles truly are, as offsets from the pattern.

A foot on the floor follows its measured pose, so that it keeps whatever ground it has found. One in
the air aims at the place that it is given, on a floor that slopes on from the other foot.
"""

import cmath
from enum import Enum, auto

import numpy as np

from balance_control.axes import PITCH, POSITION, ROLL, SOLES, VELOCITY, XY, YAW, X, Y, Z
from balance_control.walking.footing import (
    LEVEL_OFF_RATE_PER_S,
    LOW_LIFT_SHARE,
    MOST_TILT_RAD,
    RETURN_RATE_PER_S,
)
from balance_control.walking.pattern import PatternSample
from eyehand_core.arrays import Array, Mask
from eyehand_core.humanoid import LEFT, RIGHT

# How fast a foot on the floor takes on its measured pose, and one in the air its new place.
CONFORMING_RATE_PER_S = 25.0
STEERING_RATE_PER_S = 15.0
# The place is changed less and less over the first of these times before the landing, and not in
# the second.
STEERING_FADES_S = 0.06
STEERING_ENDS_S = 0.03
# A harder change of course would shake the trunk, and with it the estimate that asked for it.
MOST_STEERING_M_S2 = 10.0
# The speed at which a late foot descends, in lifts a second.
SEEKING_RATE_PER_S = 3.0
# A foot that has lost the floor seeks it again if it should bear this share of the weight.
SEEKING_SHARE = 0.1
# The soles' lean is averaged over this time to give the floor's slope.
SLOPE_TIME_S = 1.5
# Each tick, an offset's rate goes this share of the way to what is wanted.
SMOOTHING_SHARE = 0.7


class FootPhase(Enum):
    """What a foot is doing."""

    DOWN = auto()
    SWINGING = auto()
    SEEKING = auto()
    """The pattern has put it down, but it has not met the floor."""


class Footholds:
    """`offsets` holds each sole's pose less the pattern's, and its rate: (2, foot, 6)."""

    def __init__(self, lift: float, period: float) -> None:
        self._lift = lift
        self._period = period
        self.offsets = np.zeros((2, 2, 6))
        self.phases = [FootPhase.DOWN, FootPhase.DOWN]
        self._slope = 0j
        """A lean, as in `modifier.py`."""

    @property
    def places(self) -> Array:
        """Each foot's level offset, as a complex number."""
        return points(self.offsets[POSITION])

    def feel_slope(self, measured: Array, yaws: Array, weights: Array) -> None:
        """Learn from the soles' measured offsets, each as far as it bears the weight."""
        lean = weights @ ((measured[:, PITCH] - 1j * measured[:, ROLL]) * np.exp(1j * yaws))
        self._slope += self._period / SLOPE_TIME_S * (lean - self._slope)

    def step(
        self, ahead: PatternSample, measured: Array, touching: Mask, detour: complex, landing: float
    ) -> None:
        """Move on by a tick. The swing foot lands in `landing` seconds, `detour` off the plan."""
        offsets, speeds = self.offsets
        shares = np.array([1 - ahead.share, ahead.share])
        seeking = -SEEKING_RATE_PER_S * self._lift
        rates = np.zeros_like(speeds)
        for foot in (LEFT, RIGHT):
            climb = ahead.posture[VELOCITY, foot, Z]
            phase = self._next_phase(foot, ahead.posture[POSITION, foot, Z], climb, touching[foot])
            self.phases[foot] = phase
            if phase is FootPhase.SWINGING:
                error = self._expected(foot, ahead, detour) - offsets[foot]
                steering = min(max((landing - STEERING_ENDS_S) / STEERING_FADES_S, 0.0), 1.0)
                rates[foot] = RETURN_RATE_PER_S * error
                rates[foot, XY] = STEERING_RATE_PER_S * steering * error[XY]
            elif touching[foot]:
                rates[foot] = CONFORMING_RATE_PER_S * (measured[foot] - offsets[foot])
            elif phase is FootPhase.SEEKING or shares[foot] > SEEKING_SHARE:
                rates[foot, Z] = seeking if offsets[foot, Z] > -self._lift else 0.0
            if phase is FootPhase.DOWN and climb < 0:  # It is early, and descends no further.
                rates[foot, Z] = -climb
        rates[:, Z] -= LEVEL_OFF_RATE_PER_S * (shares @ offsets[:, Z])
        change = SMOOTHING_SHARE * (rates - speeds)
        most = MOST_STEERING_M_S2 * self._period
        change[:, XY] = np.minimum(np.maximum(change[:, XY], -most), most)
        offsets += self._period * (speeds + change / 2)
        speeds += change
        tilts = offsets[:, ROLL:YAW]
        tilts[:] = np.minimum(np.maximum(tilts, -MOST_TILT_RAD), MOST_TILT_RAD)

    def _next_phase(self, foot: int, height: float, climb: float, touching: bool) -> FootPhase:
        if height > LOW_LIFT_SHARE * self._lift or (height > 0 and climb > 0):
            return FootPhase.SWINGING
        if touching or self.phases[foot] is FootPhase.DOWN:
            return FootPhase.DOWN
        return FootPhase.SWINGING if height > 0 else FootPhase.SEEKING

    def _expected(self, foot: int, ahead: PatternSample, detour: complex) -> Array:
        """Return the offset at which a swinging foot should meet the floor."""
        other = 1 - foot
        places = self.places
        feet = points(ahead.posture[POSITION, SOLES]) + places
        place = places[other] + detour
        drop = (self._slope.conjugate() * (feet[foot] - feet[other])).real
        lean = self._slope / cmath.rect(1.0, ahead.posture[POSITION, foot, YAW])
        height = self.offsets[POSITION, other, Z] - drop
        return np.array([place.real, place.imag, height, -lean.imag, lean.real, 0.0])


def points(poses: Array) -> Array:
    """Return the x and y of some poses as complex numbers."""
    return poses[:, X] + 1j * poses[:, Y]
