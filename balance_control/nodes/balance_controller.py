"""The owner of the legs and the free arm."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from eyehand_msgs.action import Walk
from eyehand_msgs.msg import Stance as StanceMessage
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory

from balance_control.biped import OWNER, Biped
from balance_control.controller import Gains, LawName
from balance_control.controller import StandingController as Controller
from balance_control.estimator import LOADED_SHARE
from balance_control.full.law import FullLaw
from balance_control.law import PlannedMotion, Stance
from balance_control.nodes._linger import linger
from balance_control.nodes._walking import WalkRefusal, WalkServer
from balance_control.planar import Pose
from balance_control.walking.gait import Gait
from eyehand_core.errors import InputError
from eyehand_core.guard.guard import LARGEST_VALUE
from eyehand_core.guard.trajectory import TAKE_OVER_TIME
from eyehand_core.robot import Robot, load_robot
from eyehand_core.robot.state import TICK
from eyehand_core.ros.base import ERROR, LATCHED, OK, RELIABLE, WARN, Node, Wiring
from eyehand_core.ros.convert import from_trajectory, seconds
from eyehand_core.ros.joints import ReferenceOutlet
from eyehand_core.ros.process import spin
from eyehand_core.settings import Positive

# After a gap this long the guard has braked, and the joints are not where they were commanded.
LONGEST_GAP = 4.5 * TICK
REPORT_PERIOD = 0.5
# A walk goes on blindly once a stance is late, and ends if none comes for this long.
LATE, LONGEST_SILENCE = 1.9 * TICK, 0.1
SILENT = "nothing arrives from zmp_estimator"


@dataclass(frozen=True)
class BalanceSettings(Gains):
    """The node's parameters. The gains may be changed while the robot stands."""

    robot: str = "humanoid"
    controller: LawName = "full"
    walking: bool = False
    """Whether to serve `walk` and `cmd_vel`."""
    gait: Gait = field(default_factory=Gait)
    cmd_vel_timeout: Positive = 0.5
    """Seconds of silence on `cmd_vel` after which the robot stops."""


class PlanFeed:
    """The latest usable motion on a topic that may move only the `allowed` joints."""

    def __init__(self, node: Node[Any], robot: Robot, topic: str, allowed: set[str]) -> None:
        self._node, self._robot, self._topic, self._allowed = node, robot, topic, allowed
        self._free_arm = allowed <= set(robot.owned_by(OWNER))
        self._names: list[str] = []
        self._joints = robot.indices([])
        self._stroke: PlannedMotion | None = None
        self._stamp = -np.inf
        self._refused = False
        node.subscribe(JointTrajectory, topic, self._on_message, RELIABLE)

    def fresh(self, time: float) -> PlannedMotion | None:
        """Return the motion, unless its sender has gone silent."""
        return self._stroke if abs(time - self._stamp) < LONGEST_GAP else None

    def _on_message(self, message: JointTrajectory) -> None:
        try:
            self._stroke, self._stamp = self._read(message), seconds(message.header.stamp)
        except ValueError as fault:
            self._stroke = None
            self._node.report(self._topic, WARN, f"ignored, as {fault}")
        if self._refused and self._stroke:
            self._node.report(self._topic, OK, "usable")
        self._refused = self._stroke is None

    def _read(self, message: JointTrajectory) -> PlannedMotion:
        if message.joint_names != self._names:
            if strays := set(message.joint_names) - self._allowed:
                raise ValueError(f"it may not move {min(strays)}")
            self._names, self._joints = (
                message.joint_names,
                self._robot.indices(message.joint_names),
            )
        motion = from_trajectory(message)
        if not np.abs(motion.knots).max(initial=0.0) < LARGEST_VALUE:
            raise ValueError("it holds NaN or an absurdly large value")
        return PlannedMotion(self._joints, motion, self._free_arm)


class BalanceController(Node[BalanceSettings]):
    """Answers each `stance` with a reference."""

    Parameters = BalanceSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._biped = Biped(load_robot(self.settings.robot))
        gait = self.settings.gait if self.settings.walking else None
        self.controller = Controller(
            self._biped, self.settings.controller, self.settings, TICK, gait
        )
        self._outlet = ReferenceOutlet(self, self._biped.robot, OWNER)
        self._commanding_from = np.inf
        self._state = self._fault = ""
        self._stopped, self._least_load = False, 0.0
        robot = self._biped.robot
        owned, legs = set(self._outlet.joints), {robot.joints[i] for i in self._biped.legs.flat}
        self._plans = [
            PlanFeed(self, robot, "reference/stroke_planner", set(robot.joints) - owned),
            PlanFeed(self, robot, "toss", owned - legs),
        ]
        self.reset()
        self.subscribe(Bool, "safety_guard/armed", self._on_armed, LATCHED)
        self.subscribe(StanceMessage, "stance", self._on_stance)
        self.every(REPORT_PERIOD, self._report)
        self._server: WalkServer | None = None
        if walker := self.controller.walker:
            self._server = WalkServer(self, walker, self._obstacle, self._ready)
            self.subscribe(Bool, "safety_guard/stopped", self._on_stopped, LATCHED)
            self.every(TICK, self._watch)

    def reconfigure(self, settings: BalanceSettings) -> None:
        """Take new gains."""
        for name in ("robot", "controller", "walking", "gait"):
            if getattr(settings, name) != getattr(self.settings, name):
                raise InputError(f"{name} is read only when the node starts")
        if self._walking():
            raise InputError("parameters cannot change while the robot walks")
        self.controller.tune(settings)

    def reset(self) -> None:
        """Forget the last tick."""
        self._time = self._heard_at = self._watched = -np.inf
        self._interrupted = np.inf

    def stop(self) -> None:
        """Put the swing foot down first."""
        self._stopped = True
        linger(self, self._walking)

    def _on_armed(self, message: Bool) -> None:
        self._commanding_from = self.now() + TAKE_OVER_TIME if message.data else np.inf

    def _on_stopped(self, message: Bool) -> None:
        self._stopped = message.data

    def _on_stance(self, message: StanceMessage) -> None:
        time, controller = seconds(message.header.stamp), self.controller
        self._heard_at = self.now()
        if self._walking() and time < self._time + TICK / 2:
            return  # It came so late that `_watch` has answered for it.
        gap, self._time = time - self._time, time
        if len(message.joint_positions) != len(self._biped.robot.joints):
            self._enter(ERROR, "holding: zmp_estimator runs another robot")
            return
        stance, self._fault = _stance(time, message), message.fault
        if self._commanding_from == np.inf or not 0 <= gap < LONGEST_GAP:
            self._interrupted = time if self._walking() else self._interrupted
            controller.follow(np.array(message.joint_positions))
            self._enter(OK, "waiting for the guard")
        elif time < self._commanding_from:
            controller.hold(time)
        elif message.fault:
            controller.hold(time)
            self._enter(ERROR, f"holding: {message.fault}")
        else:
            if self._stopped and controller.walker:
                controller.walker.halt()
            strokes = [stroke for plan in self._plans if (stroke := plan.fresh(time))]
            controller.balance(stance, strokes)
            self._enter(OK, "walking" if self._walking() else "balancing")
        self._outlet.send(time, controller.reference(time))
        if self._server:
            self._least_load = min(stance.wrenches[:, 2].tolist())
            self._server.update(time, stance)

    def _walking(self) -> bool:
        return bool(self.controller.walker and self.controller.walker.moving)

    def _ready(self) -> bool:
        return self._walking() or self.controller.settled

    def _watch(self) -> None:
        """Keep a walk going through a short silence of the stances, and end it in a long one."""
        silence = self.now() - self._heard_at
        if not (self._server and self._walking() and silence > LATE):
            return
        self._time += TICK * (1 + (self._watched != self._heard_at))
        self._watched = self._heard_at
        if silence > LONGEST_SILENCE:
            self.controller.hold(self._time)
            self._enter(ERROR, f"holding: {SILENT}")
        else:
            self.controller.coast(self._time)
        self._outlet.send(self._time, self.controller.reference(self._time))
        self._server.update(self._time, None)

    def _obstacle(self) -> WalkRefusal | None:
        """Return why the robot may not start to walk, or go on."""
        codes = Walk.Result
        if self._stopped:
            return WalkRefusal(codes.GUARD_STOPPED, "the guard has stopped the robot")
        if self._commanding_from == np.inf:
            return WalkRefusal(codes.GUARD_STOPPED, "the guard is not armed")
        if self.now() - self._heard_at > LONGEST_SILENCE:
            return WalkRefusal(codes.SENSOR_FAULT, SILENT)
        if self._interrupted == self._time:
            return WalkRefusal(codes.SENSOR_FAULT, "the control ticks were held up in mid-step")
        if not self._walking() and self._least_load < LOADED_SHARE * self._biped.weight:
            cause = f": {self._fault}" if self._fault else ""
            return WalkRefusal(codes.NOT_STANDING, f"the robot does not stand on both feet{cause}")
        return WalkRefusal(codes.SENSOR_FAULT, self._fault) if self._fault else None

    def _enter(self, level: bytes, state: str) -> None:
        if state != self._state:
            self._state = state
            self.report("state", level, state)

    def _report(self) -> None:
        law = self.controller.law
        if self.now() - self._time > REPORT_PERIOD:
            self._enter(ERROR, f"holding: {SILENT}")
        elif isinstance(law, FullLaw):
            forward, left = np.round(law.observer.push * self._biped.weight, 2)
            self.report("push", OK, "outside moment, Nm", forward=forward, left=left)


def _stance(time: float, message: StanceMessage) -> Stance:
    x, y, yaw = message.place.tolist()
    return Stance(
        time,
        message.wrenches.reshape(2, 6),
        message.ground,
        message.centre_of_mass,
        message.angular_momentum,
        message.poses.reshape(3, 6),
        Pose(complex(x, y), yaw),
    )


def main() -> None:
    """Run the node."""
    spin(BalanceController)
