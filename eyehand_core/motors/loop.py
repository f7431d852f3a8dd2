"""Answers each of the motors' samples with a command that plays the guard's trajectory."""

from collections.abc import Sequence
from enum import StrEnum

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.guard.trajectory import ACCELERATION_SHARE
from eyehand_core.motors.feedforward import FeedForward
from eyehand_core.motors.latency import LatencyProbe
from eyehand_core.motors.profile import MOTOR_PERIOD_S, MotorCommand, MotorSample, motor_gains
from eyehand_core.robot import Robot
from eyehand_core.robot.state import JointSample, starts_tick
from eyehand_core.trajectory import Spline

# The torques fade in over a time, and then no joint goes home faster than this on average.
HOMING_SPEED_RAD_S = 0.3
FADE_IN_TIME_S = 1.0
# After so many unseen pulses the motors are taken not to heed the commands.
MOST_MISSED_PULSES = 8
# A trajectory must end below this speed, and lie within this distance of the set point.
REST_SPEED_RAD_S = 1e-6
LARGEST_JUMP_RAD = 0.15


class MotorMode(StrEnum):
    """What the motors are sent."""

    SILENT = "sending nothing"
    HOMING = "moving to the home pose"
    PROBING = "measuring the motors' latency"
    FOLLOWING = "following the guard, or holding its last pose"
    DAMPED = "damped, with no stiffness"


class MotorLoop:
    """A trajectory controller for soft motors. Where a trajectory ends, it holds that pose."""

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._gains = motor_gains(robot)
        self._feed_forward = FeedForward(robot)
        self._top_change = ACCELERATION_SHARE * robot.limits.acceleration * MOTOR_PERIOD_S
        self.mode = MotorMode.SILENT
        self.fault = ""
        """Why the motors were damped, unless a person asked for it."""
        self.latency = 0.0
        """From a sample until the command that answers it takes effect, s."""
        self._probe = LatencyProbe(robot)
        self._motion = Spline.at_rest(0.0, robot.home)
        self._velocity = np.zeros(len(robot.joints))
        self._stiff_from = -np.inf
        self._time = 0.0

    @property
    def next_time(self) -> float:
        """The earliest time at which a new trajectory can act."""
        return self._time + self.latency

    def hold_home(self) -> None:
        """Take over a robot that stands at home already, as a simulated one does."""
        self.mode = MotorMode.PROBING

    def go_home(self, sample: MotorSample) -> None:
        """Stiffen the motors where they are, and move them slowly to the home pose."""
        home = self._robot.home
        self._stiff_from = sample.time + FADE_IN_TIME_S
        duration = FADE_IN_TIME_S + float(np.abs(home - sample.position).max()) / HOMING_SPEED_RAD_S
        knots = np.zeros((2, 3, len(home)))
        knots[:, 0] = sample.position, home
        self._motion = Spline(self._stiff_from + np.array([0.0, duration]), knots)
        self._velocity = np.zeros(len(home))
        self._probe = LatencyProbe(self._robot)
        self.mode = MotorMode.HOMING
        self.fault = ""

    def damp(self, fault: str = "") -> None:
        """Let the robot sink: the state for one that hangs, or has fallen."""
        self.mode = MotorMode.DAMPED
        self.fault = fault

    def receive(self, joints: Sequence[str], motion: Spline) -> None:
        """Replace the motion, or raise `ValueError` and keep the old."""
        robot = self._robot
        if self.mode is not MotorMode.FOLLOWING:
            raise ValueError(f"the bridge is {self.mode}")
        knots = motion.knots
        if tuple(joints) != robot.joints:
            if sorted(joints) != sorted(robot.joints):
                raise ValueError("its joints are not the robot's")
            knots = knots[:, :, [joints.index(joint) for joint in robot.joints]]
        if not np.isfinite(knots.sum()):
            raise ValueError("it holds NaN or infinity")
        if knots.shape[1] < 2 or np.abs(knots[-1, 1]).max() > REST_SPEED_RAD_S:
            raise ValueError("it does not end at rest, with velocities given")
        now = self.next_time
        set_point = self._motion.at(now)
        times = motion.times
        if times[0] > now + MOTOR_PERIOD_S:
            knots = np.concatenate([set_point[None, : knots.shape[1]], knots])
            times = np.concatenate([[now], times])
        joined = Spline(times, knots)
        jumps = np.abs(joined.at(now)[0] - set_point[0])
        if jumps.max() > LARGEST_JUMP_RAD:
            raise ValueError(f"{robot.joints[jumps.argmax()]} would jump by {jumps.max():.2f} rad")
        self._motion = joined

    def command(self, sample: MotorSample) -> MotorCommand | None:
        """Return the answer to a sample, if any is to be sent."""
        self._time = sample.time
        if self.mode is MotorMode.SILENT:
            return None
        if self.mode is MotorMode.DAMPED:
            zeros = np.zeros_like(sample.position)
            return MotorCommand(zeros, zeros, zeros, zeros, self._gains.kd)
        # A command stands for a period, so it aims at that period's middle.
        state = self._motion.at(self.next_time + MOTOR_PERIOD_S / 2)
        # A trajectory that comes late must not step the speed, and with it the torque.
        change = np.minimum(
            np.maximum(state[1] - self._velocity, -self._top_change), self._top_change
        )
        self._velocity = self._velocity + change
        command = self._for_state(state, self._velocity)
        if self.mode is MotorMode.HOMING:
            if sample.time > self._motion.end:
                self.mode = MotorMode.PROBING
            share = min(1 + (sample.time - self._stiff_from) / FADE_IN_TIME_S, 1.0)
            return command._replace(torque=share * command.torque, kp=share * command.kp)
        if self.mode is MotorMode.PROBING:
            self._measure_latency(sample, command)
        return command

    def at_home(self) -> MotorCommand:
        """Return the command under which the robot stands at home."""
        [state] = Spline.at_rest(0.0, self._robot.home).knots
        return self._for_state(state, state[1])

    def _for_state(self, state: Array, velocity: Array) -> MotorCommand:
        most = self._robot.limits.effort
        torque = np.minimum(np.maximum(self._feed_forward.torques(state), -most), most)
        return MotorCommand(state[0], velocity, torque, *self._gains)

    def _measure_latency(self, sample: MotorSample, command: MotorCommand) -> None:
        probe = self._probe
        probe.step(sample, command)
        if probe.latency is not None:
            self.latency = probe.latency
            self.mode = MotorMode.FOLLOWING
        elif probe.missed > MOST_MISSED_PULSES:
            self.mode = MotorMode.SILENT
            self.fault = (
                f"{self._robot.joints[probe.joint]} does not follow its commands: "
                "is the maker's controller released?"
            )


class TickSampler:
    """Thins the motors' samples to one a control tick, with the torques averaged over the tick."""

    def __init__(self) -> None:
        self._time = -np.inf
        self._torques: list[Array] = []

    def add(self, sample: MotorSample) -> JointSample | None:
        """Take a sample, and return the tick's if it begins one."""
        self._torques.append(sample.torque)
        due = starts_tick(sample.time, self._time)
        self._time = sample.time
        if not due:
            return None
        effort = np.add.reduce(self._torques) / len(self._torques)
        self._torques.clear()
        return JointSample(sample.time, sample.position, sample.velocity, effort)
