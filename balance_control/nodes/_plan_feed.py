"""The motions that other nodes plan, and that balance must allow for."""

from typing import Any

import numpy as np

from balance_control.biped import OWNER
from balance_control.law import PlannedMotion
from eyehand_core.guard.guard import LARGEST_VALUE
from eyehand_core.robot import Robot
from eyehand_core.robot.state import TICK
from eyehand_core.ros.base import OK, RELIABLE, WARN, Node
from eyehand_core.ros.trajectories import Trajectory
from eyehand_core.trajectory import is_below

# After a gap this long the guard has braked, and the joints are not where they were commanded.
LONGEST_GAP_S = 4.5 * TICK


class PlanFeed:
    """The latest usable motion on a topic that may move only the `allowed` joints."""

    def __init__(self, node: Node[Any], robot: Robot, topic: str, allowed: set[str]) -> None:
        self._node = node
        self._robot = robot
        self._topic = topic
        self._allowed = allowed
        self._free_arm = allowed <= set(robot.owned_by(OWNER))
        self._names: tuple[str, ...] = ()
        self._joints = robot.indices([])
        self._stroke: PlannedMotion | None = None
        self._stamp = -np.inf
        self._refused = False
        node.subscribe(Trajectory, topic, self._on_message, RELIABLE)

    def fresh(self, time: float) -> PlannedMotion | None:
        """Return the motion, unless its sender has gone silent."""
        return self._stroke if abs(time - self._stamp) < LONGEST_GAP_S else None

    def _on_message(self, message: Trajectory) -> None:
        try:
            self._stroke = self._read(message)
            self._stamp = message.stamp
        except ValueError as fault:
            self._stroke = None
            self._node.report(self._topic, WARN, f"ignored, as {fault}")
        if self._refused and self._stroke:
            self._node.report(self._topic, OK, "usable")
        self._refused = self._stroke is None

    def _read(self, message: Trajectory) -> PlannedMotion:
        if message.joints != self._names:
            forbidden = set(message.joints) - self._allowed
            if forbidden:
                raise ValueError(f"it may not move {min(forbidden)}")
            self._names = message.joints
            self._joints = self._robot.indices(message.joints)
        motion = message.spline()
        if not is_below(motion.knots.ravel(), LARGEST_VALUE):
            raise ValueError("it holds NaN or an absurdly large value")
        return PlannedMotion(self._joints, motion, self._free_arm)
