"""From the pendulum's state to the poses of the soles and of the body."""

import cmath
import math

import numpy as np

from balance_control.axes import BODY, POSITION, ROLL, SOLES, VELOCITY, XY, YAW, Z
from balance_control.footwork.pendulum import Pendulum, StepPhase, Stride, Sway, centre_of, feet_of
from balance_control.walking.gait import Footprints
from eyehand_core.arrays import Array
from eyehand_core.trajectory import Spline

# The pelvis sinks into its crouch in this time.
CROUCH_TIME_S = 0.6
# The point over which the pelvis is upright follows a change of stance at this rate.
RIGHTING_RATE_PER_S = 3.0


class Postures:
    """Call `restart`, and then `advance` on each tick. Postures are as in `PatternSample`.

    A foot rises by `lift`. The pelvis sinks by `crouch`, and rolls to the left by `lean` for each
    metre that the weight shifts that way.
    """

    def __init__(self, pendulum: Pendulum, lift: float, crouch: float, lean: float) -> None:
        self.crouch = crouch
        self.lean = lean
        self._pendulum = pendulum
        self._lift = lift

    def restart(self, middle: complex, crouch: float) -> None:
        """Stand upright over a point, with the pelvis this far below its height at home."""
        self.middle = middle
        """Of the stance, which a lunge does not move. The caller keeps it up to date."""
        self.upright = middle
        """Where the centre of mass is when the pelvis does not lean."""
        self._swung = 0.0
        """The share of its rise and fall that a stepping foot has made."""
        self._time = 0.0
        depths = np.array([[[-depth], [0.0], [0.0]] for depth in (crouch, self.crouch)])
        self._sinking = Spline(np.array([0.0, CROUCH_TIME_S]), depths)

    @property
    def crouched(self) -> bool:
        """Whether the pelvis has come down."""
        return self._time > CROUCH_TIME_S

    def advance(self, feet: Footprints, stride: Stride, sway: Sway, landing_yaw: float) -> Array:
        """Return the next tick's posture. `feet` are where the soles last stood."""
        self._time += self._pendulum.period
        posture = np.zeros((2, 3, 6))
        for foot, point in enumerate(feet_of(stride, sway)):
            posture[POSITION, foot] = point.real, point.imag, 0.0, 0.0, 0.0, feet[foot].yaw
        if sway.phase == StepPhase.SWINGING:
            self._swing(posture[:, stride.foot], stride, sway, landing_yaw - feet[stride.foot].yaw)
        else:
            self._swung = 0.0
        self._place_body(posture, stride, sway)
        return posture

    def _swing(self, sole: Array, stride: Stride, sway: Sway, turn: float) -> None:
        """Lift and turn a sole, at the pace that has it down in time."""
        period = self._pendulum.period
        pace = (1 - self._swung) / (stride.swing_time - sway.elapsed + period)
        self._swung += period * pace
        angle = math.pi * self._swung
        sole[VELOCITY, XY] = sway.travel.speed.real, sway.travel.speed.imag
        sole[POSITION, Z] = self._lift * math.sin(angle) ** 2
        sole[VELOCITY, Z] = self._lift * math.pi * pace * math.sin(2 * angle)
        sole[POSITION, YAW] += turn * (angle - math.sin(2 * angle) / 2) / math.pi
        sole[VELOCITY, YAW] = turn * 2 * pace * math.sin(angle) ** 2

    def _place_body(self, posture: Array, stride: Stride, sway: Sway) -> None:
        pendulum = self._pendulum
        body = posture[:, BODY]
        body[:] = posture[:, SOLES].sum(axis=1) / 2
        forward = cmath.rect(1.0, body[POSITION, YAW])
        righting = RIGHTING_RATE_PER_S * (self.middle - self.upright)
        self.upright += pendulum.period * righting
        centre = centre_of(pendulum, stride, sway)
        speed = sway.speed - pendulum.coupling * sway.travel.speed
        body[:, XY] = (centre.real, centre.imag), (speed.real, speed.imag)
        body[POSITION, ROLL] = -self.lean * ((centre - self.upright) / forward).imag
        body[VELOCITY, ROLL] = -self.lean * ((speed - righting) / forward).imag
        body[:, Z] = self._sinking.at(self._time)[:2, 0]
