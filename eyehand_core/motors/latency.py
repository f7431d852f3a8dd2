"""Measures how long a command takes to show in the motors' states, which carry no stamps."""

from statistics import median

import numpy as np

from eyehand_core.motors.profile import MOTOR_PERIOD_S, MotorCommand, MotorSample
from eyehand_core.robot import Robot

# The weakest motor gets pulses of this share of its torque limit, to and fro.
PULSE_SHARE = 0.1
PULSE_TIME_S = 0.008
PULSES = 3
# A pulse must be seen within this time, after which the next is sent.
LONGEST_LATENCY_S = 0.06


class LatencyProbe:
    """Give it each sample and the answer to it, with the robot at rest, until it has `latency`."""

    def __init__(self, robot: Robot) -> None:
        self.joint = int(np.argmin(robot.limits.effort))
        self._pulse = PULSE_SHARE * float(robot.limits.effort[self.joint])
        self._sent_at = -np.inf
        self._awaited = False
        self._round_trips: list[float] = []
        self.missed = 0
        """How many pulses have gone unseen."""
        self.latency: float | None = None
        """From a sample until the command that answers it takes effect, s."""

    def step(self, sample: MotorSample, command: MotorCommand) -> None:
        """Look for the last pulse in the sample, and add any that is due to the command."""
        elapsed = sample.time - self._sent_at
        if self._awaited and self._surplus(sample, command) / self._pulse > 0.5:
            self._awaited = False
            self._round_trips.append(elapsed)
        if elapsed > LONGEST_LATENCY_S:
            if len(self._round_trips) == PULSES:
                # A command shows in the first sample after it has taken effect.
                self.latency = median(self._round_trips) - MOTOR_PERIOD_S
                return
            self.missed += self._awaited
            self._awaited = True
            self._sent_at = sample.time
            self._pulse = -self._pulse
        if sample.time - self._sent_at < PULSE_TIME_S:
            command.torque[self.joint] += self._pulse

    def _surplus(self, sample: MotorSample, command: MotorCommand) -> float:
        """Return the probed motor's torque beyond what the command asks for without a pulse."""
        spring = command.kp * (command.position - sample.position)
        damper = command.kd * (command.velocity - sample.velocity)
        return float((sample.torque - command.torque - spring - damper)[self.joint])
