"""Ankle PID on the ZMP error, from Hwang et al., "ZMP Compensation Algorithm for Stable Posture".

The body leans about the ankles, away from the ZMP's error. Sideways, the hips undo the ankles'
roll, since two feet on the floor allow nothing else.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from balance_control.biped import Biped
from balance_control.law import PlannedMotion, SignedGain, Stance, Tolerance
from balance_control.zmp import measured_zmp
from eyehand_core.arrays import Array

LEAST_LOAD_SHARE = 0.2


@dataclass(frozen=True)
class PidGains:
    """Pairs are forward and sideways. A positive gain leans away from the error."""

    proportional: tuple[SignedGain, SignedGain] = (-0.1, -0.1)
    """rad/m. Negative, the ankle first gives way to the error, which damps the ringing."""
    integral: tuple[SignedGain, SignedGain] = (0.5, 0.5)
    """rad/(m s)."""
    derivative: tuple[SignedGain, SignedGain] = (0.0, 0.0)
    """rad s/m."""
    filter_time: Tolerance = 0.15
    """Time constant of the low-pass filter on the error, s."""
    most_lean: Tolerance = 0.25
    """rad."""


class Pid:
    """A PID in increments: its one state is its clamped output, so it cannot wind up or jump."""

    def __init__(self, gains: PidGains, period: float) -> None:
        self.gains, self._period = gains, period
        self.output = np.zeros(2)
        self._error = np.zeros(2)
        self._rate = np.zeros(2)

    def step(self, error: Array) -> Array:
        """Advance `output` by one period, and return its rate."""
        gains, period = self.gains, self._period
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
        self._biped, self._gains, self._period = biped, gains, period
        self._least_load = LEAST_LOAD_SHARE * biped.weight
        self._joints_per_lean = self._lean_directions()
        self.restart()

    def _lean_directions(self) -> Array:
        """Return how far each joint turns for a lean of one radian backward, and to the right."""
        biped = self._biped
        directions = np.zeros((2, len(biped.robot.joints)))
        for leg in biped.legs:
            axes = biped.screws[leg[-2:], 3:]
            pitch, roll = np.argmax(np.abs(axes[:, [1, 0]]), axis=0)
            directions[0, leg[-2 + pitch]] = 1 / axes[pitch, 1]
            sideways = np.linalg.lstsq(biped.screws[leg].T, np.eye(6)[1], rcond=None)[0]
            directions[1, leg] = -sideways / (sideways[-2 + roll] * axes[roll, 0])
        return directions

    def tune(self, gains: PidGains) -> None:
        """Change the gains."""
        self._gains = self._pid.gains = gains

    def restart(self) -> None:
        """Forget everything, and stand at rest in the home pose."""
        self._pid = Pid(self._gains, self._period)

    def step(self, stance: Stance, strokes: Sequence[PlannedMotion]) -> Array:
        """Return all joints' positions and velocities for two ticks ahead."""
        del strokes
        error = measured_zmp(stance.ground) if stance.ground[2] > self._least_load else np.zeros(2)
        rate = self._pid.step(error)
        motion: Array = np.array([self._pid.output, rate]) @ self._joints_per_lean
        motion[0] += self._biped.robot.home
        return motion
