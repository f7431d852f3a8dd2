"""The modifier `capture`, for legs or soles that give way: it sets the floor's push directly.

The capture point is `c + omega l`, with `c` and `l` as in `pattern.py`. It runs away from the ZMP
at the rate `omega`, so a ZMP that is put beyond it brings it back. What the soles cannot do, the
swing foot does, by landing elsewhere. The posture follows the measured soles and centre of mass, so
that the springs in the legs make only the push that is asked of them, and keep the trunk upright.

Points are complex, and lie in the pattern's frame.
"""

import cmath
import math
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from balance_control.axes import BODY, POSITION, ROLL, SOLES, VELOCITY, XY, YAW, X, Y, Z
from balance_control.biped import Biped
from balance_control.law import Bandwidth, Share, Stance
from balance_control.planar import clipped
from balance_control.walking.deflection import LegDemand, MotorDeflection, SoleDeflection
from balance_control.walking.footholds import Footholds, FootPhase, points
from balance_control.walking.gait import OUTWARD, Gait
from balance_control.walking.modifier import LEVELLING_RATE_PER_S, SHARE_FREEDOM
from balance_control.walking.pattern import PatternSample
from balance_control.walking.trajectory import TrajectoryGenerator
from eyehand_core.arrays import Array, Mask
from eyehand_core.humanoid import FORCE_Z, GRAVITY, LEFT, PRESSURE, RIGHT
from eyehand_core.motors.profile import has_motors
from eyehand_core.settings import within

# A foot touches the floor above this share of the weight.
TOUCHING_SHARE = 0.04
# The share of the weight by which a foot that touches counts, whatever the pattern gives it.
LEAST_TRUST = 0.1
# Each tick, the momentum goes this share of the way to its measurement.
MOMENTUM_SMOOTHING = 0.6
# It changes no faster than under the weight at a lever of so many heights of the centre of mass. A
# sole that rocks on an edge makes it seem to.
LONGEST_LEVER = 0.3
# The swing foot keeps to the plan while the capture point is within this share of a sole.
HARMLESS_SHARE = 0.5
# It comes nearer to the other foot by at most so many heights of the centre of mass.
MOST_INWARD = 0.09


@dataclass(frozen=True)
class CaptureGains:
    """None of these depends on the robot's size."""

    gain: Annotated[float, within(1, 10)] = 2.5
    """How far the ZMP departs from the pattern, for each metre that the capture point does.

    Lower it if the ankles chatter.
    """
    support: Share = 0.7
    """The share of the way to a sole's edge that its centre of pressure may go."""
    bandwidth: Bandwidth = 40.0
    """How fast the posture follows the measured centre of mass. Lower it if the legs hum."""
    detour: Annotated[float, within(0, 0.6, "heights of the centre of mass")] = 0.18
    """How far from its planned place a foot may land, to catch the robot."""


class _Measurement(NamedTuple):
    """A stance less the pattern."""

    soles: Array
    """The floor's pose under each sole."""
    touching: Mask
    weights: Array
    """How far each foot is trusted to stay put. They add up to 1."""
    centre: complex
    momentum: complex
    pelvis: Array
    """Its height, roll, pitch and yaw."""


class CaptureModifier:
    """Corrects postures, and turns them into set points through `trajectory`."""

    def __init__(
        self, biped: Biped, trajectory: TrajectoryGenerator, gait: Gait, period: float, lead: int
    ) -> None:
        self._trajectory = trajectory
        self._biped = biped
        self._gait = gait
        self._gains = CaptureGains()
        self._compliance = np.zeros(3)
        self._period = period
        self._lead_time = lead * period
        self._height = float(biped.home_centre_of_mass()[Z]) - gait.crouch
        self._omega = math.sqrt(GRAVITY / self._height)
        length, width = biped.feet.size
        self._half_sole = complex(length, width) / 2
        room = 2 * biped.half_stance - width - gait.gap - length / 2 * math.sin(gait.turn)
        self._inward = min(max(room, 0.0), MOST_INWARD * self._height)
        self._soles = SoleDeflection(biped.weight, period)
        self._motors = MotorDeflection(biped, period) if has_motors(biped.robot) else None
        self.restart()

    def tune(self, gains: CaptureGains, stiffness: tuple[float, float, float]) -> None:
        """Change the gains, and a sole's stiffness. Under soft motors the soles count as rigid."""
        self._gains = gains
        if not self._motors:
            self._compliance = 1 / np.array(stiffness)

    def restart(self) -> None:
        """Forget everything. The next stance is taken as it is, and then straightened."""
        self._soles.restart()
        if self._motors:
            self._motors.restart()
        self.footholds = Footholds(self._gait.lift, self._period)
        self._started = False
        # These are all departures from the pattern.
        self._centre = 0j
        self._speed = 0j
        self._momentum = 0j
        self._zmp = 0j
        self._pelvis = np.zeros(4)
        self._last_rates = np.zeros((3, 6))

    def step(
        self, stance: Stance | None, now: PatternSample, ahead: PatternSample, landing: float
    ) -> Array:
        """Return all joints' positions and velocities for `ahead`.

        `now` is the pattern at the time of `stance`, and `landing` the time from `ahead` until the
        next touch-down. Without a stance the legs go back to following the pattern.
        """
        footholds = self.footholds
        support = complex(_shares(ahead.share) @ footholds.places)
        if stance is None:
            self._speed = LEVELLING_RATE_PER_S * (support - self._centre)
            self._centre += self._period * self._speed
            error = 0j
            touching = ahead.posture[POSITION, SOLES, Z] <= 0
            footholds.step(ahead, footholds.offsets[POSITION], touching, 0j, landing)
        else:
            measured = self._measure(stance, now)
            error = self._capture_point(measured) - support
            detour = self._detour(error, ahead, landing)
            footholds.feel_slope(
                measured.soles, now.posture[POSITION, SOLES, YAW], measured.weights
            )
            footholds.step(ahead, measured.soles, measured.touching, detour, landing)
        posture = self._posture(ahead)
        share, pressures = self._distribute(posture, ahead, support + self._gains.gain * error)
        demand = LegDemand(share, pressures, self._accelerations(posture))
        if self._motors:
            motion = self._trajectory.follow(posture)
            return self._motors.set_points(self._trajectory.configuration, motion, demand)
        self._soles.press(posture, demand, self._compliance)
        return self._trajectory.follow(posture)

    def _measure(self, stance: Stance, now: PatternSample) -> _Measurement:
        """Lay the stance on the pattern, so that they meet at the feet that bear the weight."""
        planned = now.posture[POSITION]
        seen = stance.poses[SOLES]
        offsets = self.footholds.offsets[POSITION]
        loads = stance.wrenches[:, FORCE_Z] / self._biped.weight
        touching = loads > TOUCHING_SHARE
        weights = _shares(now.share)
        if touching.any():
            weights = touching * (weights + LEAST_TRUST * loads)
            weights /= weights.sum()
        yaw = cmath.phase(weights @ np.exp(1j * (planned[SOLES, YAW] - seen[:, YAW])))
        turn = cmath.rect(1.0, yaw)
        places = turn * points(seen) - points(planned[SOLES])
        origin = weights @ (points(offsets) - places)
        soles = np.zeros((2, 6))
        soles[:, X] = (origin + places).real
        soles[:, Y] = (origin + places).imag
        soles[:, Z:YAW] = seen[:, Z:YAW] + self._compliance * stance.wrenches[:, PRESSURE]
        soles[:, Z] -= planned[SOLES, Z]
        soles[:, Z] += weights @ (offsets[:, Z] - soles[:, Z])
        centre = origin + turn * complex(*stance.centre_of_mass[XY]) - complex(*planned[BODY, XY])
        tipping = -1j * turn * complex(*stance.angular_momentum[XY]) / self._biped.weight
        pelvis = stance.poses[BODY, Z:] - planned[BODY, Z:]
        pelvis[0] -= self._biped.height
        pelvis[-1] = math.remainder(pelvis.item(-1) + yaw, math.tau)
        momentum = tipping - now.momentum
        return _Measurement(soles, touching, weights, complex(centre), momentum, pelvis)

    def _capture_point(self, measured: _Measurement) -> complex:
        """Follow the centre of mass, and return the capture point at the lead's end."""
        if not self._started:
            self._started = True
            self._centre = measured.centre
            self._pelvis = measured.pelvis
            self.footholds.offsets[POSITION] = measured.soles
        pole = math.exp(-self._gains.bandwidth * self._period)
        self._centre += self._period * self._speed
        innovation = measured.centre - self._centre
        self._centre += (1 - pole**2) * innovation
        self._speed += (1 - pole) ** 2 / self._period * innovation
        change = MOMENTUM_SMOOTHING * (measured.momentum - self._momentum)
        self._momentum += clipped(change, LONGEST_LEVER * self._height * self._period * (1 + 1j))
        point = measured.centre + self._omega * self._momentum
        return point + self._lead_time * self._omega * (point - self._zmp)

    def _detour(self, error: complex, ahead: PatternSample, landing: float) -> complex:
        """Return how far off the plan a step must land to undo what the other sole cannot."""
        swinging = RIGHT if ahead.share < 0.5 else LEFT
        forward = ahead.footprint(1 - swinging).forward
        own = error / forward
        beyond = own - clipped(own, HARMLESS_SHARE * self._half_sole)
        grown = beyond * math.exp(self._omega * (landing + self._gait.transfer_time / 2))
        most = self._gains.detour * self._height
        outward = OUTWARD[swinging]
        aside = outward * min(max(outward * grown.imag, -min(self._inward, most)), most)
        return forward * complex(min(max(grown.real, -most), most), aside)

    def _posture(self, ahead: PatternSample) -> Array:
        posture = ahead.posture.copy()
        posture[:, SOLES] += self.footholds.offsets
        centre = self._centre + self._lead_time * self._speed
        posture[POSITION, BODY, XY] += centre.real, centre.imag
        posture[VELOCITY, BODY, XY] += self._speed.real, self._speed.imag
        straightening = -LEVELLING_RATE_PER_S * self._pelvis
        self._pelvis = self._pelvis + self._period * straightening
        posture[:, BODY, Z:] += self._pelvis, straightening
        return posture

    def _distribute(
        self, posture: Array, ahead: PatternSample, departure: complex
    ) -> tuple[float, list[complex]]:
        """Return the right foot's share and the centres of pressure, for a ZMP off the plan."""
        left, right = points(posture[POSITION, SOLES]).tolist()
        wanted = ahead.zmp + departure - left
        least = max(1 - SHARE_FREEDOM * (1 - ahead.share), 0.0)
        most = min(SHARE_FREEDOM * ahead.share, 1.0)
        share = min(max((wanted / (right - left)).real, least), most)
        between = share * (right - left)
        reach = self._gains.support * self._half_sole
        forwards = np.exp(1j * posture[POSITION, SOLES, YAW]).tolist()
        pressures = [way * clipped((wanted - between) / way, reach) for way in forwards]
        self._zmp = left + between + complex(_shares(share) @ pressures) - ahead.zmp
        return share, pressures

    def _accelerations(self, posture: Array) -> Array:
        """Return those of the swinging sole, and of the pelvis's height and heading."""
        accelerations = (posture[VELOCITY] - self._last_rates) / self._period
        self._last_rates = posture[VELOCITY].copy()
        for foot, phase in enumerate(self.footholds.phases):
            if phase is FootPhase.DOWN:
                accelerations[foot] = 0.0
        accelerations[BODY, XY] = 0.0
        accelerations[BODY, ROLL:YAW] = 0.0
        return accelerations


def _shares(right: float) -> Array:
    return np.array([1 - right, right])
