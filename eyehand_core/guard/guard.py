"""Merges the owners' references, and lets only fresh, finite, bounded motion through."""

import functools
import itertools
import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numba import boolean, float64, intp

from eyehand_core.arrays import Array, Indices, Mask
from eyehand_core.compiled import njit
from eyehand_core.guard.channel import Channel, Demand
from eyehand_core.guard.effort import EffortChannel
from eyehand_core.guard.following import (
    CONFIRMING_TICKS,
    FollowingCheck,
    ForceFollowing,
    TrajectoryFollowing,
)
from eyehand_core.guard.position import PositionChannel
from eyehand_core.guard.settings import GuardSettings
from eyehand_core.guard.state_machine import BRAKING_TIME, StateMachine
from eyehand_core.guard.trajectory import TrajectoryChannel, latest_arrival, splice_time
from eyehand_core.robot import Robot
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.trajectory import (
    KNOTS_TYPE,
    ROUNDING,
    VECTOR_TYPE,
    Spline,
    is_below,
    sample_knots,
)

CHANNELS: dict[str, Callable[[Robot, Sequence[str]], Channel]] = {
    "trajectory": TrajectoryChannel,
    "effort": EffortChannel,
    "position": PositionChannel,
}
FOLLOWING_CHECKS: dict[str, Callable[[Robot, Sequence[str]], FollowingCheck]] = {
    "trajectory": TrajectoryFollowing,
    "effort": ForceFollowing,
}
"""A position controller has none: fingers that grip stand short of their command by design."""
LOOK_AHEAD = np.array([2 * TICK, 3 * TICK])
"""Seconds after a sample at which the references are read, if the command is on time."""
TRANSIT_SHARE = 0.5
"""Of `command_latency`, which a trajectory must have left when it is sent."""
LARGEST_VALUE = 1e6
"""No joint's position, speed or effort comes near this, and arithmetic on it cannot overflow."""
BALANCER = "balance_controller"
"""The owner that keeps the robot up. All others are the task's."""
REJOINING_DISTANCE = 0.02
"""Braked joints are not sent after a reference that is further ahead than this, in rad or m."""
LIMIT_TOLERANCE = 1e-3
"""How far past a position limit a joint may read on arming, in rad or m."""


@dataclass(frozen=True)
class Reference:
    """An owner's answer to the joint sample at `tick`."""

    tick: float
    joints: Sequence[str]
    motion: Spline
    effort: Array | None = None


_tick_of = operator.attrgetter("tick")


class Guard:
    """Starts disarmed. While armed, `step` gives each controller a command within its limits."""

    def __init__(self, robot: Robot, settings: GuardSettings) -> None:
        self.robot = robot
        self.settings = settings
        self.force_driven = any(each.type == "effort" for each in robot.controllers.values())
        self.machine = StateMachine(BRAKING_TIME if self.force_driven else 0.0)
        self.driver_period = TICK
        """Seconds between the controllers' updates."""
        self.halt = ""
        """While this holds a reason, the task's joints brake. Balance goes on."""
        self.held: dict[str, str] = {}
        """The owners whose fresh references the last step did not follow, and why."""
        self.following_error = ""
        """Names a joint whose measured motion has departed from its command, if one has."""
        self._controlled = {
            name: _as_slice_if_possible(robot.indices(controller.joints))
            for name, controller in robot.controllers.items()
        }
        self._owned = {owner: robot.indices(joints) for owner, joints in robot.owners.items()}
        self._references: dict[str, Reference] = {}
        self._channels: dict[str, Channel] = {}
        self._following_checks: dict[str, FollowingCheck] = {}
        self._samples: dict[str, JointSample] = {}
        """What each controller's last command answered."""
        self._ticks_astray = 0
        self._send_by = math.inf
        """After this time, the last step's trajectories would reach their controllers too late."""
        self._commands: dict[str, Spline | Array] = {}
        self._followed: set[str] = set()
        self._braked: set[str] = set()

    @property
    def armed(self) -> bool:
        """Whether commands go out."""
        return bool(self._channels)

    @property
    def clamped(self) -> list[str]:
        """The joints that the last step held back."""
        joints: list[str] = []
        for name, channel in self._channels.items():
            is_clamped = channel.clamped.tolist()
            joints += itertools.compress(self.robot.controllers[name].joints, is_clamped)
        return joints

    @property
    def command_delay(self) -> float:
        """Seconds from a sample until the command that answers it at once takes effect."""
        return _usual_delay(self.settings.command_latency, self.driver_period)

    @property
    def balancing(self) -> bool:
        """Whether a balance controller's reference is at hand."""
        return BALANCER in self._references

    def arm(self, now: float, sample: JointSample | None) -> None:
        """Start from the measured pose, or raise `ValueError` with the reason not to."""
        if self.armed:
            return
        self.check_at_rest(now, sample)
        for name, controller in self.robot.controllers.items():
            self._channels[name] = CHANNELS[controller.type](self.robot, controller.joints)
            if self.settings.check_following and controller.type in FOLLOWING_CHECKS:
                check = FOLLOWING_CHECKS[controller.type](self.robot, controller.joints)
                self._following_checks[name] = check
        self.machine.arm()

    def check_at_rest(self, now: float, sample: JointSample | None) -> None:
        """Raise `ValueError` unless the robot is known to rest within its limits."""
        if sample is None or now - sample.time > self.settings.state_timeout:
            raise ValueError("no fresh joint states")
        limits = self.robot.limits
        past_limit = np.maximum(limits.lower - sample.position, sample.position - limits.upper)
        faults = {
            "is outside its limits": past_limit > LIMIT_TOLERANCE,
            "is moving": np.abs(sample.velocity) > self.settings.arming_speed,
        }
        for fault, joints in faults.items():
            if joints.any():
                raise ValueError(f"{self.robot.joints[int(np.argmax(joints))]} {fault}")

    def disarm(self) -> dict[str, Spline | Array]:
        """Stop commanding, and return a last command for each controller that needs one."""
        last = {name: channel.release() for name, channel in self._channels.items()}
        self.machine.disarm()
        self.held = {}
        self.following_error = ""
        self._ticks_astray = 0
        self._channels = {}
        self._following_checks = {}
        self._references = {}
        self._commands = {}
        self._followed = set()
        self._braked = set()
        return {name: command for name, command in last.items() if command is not None}

    def offer(self, owner: str, reference: Reference) -> None:
        """Take an owner's reference, or drop its last one too and raise `ValueError`."""
        self.withdraw(owner)
        owned = self.robot.owners[owner]
        motion = reference.motion
        effort = reference.effort
        if effort is not None and len(effort) != len(owned):
            raise ValueError(f"it does not have {len(owned)} efforts, one for each joint")
        if tuple(reference.joints) != owned:
            if sorted(reference.joints) != sorted(owned):
                strays = sorted(set(reference.joints) ^ set(owned)) or ["a joint twice"]
                raise ValueError(f"its joints differ from those that it owns, by {strays[0]}")
            order = [reference.joints.index(joint) for joint in owned]
            motion = Spline(motion.times, motion.knots[:, :, order])
            effort = None if effort is None else effort[order]
            reference = Reference(reference.tick, owned, motion, effort)
        if not _is_sane(motion.knots) or (effort is not None and not _is_sane(effort)):
            raise ValueError("it holds NaN or an absurdly large value")
        self._references[owner] = reference

    def withdraw(self, owner: str) -> None:
        """Forget an owner's reference, so that its joints brake."""
        self._references.pop(owner, None)

    def expire(self, time: float) -> list[str]:
        """Drop the references that are stale at `time`, and return their owners."""
        stale = [
            owner
            for owner, reference in self._references.items()
            if abs(time - reference.tick) > self.settings.reference_timeout
        ]
        for owner in stale:
            self.withdraw(owner)
        return stale

    def has_answers(self, time: float) -> bool:
        """Return whether every live owner has answered the sample at `time`."""
        return min(map(_tick_of, self._references.values()), default=math.inf) > time - TICK / 2

    def step(
        self, sample: JointSample, now: float = -math.inf, *, measured: bool = True
    ) -> dict[str, Spline | Array]:
        """Return each controller's command, to be sent at `now`; nothing while disarmed.

        If the joint states have failed, pass the last good one with the tick's time, as not
        `measured`.
        """
        commands = self.command(sample, now, measured=measured)
        self.check_following(measured=measured)
        return commands

    def command(
        self, sample: JointSample, now: float, *, measured: bool
    ) -> dict[str, Spline | Array]:
        """Do the urgent part of `step`. `check_following` must come next."""
        self.expire(sample.time)
        if not self.armed:
            return {}
        arrival = max(now, sample.time) + self.settings.command_latency
        splice = splice_time(sample.time, arrival, self.driver_period)
        self._send_by = self._time_to_send_by(sample, splice, measured=measured)
        lateness = splice - TICK - sample.time
        times = [sample.time + lateness + ahead for ahead in LOOK_AHEAD.tolist()]
        self._choose_owners(sample, times[0])
        live, states, effort = self._merge_references(np.array(times))
        commands: dict[str, Spline | Array] = {}
        for name, channel in self._channels.items():
            joints = self._controlled[name]
            own_sample = JointSample(sample.time, sample.position[joints], sample.velocity[joints])
            demand = Demand(
                live=live[joints],
                position=states[:, 0, joints],
                velocity=states[:, 1, joints],
                effort=effort[joints],
                speed_scale=self.settings.speed_scale,
                lateness=lateness,
                measured=measured,
                command_delay=self.command_delay,
            )
            commands[name] = channel.step(own_sample, demand)
            self._samples[name] = own_sample
        self._commands = commands
        return commands

    def check_following(self, *, measured: bool) -> None:
        """Compare the sample of the last `command` with those before, for `following_error`."""
        departure = ""
        for name, check in self._following_checks.items():
            found = check.departure(self._samples[name], self._commands[name], self.settings)
            departure = found or departure
        self._ticks_astray = self._ticks_astray + 1 if departure and measured else 0
        self.following_error = departure if self._ticks_astray >= CONFIRMING_TICKS else ""

    def still_in_time(self, now: float) -> dict[str, Spline | Array]:
        """Return the last step's commands, without the trajectories that may come too late.

        A controller brakes by the trajectory before, and would jump to a late one.
        """
        commands = dict(self._commands)
        if now > self._send_by:
            for name, channel in self._channels.items():
                if isinstance(channel, TrajectoryChannel) and channel.retract(commands[name]):
                    del commands[name]
        return commands

    def _time_to_send_by(self, sample: JointSample, splice: float, *, measured: bool) -> float:
        """A driver whose states have failed may have stalled, and then reads its commands late.

        So a bolted arm is left to its last trajectory. A standing robot needs the gentler brake.
        """
        if not measured and not self.robot.profile.floating_base:
            return -math.inf
        in_transit = TRANSIT_SHARE * self.settings.command_latency
        return latest_arrival(sample.time, splice, self.driver_period) - in_transit

    def _merge_references(self, times: Array) -> tuple[Mask, Array, Array]:
        """Return which joints have a reference, its states (time, 3, joint), and its efforts."""
        count = len(self.robot.joints)
        live = np.zeros(count, dtype=bool)
        states = np.zeros((len(times), 3, count))
        effort = np.zeros(count)
        for owner in self._followed:
            reference = self._references[owner]
            joints = self._owned[owner]
            motion = reference.motion
            _sample_onward(motion.times, motion.knots, times, joints, states, live)
            if reference.effort is not None:
                effort[joints] = reference.effort
        return live, states, effort

    def _choose_owners(self, sample: JointSample, time: float) -> None:
        """Sort the owners into those that are followed and those whose joints brake."""
        if self._followed == self._references.keys() and not (self.halt or self._braked):
            return  # As on nearly every tick, all are followed.
        self._braked |= self._followed - self._references.keys()
        halt = self.halt
        if BALANCER in self._braked and not self.balancing:
            halt = halt or f"{BALANCER} has stopped"
        self.held = {}
        for owner in self._references.keys() - {BALANCER}:
            if halt:
                self.held[owner] = halt
            elif owner in self._braked and not self._rejoins(owner, sample, time):
                self.held[owner] = "its reference is too far from where its joints have stopped"
        self._followed = self._references.keys() - self.held.keys()
        self._braked = (self._braked - self._followed) | self.held.keys()

    def _rejoins(self, owner: str, sample: JointSample, time: float) -> bool:
        """Whether a reference takes up from where the joints are, or from where they were sent.

        The straight way to any other is one that its owner has not checked for collisions.
        """
        owned = self._owned[owner]
        wanted = np.zeros_like(sample.position)
        wanted[owned] = self._references[owner].motion.at(time)[0]
        distance = np.zeros_like(sample.position)
        for name, command in self._commands.items():
            if isinstance(command, Spline):
                joints = self._controlled[name]
                starts = np.array([command.at(time)[0], sample.position[joints]])
                distance[joints] = np.abs(wanted[joints] - starts).min(axis=0)
        return bool(distance[owned].max() <= REJOINING_DISTANCE)


@functools.lru_cache(maxsize=1)
def _usual_delay(command_latency: float, driver_period: float) -> float:
    return splice_time(0.0, command_latency, driver_period)


def _as_slice_if_possible(joints: Indices) -> Indices | slice:
    """NumPy takes a slice several times faster."""
    run = slice(joints[0], joints[0] + len(joints))
    return run if joints.tolist() == list(range(run.start, run.stop)) else joints


def _is_sane(values: Array) -> bool:
    return is_below(np.asarray(values, float).ravel(), LARGEST_VALUE)


@njit((VECTOR_TYPE, KNOTS_TYPE, VECTOR_TYPE, intp[:], float64[:, :, :], boolean[:]), cache=True)
def _sample_onward(
    knot_times: Array, knots: Array, times: Array, joints: Indices, states: Array, live: Mask
) -> None:
    """Put a motion's samples into `states[:, :, joints]`, and mark those joints as `live`.

    Past its end it keeps its last speed: an owner sends only the next few ticks, and a late command
    needs more.
    """
    for joint in joints:
        live[joint] = True
    samples = sample_knots(knot_times, knots, times)
    for row, time in enumerate(times):
        goes_on = time > knot_times[-1] + ROUNDING and knots.shape[1] > 1
        for column, joint in enumerate(joints):
            for derivative in range(3):
                states[row, derivative, joint] = samples[row, derivative, column]
            if goes_on:
                end_speed = knots[-1, 1, column]
                states[row, 0, joint] += (time - knot_times[-1]) * end_speed
                states[row, 1, joint] = end_speed
