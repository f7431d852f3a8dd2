"""Measures how long a command takes to reach its controller, by a few small steps of one joint.

It runs before any owner may move, since a stream that comes later than the guard expects makes the
set point jump. Each step is one whole message, which is safe at any delay.
"""

import math
from collections.abc import Generator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import yaml

from eyehand_core.arrays import Array
from eyehand_core.files import atomic_write
from eyehand_core.guard.effort import MARGIN, Workspace
from eyehand_core.guard.settings import LONGEST_LAG, LONGEST_LATENCY, GuardSettings
from eyehand_core.guard.trajectory import TAKE_OVER_TIME
from eyehand_core.robot import Robot
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.settings import parse, read_yaml, within
from eyehand_core.trajectory import Spline

STEP = 0.01
"""How far the joint is moved, in rad or m."""
SHORTEST_STEP_TIME = 0.1
LIMIT_SHARE = 0.5
"""Of the speed, acceleration and force limits, which a step may use."""
SETTLING_TIME = 0.2
"""Seconds that a step is watched for, beyond its own time and the longest latency."""
TIMED_STEPS = 3
"""The longest of their delays counts. With the stamped step they bring the joint back."""
ATTEMPTS = 2
"""A step's message may be lost."""
PUSH_TICKS = 3
"""A force-driven robot is pushed for so many ticks, and then pushed back for as many."""
LEAST_TRAVEL_SHARE = 0.4
JITTER = GuardSettings.command_latency
"""Seconds that are added to a measured latency."""


@dataclass(frozen=True)
class Delays:
    """What was measured, as it is stored. The fields are the guard's parameters."""

    command_latency: Annotated[float, within(0.0, LONGEST_LATENCY, "s")]
    """The longest that a command takes from the guard to its controller."""
    driver_lag: Annotated[float, within(0.0, LONGEST_LAG, "s")]
    """How far the measured motion lags behind the controller's set point."""
    format: Literal[1] = 1
    """Of the file."""

    @classmethod
    def load(cls, path: Path) -> "Delays":
        return parse(cls, read_yaml(path), path)

    def save(self, path: Path) -> None:
        with atomic_write(path) as draft:
            draft.write_text(yaml.safe_dump(asdict(self)))


class ProbeError(Exception):
    """The robot did not answer as it must."""


class UnstampedSpline(Spline):
    """A motion whose times count from when its controller takes it up."""


Commands = dict[str, Spline | Array]
Observation = tuple[JointSample, float]
"""A sample, and the time at which the commands that answer it are sent."""
Probe = Generator[Commands, Observation, Delays]


def probe_delays(robot: Robot, settings: GuardSettings, driver_period: float) -> Probe:
    """Yield each tick's commands, and be sent the next `Observation`. Return the longest delays."""
    observation = yield {}
    latency = 0.0
    lag = 0.0
    for name, controller in robot.controllers.items():
        if controller.type == "trajectory":
            stepper = _TrajectoryStepper(robot, name, settings, observation[0])
            delay, own_lag = yield from stepper.measure()
            # The message came at some time in the period before the update that took it up.
            latency = max(latency, max(delay - driver_period, 0.0) + JITTER)
            lag = max(lag, own_lag)
        elif controller.type == "effort":
            delay = yield from _time_force(robot, name)
            # A force has no stamp to wait for, so the nearest tick counts, and not the next.
            latency = max(latency, delay - TICK / 2, JITTER)
    if latency > LONGEST_LATENCY or lag > LONGEST_LAG:
        raise ProbeError(f"commands take {latency:.2f} s, and joints lag by {lag:.2f} s: too long")
    return Delays(round(latency, 4), round(lag, 4))


class _TrajectoryStepper:
    """Steps the weakest joint of one trajectory controller to and fro.

    A stamped step that is sent well ahead shows the lag of the drive alone. An unstamped one starts
    only when it arrives, so it is later by the delay.
    """

    def __init__(
        self, robot: Robot, controller: str, settings: GuardSettings, sample: JointSample
    ) -> None:
        members = robot.indices(robot.controllers[controller].joints)
        limits = robot.limits[members]
        weakest = int(np.argmin(limits.effort))
        self._controller = controller
        self._joint = int(members[weakest])
        self._name = robot.joints[self._joint]
        self._here = sample.position[members]
        self._there = self._here.copy()
        room_above = limits.upper[weakest] - self._here[weakest]
        room_below = self._here[weakest] - limits.lower[weakest]
        self._there[weakest] += STEP if room_above >= room_below else -STEP
        # A cubic from rest to rest peaks at 1.5 STEP / time, and at 6 STEP / time^2.
        speed = LIMIT_SHARE * settings.speed_scale * limits.velocity[weakest]
        acceleration = LIMIT_SHARE * limits.acceleration[weakest]
        self._step_time = max(
            SHORTEST_STEP_TIME, 1.5 * STEP / speed, math.sqrt(6 * STEP / acceleration)
        )
        self._watch_time = LONGEST_LATENCY + self._step_time + SETTLING_TIME + settings.driver_lag

    def measure(self) -> Generator[Commands, Observation, tuple[float, float]]:
        """Return the time from sending a message until its motion starts, and the drive's lag."""
        _, now = yield {}
        take_over = Spline(np.array([now + TAKE_OVER_TIME]), _at_rest(self._here))
        yield from _watch([{self._controller: take_over}], self._joint, TAKE_OVER_TIME)
        lag = yield from self._time_step(stamped=True)
        delays = []
        for _ in range(TIMED_STEPS):
            lateness = yield from self._time_step(stamped=False)
            delays.append(lateness - lag)
        return max(delays), max(lag, 0.0)

    def _time_step(self, *, stamped: bool) -> Generator[Commands, Observation, float]:
        """Make one step, and return how late the joint was at its middle."""
        times = np.array([0.0, self._step_time])
        knots = _at_rest(self._here, self._there)
        for _ in range(ATTEMPTS):
            _, now = yield {}
            ahead = LONGEST_LATENCY if stamped else 0.0
            # The commands go out a tick after `now`.
            start = now + TICK + ahead
            motion = Spline(start + times, knots) if stamped else UnstampedSpline(times, knots)
            path = yield from _watch([{self._controller: motion}], self._joint, self._watch_time)
            if path.travel > LEAST_TRAVEL_SHARE * STEP:
                self._here, self._there = self._there, self._here
                started = start if stamped else path.sent_at
                return path.halfway_at - started - self._step_time / 2
        raise ProbeError(f"{self._name} does not follow a step of {STEP}")


def _time_force(robot: Robot, controller: str) -> Generator[Commands, Observation, float]:
    """Return the time from sending a force until it acts, from a push toward the centre."""
    joints = robot.controllers[controller].joints
    workspace = Workspace.of(robot, joints)
    members = robot.indices(joints)
    push_time = PUSH_TICKS * TICK
    size = min(LIMIT_SHARE * workspace.force, workspace.mass * STEP / push_time**2)
    travel = size / workspace.mass * push_time**2
    for _ in range(ATTEMPTS):
        sample, _ = yield {}
        position = sample.position[members]
        if not workspace.contains(position, MARGIN):
            raise ProbeError("the paddle is at the edge of its workspace; move it inward")
        push = np.array([-math.copysign(size, position[0]), 0.0, 0.0])
        watch_ticks = round((LONGEST_LATENCY + SETTLING_TIME) / TICK)
        forces = [push] * PUSH_TICKS + [-push] * PUSH_TICKS + [np.zeros(3)] * watch_ticks
        commands: list[Commands] = [{controller: force} for force in forces]
        path = yield from _watch(commands, int(members[0]), len(forces) * TICK)
        if LEAST_TRAVEL_SHARE * travel < path.travel < travel / LEAST_TRAVEL_SHARE:
            return path.halfway_at - path.sent_at - push_time
    raise ProbeError(f"{joints[0]} does not move as a push of {size:.1f} N should move it")


@dataclass(frozen=True)
class _Path:
    """One joint's measured positions from when a command was sent."""

    sent_at: float
    times: Array
    positions: Array

    @property
    def travel(self) -> float:
        return float(abs(self.positions[-1] - self.positions[0]))

    @property
    def halfway_at(self) -> float:
        share = (self.positions - self.positions[0]) / (self.positions[-1] - self.positions[0])
        after = int(np.argmax(share >= 0.5))
        around = slice(after - 1, after + 1)
        return float(np.interp(0.5, share[around], self.times[around]))


def _watch(
    commands: list[Commands], joint: int, duration: float
) -> Generator[Commands, Observation, _Path]:
    """Send the commands, one a tick from the next, and follow a joint for `duration`."""
    sample, sent_at = yield {}
    samples = [sample]
    pending = iter(commands)
    while sample.time < sent_at + duration:
        sample, _ = yield next(pending, {})
        samples.append(sample)
    times = np.array([each.time for each in samples])
    return _Path(sent_at, times, np.array([each.position[joint] for each in samples]))


def _at_rest(*positions: Array) -> Array:
    """Return cubic knots that rest at these positions."""
    return np.array([[position, np.zeros_like(position)] for position in positions])
