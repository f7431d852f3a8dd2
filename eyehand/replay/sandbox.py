"""A graph's control nodes in lock-step, where no driver can hear them.

Three things stand between them and a robot. They run in a DDS domain of their own, on loopback.
Their topics lie in a namespace made up for this run, to which no driver's names are applied. And
the bag's messages are handed to their callbacks, so that nothing recorded is ever published.
"""

import secrets
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from rclpy.qos import QoSProfile

from eyehand.drivers.profile import DriverProfile
from eyehand.replay.rebuild import GUARD
from eyehand.runtime.graph import NodeSpec
from eyehand.runtime.lockstep import LockStep, ServedByRunner
from eyehand_core.errors import RunError
from eyehand_core.nodes.safety_guard import command_topic
from eyehand_core.robot import load_robot
from eyehand_core.ros.base import SENSOR
from eyehand_core.settings import flatten


class Port(NamedTuple):
    """A topic of the nodes."""

    private: str
    """Its name in the sandbox."""
    ours: str
    """Its name in a graph with no driver."""
    kind: Any
    qos: QoSProfile


class Sandbox(LockStep):
    """`inputs`, `outputs` and `commands` are by the names that the topics have in the bag."""

    def __init__(self, driver: DriverProfile) -> None:
        super().__init__()
        self.namespace = f"/replay_{secrets.token_hex(6)}"
        self.inputs: dict[str, Port] = {}
        self.outputs: dict[str, Port] = {}
        self.commands: set[str] = set()
        self.members: dict[str, Any] = {}
        """The nodes, by their paths in the graph."""
        self._driver = driver

    def admit(self, spec: NodeSpec, parameters: Mapping[str, Any], kind: Any = None) -> Any:
        """Construct a node inside the namespace."""
        # A profile may name a controller from the root, which would lead out of the namespace.
        controllers = load_robot(parameters["robot"]).controllers if spec.name == GUARD else {}
        commands = [command_topic(name, c.type)[1] for name, c in controllers.items()]
        inside = {topic: topic.lstrip("/") for topic in commands}
        home = f"{self.namespace}/{spec.namespace}".rstrip("/")
        joints = flatten(self._driver.joints, "driver.joints.")
        node = self.add(
            replace(spec, namespace=home, remappings=inside), {**parameters, **joints}, kind
        )
        self.members[spec.path] = node
        given = {f"{home}/{relative}": topic for topic, relative in inside.items()}

        def enter(ports: dict[str, Port], end: Any) -> str:
            topic = end.topic_name
            relative = given.get(topic) or topic.removeprefix(f"{home}/")
            name = self._driver.topic(relative, spec.namespace)
            ours = DriverProfile().topic(relative, spec.namespace)
            ports[name] = Port(topic, ours, end.msg_type, end.qos_profile)
            return name

        for subscription in node.subscriptions:
            if subscription.callback_group is self.group:
                enter(self.inputs, subscription)
        for outlet in node.outlets:
            name = enter(self.outputs, outlet.publisher)
            if commands and not outlet.topic.startswith(f"{home}/"):
                raise RunError(f"refusing to replay: the guard would publish on {outlet.topic}")
            if outlet.topic in given:
                self.commands.add(name)
                self._listen(node, self.outputs[name])
        return node

    def _listen(self, node: Any, port: Port) -> None:
        """The guard arms only if each controller's topic has a subscriber. Nobody serves this."""
        node.create_subscription(
            port.kind, port.private, lambda _: None, SENSOR, callback_group=ServedByRunner()
        )
