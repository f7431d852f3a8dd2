"""The two ends of a controller: joint states in, and a reference for the guard out."""

import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median
from typing import Any

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from eyehand_core.arrays import Array
from eyehand_core.robot import Robot
from eyehand_core.robot.state import OTHER_CLOCK, TICK, JointGatherer, JointSample
from eyehand_core.ros.base import ERROR, LATCHED, OK, Node
from eyehand_core.ros.guard_link import GuardLink
from eyehand_core.ros.stamps import name_clocks, seconds
from eyehand_core.ros.trajectories import Trajectory
from eyehand_core.trajectory import Spline

CHECK_PERIOD = 0.5
"""Seconds between the reports on the joint states."""
STAMPS_FOR_PERIOD = 50
MOST_JOINTS_NAMED = 5


def driver_names(node: Node[Any], joints: Sequence[str]) -> list[str]:
    """Return the driver's names for joints, which the parameters `driver.joints.*` give."""
    given = node.get_parameters_by_prefix("driver.joints")
    return [given[joint].value if joint in given else joint for joint in joints]


class JointFeed:
    """Calls `on_tick` with each control tick's sample of `joints`, and reports what keeps it."""

    def __init__(
        self,
        node: Node[Any],
        joints: Sequence[str],
        on_tick: Callable[[JointSample], None],
        *,
        efforts: bool = False,
    ) -> None:
        self._efforts: dict[str, float] | None = {} if efforts else None
        self.latest: JointSample | None = None
        self._node = node
        self._on_tick = on_tick
        self._gatherer = JointGatherer(driver_names(node, joints))
        self._stamp = -math.inf
        self._heard_at = -math.inf
        self._stamps: deque[float] = deque(maxlen=STAMPS_FOR_PERIOD)
        """Of the last messages that held the first joint."""
        self._clock_fault = ""
        self._checked: JointSample | None = None
        node.subscribe(JointState, "joint_states", self._on_message)
        node.every(CHECK_PERIOD, self._check)

    @property
    def driver_period(self) -> float:
        """The usual time between the driver's messages, in seconds; a tick at most."""
        gaps = [later - earlier for earlier, later in pairwise(self._stamps) if later > earlier]
        return min(median(gaps), TICK) if gaps else TICK

    @property
    def hindrance(self) -> str:
        """What keeps the messages that come from giving samples; nothing if none come."""
        if self._node.now() - self._heard_at > CHECK_PERIOD:
            return ""
        if self.latest and abs(self._stamp - self.latest.time) < 2 * TICK:
            return ""
        missing = ", ".join(self._gatherer.missing[:MOST_JOINTS_NAMED])
        return self._clock_fault or f"no usable position for {missing}"

    def _on_message(self, message: JointState) -> None:
        self._stamp = seconds(message.header.stamp)
        self._heard_at = self._node.now()
        if abs(self._stamp - self._heard_at) > OTHER_CLOCK:
            theirs, ours = name_clocks(self._stamp, self._heard_at)
            self._clock_fault = (
                f"stamps are on the {theirs} but this node is on the {ours}; check use_sim_time"
            )
            self._node.report("clock", ERROR, self._clock_fault)
            return
        self._clock_fault = ""
        if self._gatherer.joints[0] in message.name:
            self._stamps.append(self._stamp)
        sample = self._gatherer.add(self._stamp, message.name, message.position, message.velocity)
        if self._efforts is not None:
            self._efforts |= zip(message.name, message.effort, strict=False)
            if sample:
                effort = [self._efforts.pop(name, math.nan) for name in self._gatherer.joints]
                sample = replace(sample, effort=np.array(effort))
        if sample:
            self.latest = sample
            self._on_tick(sample)

    def _check(self) -> None:
        if self.latest is not self._checked:
            self._node.report("joint_states", OK, "arriving")
            self._node.report("clock", OK, "agrees with the joint states")
        else:
            self._node.report("joint_states", ERROR, self.hindrance or "silent")
        self._checked = self.latest


def on_enabled(node: Node[Any], callback: Callable[[bool], None]) -> None:
    """Tell a task's node whether it may move: whether the guard is armed, and not stopped."""
    GuardLink(node, callback)


class ReferenceOutlet:
    """An owner's line to the guard. Send on every tick: the guard brakes joints left silent."""

    def __init__(
        self, node: Node[Any], robot: Robot, owner: str, order: Sequence[str] | None = None
    ) -> None:
        self.joints = tuple(order or robot.owned_by(owner))
        self._outlet = node.advertise(JointTrajectory, f"reference/{owner}")
        self._owner = owner
        self.held = False
        """Whether the guard has braked the joints, and follows only from where they are."""
        node.subscribe(String, "safety_guard/held", self._on_held, LATCHED)

    def _on_held(self, message: String) -> None:
        self.held = self._owner in message.data.split()

    def send(self, tick: float, motion: Spline, effort: Array | None = None) -> None:
        """Answer the sample at `tick`.

        The guard reads `motion` two and three ticks later, or later still for a slow link.
        """
        self._outlet.publish(Trajectory.of(self.joints, motion, tick, effort))
