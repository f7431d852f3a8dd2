"""The balance controller's face to those who want the robot to walk."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from eyehand_msgs.action import Walk
from geometry_msgs.msg import PointStamped, PoseArray, Twist
from geometry_msgs.msg import Pose as PoseMessage
from std_msgs.msg import Bool

from balance_control.law import Stance
from balance_control.planar import Pose, midway
from balance_control.walking.walker import Walker
from eyehand_core.geometry import WORLD
from eyehand_core.ros.actions import ActiveGoal, serve
from eyehand_core.ros.base import LATCHED, OK, WARN, Node
from eyehand_core.ros.convert import set_seconds

FARTHEST = 10_000.0  # m
SHOWN_STEPS = 16
# A velocity below these is a stop, m/s and rad/s.
CRAWL, DRIFT = 0.01, 0.02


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
        obstacle: Callable[[], WalkRefusal | None],
        ready: Callable[[], bool],
    ) -> None:
        self._node, self._walker, self._obstacle, self._ready = node, walker, obstacle, ready
        self._stance: Stance | None = None
        self._goal: ActiveGoal | None = None
        self._steered_at: float | None = None
        self._stepping, self._shown = False, walker.revision
        self._steppings = node.advertise(Bool, "stepping", LATCHED)
        self._steppings.publish(Bool(data=False))
        self._footsteps = node.advertise(PoseArray, "walk/footsteps")
        self._zmps, self._zmp = node.advertise(PointStamped, "zmp/desired"), PointStamped()
        self._zmp.header.frame_id = WORLD
        node.subscribe(Twist, "cmd_vel", self._on_velocity)
        serve(node, Walk, "walk", self._execute, exclusive=False)

    def update(self, time: float, stance: Stance | None) -> None:
        """Follow a tick: stop a velocity that has gone silent, and show the plan."""
        walker, self._stance = self._walker, stance or self._stance
        timeout = self._node.settings.cmd_vel_timeout
        if self._steered_at is not None and self._node.now() - self._steered_at > timeout:
            self._steered_at = None
            walker.stop()
            self._node.report("cmd_vel", WARN, "silent: the robot stops")
        if walker.moving != self._stepping:
            self._stepping = walker.moving
            self._steppings.publish(Bool(data=self._stepping))
        if self._stepping:
            set_seconds(self._zmp.header.stamp, time)
            zmp = walker.zmp
            self._zmp.point.x, self._zmp.point.y = zmp.real, zmp.imag
            self._zmps.publish(self._zmp)
        if walker.revision != self._shown:
            self._shown = walker.revision
            self._show_footsteps()

    def _show_footsteps(self) -> None:
        message = PoseArray(header=self._zmp.header)
        for _, (point, yaw) in self._walker.footsteps(SHOWN_STEPS):
            pose = PoseMessage()
            pose.position.x, pose.position.y = point.real, point.imag
            pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
            message.poses.append(pose)
        self._footsteps.publish(message)

    def _on_velocity(self, message: Twist) -> None:
        x, y, turning = message.linear.x, message.linear.y, message.angular.z
        obstacle = self._obstacle()
        refusal = obstacle.reason if obstacle else "a walk goal is under way" if self._goal else ""
        if not math.hypot(x, y, turning) < FARTHEST:
            refusal = f"({x:g}, {y:g}, {turning:g}) is not a finite, sane velocity"
        self._node.report(
            "cmd_vel", WARN if refusal else OK, f"ignored: {refusal}" if refusal else "followed"
        )
        if refusal or (math.hypot(x, y) < CRAWL and abs(turning) < DRIFT):
            if self._steered_at is not None and not obstacle:
                self._walker.stop()
            self._steered_at = None
        elif self._ready():
            self._steered_at = self._node.now()
            self._walker.steer(complex(x, y), turning)

    async def _execute(self, goal: ActiveGoal) -> Any:
        request, walker = goal.request, self._walker
        if refusal := _bad(request) or self._obstacle():
            return Walk.Result(code=refusal.code, reason=refusal.reason)
        target = Pose(complex(request.x, request.y), math.remainder(request.yaw, math.tau))
        target = self._here().then(target) if request.relative else target
        self._goal, self._steered_at, first = goal, None, walker.steps

        def progress() -> dict[str, Any]:
            point, yaw = self._here().to(target)
            return {"steps": walker.steps - first, "distance": abs(point), "turn": abs(yaw)}

        await self._node.until(lambda: self._ready() or bool(self._ending(goal)))
        if not (ending := self._ending(goal)):
            walker.go(target)
        while walker.moving and not ending:
            steps = walker.steps
            await self._node.until(
                lambda steps=steps: (  # type: ignore[misc]
                    walker.steps > steps or not walker.moving or bool(self._ending(goal))
                )
            )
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
        return midway(stance.footprint(0), stance.footprint(1)) if stance else Pose()


def _bad(request: Any) -> WalkRefusal | None:
    for name in ("x", "y", "yaw"):
        value = getattr(request, name)
        if not abs(value) <= FARTHEST:
            cause = f"beyond {FARTHEST:g}" if math.isfinite(value) else "not a finite number"
            return WalkRefusal(Walk.Result.BAD_GOAL, f"the goal's {name} is {value:g}, {cause}")
    return None
