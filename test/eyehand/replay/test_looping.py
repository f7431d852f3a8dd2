"""A launched graph on a bag that is played with a clock, twice.

rosbag2's player is not among the wheels, so this process plays the bag. Unlike that one it waits
for the nodes, which makes the two passes comparable on a busy machine.
"""

import importlib
import importlib.util
import signal
import subprocess
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from functools import partial
from pathlib import PurePosixPath

import pytest
import rclpy
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from std_msgs.msg import Header

from eyehand.bags.reader import Bag
from eyehand.graphs import balance, ball_tracking, hanoi, juggle, rally, table_tennis, walk
from eyehand.launching.arguments import Options
from eyehand.launching.plan import make_plan
from eyehand.runtime.domain import PrivateDomain
from eyehand.runtime.groups import Role
from eyehand_core.ros.base import LATCHED, RELIABLE, SENSOR
from eyehand_core.ros.goal_log import to_plain
from eyehand_core.ros.process import CAUGHT_UP

pytestmark = [
    pytest.mark.nodes,
    pytest.mark.skipif(not importlib.util.find_spec("launch_ros"), reason="needs ros2 launch"),
]

PATIENCE = 300.0
SENSORS = ("candidates", "camera_info", "tf_static", "joint_states", "imu", "wrench", "markers")
GUARD, STANDING = ["/safety_guard/heartbeat"], ["/stance", "/reference/stroke_planner"]
ROBOTS = {
    "table_tennis": (table_tennis.graph, [*GUARD, "/stance", "/ball/tracks"]),
    "rally": (rally.graph, ["/near/stance", "/far/ball/tracks", "/far/safety_guard/heartbeat"]),
    "balance": (balance.graph, GUARD + STANDING),
    "walk": (walk.graph, GUARD + STANDING),
    "juggle": (juggle.graph, GUARD),
    "hanoi": (hanoi.graph, GUARD),
}


class Player:
    def __init__(self, bag, context, nodes, outputs):
        self._bag, self._nodes, self.heard = bag, nodes, defaultdict(list)
        self._caught_up, self._at, self._nudges = {}, 0, 0
        node = rclpy.create_node("player", context=context)
        self._executor = SingleThreadedExecutor(context=context)
        self._executor.add_node(node)
        self._publishers = {
            name: node.create_publisher(_kind(topic), name, LATCHED if topic.latched else RELIABLE)
            for name, topic in bag.topics.items()
            if name.endswith(SENSORS)
        }
        for name in outputs:
            hear = partial(self._on_output, name)
            node.create_subscription(_kind(bag.topics[name]), name, hear, QoSProfile(depth=999))
        # DDS announces endpoints in order, so a node that answers the clock has matched the rest.
        self._clock = node.create_publisher(Clock, "/clock", RELIABLE)
        node.create_subscription(Header, CAUGHT_UP, self._on_caught_up, SENSOR)

    def play(self, *, one_by_one=False):
        """Play the bag once, and return what the nodes published."""
        self._wait_for_nodes(now := 0)
        self.heard = defaultdict(list)
        for topic, time_ns, data in self._bag.messages(self._publishers):
            if time_ns != now:
                self._wait_for_nodes(now := time_ns)
            self._publishers[topic.name].publish(data)
            if one_by_one:
                self._wait_for_nodes(now)
        for _ in self._nodes:
            self._wait_for_nodes(now)
        return self.heard

    def _wait_for_nodes(self, nanoseconds):
        """Move the clock by a microsecond until every node has served all that came before."""
        deadline = time.monotonic() + PATIENCE
        self._nudges = self._nudges + 1 if nanoseconds == self._at else 1
        self._at, self._caught_up = nanoseconds, {}
        while time.monotonic() < deadline:
            self._clock.publish(Clock(clock=Time(nanoseconds=self._wanted).to_msg()))
            patience = time.monotonic() + 2.0
            while time.monotonic() < patience:
                if all(self._caught_up.get(node) == self._wanted // 1000 for node in self._nodes):
                    return
                self._executor.spin_once(0.1)
            self._nudges += 1
        pytest.fail(f"only {self._caught_up} follow the clock")

    @property
    def _wanted(self):
        return self._at + 1000 * self._nudges

    def _on_output(self, name, message):
        self.heard[name].append(message)

    def _on_caught_up(self, report):
        self._caught_up[report.frame_id] = round(Time.from_msg(report.stamp).nanoseconds / 1000)


def _kind(topic):
    module, _, name = topic.type.replace("/", ".").rpartition(".")
    return getattr(importlib.import_module(module), name)


@pytest.fixture
def launched(record, tmp_path, monkeypatch):
    """Records a graph, starts its launch file without a simulator, and returns a player."""
    stack, log = ExitStack(), tmp_path / "log"

    def start(name, graph, seconds, outputs, *arguments):
        path = record(graph, tmp_path / "bag", seconds, wind_down=False)
        domain = stack.enter_context(closing(PrivateDomain()))
        for variable, value in domain.environment.items():
            monkeypatch.setenv(variable, value)
        launch = f"ros2 launch eyehand {name}.launch.py sim:=none use_sim_time:=true".split()
        output = stack.enter_context(log.open("w"))
        process = stack.enter_context(subprocess.Popen([*launch, *arguments], stdout=output))
        stack.callback(process.send_signal, signal.SIGINT)
        context = Context()
        rclpy.init(
            context=context, domain_id=domain.id, signal_handler_options=SignalHandlerOptions.NO
        )
        stack.callback(context.shutdown)
        # A process reports under the name of its first node.
        plan = make_plan(graph, Options(sim="none", use_sim_time=True))
        firsts = [group.members[0] for group in plan.groups if group.role is not Role.OPERATOR]
        nodes = [str(PurePosixPath("/", first.namespace, first.name)) for first in firsts]
        return Player(stack.enter_context(Bag(path)), context, nodes, outputs)

    with stack:
        yield start
    assert "finished cleanly" in log.read_text()
    assert "process has died" not in log.read_text()


def test_the_second_pass_of_a_looping_bag_equals_the_first(launched):
    graph, exact = ball_tracking.graph(camera="points"), ["/ball/tracks", "/ball/prediction"]
    outputs = [*exact, "/ball/display", "/diagnostics"]
    player = launched("ball_tracking", graph, 1.1, outputs, "camera:=points")
    first, second = player.play(one_by_one=True), player.play(one_by_one=True)
    for topic in exact:
        assert len(first[topic]) > 20
        assert repr(to_plain(second[topic])) == repr(to_plain(first[topic]))
    # These come from timers, which must go on after the clock has jumped back.
    assert len(second["/ball/display"]) >= len(first["/ball/display"]) - 2 > 10
    assert second["/diagnostics"]


@pytest.mark.parametrize("name", ROBOTS)
def test_a_robots_nodes_carry_on_when_the_bag_starts_again(launched, name):
    graph, outputs = ROBOTS[name]
    player = launched(name, graph(), 0.8, outputs, "autostart:=true")
    first, second = player.play(), player.play()
    for topic in outputs:
        assert len(second[topic]) >= 0.9 * len(first[topic]) > 2, topic
