"""Ankle PID on the ZMP error, from Hwang et al., "ZMP Compensation Algorithm for Stable Posture".

The body leans about the ankles, away from the ZMP's error. Sideways, the hips undo the ankles'
roll, since two feet on the floor allow nothing else.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from balance_control.axes import FORWARD, POSITION, SIDEWAYS, X, Y
from balance_control.biped import Biped
from balance_control.law import PlannedMotion, Stance, TimeConstant
from balance_control.zmp import measured_zmp
from eyehand_core.arrays import Array
from eyehand_core.humanoid import FORCE_Z
from eyehand_core.kinematics import ANGULAR
from eyehand_core.settings import within

# With less of the weight on the feet, the measured ZMP is too noisy to follow.
LEAST_LOAD_SHARE = 0.2

_Proportional = Annotated[float, within(-1e3, 1e3, "rad/m")]
_Integral = Annotated[float, within(-1e3, 1e3, "rad/(m s)")]
_Derivative = Annotated[float, within(-1e3, 1e3, "rad s/m")]


@dataclass(frozen=True)
class PidGains:
    """Pairs are forward and sideways. A positive gain leans away from the error."""

    proportional: tuple[_Proportional, _Proportional] = (-0.1, -0.1)
    """Forward and sideways. Negative, the ankle first gives way, which damps the ringing."""
    integral: tuple[_Integral, _Integral] = (0.5, 0.5)
    """Forward and sideways. It sets how fast the robot leans into a lasting push."""
    derivative: tuple[_Derivative, _Derivative] = (0.0, 0.0)
    """Forward and sideways."""
    filter_time: TimeConstant = 0.15
    """The time constant of the low-pass filter on the ZMP's error."""
    most_lean: Annotated[float, within(1e-4, 1, "rad")] = 0.25
    """The largest lean that is commanded."""


class Pid:
    """A PID in velocity form: it integrates its clamped output, so it cannot wind up or jump."""

    def __init__(self, gains: PidGains, period: float) -> None:
        self.gains = gains
        self._period = period
        self.output = np.zeros(2)
        self._error = np.zeros(2)
        self._rate = np.zeros(2)

    def step(self, error: Array) -> Array:
        """Advance `output` by one period, and return its rate."""
        gains = self.gains
        period = self._period
        change = (error - self._error) * -np.expm1(-period / gains.filter_time)
        self._error += change
        increment = (
            gains.proportional * change
            + gains.integral * self._error * period
            + gains.derivative * (change / period - self._rate)
        )
        self._rate = change / period
        before = self.output
        most = np.maximum(gains.most_lean, np.abs(before))
        self.output = np.clip(before + increment, -most, most)
        return (self.output - before) / period


class AnklePidLaw:
    """Holds the ZMP at the soles' centre by the ankles alone."""

    def __init__(self, biped: Biped, gains: PidGains, period: float) -> None:
        self._biped = biped
        self._gains = gains
        self._period = period
        self._least_load = LEAST_LOAD_SHARE * biped.weight
        self._joints_per_lean = self._lean_directions()
        self.restart()

    def _lean_directions(self) -> Array:
        """Return how far each joint turns for a lean of one radian backward, and to the right."""
        biped = self._biped
        directions = np.zeros((2, len(biped.robot.joints)))
        for leg in biped.legs:
            ankle = leg[-2:]
            axes = biped.screws[ankle, ANGULAR:]
            pitch = np.argmax(np.abs(axes[:, Y]))
            roll = np.argmax(np.abs(axes[:, X]))
            directions[FORWARD, ankle[pitch]] = 1 / axes[pitch, Y]
            # The joint speeds that move the sole sideways and keep it level.
            sideways = np.linalg.lstsq(biped.screws[leg].T, np.eye(6)[Y], rcond=None)[0]
            ankle_roll = sideways[-2:][roll] * axes[roll, X]
            directions[SIDEWAYS, leg] = -sideways / ankle_roll
        return directions

    def tune(self, gains: PidGains) -> None:
        """Change the gains."""
        self._gains = gains
        self._pid.gains = gains

    def restart(self) -> None:
        """Forget everything, and stand at rest in the home pose."""
        self._pid = Pid(self._gains, self._period)

    def step(self, stance: Stance, strokes: Sequence[PlannedMotion]) -> Array:
        """Return all joints' positions and velocities for two ticks ahead."""
        del strokes
        loaded = stance.ground[FORCE_Z] > self._least_load
        error = measured_zmp(stance.ground) if loaded else np.zeros(2)
        rate = self._pid.step(error)
        motion: Array = np.array([self._pid.output, rate]) @ self._joints_per_lean
        motion[POSITION] += self._biped.robot.home
        return motion
