"""The feet on the floor, which tie the measured stance to the commanded posture."""

import cmath

import numpy as np

from balance_control.axes import BODY, POSITION, ROLL, SOLES, VELOCITY, XY, XYZ, YAW, Z
from balance_control.biped import Biped
from balance_control.law import Stance
from balance_control.planar import Pose
from balance_control.walking.capture import TOUCHING_SHARE
from balance_control.walking.catching.approach import move_at
from balance_control.walking.footholds import SEEKING_SHARE, SMOOTHING_SHARE, points
from balance_control.walking.pattern import footprint_of
from balance_control.zmp import measured_zmp
from eyehand_core.arrays import Array
from eyehand_core.humanoid import FORCE_Z, PRESSURE

# How fast a foot on the floor takes on its measured place, and its measured tilt. It takes the
# tilt only while its centre of pressure is within this share of the sole, so that it must lie flat.
CONFORMING_RATE_PER_S = 20.0
TILTING_RATE_PER_S = 5.0
FLAT_SHARE = 0.7
# One that has lost the floor, but should bear weight, seeks it at so many lifts a second.
SEEKING_RATE_PER_S = 0.7
# The swing foot allows for this share of the body's unwanted lean, smoothed by the second a tick.
LEAN_SHARE = 0.8
LEAN_SMOOTHING = 0.4
# A foot that is down counts as bearing at least this share of the weight.
LEAST_LOAD_SHARE = 0.001


class Contact:
    """Moves the soles of `posture` that are down, in place. A lean is as in `modifier.py`."""

    def __init__(self, biped: Biped, posture: Array, lift: float, period: float) -> None:
        self._weight = biped.weight
        length, width = biped.feet.size
        self._flat_levers = FLAT_SHARE * np.array([width, length]) / 2
        self._posture = posture
        self._lift = lift
        self._period = period
        self.restart()

    def restart(self) -> None:
        """Take the posture to lie in the stance frame."""
        self.frame = Pose()
        """Where the last stance's frame lay in the posture's."""
        self._lean = 0j

    def touches(self, stance: Stance, foot: int) -> bool:
        """Return whether a foot bears load."""
        return stance.wrenches.item(foot, FORCE_Z) > TOUCHING_SHARE * self._weight

    def zmp(self, stance: Stance) -> complex | None:
        """Return the measured ZMP, if the feet bear most of the weight."""
        if stance.ground[FORCE_Z] < self._weight / 2:
            return None
        return self.frame.then(Pose(complex(*measured_zmp(stance.ground)))).point

    def follow(self, stance: Stance, soles: Array, down: list[int], share: float) -> None:
        """Let the feet that are `down` follow `soles`, the floor's poses in the stance frame.

        The right foot is meant to bear `share` of the weight.
        """
        errors = self._lay_on_feet(stance, soles, down) - self._posture[POSITION, SOLES]
        for foot in down:
            rates = np.zeros(6)
            load, *torques = stance.wrenches[foot, PRESSURE].tolist()
            if self.touches(stance, foot):
                flat = np.abs(torques) < load * self._flat_levers
                rates[XYZ] = CONFORMING_RATE_PER_S * errors[foot, XYZ]
                rates[ROLL:YAW] = TILTING_RATE_PER_S * flat * errors[foot, ROLL:YAW]
            elif (1 - share, share)[foot] > SEEKING_SHARE:
                rates[Z] = -SEEKING_RATE_PER_S * self._lift
            self._move(foot, rates)
        body = self._posture[POSITION, BODY]
        roll, pitch = (stance.poses[BODY] - body)[ROLL:YAW].tolist()
        lean = complex(pitch, -roll) * cmath.rect(1.0, body[YAW])
        self._lean += LEAN_SMOOTHING * (lean - self._lean)

    def hold(self, down: list[int]) -> None:
        """Bring the feet that are down to rest, for want of a stance."""
        for foot in down:
            self._move(foot, np.zeros(6))

    def floor_for(self, support: int, point: complex, place: Pose) -> tuple[float, float, float]:
        """Return the height, roll and pitch at which a foot at a point is to meet the floor.

        The floor slopes on from the other foot to the `place` where it will land.
        """
        sole = self._posture[POSITION, support].tolist()
        height, roll, pitch = sole[Z:YAW]
        base = footprint_of(sole)
        slope = complex(pitch, -roll) * base.forward
        lean = LEAN_SHARE * self._lean
        height -= (slope.conjugate() * (place.point - base.point)).real
        height += (lean.conjugate() * (point - base.point)).real
        tilt = (slope - lean) / place.forward
        return height, -tilt.imag, tilt.real

    def _move(self, foot: int, rates: Array) -> None:
        sole = self._posture[:, foot]
        move_at(sole, sole[VELOCITY] + SMOOTHING_SHARE * (rates - sole[VELOCITY]), self._period)

    def _lay_on_feet(self, stance: Stance, soles: Array, down: list[int]) -> Array:
        """Set `frame` so that the feet which bear the load stay put, and return `soles` there."""
        weights = np.zeros(2)
        weights[down] = np.maximum(stance.wrenches[down, FORCE_Z], LEAST_LOAD_SHARE * self._weight)
        weights /= weights.sum()
        own = self._posture[POSITION, SOLES]
        yaw = cmath.phase(weights @ np.exp(1j * (own[:, YAW] - soles[:, YAW])))
        places = cmath.rect(1.0, yaw) * points(soles)
        self.frame = Pose(complex(weights @ (points(own) - places)), yaw)
        places += self.frame.point
        laid = soles.copy()
        laid[:, XY] = np.column_stack([places.real, places.imag])
        laid[:, Z] += weights @ (own[:, Z] - soles[:, Z])
        return laid
