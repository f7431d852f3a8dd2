"""The balance controller's interface for walking: the action `walk`, and the topic `cmd_vel`."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from eyehand_msgs.action import Walk
from geometry_msgs.msg import PointStamped, PoseArray, Twist
from geometry_msgs.msg import Pose as PoseMessage
from std_msgs.msg import Bool

from balance_control.law import Stance
from balance_control.nodes._cmd_vel import VelocityFeed
from balance_control.planar import Pose, midway
from balance_control.walking.walker import Walker
from eyehand_core.geometry import WORLD
from eyehand_core.humanoid import LEFT, RIGHT
from eyehand_core.ros.actions import ActiveGoal, serve
from eyehand_core.ros.base import LATCHED, OK, WARN, Node
from eyehand_core.ros.convert import set_seconds
from eyehand_core.ros.guard_link import GuardLink

# A goal beyond this, in m or rad, is taken for a mistake.
LARGEST_REQUEST = 10_000.0
# How many footsteps `walk/footsteps` shows.
SHOWN_STEPS = 16
# A velocity below both of these is a stop.
LEAST_SPEED_M_S = 0.01
LEAST_TURN_RATE_RAD_S = 0.02


class WalkRefusal(NamedTuple):
    """Why the robot cannot walk now, with the action's code for it."""

    code: int
    reason: str


class WalkServer:
    """Serves `walk` and `cmd_vel`; a goal goes before a velocity. Call `update` on every tick.

    `obstacle` says what forbids walking, and `ready` whether the robot has reached its pose.
    """

    def __init__(
        self,
        node: Node[Any],
        walker: Walker,
        guard: GuardLink,
        obstacle: Callable[[], WalkRefusal | None],
        ready: Callable[[], bool],
    ) -> None:
        self._node = node
        self.walker = walker
        """It may be replaced while the robot stands."""
        self._obstacle = obstacle
        self._ready = ready
        self._stance: Stance | None = None
        self._goal: ActiveGoal | None = None
        self._steered_at: float | None = None
        """When the velocity that is being followed arrived."""
        self._stepping = False
        self._shown_revision = walker.revision
        self._stepping_outlet = node.advertise(Bool, "stepping", LATCHED)
        self._stepping_outlet.publish(Bool(data=False))
        self._footsteps = node.advertise(PoseArray, "walk/footsteps")
        self._zmp_outlet = node.advertise(PointStamped, "zmp/desired")
        self._zmp = PointStamped()
        self._zmp.header.frame_id = WORLD
        VelocityFeed(node, self._on_velocity)
        execute = guard.supervise(self._execute, Walk.Result.GUARD_STOPPED)
        serve(node, Walk, "walk", execute, exclusive=False)

    def update(self, time: float, stance: Stance | None) -> None:
        """Follow a tick: stop a velocity that has gone silent, and show the plan."""
        walker = self.walker
        self._stance = stance or self._stance
        timeout = self._node.settings.cmd_vel_timeout
        if self._steered_at is not None and self._node.now() - self._steered_at > timeout:
            self._steered_at = None
            walker.stop()
            self._node.report("cmd_vel", WARN, "no command has come in time, so the robot stops")
        if walker.moving != self._stepping:
            self._stepping = walker.moving
            self._stepping_outlet.publish(Bool(data=self._stepping))
        if self._stepping:
            set_seconds(self._zmp.header.stamp, time)
            zmp = walker.zmp
            self._zmp.point.x = zmp.real
            self._zmp.point.y = zmp.imag
            self._zmp_outlet.publish(self._zmp)
        if walker.revision != self._shown_revision:
            self._shown_revision = walker.revision
            self._show_footsteps()

    def _show_footsteps(self) -> None:
        message = PoseArray(header=self._zmp.header)
        for _, (point, yaw) in self.walker.footsteps(SHOWN_STEPS):
            pose = PoseMessage()
            pose.position.x = point.real
            pose.position.y = point.imag
            pose.orientation.z = math.sin(yaw / 2)
            pose.orientation.w = math.cos(yaw / 2)
            message.poses.append(pose)
        self._footsteps.publish(message)

    def _on_velocity(self, twist: Twist, fault: str) -> None:
        x = twist.linear.x
        y = twist.linear.y
        turning = twist.angular.z
        obstacle = self._obstacle()
        if fault:
            refusal = fault
        elif obstacle:
            refusal = obstacle.reason
        elif self._goal:
            refusal = "a walk goal is under way"
        else:
            refusal = ""
        if refusal:
            self._node.report("cmd_vel", WARN, f"ignored: {refusal}")
        else:
            self._node.report("cmd_vel", OK, "followed")

        if refusal or (math.hypot(x, y) < LEAST_SPEED_M_S and abs(turning) < LEAST_TURN_RATE_RAD_S):
            # At an obstacle the controller has halted the walk already.
            if self._steered_at is not None and not obstacle:
                self.walker.stop()
            self._steered_at = None
        elif self._ready():
            self._steered_at = self._node.now()
            self.walker.steer(complex(x, y), turning)

    async def _execute(self, goal: ActiveGoal) -> Any:
        request = goal.request
        refusal = _check_request(request) or self._obstacle()
        if refusal:
            return Walk.Result(code=refusal.code, reason=refusal.reason)
        target = Pose(complex(request.x, request.y), math.remainder(request.yaw, math.tau))
        if request.relative:
            target = self._here().then(target)
        self._goal = goal
        self._steered_at = None
        steps_before = self.walker.steps

        def progress() -> dict[str, Any]:
            point, yaw = self._here().to(target)
            steps = self.walker.steps - steps_before
            return {"steps": steps, "distance": abs(point), "turn": abs(yaw)}

        def stepped_or_ended(steps: int) -> bool:
            return walker.steps > steps or not walker.moving or bool(self._ending(goal))

        await self._node.until(lambda: self._ready() or bool(self._ending(goal)))
        walker = self.walker
        ending = self._ending(goal)
        if not ending:
            walker.go(target)
        while walker.moving and not ending:
            steps = walker.steps
            await self._node.until(partial(stepped_or_ended, steps))
            if walker.steps > steps:
                goal.feedback(Walk.Feedback(**progress()))
            ending = self._ending(goal)
        if ending and ending.code == Walk.Result.CANCELLED:
            walker.stop()
        await self._node.until(lambda: not walker.moving or self._goal is not goal)
        if self._goal is goal:
            self._goal = None
        code, reason = ending or (Walk.Result.DONE, "arrived")
        return Walk.Result(code=code, reason=reason, **progress())

    def _ending(self, goal: ActiveGoal) -> WalkRefusal | None:
        """Return why a goal must end before the robot has arrived."""
        if self._goal is not goal:
            return WalkRefusal(Walk.Result.REPLACED, "a new goal has replaced it")
        cancelled = WalkRefusal(Walk.Result.CANCELLED, "cancelled") if goal.cancelled else None
        return self._obstacle() or cancelled

    def _here(self) -> Pose:
        stance = self._stance
        return midway(stance.footprint(LEFT), stance.footprint(RIGHT)) if stance else Pose()


def _check_request(request: Any) -> WalkRefusal | None:
    for name in ("x", "y", "yaw"):
        value = getattr(request, name)
        if not abs(value) <= LARGEST_REQUEST:
            cause = f"beyond {LARGEST_REQUEST:g}" if math.isfinite(value) else "not a finite number"
            return WalkRefusal(Walk.Result.BAD_GOAL, f"the goal's {name} is {value:g}, {cause}")
    return None
