"""The node that owns the arm and the gripper, and moves them on request."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from eyehand_msgs.action import MoveArm, MoveGripper

from eyehand_core.hanoi.toy import load_toy
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import JointSample
from eyehand_core.ros.actions import ActiveGoal
from eyehand_core.ros.base import Node, Wiring
from eyehand_core.ros.convert import doubles
from eyehand_core.ros.guard_link import GuardLink
from eyehand_core.ros.joints import JointFeed, ReferenceOutlet
from eyehand_core.ros.process import spin
from eyehand_core.trajectory import Spline
from hanoi_planner.motion.arm import OWNER, GraspingArm
from hanoi_planner.motion.follower import Follower, Tracking
from hanoi_planner.motion.planner import MotionPlanner
from hanoi_planner.nodes.messages import from_move_goal, serve_task, to_pose
from hanoi_planner.outcome import Reason, TaskError

FEEDBACK_PERIOD_S = 0.5


@dataclass(frozen=True)
class MoverSettings:
    """The node's parameters."""

    robot: str = "iiwa14"
    """The name or the path of the robot's profile."""
    toy: str = "pegs"
    """`pegs`, `pads`, or the path of a toy's file."""
    tracking: Tracking = field(default_factory=Tracking)
    """How fast to move, and how closely the measured arm must follow."""


class ArmMover(Node[MoverSettings]):
    """Serves `move_arm` and `move_gripper`. Between goals it holds the arm and the grip."""

    Parameters = MoverSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        robot = load_robot(self.settings.robot)
        self._toy = load_toy(self.settings.toy)
        self._arm = GraspingArm(robot)
        self._planner = MotionPlanner(self._arm)
        self._follower = Follower(self._arm, self.settings.tracking)
        self._armed = False
        self._reference = ReferenceOutlet(self, robot, OWNER)
        joints = (*self._arm.joints, self._arm.gripper.joint)
        self._order = [joints.index(name) for name in self._reference.joints]
        JointFeed(self, joints, self._on_tick)
        self._guard = GuardLink(self, self._on_enabled)
        serve_task(self, MoveArm, "move_arm", self._move_arm, self._guard)
        serve_task(self, MoveGripper, "move_gripper", self._move_gripper, self._guard)

    def reset(self) -> None:
        """Drop the motion, whose times now lie in the future."""
        self._armed = False
        self._follower = Follower(self._arm, self.settings.tracking)

    def _on_enabled(self, enabled: bool) -> None:
        self._armed = enabled

    def _on_tick(self, sample: JointSample) -> None:
        if self._reference.held:
            self._follower.give_up()
        if not self._armed:
            self._follower.let_go()
        self._follower.command_delay = self._guard.command_delay
        self._follower.postpone(self.now())
        motion = self._follower.tick(sample.time, sample.position)
        self._reference.send(sample.time, Spline(motion.times, motion.knots[:, :, self._order]))

    async def _move_arm(self, goal: ActiveGoal, result: Any) -> None:
        request = from_move_goal(self._toy, goal.request)
        self._check_ready()
        follower = self._follower
        started = time.thread_time()
        legs = self._planner.plan(request, follower.positions, follower.opening)
        result.planning_time = time.thread_time() - started
        for postures in legs:
            started = time.thread_time()
            follower.start(postures)
            result.planning_time += time.thread_time() - started
            while not await self._wait(follower.arm_has_settled, goal):
                goal.feedback(MoveArm.Feedback(fraction=follower.fraction))
            if goal.cancelled:
                raise TaskError(Reason.CANCELED, "cancelled; the arm stopped on its path")
        result.tool = to_pose(self._arm.pose(follower.positions))
        self._measure(result)

    async def _move_gripper(self, goal: ActiveGoal, result: Any) -> None:
        opening = goal.request.opening
        stroke = self._arm.gripper.stroke
        if not opening <= stroke:
            raise TaskError(Reason.BAD_GOAL, f"the gripper opens to {stroke} m, not {opening} m")
        self._check_ready()
        if opening >= 0:  # A negative one only asks for a measurement.
            self._follower.start_fingers(opening)
            while not await self._wait(self._follower.fingers_have_settled):
                pass
        self._measure(result)

    async def _wait(
        self, has_settled: Callable[[], bool], motion: ActiveGoal | None = None
    ) -> bool:
        """Wait for the joints to settle or for feedback to be due; brake on a cancel."""
        end = self.now() + FEEDBACK_PERIOD_S

        def is_over() -> bool:
            if motion and motion.cancelled:
                self._follower.brake()
            try:
                return not self._armed or self.now() >= end or has_settled()
            except TaskError:
                return True

        await self.until(is_over)
        self._check_ready()
        return has_settled()

    def _check_ready(self) -> None:
        if self._guard.refusal:
            raise TaskError(Reason.UNAVAILABLE, self._guard.refusal)
        if not self._follower.ready:
            raise TaskError(Reason.UNAVAILABLE, "no joint states arrive")
        if not self._armed:
            raise TaskError(Reason.UNAVAILABLE, "the clock jumped back; arm the guard anew")

    def _measure(self, result: Any) -> None:
        result.positions = doubles(self._follower.positions)
        result.opening = self._follower.opening


def main() -> None:
    """Run the node."""
    spin(ArmMover)
