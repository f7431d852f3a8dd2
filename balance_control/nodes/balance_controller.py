"""The owner of the legs and the free arm."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from eyehand_msgs.msg import Stance as StanceMessage
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory

from balance_control.biped import OWNER, Biped
from balance_control.controller import BalanceController as Controller
from balance_control.controller import Gains, LawName
from balance_control.full.law import FullLaw
from balance_control.law import Stance, Stroke
from eyehand_core.errors import InputError
from eyehand_core.guard.guard import LARGEST_VALUE
from eyehand_core.guard.trajectory import TAKE_OVER_TIME
from eyehand_core.nodes.base import ERROR, LATCHED, OK, RELIABLE, WARN, Node, Wiring
from eyehand_core.nodes.convert import from_trajectory, seconds
from eyehand_core.nodes.joints import ReferenceOutlet
from eyehand_core.nodes.process import spin
from eyehand_core.robot import Robot, load_robot
from eyehand_core.robot.state import TICK

# After a gap this long the guard has braked, and the joints are not where they were commanded.
LONGEST_GAP = 4.5 * TICK
REPORT_PERIOD = 0.5


@dataclass(frozen=True)
class BalanceSettings(Gains):
    """The node's parameters. The gains may be changed while it runs."""

    robot: str = "humanoid"
    controller: LawName = "full"


class PlanFeed:
    """The latest usable motion on a topic that may move only the `allowed` joints."""

    def __init__(self, node: Node[Any], robot: Robot, topic: str, allowed: set[str]) -> None:
        self._node, self._robot, self._topic, self._allowed = node, robot, topic, allowed
        self._free_arm = allowed <= set(robot.owned_by(OWNER))
        self._names: list[str] = []
        self._joints = robot.indices([])
        self._stroke: Stroke | None = None
        self._stamp = -np.inf
        self._refused = False
        node.subscribe(JointTrajectory, topic, self._on_message, RELIABLE)

    def fresh(self, time: float) -> Stroke | None:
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

    def _read(self, message: JointTrajectory) -> Stroke:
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
        return Stroke(self._joints, motion, self._free_arm)


class BalanceController(Node[BalanceSettings]):
    """Answers each `stance` with a reference."""

    Parameters = BalanceSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._biped = Biped(load_robot(self.settings.robot))
        self.controller = Controller(self._biped, self.settings.controller, self.settings, TICK)
        self._outlet = ReferenceOutlet(self, self._biped.robot, OWNER)
        self._commanding_from = np.inf
        self._state = ""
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

    def reconfigure(self, settings: BalanceSettings) -> None:
        """Take new gains."""
        if (settings.robot, settings.controller) != (self.settings.robot, self.settings.controller):
            raise InputError("robot and controller are read only when the node starts")
        self.controller.tune(settings)

    def reset(self) -> None:
        """Forget the last tick."""
        self._time = -np.inf

    def _on_armed(self, message: Bool) -> None:
        self._commanding_from = self.now() + TAKE_OVER_TIME if message.data else np.inf

    def _on_stance(self, message: StanceMessage) -> None:
        time = seconds(message.header.stamp)
        gap, self._time = time - self._time, time
        if len(message.joint_positions) != len(self._biped.robot.joints):
            self._enter(ERROR, "holding: zmp_estimator runs another robot")
            return
        if self._commanding_from == np.inf or not 0 <= gap < LONGEST_GAP:
            self.controller.follow(np.array(message.joint_positions))
            self._enter(OK, "waiting for the guard")
        elif time < self._commanding_from:
            self.controller.hold()
        elif message.fault:
            self.controller.hold()
            self._enter(ERROR, f"holding: {message.fault}")
        else:
            wrenches, centre = message.wrenches.reshape(2, 6), message.centre_of_mass
            stance = Stance(time, wrenches, message.ground, centre, message.angular_momentum)
            strokes = [stroke for plan in self._plans if (stroke := plan.fresh(time))]
            self.controller.balance(stance, strokes)
            self._enter(OK, "balancing")
        self._outlet.send(time, self.controller.reference(time))

    def _enter(self, level: bytes, state: str) -> None:
        if state != self._state:
            self._state = state
            self.report("state", level, state)

    def _report(self) -> None:
        law = self.controller.law
        if self.now() - self._time > REPORT_PERIOD:
            self._enter(ERROR, "holding: nothing arrives from zmp_estimator")
        elif isinstance(law, FullLaw):
            forward, left = np.round(law.observer.push * self._biped.weight, 2)
            self.report("push", OK, "outside moment, Nm", forward=forward, left=left)


def main() -> None:
    """Run the node."""
    spin(BalanceController)
