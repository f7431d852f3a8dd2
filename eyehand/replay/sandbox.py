"""A graph's control nodes in lock-step, where no driver can hear them.

Three things keep them from a robot. They run in a DDS domain of their own, on loopback.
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
from eyehand.runtime.dispatcher import ServedByRunner
from eyehand.runtime.graph import NodeSpec
from eyehand.runtime.lockstep import LockStep
from eyehand_core.errors import RunError
from eyehand_core.robot import load_robot
from eyehand_core.ros.base import SENSOR
from eyehand_core.ros.controllers import command_topic, declare_active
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
        """Construct a node inside the namespace, and note its topics."""
        parameters = {**parameters, **flatten(self._driver.joints, "driver.joints.")}
        parameters |= self._rooted_inside(spec.name, parameters)
        commands = []
        if spec.name == GUARD:
            commands = _command_topics(parameters["robot"])
            parameters["check_following"] = False  # Recorded joints cannot follow new commands.
        # A profile may name a controller from the root, which would lead out of the namespace.
        remappings = {topic: topic.lstrip("/") for topic in commands}
        home = f"{self.namespace}/{spec.namespace}".rstrip("/")
        node = self.add(replace(spec, namespace=home, remappings=remappings), parameters, kind)
        self.members[spec.path] = node
        as_in_profile = {f"{home}/{relative}": topic for topic, relative in remappings.items()}

        def name_and_port(endpoint: Any) -> tuple[str, Port]:
            private = endpoint.topic_name
            topic = as_in_profile.get(private) or private.removeprefix(f"{home}/")
            topic = topic.removeprefix(self.namespace)  # Another robot's keeps its name.
            ours = DriverProfile().topic(topic, spec.namespace)
            port = Port(private, ours, endpoint.msg_type, endpoint.qos_profile)
            return self._driver.topic(topic, spec.namespace), port

        subscriptions = [each for each in node.subscriptions if each.callback_group is self.group]
        outputs = dict(name_and_port(outlet.publisher) for outlet in node.outlets)
        self.inputs.update(map(name_and_port, subscriptions))
        self.outputs.update(outputs)
        for name, port in outputs.items():
            if commands and not port.private.startswith(f"{home}/"):
                raise RunError(f"refusing to replay: the guard would publish on {port.private}")
            if port.private in as_in_profile:
                self.commands.add(name)
                _add_idle_controller(node, port)
        return node

    def _rooted_inside(self, node: str, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Return the parameters by which a game's nodes name the other end, led into here."""
        if node == "umpire" and parameters.get("robots"):
            robots = filter(None, parameters["robots"])
            return {"robots": [f"{self.namespace}/{robot.strip('/')}" for robot in robots]}
        if node == "tactician" and parameters.get("score_topic", "").startswith("/"):
            return {"score_topic": self.namespace + parameters["score_topic"]}
        return {}


def _command_topics(robot: str) -> list[str]:
    topics = []
    for name, controller in load_robot(robot).controllers.items():
        _, topic = command_topic(name, controller.type)
        topics.append(topic)
    return topics


def _add_idle_controller(node: Any, port: Port) -> None:
    """The guard arms only if an active controller subscribes to its commands."""
    node.create_subscription(
        port.kind, port.private, lambda _: None, SENSOR, callback_group=ServedByRunner()
    )
    declare_active(node, port.private)
