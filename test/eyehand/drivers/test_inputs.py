"""Inputs that have broken programs like this one, given to the nodes as drivers give them."""

import re
from dataclasses import dataclass

import numpy as np
import pytest
from eyehand_msgs.action import CalibrateHandEye
from rclpy.parameter import Parameter
from sensor_msgs.msg import CameraInfo, Image, JointState
from std_msgs.msg import Header, String
from trajectory_msgs.msg import JointTrajectory

from eyehand.graphs import table_tennis
from eyehand.runtime.graph import NodeSpec
from eyehand.runtime.simulation import Simulation
from eyehand_core.robot import load_robot
from eyehand_core.robot.model import RobotModel
from eyehand_core.ros.actions import Caller
from eyehand_core.ros.base import LATCHED, Node
from eyehand_core.ros.convert import from_trajectory, to_stamp
from eyehand_core.ros.joints import ReferenceOutlet
from eyehand_core.ros.transforms import TransformBuffer
from eyehand_core.trajectory import Spline

pytestmark = pytest.mark.nodes
ROBOT = {"robot": "iiwa14"}


class Arm(Node):
    """A driver whose arm stands still, and an owner that asks it to creep."""

    @dataclass(frozen=True)
    class Parameters:
        gain: float = 1.0
        offset: tuple[float, float] = (1.0, 1.0)

    def __init__(self, wiring):
        super().__init__(wiring)
        self.robot, self.commands = load_robot("iiwa14"), []
        self._states = self.advertise(JointState, "joint_states")
        self._reference = ReferenceOutlet(self, self.robot, "arm_mover")
        self.subscribe(JointTrajectory, "arm_controller/joint_trajectory", self.commands.append)

    def sense(self, groups):
        home = dict(zip(self.robot.joints, self.robot.home.tolist(), strict=True))
        for names in groups:
            state = JointState(name=names, position=[home.get(name, np.nan) for name in names])
            state.header.stamp = to_stamp(self.now())
            self._states.publish(state)
        knots = np.tile([self.robot.home, np.full(len(home), 4e-7)], (2, 1, 1))
        knots[1, 0] += 0.01
        self._reference.send(self.now(), Spline(np.array([0.25, 0.4]), knots))


def test_any_arrangement_of_joint_states_gives_the_same_commands_which_end_at_rest(lockstep):
    joints = list(load_robot("iiwa14").joints)
    arrangements = {
        "plain": [joints],
        "shuffled": [joints[3:][::-1] + joints[:3]],
        "extra": [["wheel", *joints, "lift"]],
        "split": [joints[-1:], ["wheel"], joints[:-1]],
    }
    guards, arms = {}, {}
    for name in arrangements:
        guard = NodeSpec("eyehand_core.nodes.safety_guard", namespace=name)
        guards[name] = lockstep.add(guard, ROBOT | {"check_following": False})
        arms[name] = lockstep.add(NodeSpec("arm", namespace=name), {}, Arm)
    lockstep.connect()

    for tick in range(45):
        lockstep.tick(lambda: [arms[name].sense(arrangements[name]) for name in arms])
        for guard in guards.values() if tick == 1 else ():
            guard.guard.arm(lockstep.time, guard._feed.latest)

    commands = arms["plain"].commands
    assert all(arm.commands == commands for arm in arms.values())
    assert from_trajectory(commands[-1]).knots[-1, 0, 0] == pytest.approx(0.01, abs=1e-4)
    assert any(any(point.velocities) for command in commands for point in command.points)
    assert not any(any(command.points[-1].velocities) for command in commands)


def test_whole_numbers_do_for_real_ones_at_the_start_and_later(lockstep):
    arm = lockstep.add(NodeSpec("arm"), {"gain": 50, "offset": [0, 0]}, Arm)
    assert repr((arm.settings.gain, arm.settings.offset)) == "(50.0, (0.0, 0.0))"

    arm.reconfigure = lambda _: None
    changes = [Parameter("gain", value=0.5), Parameter("offset", value=[2, 3])]
    assert all(result.successful for result in arm.set_parameters(changes))
    assert repr((arm.settings.gain, arm.settings.offset)) == "(0.5, (2.0, 3.0))"


def with_continuous_joints(folder, name, joints):
    robot = load_robot(name)
    pattern = rf'(<joint name="(?:{joints})" type=)"revolute"'
    urdf, count = re.subn(pattern, r'\1"continuous"', robot.urdf)
    assert count == joints.count("|") + 1
    (folder / "robot.urdf").write_text(urdf)
    (folder / "robot.yaml").write_text(
        re.sub("urdf: .*", "urdf: robot.urdf", robot.path.read_text())
    )
    return str(folder / "robot.yaml")


@pytest.mark.long
def test_a_humanoid_with_continuous_joints_returns_a_shot(tmp_path):
    joints = "right_wrist_yaw|right_shoulder_yaw|waist_yaw|neck_yaw|left_hip_yaw"
    robot = with_continuous_joints(tmp_path, "humanoid", joints)
    with Simulation(table_tennis.graph(robot, shots=1, pairs="hung")) as simulation:
        simulation.run_for(8.0, lambda: simulation.finished)
        result = simulation.result()
    assert (result["returns"], result["falls"], result["limit_violations"]) == (1, 0, 0)


def test_a_camera_on_the_wall_clock_is_named_and_its_frames_are_not_used(lockstep):
    parameters = {"image_timeout": 0.3}
    lockstep.add(NodeSpec("hanoi_planner.nodes.hanoi_perception"), parameters)
    camera = lockstep.add(NodeSpec("camera"), {}, Arm)
    outlets = [
        camera.advertise(Image, "camera/image_raw"),
        camera.advertise(CameraInfo, "camera/camera_info"),
    ]
    caller = Caller(camera, CalibrateHandEye, "calibrate_hand_eye")
    lockstep.connect()
    task = camera.executor.create_task(caller.call, CalibrateHandEye.Goal())
    camera.wake()

    header = Header(stamp=to_stamp(1.7e9))
    for _ in range(80):
        lockstep.tick(lambda: [o.publish(o.publisher.msg_type(header=header)) for o in outlets])

    assert "ahead: the camera is on another clock" in task.result().result.reason


def test_rviz_is_given_the_description_and_every_links_pose_under_a_drivers_names(lockstep):
    display = NodeSpec("eyehand.nodes.robot_display")
    lockstep.add(display, ROBOT | {"driver.joints.joint_a1": "A1"})
    arm, descriptions = lockstep.add(NodeSpec("arm"), {}, Arm), []
    arm.subscribe(String, "model/robot_description", descriptions.append, LATCHED)
    frames, position = TransformBuffer(arm), arm.robot.home + 0.01
    lockstep.connect()

    state = JointState(name=["A1", *arm.robot.joints[1:]], position=position.tolist())
    lockstep.tick(lambda: arm._states.publish(state))

    assert descriptions[0].data == arm.robot.urdf
    model = RobotModel(arm.robot)
    for link in arm.robot.links:
        assert frames.lookup("world", f"model/{link}") == pytest.approx(model.pose(position, link))
