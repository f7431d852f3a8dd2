"""The owner of the legs and the free arm."""

from dataclasses import dataclass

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
from eyehand_core.guard.trajectory import TAKE_OVER_TIME
from eyehand_core.nodes.base import ERROR, LATCHED, OK, RELIABLE, WARN, Node, Wiring
from eyehand_core.nodes.convert import from_trajectory, seconds
from eyehand_core.nodes.joints import ReferenceOutlet
from eyehand_core.nodes.process import spin
from eyehand_core.robot import load_robot
from eyehand_core.robot.state import TICK

# After a gap this long the guard has braked, and the joints are not where they were commanded.
LONGEST_GAP = 4.5 * TICK
REPORT_PERIOD = 0.5
LARGEST_VALUE = 1e6


@dataclass(frozen=True)
class BalanceSettings(Gains):
    """The node's parameters. The gains may be changed while it runs."""

    robot: str = "humanoid"
    controller: LawName = "full"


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
        self._names: list[str] = []
        self._joints = self._biped.robot.indices([])
        self.reset()
        self.subscribe(Bool, "safety_guard/armed", self._on_armed, LATCHED)
        self.subscribe(JointTrajectory, "reference/stroke_planner", self._on_stroke, RELIABLE)
        self.subscribe(StanceMessage, "stance", self._on_stance)
        self.every(REPORT_PERIOD, self._report)

    def reconfigure(self, settings: BalanceSettings) -> None:
        """Take new gains."""
        if (settings.robot, settings.controller) != (self.settings.robot, self.settings.controller):
            raise InputError("robot and controller are read only when the node starts")
        self.controller.tune(settings)

    def reset(self) -> None:
        """Forget the stroke and the last tick."""
        self._stroke: Stroke | None = None
        self._stroke_time = self._time = -np.inf

    def _on_armed(self, message: Bool) -> None:
        self._commanding_from = self.now() + TAKE_OVER_TIME if message.data else np.inf

    def _on_stroke(self, message: JointTrajectory) -> None:
        try:
            self._stroke = self._read_stroke(message)
            self._stroke_time = seconds(message.header.stamp)
        except ValueError as fault:
            self._stroke = None
            self.report("stroke", WARN, f"ignored: {fault}")
        else:
            if "stroke" in self.statuses and self.statuses["stroke"].level != OK:
                self.report("stroke", OK, "usable")

    def _read_stroke(self, message: JointTrajectory) -> Stroke:
        if message.joint_names != self._names:
            joints = self._biped.robot.indices(message.joint_names)
            if np.isin(joints, self._biped.legs).any():
                raise ValueError("it moves a leg")
            self._names, self._joints = message.joint_names, joints
        motion = from_trajectory(message)
        if not np.abs(motion.knots).max(initial=0.0) < LARGEST_VALUE:
            raise ValueError("it holds NaN or an absurdly large value")
        return Stroke(self._joints, motion)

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
            fresh = abs(time - self._stroke_time) < LONGEST_GAP
            self.controller.balance(stance, self._stroke if fresh else None)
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
