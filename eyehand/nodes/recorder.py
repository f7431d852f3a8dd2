"""`record:=`: writes all that a graph's nodes publish or listen to into a bag."""

import importlib
import time
from collections.abc import Iterator
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import rclpy
from rclpy.executors import Executor
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rosgraph_msgs.msg import Clock

from eyehand.bags.run import RunRecord
from eyehand.bags.writer import BagWriter, check_destination
from eyehand_core.errors import InputError
from eyehand_core.ros.base import Node, Wiring
from eyehand_core.ros.process import spin
from eyehand_core.ros.rclpy_private import take_message

# These times are of the wall clock: the simulator's may stand still.
DRAIN_PERIOD_S = 0.05
DISCOVERY_PERIOD_S = 0.2
FINAL_WAIT_S = 0.5  # for the guard's last command, after the signal to stop
QUEUE_DEPTH = 200  # messages a topic between two drains
CLOCK = "/clock"


@dataclass(frozen=True)
class RecorderSettings:
    """The node's parameters, which a launch file fills in."""

    bag: str = ""
    """The folder to create."""
    run: str = ""
    """JSON that describes the run. The nodes that it names decide which topics are recorded."""
    result_file: str = ""
    """A run's figures as JSON. If it exists when the recorder stops, the bag keeps them."""


class Arrival(NamedTuple):
    """A serialized message, and when it came, in nanoseconds of the wall clock."""

    received: int
    topic: str
    serialized: bytes


class Recorder(Node[RecorderSettings]):
    """Takes messages in batches and undecoded, which costs a fraction of a callback each."""

    Parameters = RecorderSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        try:
            self._run = msgspec.json.decode(self.settings.run, type=RunRecord)
        except msgspec.DecodeError:
            raise InputError("recorder: `run` is malformed; launch with record:=BAG") from None
        check_destination(Path(self.settings.bag))
        # No executor ever sees this node, so its subscriptions fill until they are drained.
        self._listener = rclpy.create_node(
            f"_{self.get_name()}",
            namespace=self.get_namespace(),
            context=self.context,
            use_global_arguments=False,
            start_parameter_services=False,
            enable_rosout=False,
        )
        self._by_topic: dict[str, Any] = {}
        self._bag: BagWriter | None = None
        self._simulated_time = 0 if self.get_parameter("use_sim_time").value else None
        """The latest `/clock` in nanoseconds; None on the wall clock."""
        self._discovered_at = 0.0

    def turn(self, executor: Executor) -> None:
        """Look for new topics now and then, write what has come, and serve the node."""
        self._bag = self._bag or BagWriter(Path(self.settings.bag), self._run)
        end = time.monotonic() + DRAIN_PERIOD_S
        if end - self._discovered_at > DISCOVERY_PERIOD_S:
            self._discovered_at = end
            self._discover(self._bag)
        self._drain(self._bag)
        while time.monotonic() < end:
            executor.spin_once(max(end - time.monotonic(), 0.0))
        executor.spin_once(0.0)

    def stop(self) -> None:
        """Wait for the guard's last command, and close the bag."""
        if self._bag:
            time.sleep(FINAL_WAIT_S)
            self._drain(self._bag)
            result = Path(self.settings.result_file)
            if result.is_file():
                self._bag.note("result", result.read_text("utf-8"))
            self._bag.close()
            self.get_logger().info(f"recorded {self._bag.path}")
        self._listener.destroy_node()

    def _discover(self, bag: BagWriter) -> None:
        for topic, (type_name, *_) in self._listener.get_topic_names_and_types():
            # Actions and other hidden topics are left out, as `ros2 bag record` leaves them.
            if topic in self._by_topic or "/_" in topic:
                continue
            publishers = self._listener.get_publishers_info_by_topic(topic)
            endpoints = publishers + self._listener.get_subscriptions_info_by_topic(topic)
            if publishers and any(map(self._belongs_to_graph, endpoints)):
                module, _, class_name = type_name.replace("/", ".").rpartition(".")
                kind = getattr(importlib.import_module(module), class_name)
                qos = _strongest_common_qos([publisher.qos_profile for publisher in publishers])
                self._by_topic[topic] = self._listener.create_subscription(
                    kind, topic, lambda _: None, qos, raw=True
                )
                if topic != CLOCK:
                    bag.add_topic(topic, kind, qos)

    def _belongs_to_graph(self, endpoint: Any) -> bool:
        path = Path(endpoint.node_namespace, endpoint.node_name)
        return any(path == Path(self.get_namespace(), node) for node in self._run.parameters)

    def _drain(self, bag: BagWriter) -> None:
        for received, topic, serialized in sorted(self._arrivals(), key=attrgetter("received")):
            if topic != CLOCK:
                simulated = self._simulated_time
                bag.write(topic, received if simulated is None else simulated, serialized)
            elif self._simulated_time is not None:
                clock = deserialize_message(serialized, Clock).clock
                self._simulated_time = clock.sec * 10**9 + clock.nanosec

    def _arrivals(self) -> Iterator[Arrival]:
        for topic, subscription in self._by_topic.items():
            for _ in range(QUEUE_DEPTH):
                taken = take_message(subscription, raw=True)
                if taken is None:
                    break
                serialized, times = taken
                yield Arrival(times["received_timestamp"], topic, serialized)


def _strongest_common_qos(offers: list[QoSProfile]) -> QoSProfile:
    """Return the strongest QoS that all of a topic's publishers can serve."""
    reliable = all(offer.reliability == ReliabilityPolicy.RELIABLE for offer in offers)
    latched = all(offer.durability == DurabilityPolicy.TRANSIENT_LOCAL for offer in offers)
    return QoSProfile(
        depth=QUEUE_DEPTH,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
    )


def main() -> None:
    """Run the node."""
    spin(Recorder, Recorder.turn)
