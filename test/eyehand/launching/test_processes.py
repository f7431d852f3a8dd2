"""Graphs with a process for each node: started by hand, and by the real `ros2 launch`."""

import importlib.util
import json
import os
import re
import signal
import subprocess
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
import rclpy
from eyehand_msgs.msg import BallCandidates
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool

from eyehand.graphs import ball_tracking
from eyehand.launching.arguments import Options
from eyehand.launching.plan import make_plan
from eyehand.runtime.domain import PrivateDomain
from eyehand_core.paths import package_share
from eyehand_core.poses import SavedPose
from eyehand_core.ros.base import LATCHED
from eyehand_core.ros.convert import seconds

pytestmark = pytest.mark.nodes
needs_launch = pytest.mark.skipif(
    not importlib.util.find_spec("launch_ros"), reason="the ROS wheels have no launch_ros"
)

PATIENCE = 300.0
TICKS_ARMED = 50


@contextmanager
def watching(domain):
    """Yield a node of this process in a domain, and a function that serves it for a moment."""
    context = Context()
    rclpy.init(context=context, domain_id=domain, signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("watcher", context=context)
    executor = SingleThreadedExecutor(context=context)
    executor.add_node(node)
    try:
        yield node, lambda: executor.spin_once(0.2)
    finally:
        executor.shutdown()
        node.destroy_node()
        context.shutdown()


class Children:
    """Processes that log to one file, each in a group of its own."""

    def __init__(self, log):
        self.log = log
        self.started = []

    def start(self, *command, environment=None):
        with self.log.open("a") as log:
            self.started.append(
                subprocess.Popen(
                    command,
                    env=os.environ | {"PYTHONUNBUFFERED": "1"} | (environment or {}),
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            )
        return self.started[-1]

    def start_nodes(self, plan, domain, folder):
        executables = package_share("eyehand").parents[1] / "lib/eyehand"
        for process in plan.processes:
            arguments = ["--ros-args", "--params-file", process.write_parameters(folder)]
            self.start(executables / process.name, *arguments, environment=domain.environment)

    def launch(self, *arguments):
        return self.start("ros2", "launch", "eyehand", "table_tennis.launch.py", *arguments)

    def wait_until(self, condition, wait=lambda: time.sleep(0.2)):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            running = all(process.poll() is None for process in self.started)
            assert running, self.log.read_text()
            assert time.monotonic() < deadline, self.log.read_text()
            wait()

    def wait_for_line(self, pattern):
        self.wait_until(lambda: re.search(pattern, self.log.read_text()))
        return re.search(pattern, self.log.read_text())

    def wait_until_driven(self, domain):
        """Attach as a user's tool would, and watch the guard command the robot for a while."""
        armed, ticks = [], []
        with watching(domain) as (node, spin):
            listen = node.create_subscription
            listen(Bool, "safety_guard/armed", lambda m: armed.append(m.data), LATCHED)
            listen(JointState, "joint_states", lambda _: ticks.append(any(armed)), 10)
            self.wait_until(lambda: sum(ticks) > TICKS_ARMED, spin)

    def nodes_left(self):
        """Return the processes that launch started and that still run."""
        pids = re.findall(r"started with pid \[(\d+)\]", self.log.read_text())
        assert pids
        return [pid for pid in pids if Path(f"/proc/{pid}/exe").exists()]


@pytest.fixture
def children(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "LOCALHOST")
    started = Children(tmp_path / "log")
    yield started
    for process in started.started:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def assert_stopped_safely(topics):
    assert [message.data for _, message in topics["/safety_guard/armed"]][-2:] == [True, False]
    commands = [messages for topic, messages in topics.items() if topic.endswith("trajectory")]
    assert commands
    assert not any(any(messages[-1][1].points[-1].velocities) for messages in commands)


def test_the_executables_run_record_and_stop(standing_graph, children, read_bag, tmp_path):
    plan = make_plan(standing_graph, Options(record=tmp_path / "bag"))
    with closing(PrivateDomain()) as domain:
        children.start_nodes(plan, domain, tmp_path)
        children.wait_until_driven(domain.id)
        # As from a terminal and then from launch, or from an impatient user.
        for number in (signal.SIGINT, signal.SIGTERM):
            for process in children.started:
                process.send_signal(number)
        statuses = [process.wait(PATIENCE) for process in children.started]

    assert statuses == [0] * len(plan.processes), children.log.read_text()
    assert "Traceback" not in children.log.read_text()
    topics = read_bag(tmp_path / "bag")
    assert_stopped_safely(topics)
    assert {"/eyehand/run", "/joint_states", "/imu", "/diagnostics"} <= set(topics)
    lags = [time - seconds(message.header.stamp) for time, message in topics["/joint_states"][-20:]]
    assert max(map(abs, lags)) < 1.0, "the bag is on the simulator's clock"


@needs_launch
@pytest.mark.parametrize(
    ("send", "number"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGINT), (os.kill, signal.SIGTERM)],
    ids=["ctrl-c", "SIGINT to the parent", "SIGTERM to the parent"],
)
def test_a_signal_stops_a_launch_safely(children, read_bag, tmp_path, send, number):
    launch = children.launch(f"record:={tmp_path / 'bag'}")
    children.wait_until_driven(int(children.wait_for_line(r"export ROS_DOMAIN_ID=(\d+)")[1]))

    send(launch.pid, number)

    assert launch.wait(PATIENCE) == 0
    assert not re.search("Traceback|ERROR", children.log.read_text()), children.log.read_text()
    assert not children.nodes_left()
    assert_stopped_safely(read_bag(tmp_path / "bag"))


@needs_launch
def test_no_node_outlives_a_launch_that_is_killed(children):
    launch = children.launch()
    children.wait_until_driven(int(children.wait_for_line(r"export ROS_DOMAIN_ID=(\d+)")[1]))
    assert children.nodes_left()

    launch.kill()

    deadline = time.monotonic() + PATIENCE
    while children.nodes_left():
        assert time.monotonic() < deadline
        time.sleep(0.2)


@needs_launch
def test_a_launch_with_a_slow_machine_slows_its_clock_and_returns_balls(children, tmp_path):
    config = tmp_path / "config.yaml"
    config.write_text("table_tennis_simulator: {real_time_factor: 1000}")
    children.launch("shots:=4", f"config:={config}")

    result = json.loads(children.wait_for_line(r"finished: (.*)\n")[1])

    assert "too slow" in children.log.read_text()
    assert result["returns"] >= 2
    assert result["falls"] == result["limit_violations"] == 0


@needs_launch
@pytest.mark.parametrize("processes", ["grouped", "each"])
def test_a_launch_on_a_free_clock_counts_its_ticks_and_stops_safely(children, processes):
    launch = children.launch("shots:=1", "clock:=free", f"processes:={processes}")

    result = json.loads(children.wait_for_line(r"finished: (.*)\n")[1])
    assert len(children.nodes_left()) == {"grouped": 4, "each": 9}[processes]
    launch.send_signal(signal.SIGINT)

    assert 0 <= result["late_ticks"] <= result["ticks"] > 0
    assert launch.wait(PATIENCE) == 0
    assert "Traceback" not in children.log.read_text()


@needs_launch
@pytest.mark.parametrize(
    ("argument", "message"),
    [
        ("recrod:=bag", "did you mean 'record'"),
        ("cpus:=0,999", "no processor 999"),
        ("robot:=humanoud", "did you mean 'humanoid'"),
        ("shots_file:=absent.csv", "absent.csv: No such file"),
    ],
)
def test_bad_input_to_a_launch_gets_one_line_and_status_2(children, argument, message):
    assert children.launch(argument).wait(PATIENCE) == 2

    [line] = re.findall("error: .*", children.log.read_text())
    assert message in line
    assert "Traceback" not in children.log.read_text()


@needs_launch
def test_the_manuals_steps_take_an_lbr_to_its_first_slow_motion(children, tmp_path, monkeypatch):
    pytest.importorskip("control_msgs.action", reason="the ROS wheels have no control_msgs")

    def run(*words):
        return subprocess.run(
            words, capture_output=True, text=True, timeout=PATIENCE, check=True
        ).stdout

    def doctor(*words):
        findings = json.loads(run("eyehand", "doctor", "--json", *words))["findings"]
        return {finding["subject"]: finding for finding in findings}

    slow, drivers = tmp_path / "slow.txt", "driver:=lbr,gripper_action"
    slow.write_text("arm_mover: {tracking: {pace: 0.1}}\nsafety_guard: {speed_scale: 0.2}")
    (tmp_path / "spare.yaml").write_text(SavedPose.of(np.eye(4), "world", "spare", 0.1).text())
    launch = "ros2", "launch", "eyehand", "hanoi.launch.py", drivers
    with closing(PrivateDomain()) as domain:
        for name, value in domain.environment.items():
            monkeypatch.setenv(name, value)
        children.start(*launch, "nodes:=hanoi_simulator", "isolate:=false")
        rig = "sim:=none", "use_sim_time:=true", f"calibration:={tmp_path}", f"config:={slow}"
        children.start(*launch, *rig)
        children.wait_until(lambda: doctor().get("joints", {}).get("level") == "ok")

        found = doctor()
        assert found["/lbr/joint_states"]["message"].startswith("100 Hz"), found
        assert found["/gripper_controller/gripper_cmd"]["level"] == "ok"
        assert "spare" in run(
            "ros2",
            "topic",
            "echo",
            "--no-daemon",
            "--once",
            "/tf_static",
            "tf2_msgs/msg/TFMessage",
            "--qos-durability",
            "transient_local",
            "--qos-reliability",
            "reliable",
        )
        arm = "ros2", "service", "call", "/safety_guard/arm", "std_srvs/srv/SetBool", "{data: true}"
        children.wait_until(lambda: "success=True" in run(*arm))
        goal = "{target: {position: {x: 0.55, y: 0.03, z: 0.25}, orientation: {y: 1.0, w: 0.0}}}"
        answer = run(
            "ros2", "action", "send_goal", "/move_arm", "eyehand_msgs/action/MoveArm", goal
        )
        assert "SUCCEEDED" in answer, answer
        for process in children.started[::-1]:
            process.send_signal(signal.SIGINT)
            assert process.wait(PATIENCE) == 0
    assert not re.search("Traceback|violation|rejected", children.log.read_text())


def test_a_simulators_frames_reach_a_detector_in_another_process(children, tmp_path):
    only = ("ball_tracking_simulator", "ball_detector")
    plan, stamps = make_plan(ball_tracking.graph(camera="images"), Options(nodes=only)), []
    with closing(PrivateDomain()) as domain, watching(domain.id) as (node, spin):
        children.start_nodes(plan, domain, tmp_path)
        topic, note = "hung/right/candidates", lambda m: stamps.append(seconds(m.header.stamp))
        node.create_subscription(BallCandidates, topic, note, 100)
        children.wait_until(lambda: len(stamps) >= 60, spin)
    assert np.median(np.diff(stamps)) == pytest.approx(1 / 200)
    assert np.mean(np.diff(stamps[20:]) > 1.5 / 200) < 0.25
