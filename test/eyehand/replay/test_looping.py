"""A launched graph on a bag that is played with a clock, twice.

rosbag2's player is not among the wheels, so this process plays the bag. Unlike that one it waits
for the nodes after each message, which makes the two passes comparable on a busy machine.
"""

import importlib
import importlib.util
import signal
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack, closing

import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from eyehand_msgs.msg import BallPrediction, BallTracks
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from eyehand.bags.reader import Bag
from eyehand.domain import PrivateDomain
from eyehand.graphs import ball_tracking
from eyehand_core.nodes.base import LATCHED, RELIABLE, SENSOR
from eyehand_core.nodes.goal_log import to_plain
from eyehand_core.nodes.process import CAUGHT_UP

pytestmark = pytest.mark.nodes

PATIENCE = 300.0
NODES = {"/ball_tracker", "/trajectory_predictor", "/ball_display"}
SENSORS = ("/candidates", "/camera_info", "/tf_static")
OUTPUTS = {
    "/ball/tracks": BallTracks,
    "/ball/prediction": BallPrediction,
    "/ball/display": MarkerArray,
    "/diagnostics": DiagnosticArray,
}


class Player:
    def __init__(self, bag, context):
        self._bag, self.heard, self._caught_up = bag, defaultdict(list), {}
        node = rclpy.create_node("player", context=context)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(node)
        self._clock, self._publishers = node.create_publisher(Clock, "/clock", RELIABLE), {}
        for name, topic in bag.topics.items():
            if name.endswith(SENSORS):
                module, _, kind = topic.type.replace("/", ".").rpartition(".")
                qos = LATCHED if topic.latched else RELIABLE
                self._publishers[name] = node.create_publisher(
                    getattr(importlib.import_module(module), kind), name, qos
                )
        node.create_subscription(Header, CAUGHT_UP, self._on_caught_up, SENSOR)
        self._subscriptions = [
            node.create_subscription(
                kind, name, lambda m, name=name: self.heard[name].append(m), QoSProfile(depth=999)
            )
            for name, kind in OUTPUTS.items()
        ]
        self._node, self._at, self._nudges = node, 0, 0

    def play(self):
        """Play the bag once, and return what the nodes published."""
        while not self._connected():
            self._wait_for_nodes(0)
        self.heard, now = defaultdict(list), None
        for topic, time_ns, data in self._bag.messages(self._publishers):
            if time_ns != now:
                self._wait_for_nodes(now := time_ns)
            self._publishers[topic.name].publish(data)
            self._wait_for_nodes(now)
        for _ in NODES:
            self._wait_for_nodes(now)
        return self.heard

    def _connected(self):
        listened = all(p.get_subscription_count() for p in self._publishers.values())
        wired = self._node.count_subscribers("/ball/tracks") >= len(NODES)
        return listened and wired and all(s.get_publisher_count() for s in self._subscriptions)

    def _wait_for_nodes(self, nanoseconds):
        """Move the clock by a microsecond until every node has served all that came before."""
        deadline = time.monotonic() + PATIENCE
        self._nudges = self._nudges + 1 if nanoseconds == self._at else 1
        self._at, self._caught_up = nanoseconds, {}
        while time.monotonic() < deadline:
            self._clock.publish(Clock(clock=Time(nanoseconds=self._wanted).to_msg()))
            patience = time.monotonic() + 2.0
            while time.monotonic() < patience:
                if all(self._caught_up.get(node) == self._wanted // 1000 for node in NODES):
                    return
                self._executor.spin_once(0.1)
            self._nudges += 1
        pytest.fail(f"only {self._caught_up} follow the clock")

    @property
    def _wanted(self):
        return self._at + 1000 * self._nudges

    def _on_caught_up(self, report):
        self._caught_up[report.frame_id] = round(Time.from_msg(report.stamp).nanoseconds / 1000)


@pytest.mark.skipif(not importlib.util.find_spec("launch_ros"), reason="needs the real ros2 launch")
def test_the_second_pass_of_a_looping_bag_equals_the_first(record, tmp_path, monkeypatch):
    graph = ball_tracking.graph(camera="points")
    path = record(graph, tmp_path / "bag", 1.1, wind_down=False)
    with ExitStack() as stack:
        domain = stack.enter_context(closing(PrivateDomain()))
        for name, value in domain.environment.items():
            monkeypatch.setenv(name, value)
        launch = ["ros2", "launch", "eyehand", "ball_tracking.launch.py", "sim:=none"]
        arguments = ["use_sim_time:=true", "camera:=points"]
        process = stack.enter_context(subprocess.Popen([*launch, *arguments]))
        stack.callback(process.send_signal, signal.SIGINT)
        context = Context()
        rclpy.init(
            context=context, domain_id=domain.id, signal_handler_options=SignalHandlerOptions.NO
        )
        stack.callback(context.shutdown)
        player = Player(stack.enter_context(Bag(path)), context)
        first, second = player.play(), player.play()

    for topic in ("/ball/tracks", "/ball/prediction"):
        assert len(first[topic]) > 20
        assert repr(to_plain(second[topic])) == repr(to_plain(first[topic]))
    # These come from timers, which must go on after the clock has jumped back.
    assert len(second["/ball/display"]) >= len(first["/ball/display"]) - 2 > 10
    assert second["/diagnostics"]
