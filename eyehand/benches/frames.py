"""A stereo pair at its full rate: frames that were rendered beforehand, sent from this process.

The detector, the tracker and the predictor run in another, on the wall clock, as beside a camera's
driver. This part is timed by the wall clock, so it needs a quiet machine.
"""

import itertools
import os
import struct
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from typing import Any

import rclpy
from eyehand_msgs.msg import BallCandidates, BallPrediction
from rclpy.context import Context
from rclpy.qos import QoSProfile
from rclpy.serialization import serialize_message
from rclpy.signals import SignalHandlerOptions

from eyehand.benches.timing import Stopwatch, Timing
from eyehand.graphs.ball_tracking import graph
from eyehand.launching.arguments import Options
from eyehand.launching.plan import make_plan
from eyehand.runtime.children import Children
from eyehand.runtime.domain import PrivateDomain
from eyehand.runtime.graph import Graph
from eyehand.runtime.mailbox import Mailbox
from eyehand.runtime.simulation import Simulation
from eyehand_core.ros.base import LATCHED, RELIABLE
from eyehand_core.ros.cdr import HEADER_BYTES
from eyehand_core.ros.convert import NANOSECONDS, seconds
from eyehand_sim.nodes.pacing import make_room_for_images
from eyehand_sim.table_tennis.shots_referee import INTERVAL

RATE_HZ = 200
DURATION_S = 10.0
# Frames sent before the count begins, while DDS connects and the background is learned.
WARM_UP_S = 3.0
LAST_ANSWER_WAIT_S = 0.2
STAMP = struct.Struct("<iI")
DEEP_QUEUE = QoSProfile(depth=1000)


@dataclass
class _Footage:
    """What a driver would publish during one shot and the pause after it, by topic."""

    frames: dict[str, list[bytearray]] = field(default_factory=lambda: defaultdict(list))
    kinds: dict[str, Any] = field(default_factory=dict)
    calibrations: dict[str, Any] = field(default_factory=dict)

    def take(self, topic: str, message: Any) -> None:
        if topic.endswith("image_raw"):
            self.frames[topic].append(bytearray(serialize_message(message)))
            self.kinds[topic] = type(message)
        elif topic.endswith(("camera_info", "tf_static")):
            self.calibrations[topic] = message


def _render(tracking: Graph) -> _Footage:
    assert tracking.simulator is not None
    flawless = replace(tracking.simulator, options={"cameras": {"lost_frames": 0.0}})
    footage = _Footage()
    with Simulation(replace(tracking, nodes=(), simulator=flawless)) as simulation:
        for topic, message in simulation.early:
            footage.take(topic, message)
        simulation.taps.append(footage.take)
        simulation.run_for(INTERVAL)
    return footage


class _Driver:
    """Publishes the footage over and over, and notes what the nodes make of it."""

    def __init__(self, node: Any, footage: _Footage) -> None:
        self._footage = footage
        self._cameras = {
            topic: node.create_publisher(kind, topic, RELIABLE)
            for topic, kind in footage.kinds.items()
        }
        self._calibrations = [
            (node.create_publisher(type(message), topic, LATCHED), message)
            for topic, message in footage.calibrations.items()
        ]

        def mailbox(kind: type, topic: str) -> Mailbox:
            return Mailbox(node.create_subscription(kind, topic, lambda _: None, DEEP_QUEUE))

        self.predictions = mailbox(BallPrediction, "ball/prediction")
        self._candidates = [
            mailbox(BallCandidates, topic.replace("image_raw", "candidates"))
            for topic in footage.frames
        ]
        self._answers: dict[Mailbox, list[Any]] = defaultdict(list)

    def is_heard(self) -> bool:
        return all(camera.get_subscription_count() for camera in self._cameras.values())

    def send(self, duration: float) -> list[float]:
        """Return the stamp of each pair, which is when its first frame's publication began."""
        for publisher, message in self._calibrations:
            publisher.publish(message)
        self._answers.clear()
        stamps = []
        due = time.monotonic()
        pairs = itertools.cycle(zip(*self._footage.frames.values(), strict=False))
        for pair in itertools.islice(pairs, round(duration * RATE_HZ)):
            due += 1 / RATE_HZ
            time.sleep(max(due - time.monotonic(), 0.0))
            now = time.time_ns()
            for camera, frame in zip(self._cameras.values(), pair, strict=True):
                STAMP.pack_into(frame, HEADER_BYTES, *divmod(now, NANOSECONDS))
                camera.publish(bytes(frame))
            stamps.append(now / NANOSECONDS)
            self._collect()
        time.sleep(LAST_ANSWER_WAIT_S)
        self._collect()
        return stamps

    def searched_frames(self) -> int:
        return sum(len(self._answers[mailbox]) for mailbox in self._candidates)

    def latencies(self) -> Iterator[float]:
        for letter in self._answers[self.predictions]:
            yield letter.received_at - seconds(self.predictions.read(letter).header.stamp)

    def _collect(self) -> None:
        for mailbox in (self.predictions, *self._candidates):
            self._answers[mailbox] += mailbox.take_all()


def measure(duration: float = DURATION_S) -> list[Timing]:
    """Send both cameras' 640 x 480 colour frames for so many seconds."""
    make_room_for_images()
    tracking = graph()
    footage = _render(tracking)
    with ExitStack() as stack:
        os.environ.update(stack.enter_context(closing(PrivateDomain())).environment)
        context = Context()
        rclpy.init(context=context, signal_handler_options=SignalHandlerOptions.NO)
        stack.callback(context.shutdown)
        node = rclpy.create_node("camera_driver", context=context)
        stack.callback(node.destroy_node)
        driver = _Driver(node, footage)
        children = stack.enter_context(closing(Children()))
        for group in make_plan(tracking, Options(sim="none", without=("ball_display",))).groups:
            children.start_group(group)
        predictions = driver.predictions.topic
        children.wait_until(lambda: driver.is_heard() and node.count_publishers(predictions) > 0)
        driver.send(WARM_UP_S)
        sent = len(footage.frames) * len(driver.send(duration))
        lost = sent - driver.searched_frames()
        latencies = Stopwatch(list(driver.latencies()))
    note = f"wall clock; {lost} of {sent} frames lost"
    return [latencies.timing(f"frames at {RATE_HZ} Hz: publication to prediction", note)]
