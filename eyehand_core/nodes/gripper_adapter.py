"""Behind the guard, turns a gripper's stream of positions into the goals of a gripper action."""

import importlib
import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from rclpy.action import ActionClient
from rclpy.task import Future
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String

from eyehand_core.errors import InputError
from eyehand_core.robot import Robot, load_robot
from eyehand_core.robot.state import starts_tick
from eyehand_core.ros.base import ERROR, LATCHED, OK, RELIABLE, Node, Wiring
from eyehand_core.ros.controllers import declare_active
from eyehand_core.ros.convert import doubles, seconds
from eyehand_core.ros.joints import driver_names, on_enabled
from eyehand_core.ros.process import spin
from eyehand_core.settings import within

# For the server to accept a goal.
ANSWER_TIME_S = 1.0
# A command that the guard has not repeated for so long is dropped.
COMMAND_LIFE_S = 1.0
# For so long, the gripper's own last state stands for its position.
STATE_LIFE_S = 0.25
OWN_STATES = "gripper/joint_states"


@dataclass(frozen=True)
class AdapterSettings:
    """The node's parameters."""

    robot: str = "iiwa14"
    """A shipped robot, or a profile's path."""
    action: str = "gripper_controller/gripper_cmd"
    """The action that the gripper's driver serves."""
    type: Literal["ParallelGripperCommand", "GripperCommand"] = "ParallelGripperCommand"
    """That action's type in `control_msgs`."""
    period: Annotated[float, within(0.01, 1.0, "s")] = 0.05
    """The least time between two goals."""
    max_effort: Annotated[float, within(0.0, 1000.0, "N")] = 0.0
    """The grip's force; 0 takes the joint's effort limit."""
    own_states: bool = False
    """Whether the joint comes apart from the arm's: on `gripper/joint_states`, at 10 Hz or more."""
    preempts: bool = True
    """Whether a goal replaces the one before. If not, only the end of each motion is sent."""


def gripper_action(name: str) -> Any:
    """Return one of `control_msgs`' gripper actions, which only a full ROS 2 has."""
    try:
        return getattr(importlib.import_module("control_msgs.action"), name)
    except (ImportError, AttributeError):
        advice = "install ros-$ROS_DISTRO-control-msgs"
        raise InputError(f"a gripper action needs control_msgs/action/{name}: {advice}") from None


def gripper_controller(robot: Robot) -> str:
    """Return the name of the robot's one position controller, which has one joint."""
    controllers = robot.controllers
    found = [name for name in controllers if controllers[name].type == "position"]
    if len(found) != 1 or len(controllers[found[0]].joints) != 1:
        raise InputError(
            f"{robot.path}: a gripper action needs one controller of type position, with one joint"
        )
    return found[0]


class GripperAdapter(Node[AdapterSettings]):
    """Sends the newest position as a goal.

    It never cancels, since that makes a gripper hold where it stands and so lose its grip. Nor is
    an abort a fault: a gripper that stalls on an object aborts the goal, and keeps squeezing.
    """

    Parameters = AdapterSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        settings = self.settings
        robot = load_robot(settings.robot)
        controller = gripper_controller(robot)
        joints = robot.controllers[controller].joints
        self._limits = robot.limits[robot.indices(joints)]
        [self._joint] = driver_names(self, joints)
        self._action_type = gripper_action(settings.type)
        self._client = ActionClient(self, self._action_type, settings.action)
        self._interlock = self.advertise(String, "interlock", LATCHED)
        self._fault: str | None = None
        # The server's pending replies to the last goal: whether it accepts, and how it ended.
        self._acceptance: Future[Any] | None = None
        self._result: Future[Any] | None = None
        self._refusal = ""
        self._may_move = True
        self.reset()
        self.subscribe(Float64MultiArray, f"{controller}/commands", self._on_command, RELIABLE)
        declare_active(self, f"{controller}/commands")
        if settings.own_states:
            self._states = self.advertise(JointState, "joint_states")
            self.subscribe(JointState, OWN_STATES, self._on_gripper_state)
            self.subscribe(JointState, "joint_states", self._on_arm_state)
        if not settings.preempts:
            on_enabled(self, self._on_enabled)
        self.every(settings.period, self._serve)
        # The diagnostic follows at the first turn, since a constructor publishes only latched.
        self._interlock.publish(String(data=self._absence()))

    def reset(self) -> None:
        """Forget the command and the state."""
        self._wanted: float | None = None
        self._sent: float | None = None
        self._commanded_at = -math.inf
        self._changed_at = -math.inf
        self._sent_at = -math.inf
        self._state = JointState(name=[self._joint], velocity=[0.0])
        self._state_heard_at = -math.inf
        self._arm_stamp = 0.0

    def _on_enabled(self, enabled: bool) -> None:
        self._may_move = enabled

    def _on_command(self, message: Float64MultiArray) -> None:
        values = message.data
        if len(values) != 1 or not self._limits.lower[0] <= values[0] <= self._limits.upper[0]:
            self.report("commands", ERROR, f"ignored {list(values[:5])}: no position in range")
            return
        [position] = values
        self._commanded_at = self.now()
        if position != self._wanted:
            self._wanted = position
            self._changed_at = self.now()
        self.report("commands", OK, "within the joint's range")

    def _serve(self) -> None:
        absence = self._absence()
        if absence:
            self._acceptance = None
            self._result = None
            self._sent = None
        elif self._acceptance:
            self._check_acceptance(self._acceptance)
        # What the guard has stopped commanding must not move the gripper when its server is back.
        if self.now() > self._commanded_at + COMMAND_LIFE_S:
            self._wanted = None
            self._refusal = ""
        # Nor must a motion that is still held back begin after a stop.
        if not self._may_move:
            self._sent = self._wanted
        if not absence and self._goal_is_due():
            self._sent = self._wanted
            self._sent_at = self.now()
            self._acceptance = self._client.send_goal_async(self._goal())
            self.wake()
        self._set_fault(absence or self._refusal)

    def _goal_is_due(self) -> bool:
        if self._acceptance or self._wanted in (None, self._sent):
            return False
        if self.settings.preempts:
            return True
        # Such a gripper would queue a stream of goals, and still be at them seconds later.
        command_rests = self._commanded_at - self._changed_at >= self.settings.period
        return command_rests and (self._result is None or self._result.done())

    def _check_acceptance(self, acceptance: Any) -> None:
        answered = acceptance.done()
        if not answered and self.now() <= self._sent_at + ANSWER_TIME_S:
            return
        self._acceptance = None
        if answered and acceptance.result().accepted:
            self._refusal = ""
            if not self.settings.preempts:
                self._result = acceptance.result().get_result_async()
                self.wake()
        else:
            verb = "rejects" if answered else "does not answer"
            self._refusal = f"{self.settings.action} {verb} its goals"
            self._sent = None
            acceptance.cancel()

    def _absence(self) -> str:
        """Say what is missing of the gripper's driver, if anything."""
        settings = self.settings
        if not self._client.server_is_ready():
            return f"nothing serves {settings.action} as {settings.type}"
        if settings.own_states and not self._has_fresh_state():
            return f"no position of {self._joint} comes on {self.resolve_topic_name(OWN_STATES)}"
        return ""

    def _goal(self) -> Any:
        goal = self._action_type.Goal()
        effort = self.settings.max_effort or float(self._limits.effort[0])
        if self.settings.type == "GripperCommand":
            goal.command.position = self._wanted
            goal.command.max_effort = effort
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

    def _has_fresh_state(self) -> bool:
        return self.now() - self._state_heard_at <= STATE_LIFE_S

    def _on_gripper_state(self, message: JointState) -> None:
        if self._joint in message.name and len(message.position) == len(message.name):
            self._state.position = [message.position[message.name.index(self._joint)]]
            self._state_heard_at = self.now()

    def _on_arm_state(self, message: JointState) -> None:
        """Complete the arm's first state of each tick, so that a slow gripper does not slow it."""
        if self._joint in message.name:
            return
        stamp = seconds(message.header.stamp)
        if starts_tick(stamp, self._arm_stamp) and self._has_fresh_state():
            self._state.header.stamp = message.header.stamp
            self._states.publish(self._state)
        self._arm_stamp = stamp


def main() -> None:
    """Run the node."""
    spin(GripperAdapter)
