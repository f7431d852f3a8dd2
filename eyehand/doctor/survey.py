"""Listening to a live graph. Nothing is sent to it but a camera's trigger."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rcl_interfaces.srv import GetParameters, ListParameters
from rclpy.parameter import Parameter, parameter_value_to_python
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Empty, String
from tf2_msgs.msg import TFMessage

from eyehand.bags.definitions import type_name
from eyehand.doctor.rig import HANOI_CAMERA, ExpectedRig, SensorTopic
from eyehand.drivers.profile import full_name
from eyehand.runtime.graph import node_names
from eyehand_core.ros.base import LATCHED, Node, NoSettings, Wiring
from eyehand_core.ros.controllers import ControllerActivity
from eyehand_core.ros.convert import seconds
from eyehand_core.ros.transforms import STATIC_QOS, TransformBuffer

SERVICE_TIMEOUT_S = 3.0
HEARTBEAT_TIMEOUT_S = 3.5  # Fast DDS repeats its heartbeat every 3 s.
TRIGGER_PERIOD_S = 0.5
KEPT_MESSAGES = 50
ACTION_FEEDBACK_SUFFIX = "/_action/feedback"
LIST_CONTROLLERS = "/list_controllers"
# A long queue, so that a message counts as lost only if it never came.
LISTENING_QOS = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
STILL_IMAGE_QOS = QoSProfile(depth=5)
# Nodes that listen to commands without obeying them. Names that start with `_` are tools too.
ONLOOKERS = (
    "force_watchdog",
    "recorder",
    "monitor",
    "rosbag2_recorder",
    "foxglove_bridge",
    "plotjuggler",
)

Wait = Callable[[float, Callable[[], bool]], None]
"""Spins the node for some seconds, or until a condition holds."""


@dataclass
class TopicHistory:
    """What came on one topic: the last few messages, and the stamp and the arrival of each."""

    messages: deque[Any]
    stamps: list[float] = field(default_factory=list)
    arrivals: list[float] = field(default_factory=list)


class GraphSurvey(Node[NoSettings]):
    """The doctor's node. It gathers what a graph shows, for the checks to judge."""

    Parameters = NoSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self.streams: dict[str, TopicHistory] = {}
        """By our name for the topic. `listen` fills this and the next five."""
        self.transforms = TransformBuffer()
        self.parents: dict[str, set[str]] = defaultdict(set)
        """Each frame that a frame has been seen to hang from."""
        self.reports: dict[str, DiagnosticStatus] = {}
        self.descriptions: dict[str, str] = {}
        """The URDF that each controller manager of the rig was given, by its topic."""
        self.activity = ControllerActivity(self, ())
        """The evidence on which the guard arms."""
        self.mute: list[str] = []
        """The running nodes that did not tell their parameters."""

    def running(self, wait: Wait) -> ExpectedRig | None:
        """Return the rig that eyehand's nodes in this namespace were started for, if any run."""
        namespace = self.get_namespace()
        eyehand_nodes = node_names()
        parameters = {
            name: self.parameters_of(full_name(name, namespace), wait)
            for name, its_namespace in self.get_node_names_and_namespaces()
            if its_namespace == namespace and name in eyehand_nodes
        }
        self.mute = [name for name, values in parameters.items() if not values]
        answered = {name: values for name, values in parameters.items() if values}
        if not answered:
            return None
        use_sim_time = any(values.get("use_sim_time") for values in answered.values())
        return ExpectedRig(answered, namespace.strip("/"), use_sim_time)

    def listen(self, rig: ExpectedRig, duration: float, wait: Wait) -> None:
        """Gather what the rig's drivers and nodes publish."""
        self.set_parameters([Parameter("use_sim_time", value=rig.use_sim_time)])
        for sensor in rig.sensors():
            self._record(sensor, rig.topic(sensor.topic))
        self.subscribe(TFMessage, rig.topic("tf"), self._on_tf, LISTENING_QOS)
        self.subscribe(TFMessage, rig.topic("tf_static"), self._on_tf_static, STATIC_QOS)
        self.subscribe(DiagnosticArray, "diagnostics", self._on_diagnostics, LISTENING_QOS)
        self.activity = ControllerActivity(self, rig.command_topics)
        trigger = None
        if HANOI_CAMERA in rig.images:
            trigger = self.advertise(Empty, rig.topic(f"{HANOI_CAMERA}/trigger"))
        for _ in range(max(round(duration / TRIGGER_PERIOD_S), 1)):
            wait(TRIGGER_PERIOD_S / 2, never)
            if trigger:
                trigger.publish(Empty())
            wait(TRIGGER_PERIOD_S / 2, never)
        described = self._description_topics(rig)  # Only now are the managers sure to be known.
        for topic in described:
            self.subscribe(String, topic, partial(self._on_description, topic), LATCHED)
        # A latched message that misses a new subscriber comes again only with a heartbeat.
        wait(HEARTBEAT_TIMEOUT_S, self._finds_active_controllers)
        wait(HEARTBEAT_TIMEOUT_S, lambda: all(map(self._has_heard_hardware, described)))

    def _finds_active_controllers(self) -> bool:
        self.activity.find_listeners()  # A busy manager's subscriptions are discovered late.
        return not self.activity.fault()

    def messages(self, our_topic: str) -> list[Any]:
        """Return the last few messages of a sensor; none if the rig has no such sensor."""
        return list(self.streams[our_topic].messages) if our_topic in self.streams else []

    def add_frames(self, entries: Sequence[Any], *, static: bool) -> None:
        """Enter `TransformStamped` messages in `transforms` and `parents`."""
        if static:
            self.transforms.add_static(entries)
        else:
            self.transforms.add(entries)
        for entry in entries:
            self.parents[entry.child_frame_id.lstrip("/")].add(entry.header.frame_id.lstrip("/"))

    def topics_of_type(self, kind: type) -> list[str]:
        """Return the graph's topics of a message type."""
        topics = self.get_topic_names_and_types()
        return [topic for topic, types in topics if type_name(kind) in types]

    def publishers(self, topic: str) -> list[Any]:
        """Return the endpoints that publish a topic."""
        return list(self.get_publishers_info_by_topic(topic))

    def controllers(self, topic: str) -> list[Any]:
        """Return the endpoints that take a topic of commands in order to obey them."""
        return [
            subscription
            for subscription in self.get_subscriptions_info_by_topic(topic)
            if not subscription.node_name.startswith(("_", *ONLOOKERS))
        ]

    def actions(self) -> dict[str, str]:
        """Return the type of each action that is served."""
        served = {}
        for topic, _ in self.get_topic_names_and_types():
            if topic.endswith(ACTION_FEEDBACK_SUFFIX):
                action = topic.removesuffix(ACTION_FEEDBACK_SUFFIX)
                for server in self.publishers(topic):
                    served[action] = server.topic_type.removesuffix("_FeedbackMessage")
        return served

    def managers(self) -> list[str]:
        """Return the full name of each of ros2_control's controller managers."""
        return sorted(
            service.removesuffix(LIST_CONTROLLERS)
            for service, _ in self.get_service_names_and_types()
            if service.endswith(LIST_CONTROLLERS)
        )

    def parameters_of(self, node: str, wait: Wait) -> dict[str, Any]:
        """Return another node's parameters, or none if it does not answer."""
        listed = self.ask(ListParameters, f"{node}/list_parameters", wait)
        if not listed:
            return {}
        names = listed.result.names
        answer = self.ask(GetParameters, f"{node}/get_parameters", wait, names=names)
        if not answer:
            return {}
        return dict(zip(names, map(parameter_value_to_python, answer.values), strict=False))

    def ask(self, kind: Any, service: str, wait: Wait, **fields: Any) -> Any:
        """Call a service, and return its response, or None if none comes in time."""
        client = self.create_client(kind, service)
        wait(SERVICE_TIMEOUT_S, client.service_is_ready)
        if not client.service_is_ready():
            return None
        answer = client.call_async(kind.Request(**fields))
        self.wake()
        wait(SERVICE_TIMEOUT_S, answer.done)
        return answer.result()

    def _record(self, sensor: SensorTopic, topic: str) -> None:
        is_image = sensor.kind in (Image, CompressedImage)
        history = TopicHistory(deque(maxlen=1 if is_image else KEPT_MESSAGES))
        self.streams[sensor.topic] = history

        def keep(message: Any) -> None:
            history.messages.append(message)
            history.arrivals.append(self.now())
            if hasattr(message, "header"):
                history.stamps.append(seconds(message.header.stamp))

        publishers = self.publishers(topic)
        if any(publisher.topic_type != type_name(sensor.kind) for publisher in publishers):
            return
        # Subscribe as the nodes do: to a still image reliably, if that is offered.
        offered = {publisher.qos_profile.reliability for publisher in publishers}
        is_still_image = is_image and not sensor.least_rate
        reliable = is_still_image and offered == {ReliabilityPolicy.RELIABLE}
        self.subscribe(sensor.kind, topic, keep, STILL_IMAGE_QOS if reliable else LISTENING_QOS)

    def _description_topics(self, rig: ExpectedRig) -> set[str]:
        """Return `robot_description` in the namespace of each manager of the rig's controllers."""
        namespaces = {PurePosixPath(topic).parent.parent for topic in rig.command_topics}
        namespaces &= {PurePosixPath(manager).parent for manager in self.managers()}
        return {str(namespace / "robot_description") for namespace in namespaces}

    def _has_heard_hardware(self, topic: str) -> bool:
        return "<ros2_control" in self.descriptions.get(topic, "")

    def _on_description(self, topic: str, message: String) -> None:
        # eyehand's own nodes may publish the robot there too, without its hardware.
        if topic not in self.descriptions or "<ros2_control" in message.data:
            self.descriptions[topic] = message.data

    def _on_tf(self, message: TFMessage) -> None:
        self.add_frames(message.transforms, static=False)

    def _on_tf_static(self, message: TFMessage) -> None:
        self.add_frames(message.transforms, static=True)

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        self.reports |= {status.name: status for status in message.status}


def never() -> bool:
    """Return False: the condition with which a `Wait` takes its whole time."""
    return False


def node_of(endpoint: Any) -> str:
    """Return the full name of the node behind a publisher or a subscription."""
    return full_name(endpoint.node_name, endpoint.node_namespace)
