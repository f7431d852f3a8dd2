"""The modifier: the standing controller, `full`, following a moving reference.

The law sees the robot's departure from the pattern as it would see a standing robot's sway. Its
modes are added to the pattern's posture, and the ZMP that it aims for is shared between the feet.

A lean is complex, forward + i left, like a point: it lowers a point `r` by `dot(lean, r)`.
"""

import cmath
from collections.abc import Sequence

import numpy as np

from balance_control.axes import (
    ACCELERATION,
    BODY,
    OFFSET_HEIGHT,
    OFFSET_PITCH,
    OFFSET_ROLL,
    PITCH,
    POSITION,
    ROLL,
    VELOCITY,
    XY,
    YAW,
    X,
    Y,
    Z,
)
from balance_control.biped import Biped
from balance_control.full.law import BOTH_FEET, ONE_FOOT, STANDING, FullLaw
from balance_control.full.modes import CENTRE, SWING, TILT
from balance_control.law import PlannedMotion, Stance
from balance_control.walking.footing import Footing, FootingGains
from balance_control.walking.pattern import PatternSample
from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from eyehand_core.humanoid import FORCE_Z, LEFT, RIGHT, TORQUE_X, TORQUE_Y

# The rate at which the frame of the corrections turns toward the level.
LEVELLING_RATE_PER_S = 4.0
# The soles' lean is averaged over this time to give the floor's slope.
SLOPE_TIME_S = 4.0
# A foot may bear this many times the share of the weight that the pattern gives it.
SHARE_FREEDOM = 3.0
# A foot's centre of pressure is asked to go at most this share of the way to its sole's edge.
SOLE_SHARE = 0.8
# A landing's jolt is over before the law could answer it: it sees no ZMP further off than this.
MOST_DEPARTURE = 0.5  # sole lengths
_ROLL_MODE = TILT.start


class Modifier:
    """Corrects postures. It shares `law` with the standing controller, and so its state."""

    def __init__(
        self, biped: Biped, law: FullLaw, gains: FootingGains, lift: float, period: float
    ) -> None:
        self._biped = biped
        self._law = law
        self._period = period
        self.footing = Footing(gains, biped.weight, lift, period)
        self._home_centre = complex(*biped.home_centre_of_mass()[XY])
        self._centre_effect = np.array([1, 1j]) @ law.modes.effect[CENTRE]
        self._unknown_loads = np.full(2, np.nan)
        self._no_excess = np.zeros((2, 3))
        self.restart(np.zeros((2, 3)))

    def restart(self, offsets: Array) -> None:
        """Forget the floor, but for the feet's offsets (height, roll, pitch)."""
        self.footing.restart(offsets)
        self._slope = 0j
        self._slope_weight = 1.0

    def step(
        self,
        stance: Stance | None,
        strokes: Sequence[PlannedMotion],
        now: PatternSample,
        ahead: PatternSample,
        *,
        stepping: bool,
        phase: int = STANDING,
    ) -> tuple[Array, Array]:
        """Return the corrected posture for `ahead`, and the free arm's departure from home.

        `now` is the pattern at the time of `stance`. Without a stance the corrections freeze.
        Unless `stepping`, the feet keep their offsets and the law is in `phase`.
        """
        law = self._law
        footing = self.footing
        lean = 0j
        loads = self._unknown_loads
        excess = self._no_excess
        if stance is None:
            modes = law.brake()
        elif stepping:
            lean = self._level(stance, now)
            on_both = 0 < ahead.share < 1 and footing.down[LEFT] and footing.down[RIGHT]
            phase = BOTH_FEET if on_both else ONE_FOOT
            modes = law.advance(self.departure(stance, now), strokes, phase)
            loads, excess = _distribute_load(
                stance.wrenches,
                now.posture[POSITION],
                now.zmp,
                now.share,
                law.aim,
                self._biped.feet.size,
            )
        else:
            modes = law.advance(self.departure(stance, now), strokes, phase)
        expected = _expected_offsets(ahead.posture[POSITION], footing.offsets, self._slope - lean)
        posture = footing.step(ahead, loads, excess, expected)
        _add_modes(posture, modes, self._centre_effect, self._home_centre)
        return posture, modes[:ACCELERATION, SWING]

    def departure(self, stance: Stance, now: PatternSample) -> Stance:
        """Return the stance less the pattern, about the desired ZMP and along the pelvis."""
        measured = stance.poses, stance.ground, stance.centre_of_mass, stance.angular_momentum
        planned = now.posture[POSITION], now.zmp, now.momentum, now.share
        sole_length, _ = self._biped.feet.size
        ground, centre, momentum = _departure(*measured, *planned, self._biped.weight, sole_length)
        return Stance(stance.time, stance.wrenches, ground, centre, momentum, stance.poses)

    def _level(self, stance: Stance, now: PatternSample) -> complex:
        """Turn the frame of the corrections toward the level, and return its remaining lean.

        No joint moves by this: the feet's offsets take up the turn. The law then finds the pelvis
        tilted, as it truly is, and rights it.
        """
        turning = LEVELLING_RATE_PER_S * self._period
        change, lean, slope = _level(
            stance.poses,
            now.posture[POSITION],
            now.share,
            self._law.tilt,
            self.footing.offsets,
            turning,
        )
        self._law.lean(change.real, change.imag)
        self._slope += self._slope_weight * (slope - self._slope)
        self._slope_weight = self._period / SLOPE_TIME_S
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
    """Return the floor's wrench, the centre of mass and the angular momentum, less the pattern."""
    # The measurement and the pattern meet at the feet that should bear the weight.
    anchor = (1 - share) * _point(poses[LEFT]) + share * _point(poses[RIGHT])
    meant = (1 - share) * _point(planned[LEFT]) + share * _point(planned[RIGHT])
    height = (1 - share) * poses[LEFT, Z] + share * poses[RIGHT, Z]
    seen = _forward(poses[BODY])
    wanted = _forward(planned[BODY])
    centre = (_point(centre_of_mass) - anchor) / seen - (_point(planned[BODY]) - meant) / wanted
    load = ground[FORCE_Z]
    about_origin = complex(-ground[TORQUE_Y], ground[TORQUE_X])
    moment = (about_origin - load * anchor + height * _point(ground)) / seen
    moment -= load * (zmp - meant) / wanted
    moment /= max(abs(moment) / (MOST_DEPARTURE * sole_length * weight), 1.0)
    tipping = -1j * _point(angular_momentum) / seen - weight * momentum / wanted
    return (
        np.array((0.0, 0.0, load, moment.imag, -moment.real, 0.0)),
        np.array((centre.real, centre.imag, 0.0)),
        np.array((-tipping.imag, tipping.real, 0.0)),
    )


@njit(cache=True)
def _level(
    poses: Array, planned: Array, share: float, tilt: Array, offsets: Array, turning: float
) -> tuple[complex, complex, complex]:
    """Turn the offsets by a share of the lean. Return that, the rest, and the soles' own lean."""
    commanded_roll, commanded_pitch = tilt
    commanded_roll += planned[BODY, ROLL]
    lean = complex(poses[BODY, PITCH] - commanded_pitch, commanded_roll - poses[BODY, ROLL])
    change = turning * lean * _forward(planned[BODY])
    slope = 0j
    for foot in range(2):
        own = change / _forward(planned[foot])
        offsets[foot, OFFSET_HEIGHT] -= _dot(change, _point(planned[foot]) - _point(planned[BODY]))
        offsets[foot, OFFSET_ROLL] -= own.imag
        offsets[foot, OFFSET_PITCH] += own.real
        sole = complex(poses[foot, PITCH], -poses[foot, ROLL]) * _forward(planned[foot])
        slope += (share if foot == RIGHT else 1 - share) * sole
    return turning * lean, (1 - turning) * lean * _forward(planned[BODY]), slope


@njit(cache=True)
def _expected_offsets(planned: Array, offsets: Array, slope: complex) -> Array:
    """Return the offsets at which each foot would meet a floor that slopes on from the other."""
    expected = np.empty((2, 3))
    for foot in range(2):
        drop = _dot(slope, _point(planned[foot]) - _point(planned[1 - foot]))
        own = slope / _forward(planned[foot])
        expected[foot, OFFSET_HEIGHT] = offsets[1 - foot, OFFSET_HEIGHT] - drop
        expected[foot, OFFSET_ROLL] = -own.imag
        expected[foot, OFFSET_PITCH] = own.real
    return expected


@njit(cache=True)
def _distribute_load(
    wrenches: Array,
    planned: Array,
    zmp: complex,
    share: float,
    aim: Array,
    size: tuple[float, float],
) -> tuple[Array, Array]:
    """Return the feet's loads, and what each bears beyond its part in the ZMP that is aimed for."""
    wanted = zmp + _point(aim) * _forward(planned[BODY]) - _point(planned[LEFT])
    across = _point(planned[RIGHT]) - _point(planned[LEFT])
    least = max(1 - SHARE_FREEDOM * (1 - share), 0.0)
    most = min(SHARE_FREEDOM * share, 1.0)
    share = min(max(_dot(wanted, across) / _dot(across, across), least), most)
    length, width = size
    most_x = SOLE_SHARE * length / 2
    most_y = SOLE_SHARE * width / 2
    loads = wrenches[:, FORCE_Z].copy()
    excess = np.empty((2, 3))
    for foot in range(2):
        force = (loads[LEFT] + loads[RIGHT]) * (share if foot == RIGHT else 1 - share)
        own = (wanted - share * across) / _forward(planned[foot])
        pressure_x = min(max(own.real, -most_x), most_x)
        pressure_y = min(max(own.imag, -most_y), most_y)
        excess[foot, OFFSET_HEIGHT] = loads[foot] - force
        excess[foot, OFFSET_ROLL] = wrenches[foot, TORQUE_X] - force * pressure_y
        excess[foot, OFFSET_PITCH] = wrenches[foot, TORQUE_Y] + force * pressure_x
    return loads, excess


@njit(cache=True)
def _add_modes(posture: Array, modes: Array, centre_effect: Array, home_centre: complex) -> None:
    """Move the body as the modes would move a standing robot's."""
    shift = home_centre
    speed = 0j
    for mode, effect in enumerate(centre_effect):
        shift += effect * modes[POSITION, mode]
        speed += effect * modes[VELOCITY, mode]
    heading = _forward(posture[POSITION, BODY])
    speed += 1j * posture[VELOCITY, BODY, YAW] * shift
    for order, moved in enumerate((shift * heading, speed * heading)):
        posture[order, BODY, X] += moved.real
        posture[order, BODY, Y] += moved.imag
        for axis in range(3):
            posture[order, BODY, ROLL + axis] += modes[order, _ROLL_MODE + axis]
