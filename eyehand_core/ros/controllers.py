"""A controller's topics, and the evidence that it is active.

A subscriber is no evidence: a recorder subscribes too, and so does an inactive controller.
"""

from collections.abc import Callable, Iterable
from functools import partial
from importlib.util import find_spec
from pathlib import PurePosixPath
from typing import Any

from std_msgs.msg import Bool, Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from eyehand_core.ros.base import LATCHED, Node, Outlet

MANAGER_MESSAGES = "controller_manager_msgs"
LIFECYCLE_ACTIVE = 3
"""`lifecycle_msgs/State.PRIMARY_STATE_ACTIVE`."""


def command_topic(controller: str, kind: str) -> tuple[type, str]:
    """Return the message type and the topic on which a stock controller takes commands."""
    if kind == "trajectory":
        return JointTrajectory, f"{controller}/joint_trajectory"
    return Float64MultiArray, f"{controller}/commands"


def declare_active(node: Node[Any], commands: str, *, active: bool = True) -> Outlet:
    """Say that this node, which is no part of ros2_control, carries out the topic `commands`.

    Publish `False` on the returned outlet once it no longer does.
    """
    outlet = node.advertise(Bool, _active_topic(node.resolve_topic_name(commands)), LATCHED)
    outlet.publish(Bool(data=active))
    return outlet


def _active_topic(commands: str) -> str:
    """`/arm_controller/joint_trajectory` gives `/arm_controller/active`."""
    return str(PurePosixPath(commands).with_name("active"))


def _manager_topic(commands: str) -> str:
    """A controller shares its manager's namespace."""
    return str(PurePosixPath(commands).parent.parent / "controller_manager/activity")


class ControllerActivity:
    """Follows whether an active controller stands behind each command topic, by its full name.

    ros2_control's controller manager says so for its controllers. Any other driver says so itself,
    as `declare_active` does.
    """

    def __init__(
        self, node: Node[Any], topics: Iterable[str], on_change: Callable[[], None] = lambda: None
    ) -> None:
        self._node = node
        self._on_change = on_change
        self._topics = list(topics)
        self._declared: dict[str, bool] = {}
        self._managed: dict[str, dict[str, bool]] = {}
        """By each manager's topic, whether each of its controllers is active."""
        self._listeners: dict[str, list[str]] = {}
        for topic in self._topics:
            node.subscribe(Bool, _active_topic(topic), partial(self._on_declared, topic), LATCHED)
        if find_spec(MANAGER_MESSAGES):
            from controller_manager_msgs.msg import ControllerManagerActivity

            for manager in sorted({_manager_topic(topic) for topic in self._topics}):
                callback = partial(self._on_activity, manager)
                node.subscribe(ControllerManagerActivity, manager, callback, LATCHED)

    def find_listeners(self) -> None:
        """Ask DDS which nodes subscribe to the commands. It is too slow for every tick."""
        for topic in self._topics:
            subscriptions = self._node.get_subscriptions_info_by_topic(topic)
            self._listeners[topic] = sorted(each.node_name for each in subscriptions)

    def fault(self) -> str:
        """Name a topic whose commands would go unheeded, by the listeners last found."""
        return next(filter(None, map(self.fault_of, self._topics)), "")

    def fault_of(self, topic: str) -> str:
        """Return why commands on one topic would go unheeded, or nothing."""
        listeners = self._listeners.get(topic)
        if listeners == []:
            return f"no controller listens on {topic}"
        if topic in self._declared:
            return "" if self._declared[topic] else f"the driver behind {topic} is inactive"
        manager = _manager_topic(topic)
        managed = self._managed.get(manager, {})
        controllers = [name for name in listeners or () if name in managed]
        if any(managed[name] for name in controllers):
            return ""
        if controllers:
            return f"the controller {controllers[0]} is not active"
        if not find_spec(MANAGER_MESSAGES):
            manager += f", which needs the package {MANAGER_MESSAGES},"
        return (
            f"no controller listens on {topic}: neither {manager} nor {_active_topic(topic)} "
            "says that one is active"
        )

    def _on_declared(self, topic: str, message: Bool) -> None:
        self._declared[topic] = message.data
        self._on_change()

    def _on_activity(self, manager: str, message: Any) -> None:
        self._managed[manager] = {
            controller.name: controller.state.id == LIFECYCLE_ACTIVE
            for controller in message.controllers
        }
        self._on_change()
