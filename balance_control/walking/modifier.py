"""The modifier: the standing controller, `full`, following a moving reference.

The law sees the robot's departure from the pattern as it would see a standing robot's sway. Its
modes are added to the pattern's posture, and the ZMP that it aims for is shared between the feet.

A lean is complex, forward + i left, like a point: it lowers a point `r` by `dot(lean, r)`.
"""

import cmath
from collections.abc import Sequence

import numpy as np
from numba import njit

from balance_control.biped import Biped
from balance_control.full.law import BOTH_FEET, ONE_FOOT, STANDING, FullLaw
from balance_control.full.modes import CENTRE, SWING
from balance_control.law import PlannedMotion, Stance
from balance_control.walking.footing import Footing, FootingGains
from balance_control.walking.pattern import BODY, PITCH, ROLL, YAW, Moment, X, Y, Z
from eyehand_core.arrays import Array

LEVELLING_RATE = 4.0  # 1/s
SLOPE_TIME = 4.0  # s over which the soles' lean is averaged into the floor's slope
SHARE_FREEDOM = 3.0  # a foot may bear this many times the share that the pattern gives it
SOLE_SHARE = 0.8  # of the way to a sole's edge
# A landing's jolt is over before the law could answer it: it sees no ZMP further off than this.
MOST_DEPARTURE = 0.5  # sole lengths


class Modifier:
    """Corrects postures. It shares `law` with the standing controller, and so its state."""

    def __init__(
        self, biped: Biped, law: FullLaw, gains: FootingGains, lift: float, period: float
    ) -> None:
        self._biped, self._law, self._period = biped, law, period
        self.footing = Footing(gains, biped.weight, lift, period)
        self._home_centre = complex(*biped.home_centre_of_mass()[:2])
        self._centre_effect = np.array([1, 1j]) @ law.modes.effect[CENTRE]
        self._blind = np.full(2, np.nan), np.zeros((2, 3))
        self.restart(np.zeros((2, 3)))

    def restart(self, offsets: Array) -> None:
        """Forget the floor, but for the feet's offsets (height, roll, pitch)."""
        self.footing.restart(offsets)
        self._slope, self._slope_weight = 0j, 1.0

    def step(
        self,
        stance: Stance | None,
        strokes: Sequence[PlannedMotion],
        now: Moment,
        ahead: Moment,
        *,
        stepping: bool,
    ) -> tuple[Array, Array]:
        """Return the corrected posture for `ahead`, and the free arm's departure from home.

        `now` is the pattern at the time of `stance`. Without a stance the corrections freeze.
        Unless `stepping`, the feet keep their offsets and the law is as when standing.
        """
        law, footing, lean, (loads, excess) = self._law, self.footing, 0j, self._blind
        if stance is None:
            modes = law.brake()
        elif stepping:
            lean = self._level(stance, now)
            on_both = 0 < ahead.share < 1 and footing.down[0] and footing.down[1]
            phase = BOTH_FEET if on_both else ONE_FOOT
            modes = law.advance(self.departure(stance, now), strokes, phase)
            loads, excess = _share_out(
                stance.wrenches, now.posture[0], now.zmp, now.share, law.aim, self._biped.feet.size
            )
        else:
            modes = law.advance(self.departure(stance, now), strokes, STANDING)
        expected = _floor(ahead.posture[0], footing.offsets, self._slope - lean)
        posture = footing.step(ahead, loads, excess, expected)
        _add_modes(posture, modes, self._centre_effect, self._home_centre)
        return posture, modes[:2, SWING]

    def departure(self, stance: Stance, now: Moment) -> Stance:
        """Return the stance less the pattern, about the desired ZMP and along the pelvis."""
        measured = stance.poses, stance.ground, stance.centre_of_mass, stance.angular_momentum
        planned = now.posture[0], now.zmp, now.momentum, now.share
        weight, length = self._biped.weight, self._biped.feet.size[0]
        ground, centre, momentum = _departure(*measured, *planned, weight, length)
        return Stance(stance.time, stance.wrenches, ground, centre, momentum, stance.poses)

    def _level(self, stance: Stance, now: Moment) -> complex:
        """Turn the frame of the corrections toward the level, and return its remaining lean.

        No joint moves by this: the feet's offsets take up the turn. The law then finds the pelvis
        tilted, as it truly is, and rights it.
        """
        turning = LEVELLING_RATE * self._period
        change, lean, slope = _level(
            stance.poses, now.posture[0], now.share, self._law.tilt, self.footing.offsets, turning
        )
        self._law.lean(change.real, change.imag)
        self._slope += self._slope_weight * (slope - self._slope)
        self._slope_weight = self._period / SLOPE_TIME
        return lean


@njit(cache=True)
def _point(pose: Array) -> complex:
    return complex(pose[X], pose[Y])


@njit(cache=True)
def _forward(pose: Array) -> complex:
    return cmath.rect(1.0, pose[YAW])


@njit(cache=True)
def _dot(one: complex, other: complex) -> float:
    return one.real * other.real + one.imag * other.imag


@njit(cache=True)
def _departure(
    poses: Array,
    ground: Array,
    centre_of_mass: Array,
    angular_momentum: Array,
    planned: Array,
    zmp: complex,
    momentum: complex,
    share: float,
    weight: float,
    sole_length: float,
) -> tuple[Array, Array, Array]:
    # The measurement and the pattern meet at the feet that should bear the weight.
    anchor = (1 - share) * _point(poses[0]) + share * _point(poses[1])
    meant = (1 - share) * _point(planned[0]) + share * _point(planned[1])
    height = (1 - share) * poses[0, Z] + share * poses[1, Z]
    seen, wanted = _forward(poses[BODY]), _forward(planned[BODY])
    centre = (_point(centre_of_mass) - anchor) / seen - (_point(planned[BODY]) - meant) / wanted
    moment = (complex(-ground[4], ground[3]) - ground[Z] * anchor + height * _point(ground)) / seen
    moment -= ground[Z] * (zmp - meant) / wanted
    moment /= max(abs(moment) / (MOST_DEPARTURE * sole_length * weight), 1.0)
    tipping = -1j * _point(angular_momentum) / seen - weight * momentum / wanted
    return (
        np.array((0.0, 0.0, ground[Z], moment.imag, -moment.real, 0.0)),
        np.array((centre.real, centre.imag, 0.0)),
        np.array((-tipping.imag, tipping.real, 0.0)),
    )


@njit(cache=True)
def _level(
    poses: Array, planned: Array, share: float, tilt: Array, offsets: Array, turning: float
) -> tuple[complex, complex, complex]:
    """Turn the offsets by a share of the lean. Return that, the rest, and the soles' own lean."""
    lean = complex(poses[BODY, PITCH] - tilt[1], tilt[0] - poses[BODY, ROLL])
    change, slope = turning * lean * _forward(planned[BODY]), 0j
    for foot in range(2):
        own = change / _forward(planned[foot])
        offsets[foot, 0] -= _dot(change, _point(planned[foot]) - _point(planned[BODY]))
        offsets[foot, 1] -= own.imag
        offsets[foot, 2] += own.real
        sole = complex(poses[foot, PITCH], -poses[foot, ROLL]) * _forward(planned[foot])
        slope += (share if foot else 1 - share) * sole
    return turning * lean, (1 - turning) * lean * _forward(planned[BODY]), slope


@njit(cache=True)
def _floor(planned: Array, offsets: Array, slope: complex) -> Array:
    """Return the offsets at which each foot would meet a floor that slopes on from the other."""
    expected = np.empty((2, 3))
    for foot in range(2):
        drop = _dot(slope, _point(planned[foot]) - _point(planned[1 - foot]))
        own = slope / _forward(planned[foot])
        expected[foot, 0] = offsets[1 - foot, 0] - drop
        expected[foot, 1], expected[foot, 2] = -own.imag, own.real
    return expected


@njit(cache=True)
def _share_out(
    wrenches: Array,
    planned: Array,
    zmp: complex,
    share: float,
    aim: Array,
    size: tuple[float, float],
) -> tuple[Array, Array]:
    """Return the feet's loads, and what each bears beyond its part in the ZMP that is aimed for."""
    wanted = zmp + _point(aim) * _forward(planned[BODY]) - _point(planned[0])
    across = _point(planned[1]) - _point(planned[0])
    least, most = max(1 - SHARE_FREEDOM * (1 - share), 0.0), min(SHARE_FREEDOM * share, 1.0)
    share = min(max(_dot(wanted, across) / _dot(across, across), least), most)
    length, width = SOLE_SHARE * size[0] / 2, SOLE_SHARE * size[1] / 2
    loads, excess = np.array((wrenches[0, Z], wrenches[1, Z])), np.empty((2, 3))
    for foot in range(2):
        force = (loads[0] + loads[1]) * (share if foot else 1 - share)
        own = (wanted - share * across) / _forward(planned[foot])
        excess[foot, 0] = loads[foot] - force
        excess[foot, 1] = wrenches[foot, ROLL] - force * min(max(own.imag, -width), width)
        excess[foot, 2] = wrenches[foot, PITCH] + force * min(max(own.real, -length), length)
    return loads, excess


@njit(cache=True)
def _add_modes(posture: Array, modes: Array, centre_effect: Array, home_centre: complex) -> None:
    """Move the body as the modes would move a standing robot's."""
    shift, speed = home_centre, 0j
    for mode, effect in enumerate(centre_effect):
        shift += effect * modes[0, mode]
        speed += effect * modes[1, mode]
    heading = _forward(posture[0, BODY])
    speed += 1j * posture[1, BODY, YAW] * shift
    for order, moved in enumerate((shift * heading, speed * heading)):
        posture[order, BODY, X] += moved.real
        posture[order, BODY, Y] += moved.imag
        for axis in range(3):
            posture[order, BODY, ROLL + axis] += modes[order, 2 + axis]
