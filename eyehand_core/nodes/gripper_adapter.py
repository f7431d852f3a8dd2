"""Behind the guard, turns a gripper's stream of positions into the goals of a gripper action."""

import importlib
import math
from dataclasses import dataclass
from typing import Any, Literal

from rclpy.action import ActionClient
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

from eyehand_core.errors import InputError
from eyehand_core.robot import Robot, load_robot
from eyehand_core.ros.base import ERROR, LATCHED, OK, RELIABLE, Node, Wiring
from eyehand_core.ros.controllers import declare_active
from eyehand_core.ros.convert import doubles
from eyehand_core.ros.joints import driver_names
from eyehand_core.ros.process import spin
from eyehand_core.settings import NonNegative, Positive

# Seconds: for the server to accept a goal, and for which a state of the gripper's own stays good.
ANSWER_TIME = 1.0
STATE_LIFE = 0.25
OWN_STATES = "gripper/joint_states"


@dataclass(frozen=True)
class AdapterSettings:
    """The node's parameters."""

    robot: str = "iiwa14"
    action: str = "gripper_controller/gripper_cmd"
    type: Literal["ParallelGripperCommand", "GripperCommand"] = "ParallelGripperCommand"
    period: Positive = 0.05
    """The least time between two goals, s."""
    max_effort: NonNegative = 0.0
    """The grip's force; 0 takes the joint's effort limit."""
    own_states: bool = False
    """Whether the gripper's joint comes on `gripper/joint_states`, apart from the arm's."""


def gripper_action(name: str) -> Any:
    """Return one of `control_msgs`' gripper actions, which only a full ROS 2 has."""
    try:
        return getattr(importlib.import_module("control_msgs.action"), name)
    except (ImportError, AttributeError):
        advice = "install ros-$ROS_DISTRO-control-msgs"
        raise InputError(f"a gripper action needs control_msgs/action/{name}: {advice}") from None


def gripper_controller(robot: Robot) -> str:
    """Return the name of the robot's one position controller, which has one joint."""
    found = [name for name, c in robot.controllers.items() if c.type == "position"]
    if len(found) != 1 or len(robot.controllers[found[0]].joints) != 1:
        raise InputError(
            f"{robot.path}: a gripper action needs one controller of type position, with one joint"
        )
    return found[0]


class GripperAdapter(Node[AdapterSettings]):
    """Sends the newest position as a goal, which replaces the one before.

    It never cancels, since that makes a gripper hold where it stands and so lose its grip. Nor does
    it ask for results: a gripper that stalls on an object aborts the goal, and keeps squeezing.
    """

    Parameters = AdapterSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        settings, robot = self.settings, load_robot(self.settings.robot)
        controller = gripper_controller(robot)
        joints = robot.controllers[controller].joints
        self._limits = robot.limits[robot.indices(joints)]
        self._joint = driver_names(self, joints)[0]
        self._kind = gripper_action(settings.type)
        self._client = ActionClient(self, self._kind, settings.action)
        self._interlock = self.advertise(String, "interlock", LATCHED)
        self._fault: str | None = None
        self._answer: Future[Any] | None = None
        self._trouble = ""
        self.reset()
        self.subscribe(Float64MultiArray, f"{controller}/commands", self._on_command, RELIABLE)
        declare_active(self, f"{controller}/commands")
        if settings.own_states:
            self._states = self.advertise(JointState, "joint_states")
            self.subscribe(JointState, OWN_STATES, self._on_gripper_state)
            self.subscribe(JointState, "joint_states", self._on_arm_state)
        self.every(settings.period, self._serve)
        self._set_fault(self._absence())

    def reset(self) -> None:
        """Forget the command and the state."""
        self._wanted: float | None = None
        self._sent: float | None = None
        self._asked_at = self._heard_at = self._commanded_at = -math.inf
        self._state = JointState(name=[self._joint])

    def _on_command(self, message: Float64MultiArray) -> None:
        values, limits = message.data, self._limits
        if len(values) == 1 and limits.lower[0] <= values[0] <= limits.upper[0]:
            self._wanted, self._commanded_at = values[0], self.now()
            self.report("commands", OK, "within the joint's range")
        else:
            self.report("commands", ERROR, f"ignored {list(values[:5])}: no position in range")

    def _serve(self) -> None:
        if absence := self._absence():
            self._answer = self._sent = None
        elif self._answer and (self._answer.done() or self.now() > self._asked_at + ANSWER_TIME):
            self._note_answer(self._answer)
        # What the guard has stopped commanding must not move the gripper when its server is back.
        if self.now() > self._commanded_at + ANSWER_TIME:
            self._wanted, self._trouble = None, ""
        if not absence and not self._answer and self._wanted not in (None, self._sent):
            self._sent, self._asked_at = self._wanted, self.now()
            self._answer = self._client.send_goal_async(self._goal())
            self.wake()
        self._set_fault(absence or self._trouble)

    def _note_answer(self, answer: Any) -> None:
        self._answer, self._trouble = None, ""
        if not (answer.done() and answer.result().accepted):
            did = "rejects" if answer.done() else "does not answer"
            self._sent, self._trouble = None, f"{self.settings.action} {did} its goals"
            answer.cancel()

    def _absence(self) -> str:
        settings = self.settings
        if not self._client.server_is_ready():
            return f"nothing serves {settings.action} as {settings.type}"
        if settings.own_states and self.now() - self._heard_at > STATE_LIFE:
            return f"no position of {self._joint} comes on {self.resolve_topic_name(OWN_STATES)}"
        return ""

    def _goal(self) -> Any:
        goal, effort = self._kind.Goal(), self.settings.max_effort or float(self._limits.effort[0])
        if self.settings.type == "GripperCommand":
            goal.command.position, goal.command.max_effort = self._wanted, effort
        else:
            goal.command = JointState(
                name=[self._joint],
                position=[self._wanted],
                velocity=doubles(self._limits.velocity),
                effort=[effort],
            )
        return goal

    def _set_fault(self, fault: str) -> None:
        if fault != self._fault:
            self._fault = fault
            self._interlock.publish(String(data=fault))
            self.report("gripper", ERROR if fault else OK, fault or "served")

    def _on_gripper_state(self, message: JointState) -> None:
        if self._joint in message.name and len(message.position) == len(message.name):
            self._state.position = [message.position[message.name.index(self._joint)]]
            self._state.velocity, self._heard_at = [0.0], self.now()

    def _on_arm_state(self, message: JointState) -> None:
        """Complete each of the arm's states, so that a slow gripper does not slow the tick."""
        if self._joint not in message.name and self.now() - self._heard_at <= STATE_LIFE:
            self._state.header.stamp = message.header.stamp
            self._states.publish(self._state)


def main() -> None:
    """Run the node."""
    spin(GripperAdapter)
