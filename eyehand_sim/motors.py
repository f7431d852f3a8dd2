"""Motors that take a position, a speed, a torque and two gains, in place of the servos."""

import math
from collections import deque
from typing import NamedTuple

import mujoco
import numpy as np

from eyehand_core.arrays import Array, Indices
from eyehand_core.compiled import njit
from eyehand_core.motors.loop import MotorLoop
from eyehand_core.motors.profile import MOTOR_PERIOD_S, MotorCommand, MotorSample
from eyehand_core.robot import Robot
from eyehand_core.robot.state import TICK
from eyehand_sim.draws import Draws
from eyehand_sim.servos import ENCODER_NOISE, ROUNDING, STEPS_PER_TICK, Servos
from eyehand_sim.world import STEP

STEPS_PER_SAMPLE = round(MOTOR_PERIOD_S / STEP)
SAMPLES_PER_TICK = STEPS_PER_TICK // STEPS_PER_SAMPLE
# The estimate of a motor's torque: its noise as a share of the limit, and its largest error.
TORQUE_NOISE_SHARE = 0.01
TORQUE_ERROR_SHARE = 0.05


class _Pending(NamedTuple):
    """A command on its way."""

    due: float
    command: MotorCommand


class Motors(Servos):
    """Each keeps its last command until the next. They start as a bridge holds them at home."""

    def __init__(
        self, robot: Robot, model: mujoco.MjModel, data: mujoco.MjData, prefix: str, draws: Draws
    ) -> None:
        super().__init__(robot, model, data, prefix)
        if draws.conditions.servo_bandwidth_hz:
            draws.cannot_apply("servo_bandwidth_hz", "the motors are sent their gains")
        model.actuator_gainprm[self.actuators, 0] = 1.0
        model.actuator_biasprm[self.actuators, 2] = 0.0
        count = len(robot.joints)
        errors = draws.stream("torque estimates").uniform(-1, 1, count)
        self._torque_gains = 1 + TORQUE_ERROR_SHARE * errors
        speed_noise = ENCODER_NOISE * math.sqrt(2) / TICK
        self._noise = np.array(
            [
                [ENCODER_NOISE] * count,
                [speed_noise] * count,
                TORQUE_NOISE_SHARE * robot.limits.effort,
            ]
        )
        self._pending: deque[_Pending] = deque()
        self._acting = _Pending(0.0, MotorLoop(robot).at_home())
        self._commands = np.zeros((STEPS_PER_TICK, len(MotorCommand._fields), count))
        self._states = np.zeros((STEPS_PER_TICK + 1, 3, count))
        """The position and velocity as each step begins, and the torque of the step before."""

    def send(self, due: float, command: MotorCommand) -> None:
        """Let a command take effect at a time."""
        self._pending.append(_Pending(due, command))

    def begin_tick(self, time: float) -> None:
        """Lay out the commands of the tick that starts at `time`."""
        pending = self._pending
        self._desired[:, 2] = 0.0
        for step in range(STEPS_PER_TICK):
            while pending and pending[0].due <= time + step * STEP + ROUNDING:
                before = self._acting
                self._acting = pending.popleft()
                if self._acting.command.kp.any():
                    change = self._acting.command.velocity - before.command.velocity
                    gap = max(self._acting.due - before.due, MOTOR_PERIOD_S)
                    self._desired[step, 2] = change / gap
            self._commands[step] = self._acting.command
        self._desired[:, :2] = self._commands[:, :2]

    def actuate(self, step: int) -> None:
        """Set the torques for one physics step of the tick."""
        slots = self.position_slots, self.velocity_slots, self.actuators
        arrays = self._qpos, self._qvel, self._ctrl
        _actuate(step, *arrays, *slots, self._commands, self.robot.limits.effort, self._states)

    def samples(self, time: float, random: np.random.Generator) -> list[MotorSample]:
        """Return what the motors have reported in the tick that ends at `time`."""
        self._states[-1, :2] = self.position, self.velocity
        states = self._states[STEPS_PER_SAMPLE::STEPS_PER_SAMPLE].copy()
        states[:, 2] *= self._torque_gains
        states += self._noise * random.standard_normal(states.shape)
        ages = MOTOR_PERIOD_S * np.arange(SAMPLES_PER_TICK)[::-1]
        return [
            MotorSample(time - age, *each) for age, each in zip(ages.tolist(), states, strict=True)
        ]

    def violation(self) -> str | None:
        """Name a limit that the last tick's commands or true motion passed, if any."""
        self._positions[:] = self._states[:-1, 0]
        excess = np.abs(self._commands[:, 2]).max(axis=0) - self.robot.limits.effort
        if not excess.max() <= ROUNDING:
            return f"commanded torque of {self.robot.joints[excess.argmax()]}"
        return super().violation()


@njit("(i8, f8[:], f8[:], f8[:], i8[:], i8[:], i8[:], f8[:, :, :], f8[:], f8[:, :, :])", cache=True)
def _actuate(
    step: int,
    qpos: Array,
    qvel: Array,
    ctrl: Array,
    position_slots: Indices,
    velocity_slots: Indices,
    actuators: Indices,
    commands: Array,
    most: Array,
    states: Array,
) -> None:
    """Note each joint's state at this step, and give its actuator the torque that is wanted."""
    for j, actuator in enumerate(actuators):
        goal, goal_speed, feed_forward, kp, kd = commands[step, :, j]
        position = qpos[position_slots[j]]
        speed = qvel[velocity_slots[j]]
        wanted = feed_forward + kp * (goal - position) + kd * (goal_speed - speed)
        ctrl[actuator] = min(max(wanted, -most[j]), most[j])
        states[step, 0, j] = position
        states[step, 1, j] = speed
        states[step + 1, 2, j] = ctrl[actuator]
