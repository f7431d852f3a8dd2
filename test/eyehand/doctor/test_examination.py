"""The doctor on live graphs: sound ones, and ones with one fault each."""

import time
from dataclasses import dataclass, replace

import numpy as np
import pytest
from geometry_msgs.msg import Point, Pose, PoseArray, WrenchStamped
from rclpy.qos import DurabilityPolicy, QoSProfile
from sensor_msgs.msg import CameraInfo, Imu, JointState
from std_msgs.msg import Float64MultiArray, Header
from tf2_msgs.msg import TFMessage
from trajectory_msgs.msg import JointTrajectory

from eyehand.commands.doctor import planned_rig
from eyehand.doctor.examination import examine
from eyehand.doctor.survey import GraphSurvey, never
from eyehand.drivers.attach import attach
from eyehand.graphs import balance
from eyehand.runtime.graph import NodeSpec
from eyehand.runtime.simulation import Simulation
from eyehand_core.camera import CameraModel, as_stereo_pair, camera_yaml
from eyehand_core.poses import SavedPose
from eyehand_core.ros.base import SENSOR, Node
from eyehand_core.ros.controllers import declare_active
from eyehand_core.ros.convert import to_stamp
from eyehand_core.ros.images import camera_info_message, image_message
from eyehand_core.ros.transforms import transform_message

pytestmark = pytest.mark.nodes

LENS = CameraModel.from_field_of_view(64, 48, 60.0)
RIGHT_TO_LEFT = np.eye(4) + 0.5 * np.eye(4, k=3)
PAIR = as_stereo_pair(LENS, LENS, RIGHT_TO_LEFT)
COMMANDS = "joint_trajectory_controller/joint_trajectory"


@dataclass(frozen=True)
class ControllerSettings:
    interpolate_from_desired_state: bool = True
    joints: tuple[str, ...] = ()
    interpolation_method: str = "splines"
    allow_trajectory_replacement: bool = False


class Controller(Node):
    Parameters = ControllerSettings


class Bench:
    """A driver that publishes `messages`, by topic, on every `period`th tick."""

    def __init__(self, runner):
        self.runner = runner
        self.messages = {}
        self.period = 1
        self.stamp_offset = 0.0
        self.listeners = {}
        self.parameters = {}
        self.also_publishes = []
        self.declares_active = True

    def faults(self, rig):
        runner, node = self.runner, self.runner.add(NodeSpec("driver"), self.parameters, Controller)
        outlets = {topic: node.advertise(type(m), topic) for topic, m in self.messages.items()}
        for topic, (kind, qos) in self.listeners.items():
            node.subscribe(kind, topic, lambda _: None, qos)
            if self.declares_active:
                declare_active(node, topic)
        for kind, topic in self.also_publishes:
            node.advertise(kind, topic)

        def sense():
            for topic, message in self.messages.items() if runner.ticks % self.period == 0 else ():
                if hasattr(message, "header"):
                    message.header.stamp = to_stamp(runner.time + self.stamp_offset)
                outlets[topic].publish(message)

        return faults(runner, rig, lambda: runner.tick(sense))


def faults(runner, rig, step, clock=None):
    """A wait for something that DDS has to bring is timed by `clock`, if there is one."""

    def wait(duration, until):
        runner.connect()
        now = clock if clock and until is not never else lambda: runner.time
        end = now() + duration
        while now() < end and not until():
            step()

    survey = runner.add(NodeSpec("doctor"), {}, GraphSurvey)
    findings = list(examine(survey, rig and replace(rig, use_sim_time=True), 0.5, wait))
    assert all(finding.fix for finding in findings if finding.level != "ok")
    assert any(finding.level == "ok" for finding in findings)
    return [f"{f.subject}: {f.message}. {f.fix}" for f in findings if f.level != "ok"]


@pytest.fixture(scope="module")
def standing_rig():
    return planned_rig("balance", {})


@pytest.fixture
def standing(lockstep, humanoid):
    bench = Bench(lockstep)
    joints = JointState(name=humanoid.joints, position=humanoid.home.tolist())
    bench.messages = {"joint_states": joints, "imu": Imu()}
    for side in ("left", "right"):
        bench.messages[f"feet/{side}/wrench"] = WrenchStamped()
        bench.messages[f"feet/{side}/wrench"].wrench.force.z = 58 * 9.81 / 2
    bench.listeners[COMMANDS] = JointTrajectory, SENSOR
    return bench


def rename_a_joint(bench):
    state = bench.messages["joint_states"]
    state.name = [name.replace("left_knee", "L4") for name in state.name]


def report_degrees(bench):
    state = bench.messages["joint_states"]
    state.position = np.degrees(state.position).tolist()


def turn_the_imu_over(bench):
    turn = bench.messages["imu"].orientation
    turn.x, turn.w = 1.0, 0.0


def hang_the_head_from_the_neck(bench):
    bench.messages["tf"] = TFMessage(transforms=[transform_message("neck", "head", np.eye(4))])


def move(old, new):
    return lambda bench: bench.messages.update({new: bench.messages.pop(old)})


def load_right_foot(force):
    return lambda bench: setattr(bench.messages["feet/right/wrench"].wrench.force, "z", force)


LATCHING = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STANDING_FAULTS = {
    "use the driver profile lbr": move("joint_states", "/lbr/joint_states"),
    "put `imu: /xsens/imu`": move("imu", "/xsens/imu"),
    "publishes std_msgs/msg/Float64MultiArray, not": lambda b: b.messages.update(
        imu=Float64MultiArray()
    ),
    "50 Hz, where eyehand needs 100": lambda b: setattr(b, "period", 2),
    "on the wall clock, and eyehand on the simulated": lambda b: setattr(b, "stamp_offset", 1.7e9),
    "80 ms ahead of this clock": lambda b: setattr(b, "stamp_offset", 0.08),
    "map left_knee to L4": rename_a_joint,
    "its unit (rad, m)": report_degrees,
    "set feet.sign: [1, -1]": load_right_foot(-284.0),
    "they bear 984 N, and the URDF weighs": load_right_foot(700.0),
    "tilted by 180 deg": turn_the_imu_over,
    "no orientation": lambda b: b.messages["imu"].orientation_covariance.fill(-1),
    "'head' hangs from neck and world": hang_the_head_from_the_neck,
    "no controller listens": lambda b: b.listeners.clear(),
    "the guard will not arm": lambda b: setattr(b, "declares_active", False),
    "gets no command": lambda b: b.listeners.update({COMMANDS: (JointTrajectory, LATCHING)}),
    "/driver commands it too": lambda b: b.also_publishes.append((JointTrajectory, COMMANDS)),
    "set interpolate_from_desired_state: true": lambda b: b.parameters.update(
        interpolate_from_desired_state=False
    ),
    "jumps from point to point": lambda b: b.parameters.update(interpolation_method="none"),
    "blends each command": lambda b: b.parameters.update(allow_trajectory_replacement=True),
    "its joints are a, b": lambda b: b.parameters.update(joints=["a", "b"]),
}


def assert_only(found, expected):
    assert found
    assert all(expected in fault for fault in found), found


@pytest.mark.parametrize("expected", STANDING_FAULTS)
def test_each_fault_of_a_humanoids_driver_is_found_and_no_other(standing, standing_rig, expected):
    STANDING_FAULTS[expected](standing)
    assert_only(standing.faults(standing_rig), expected)


def test_running_nodes_tell_their_rig_and_a_sound_one_has_no_fault():
    graph = attach(balance.graph("ishuro"), "ros2_control", imitated=True)
    with Simulation(graph, autostart=False) as simulation:
        simulation.run_for(0.3)
        assert faults(simulation, None, simulation.step, time.monotonic) == []


@pytest.mark.parametrize(
    ("expected", "lenses", "frame", "width"),
    [
        ("", PAIR, "left", 64),
        ("left and right are swapped", PAIR[::-1], "left", 64),
        ("the baseline", (LENS, LENS), "left", 64),
        ("set the driver's frame_id", PAIR, "usb_cam", 64),
        ("stream at that size", PAIR, "left", 32),
        ("eyehand calibrate stereo", (None, None), "left", 64),
    ],
)
def test_each_fault_of_a_stereo_pair_is_found(lockstep, tmp_path, expected, lenses, frame, width):
    found = stereo_faults(lockstep, tmp_path, lenses, frame, width)
    assert bool(found) == bool(expected)
    assert all(expected in fault for fault in found), found


def test_a_camera_that_has_not_loaded_the_saved_lens_is_found(lockstep, tmp_path):
    between = SavedPose.of(RIGHT_TO_LEFT, "left", "right", 0.1)
    (tmp_path / "right_in_left.yaml").write_text(between.text())
    (tmp_path / "right.yaml").write_text(camera_yaml(PAIR[1]))
    (tmp_path / "left.yaml").write_text(camera_yaml(CameraModel.from_field_of_view(64, 48, 50.0)))
    assert_only(stereo_faults(lockstep, tmp_path, PAIR), f"file://{tmp_path}/left.yaml")


def stereo_faults(lockstep, folder, lenses, frame="left", width=64):
    (folder / "pose.yaml").write_text(SavedPose.of(np.eye(4), "world", "left", 0.1).text())
    bench = Bench(lockstep)
    for side, lens, name in zip(("left", "right"), lenses, (frame, "right"), strict=True):
        header = Header(frame_id=name)
        info = camera_info_message(lens, header) if lens else CameraInfo(width=64, height=48)
        bench.messages[f"/stereo/{side}/camera_info"] = info
        bench.messages[f"/stereo/{side}/image_raw"] = image_message(
            np.zeros((48, width), "u1"), header
        )
    typed = {"driver": "stereo_camera", "calibration": str(folder)}
    return bench.faults(planned_rig("ball-tracking", typed))


@pytest.mark.parametrize(
    ("expected", "frame", "height"),
    [
        ("set marker_scale to 0.001", "vicon", 500.0),
        ("set marker_frame", "world", 0.5),
        ("send the goal calibrate_markers", "vicon", 0.5),
    ],
)
def test_each_fault_of_motion_capture_is_found(lockstep, expected, frame, height):
    bench = Bench(lockstep)
    bench.messages["joint_states"] = JointState(name=["fd_x", "fd_y", "fd_z"], position=[0.0] * 3)
    bench.messages["/vicon/unlabeled_markers"] = PoseArray(
        header=Header(frame_id=frame), poses=[Pose(position=Point(z=height))]
    )
    bench.listeners["fd_controller/commands"] = Float64MultiArray, SENSOR
    assert_only(bench.faults(planned_rig("juggle", {"driver": "pose_array"})), expected)
