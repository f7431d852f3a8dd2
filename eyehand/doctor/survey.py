"""Listening to a live graph. Nothing is sent to it but a camera's trigger."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Empty
from tf2_msgs.msg import TFMessage

from eyehand.bags.definitions import type_name
from eyehand.doctor.rig import ExpectedRig, Need
from eyehand.drivers.profile import full_name
from eyehand.runtime.graph import node_names
from eyehand_core.ros.base import Node, NoSettings, Wiring
from eyehand_core.ros.convert import seconds
from eyehand_core.ros.transforms import STATIC_QOS, TransformBuffer

# Seconds.
ANSWER_TIME = 3.0
TRIGGER_PERIOD = 0.5
KEPT_MESSAGES = 50
FEEDBACK = "/_action/feedback"
DEEP = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
# Nodes that listen to commands without obeying them. Names that start with `_` are tools too.
ONLOOKERS = ("recorder", "monitor", "rosbag2_recorder", "foxglove_bridge", "plotjuggler")

Wait = Callable[[float, Callable[[], bool]], None]
"""Serves the node for some seconds, or until a condition holds."""


@dataclass
class TopicHistory:
    """What came on one topic: the last few messages, and the stamp and the arrival of each."""

    messages: deque[Any]
    stamps: list[float] = field(default_factory=list)
    arrivals: list[float] = field(default_factory=list)


class GraphSurvey(Node[NoSettings]):
    """Call `listen`, and then read `streams`, `transforms`, `parents` and `reports`."""

    Parameters = NoSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self.streams: dict[str, TopicHistory] = {}
        self.transforms = TransformBuffer()
        self.parents: dict[str, set[str]] = defaultdict(set)
        self.reports: dict[str, DiagnosticStatus] = {}
        self.mute: list[str] = []
        """The running nodes that did not tell their parameters."""

    def running(self, wait: Wait) -> ExpectedRig | None:
        """Return the rig that eyehand's nodes in this namespace were started for, if any run."""
        ours, here = node_names(), self.get_namespace()
        names = [n for n, space in self.get_node_names_and_namespaces() if space == here]
        read = {n: self.parameters_of(full_name(n, here), wait) for n in names if n in ours}
        self.mute = [name for name, values in read.items() if not values]
        if not (read := {name: values for name, values in read.items() if values}):
            return None
        simulated = any(values.get("use_sim_time") for values in read.values())
        return ExpectedRig(read, here.strip("/"), simulated)

    def listen(self, rig: ExpectedRig, duration: float, wait: Wait) -> None:
        """Gather what the rig's drivers and nodes publish."""
        self.set_parameters([Parameter("use_sim_time", value=rig.use_sim_time)])
        for need in rig.sensors():
            self._follow(need, rig.topic(need.topic))
        self.subscribe(TFMessage, rig.topic("tf"), partial(self._on_frames, False), DEEP)
        self.subscribe(
            TFMessage, rig.topic("tf_static"), partial(self._on_frames, True), STATIC_QOS
        )
        self.subscribe(DiagnosticArray, "diagnostics", self._on_diagnostics, DEEP)
        trigger = "camera" in rig.images and self.advertise(Empty, rig.topic("camera/trigger"))
        for _ in range(max(round(duration / TRIGGER_PERIOD), 1)):
            wait(TRIGGER_PERIOD / 2, lambda: False)
            if trigger:
                trigger.publish(Empty())
            wait(TRIGGER_PERIOD / 2, lambda: False)

    def publishers(self, topic: str) -> list[Any]:
        """Return the endpoints that publish a topic."""
        return list(self.get_publishers_info_by_topic(topic))

    def controllers(self, topic: str) -> list[Any]:
        """Return the endpoints that take a topic of commands in order to obey them."""
        return [
            end
            for end in self.get_subscriptions_info_by_topic(topic)
            if not end.node_name.startswith(("_", *ONLOOKERS))
        ]

    def actions(self) -> dict[str, str]:
        """Return the type of each action that is served."""
        return {
            topic.removesuffix(FEEDBACK): server.topic_type.removesuffix("_FeedbackMessage")
            for topic, _ in self.get_topic_names_and_types()
            if topic.endswith(FEEDBACK)
            for server in self.publishers(topic)
        }

    def parameters_of(self, node: str, wait: Wait) -> dict[str, Any]:
        """Return another node's parameters, or none if it does not answer."""
        listed = self._ask(ListParameters, f"{node}/list_parameters", wait)
        names: Iterable[str] = listed.result.names if listed else ()
        answer = listed and self._ask(GetParameters, f"{node}/get_parameters", wait, names=names)
        values = map(parameter_value_to_python, answer.values if answer else ())
        return dict(zip(names, values, strict=False))

    def _ask(self, kind: Any, service: str, wait: Wait, **fields: Any) -> Any:
        client = self.create_client(kind, service)
        wait(ANSWER_TIME, client.service_is_ready)
        if not client.service_is_ready():
            return None
        answer = client.call_async(kind.Request(**fields))
        self.wake()
        wait(ANSWER_TIME, answer.done)
        return answer.result()

    def _follow(self, need: Need, topic: str) -> None:
        is_large = need.kind in (Image, CompressedImage)
        stream = self.streams[need.topic] = TopicHistory(
            deque(maxlen=1 if is_large else KEPT_MESSAGES)
        )

        def keep(message: Any) -> None:
            stream.messages.append(message)
            stream.arrivals.append(self.now())
            if hasattr(message, "header"):
                stream.stamps.append(seconds(message.header.stamp))

        offers = self.publishers(topic)
        if all(offer.topic_type == type_name(need.kind) for offer in offers):
            # As the nodes do: a lone large frame reliably if that is offered, and all else not.
            policies = {offer.qos_profile.reliability for offer in offers}
            reliable = is_large and not need.least_rate and policies == {ReliabilityPolicy.RELIABLE}
            self.subscribe(need.kind, topic, keep, QoSProfile(depth=5) if reliable else DEEP)

    def _on_frames(self, static: bool, message: TFMessage) -> None:
        (self.transforms.add_static if static else self.transforms.add)(message.transforms)
        for entry in message.transforms:
            self.parents[entry.child_frame_id.lstrip("/")].add(entry.header.frame_id.lstrip("/"))

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        self.reports |= {status.name: status for status in message.status}


def node_of(endpoint: Any) -> str:
    """Return the full name of the node behind a publisher or a subscription."""
    return full_name(endpoint.node_name, endpoint.node_namespace)
