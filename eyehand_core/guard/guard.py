"""Merges the owners' references, and lets only fresh, finite, bounded motion through."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.guard.channel import Channel, Demand
from eyehand_core.guard.effort import EffortChannel
from eyehand_core.guard.position import PositionChannel
from eyehand_core.guard.trajectory import TrajectoryChannel
from eyehand_core.robot import Robot
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.settings import within
from eyehand_core.trajectory import Spline

CHANNELS: dict[str, Callable[[Robot, Sequence[str]], Channel]] = {
    "trajectory": TrajectoryChannel,
    "effort": EffortChannel,
    "position": PositionChannel,
}
LOOK_AHEAD = np.array([2 * TICK, 3 * TICK])
# No joint's position, speed or effort comes near this, and arithmetic on it cannot overflow.
LARGEST_VALUE = 1e6
BALANCER = "balance_controller"
"""The owner that keeps the robot up. All others are the task's."""
# Braked joints are not sent after a reference that has run further ahead than this, in rad or m.
REJOINING_DISTANCE = 0.02


@dataclass(frozen=True)
class GuardSettings:
    """The guard's parameters."""

    robot: str = "humanoid"
    """A shipped robot, or a profile's path."""
    reference_timeout: Annotated[float, within(0.01, 0.1, "s")] = 0.025
    """The age at which a reference is stale, and its joints brake."""
    state_timeout: Annotated[float, within(0.02, 1.0, "s")] = 0.1
    """How long the guard goes without usable joint states before it disarms."""
    state_latency: Annotated[float, within(0.002, 0.2, "s")] = 0.025
    """How late a joint state may come, and still be used."""
    arming_speed: Annotated[float, within(0.001, 2.0, "rad/s")] = 0.5
    """The guard does not arm while a joint moves faster than this."""
    speed_scale: Annotated[float, within(0.001, 1.0)] = 1.0
    """The share of each speed limit to allow. A humanoid needs its legs' speed to balance."""
    command_latency: Annotated[float, within(0.0, 0.1, "s")] = 0.004
    """The longest that a command takes from the guard to its controller."""
    driver_lag: Annotated[float, within(0.0, 0.3, "s")] = 0.0
    """How far the measured motion lags behind the controller's set point."""
    following_tolerance: Annotated[float, within(0.001, 0.5, "rad")] = 0.03
    """How far a joint may be from its recent commands before the guard stops the robot."""
    check_following: bool = True
    """False for recorded joint states, which cannot answer a command. Never on a robot."""


@dataclass(frozen=True)
class Reference:
    """An owner's answer to the joint sample at `tick`."""

    tick: float
    joints: Sequence[str]
    motion: Spline
    effort: Array | None = None


class Guard:
    """Starts disarmed. While armed, `step` gives each controller a command within its limits."""

    def __init__(self, robot: Robot, settings: GuardSettings) -> None:
        self.robot, self.settings = robot, settings
        self._controlled = {n: robot.indices(c.joints) for n, c in robot.controllers.items()}
        self._owned = {owner: robot.indices(joints) for owner, joints in robot.owners.items()}
        self._references: dict[str, Reference] = {}
        self._channels: dict[str, Channel] = {}
        self._commands: dict[str, Spline | Array] = {}
        self._followed: set[str] = set()
        self._braked: set[str] = set()
        self.halt = ""
        """While this holds a reason, the task's joints brake. Balance goes on."""
        self.held: dict[str, str] = {}
        """The owners whose fresh references the last step did not follow, and why."""

    @property
    def armed(self) -> bool:
        """Whether commands go out."""
        return bool(self._channels)

    @property
    def clamped(self) -> list[str]:
        """The joints that the last step held back."""
        return [
            self.robot.controllers[name].joints[index]
            for name, channel in self._channels.items()
            for index in channel.clamped.nonzero()[0]
        ]

    @property
    def balancing(self) -> bool:
        """Whether a balance controller's reference is at hand."""
        return BALANCER in self._references

    def arm(self, now: float, sample: JointSample | None) -> None:
        """Start from the measured pose, or raise `ValueError` with the reason not to."""
        if self.armed:
            return
        if sample is None or now - sample.time > self.settings.state_timeout:
            raise ValueError("no fresh joint states")
        limits = self.robot.limits
        faults = {
            "is outside its limits": np.maximum(
                limits.lower - sample.position, sample.position - limits.upper
            )
            > 1e-3,
            "is moving": np.abs(sample.velocity) > self.settings.arming_speed,
        }
        for fault, joints in faults.items():
            if joints.any():
                raise ValueError(f"{self.robot.joints[int(np.argmax(joints))]} {fault}")
        self._channels = {
            name: CHANNELS[controller.type](self.robot, controller.joints)
            for name, controller in self.robot.controllers.items()
        }

    def disarm(self) -> dict[str, Spline | Array]:
        """Stop commanding, and return the last word for the controllers that need one."""
        channels, self._channels = self._channels, {}
        self._references, self._commands, self.held = {}, {}, {}
        self._followed, self._braked = set(), set()
        last = {name: channel.release() for name, channel in channels.items()}
        return {name: command for name, command in last.items() if command is not None}

    def offer(self, owner: str, reference: Reference) -> None:
        """Take an owner's reference, or drop its last one too and raise `ValueError`."""
        self.withdraw(owner)
        owned, motion, effort = self.robot.owners[owner], reference.motion, reference.effort
        if effort is not None and len(effort) != len(owned):
            raise ValueError(f"it does not have {len(owned)} efforts, one for each joint")
        if tuple(reference.joints) != owned:
            if sorted(reference.joints) != sorted(owned):
                strays = sorted(set(reference.joints) ^ set(owned)) or ["a joint twice"]
                raise ValueError(f"its joints are not those that it owns: see {strays[0]}")
            order = [reference.joints.index(joint) for joint in owned]
            motion = Spline(motion.times, motion.knots[:, :, order])
            effort = None if effort is None else effort[order]
        for values in (motion.knots,) if effort is None else (motion.knots, effort):
            if not np.abs(values).max() < LARGEST_VALUE:
                raise ValueError("it holds NaN or an absurdly large value")
        self._references[owner] = Reference(reference.tick, owned, motion, effort)

    def withdraw(self, owner: str) -> None:
        """Forget an owner's reference, so that its joints brake."""
        self._references.pop(owner, None)

    def expire(self, time: float) -> list[str]:
        """Drop the references that are stale at `time`, and return their owners."""
        timeout = self.settings.reference_timeout
        stale = [owner for owner, r in self._references.items() if abs(time - r.tick) > timeout]
        for owner in stale:
            self.withdraw(owner)
        return stale

    def has_answers(self, time: float) -> bool:
        """Return whether every live owner has answered the sample at `time`."""
        return all(reference.tick > time - TICK / 2 for reference in self._references.values())

    def step(
        self, sample: JointSample, now: float = -math.inf, *, measured: bool = True
    ) -> dict[str, Spline | Array]:
        """Return each controller's command; nothing while disarmed.

        A trajectory never starts before `now`, since its controller would jump to it. If the joint
        states have failed, pass the last good one with the tick's time, as not `measured`.
        """
        self.expire(sample.time)
        if not self.armed:
            return {}
        lateness = TICK * math.floor(max(now - sample.time, 0.0) / TICK + 1e-3)
        times = sample.time + lateness + LOOK_AHEAD
        self._choose_owners(sample, times[0])
        count = len(self.robot.joints)
        live, effort = np.zeros(count, dtype=bool), np.zeros(count)
        states = np.zeros((len(LOOK_AHEAD), 3, count))
        for owner in self._followed:
            reference, joints = self._references[owner], self._owned[owner]
            live[joints] = True
            states[:, :, joints] = reference.motion.sample(times)
            if reference.effort is not None:
                effort[joints] = reference.effort
        commands = {}
        for name, channel in self._channels.items():
            own = self._controlled[name]
            wanted = states.take(own, axis=2)
            commands[name] = channel.step(
                JointSample(sample.time, sample.position[own], sample.velocity[own]),
                Demand(
                    live[own],
                    wanted[:, 0],
                    wanted[:, 1],
                    effort[own],
                    self.settings.speed_scale,
                    lateness,
                    measured,
                ),
            )
        self._commands = commands
        return commands

    def _choose_owners(self, sample: JointSample, time: float) -> None:
        self._braked |= self._followed - self._references.keys()
        halt = self.halt
        if BALANCER in self._braked and not self.balancing:
            halt = halt or f"{BALANCER} has stopped"
        self.held = {}
        for owner in self._references.keys() - {BALANCER}:
            if halt:
                self.held[owner] = halt
            elif owner in self._braked and not self._rejoins(owner, sample, time):
                self.held[owner] = "its reference has run ahead of its braked joints"
        self._followed = self._references.keys() - self.held.keys()
        self._braked = (self._braked - self._followed) | self.held.keys()

    def _rejoins(self, owner: str, sample: JointSample, time: float) -> bool:
        """Whether a reference takes up from where the joints are, or from where they were sent.

        The straight way to any other is one that its owner has not checked for collisions.
        """
        joints, (wanted, apart) = self._owned[owner], np.zeros((2, len(sample.position)))
        wanted[joints] = self._references[owner].motion.at(time)[0]
        for name, command in self._commands.items():
            if isinstance(command, Spline):
                own = self._controlled[name]
                starts = np.array([command.at(time)[0], sample.position[own]])
                apart[own] = np.abs(wanted[own] - starts).min(axis=0)
        return bool(apart[joints].max() <= REJOINING_DISTANCE)
