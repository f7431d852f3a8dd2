"""The node that zeroes a force-driven robot's command when the guard's commands stop."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated

from std_msgs.msg import Empty, Float64MultiArray

from eyehand_core.errors import InputError
from eyehand_core.robot import load_robot
from eyehand_core.ros.base import ERROR, OK, RELIABLE, Node, Wiring
from eyehand_core.ros.controllers import command_topic
from eyehand_core.ros.guard_link import HEARTBEAT_PERIOD
from eyehand_core.ros.process import spin
from eyehand_core.settings import within

CHECK_PERIOD = 0.005
REPEATS = 10
"""How often the zero is sent, since a controller may subscribe best-effort and lose one."""


@dataclass(frozen=True)
class WatchdogSettings:
    """The node's parameters."""

    robot: str = "delta"
    """A shipped robot, or a profile's path."""
    timeout: Annotated[float, within(0.015, 0.04, "s")] = 0.025
    """How long a force may stand without a new command."""


class _WatchedForce:
    """One effort controller's command topic."""

    def __init__(self, node: "ForceWatchdog", controller: str, joints: int) -> None:
        self._node = node
        self._controller = controller
        self._zero = Float64MultiArray(data=[0.0] * joints)
        self._pushing_since: float | None = None
        """When the last command came, unless that was zero."""
        self._zeros_to_send = 0
        kind, topic = command_topic(controller, "effort")
        self._outlet = node.advertise(kind, topic)
        node.subscribe(kind, topic, self._on_command, RELIABLE)
        node.every(CHECK_PERIOD, self._check)

    def _on_command(self, message: Float64MultiArray) -> None:
        if not any(message.data):
            self._pushing_since = None
            return
        if self._pushing_since is None:
            self._node.report(self._controller, OK, "the guard commands the force")
        self._pushing_since = self._node.now()
        self._zeros_to_send = 0

    def _check(self) -> None:
        node = self._node
        since = self._pushing_since
        expired = since is not None and abs(node.now() - since) > node.settings.timeout
        if expired:
            self._pushing_since = None
            self._zeros_to_send = REPEATS
        if self._zeros_to_send:
            self._zeros_to_send -= 1
            self._outlet.publish(self._zero)
        if expired:
            node.report(self._controller, ERROR, "the guard's commands stopped; the force is zero")


class ForceWatchdog(Node[WatchdogSettings]):
    """Stands in for the timeout that a forward command controller lacks.

    It is of use only in another process than the guard's, and best on the driver's host.
    """

    Parameters = WatchdogSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        robot = load_robot(self.settings.robot)
        self._forces = [
            _WatchedForce(self, name, len(controller.joints))
            for name, controller in robot.controllers.items()
            if controller.type == "effort"
        ]
        if not self._forces:
            raise InputError(f"{robot.path}: no controller has the type effort; nothing to watch")
        heartbeat = self.advertise(Empty, "~/heartbeat")
        self.every(HEARTBEAT_PERIOD, partial(heartbeat.publish, Empty()))


def main() -> None:
    """Run the node."""
    spin(ForceWatchdog)
