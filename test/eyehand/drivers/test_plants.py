"""Each shipped profile against a plant that is set up from the driver's source, not from it."""

import importlib.util
from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np
import pytest
from eyehand_msgs.action import MoveArm
from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory

from eyehand.drivers.attach import attach
from eyehand.drivers.calibration import calibrated
from eyehand.graphs import balance, hanoi, juggle
from eyehand.runtime.graph import NodeSpec
from eyehand.runtime.simulation import Simulation
from eyehand_core.ros.actions import Caller
from eyehand_core.ros.base import WARN, Node
from eyehand_core.ros.convert import seconds, to_trajectory, vector
from eyehand_core.trajectory import Spline
from hanoi_planner.motion.planner import MoveRequest
from hanoi_planner.nodes.messages import to_move_goal
from hanoi_planner.perception.hand_eye import save_camera_pose

pytestmark = pytest.mark.nodes

ARM, STATES = "arm_controller/joint_trajectory", "joint_states"
LBR_JOINTS = {f"joint_a{n}": f"lbr_A{n}" for n in range(1, 8)}
LBR_TOPICS = {STATES: "/lbr/joint_states", ARM: "/lbr/joint_trajectory_controller/joint_trajectory"}
LBR = {"lag": 0.1, "disconnects": True}


def with_plant(graph, topics, joints=None, **habits):
    plant = replace(
        graph.simulator,
        parameters={"imitate": habits},
        remappings=topics,
        driver={"joints": joints or {}},
    )
    return replace(graph, simulator=plant)


def tapped(simulation):
    stamps = defaultdict(list)

    def note(topic, message):
        stamps[topic].append(seconds(message.header.stamp) if hasattr(message, "header") else None)

    simulation.taps.append(note)
    return stamps


def rate(stamps):
    return round((len(stamps) - 1) / (stamps[-1] - stamps[0]))


def assert_sound(simulation):
    assert simulation.simulator.limit_violations == 0
    assert not [s.message for s in simulation.simulator.statuses.values() if s.level >= WARN]


@pytest.mark.parametrize(
    ("profile", "topics", "hertz"),
    [
        ("iiwa_ros2", {ARM: "/iiwa_arm_controller/joint_trajectory"}, 225),
        (
            "ros2_control",
            {
                ARM: "/joint_trajectory_controller/joint_trajectory",
                "gripper_controller/commands": "/forward_position_controller/commands",
            },
            100,
        ),
    ],
)
def test_an_arm_reaches_its_goal_at_full_pace(profile, topics, hertz):
    graph = with_plant(attach(replace(hanoi.graph(), goals=()), profile), topics, rate=hertz)
    with Simulation(graph) as simulation:
        stamps, operator = tapped(simulation), simulation.starters[0]
        caller, tool = Caller(operator, MoveArm, "move_arm"), simulation.simulator.data.body("tool")
        simulation.run_for(1.5)
        target = np.eye(4)
        target[:3, :3], target[:3, 3] = tool.xmat.reshape(3, 3), np.add(tool.xpos, (0.0, 0.3, 0.05))
        task = operator.executor.create_task(caller.call, to_move_goal(MoveRequest(target)))
        operator.wake()
        simulation.run_for(3.0, task.done)

        assert task.result().succeeded, task.result().result.reason
        assert np.linalg.norm(tool.xpos - target[:3, 3]) < 0.003
        assert rate(stamps["/joint_states"]) == hertz
        assert_sound(simulation)


@pytest.mark.long
def test_hanoi_is_solved_through_the_lagging_lbr_from_a_saved_calibration(tmp_path):
    has_action = importlib.util.find_spec("control_msgs")
    gripper = {"gripper_action": "/gripper_controller/gripper_cmd"} if has_action else {}
    graph = calibrated(hanoi.graph(start="AB", goal="B", calibrate=False), tmp_path)
    graph = attach(graph, "lbr,gripper_action" if has_action else "lbr")
    graph = with_plant(graph, LBR_TOPICS, LBR_JOINTS, **LBR, **gripper)
    with Simulation(replace(graph, nodes=()), autostart=False) as cell:
        save_camera_pose(tmp_path / "camera_in_world.yaml", cell.simulator.camera_to_world)
    with Simulation(graph) as simulation:
        stamps = tapped(simulation)
        simulation.run_for(20.0, lambda: simulation.finished)

        assert simulation.result() | {"solved": True, "collisions": 0} == simulation.result()
        assert rate(stamps["/lbr/joint_states"]) == 100
        assert "/joint_states" not in stamps
        assert_sound(simulation)


def test_the_lbr_plant_lags_rejects_our_names_and_cuts_the_connection_at_a_limit():
    graph = with_plant(replace(hanoi.graph(), nodes=()), LBR_TOPICS, LBR_JOINTS, **LBR)
    with Simulation(graph, autostart=False) as simulation:
        plant, [driver] = simulation.simulator, simulation.simulator.drivers
        commands, stamps = plant.advertise(JointTrajectory, LBR_TOPICS[ARM]), tapped(simulation)

        def send(joints, turn, duration):
            knots = np.tile(driver.servos.position[:7], (2, 1, 1))
            knots[1, 0, 6] += turn
            times = simulation.time + np.array([0.02, 0.02 + duration])
            commands.publish(to_trajectory(joints, Spline(times, knots), simulation.time))
            simulation.settle()

        send(LBR_JOINTS.keys(), 1.0, 1.0)
        simulation.run_for(0.1)
        assert "joints are not the controller's" in plant.statuses["arm_controller"].message
        send(LBR_JOINTS.values(), 1.0, 1.0)
        simulation.run_for(0.62)
        assert driver.servos.position[6] == pytest.approx(0.6 - 0.1, abs=0.01)
        send(LBR_JOINTS.values(), 3.0, 1.5)
        simulation.run_for(1.6)
        assert "joint_a7 has reached a limit" in plant.statuses["connection"].message
        assert stamps["/lbr/joint_states"][-1] < simulation.time - 0.1


def test_a_humanoid_balances_through_ros2_controls_broadcasters():
    topics = {
        "imu": "/imu_sensor_broadcaster/imu",
        "feet/left/wrench": "/left_force_torque_sensor_broadcaster/wrench",
        "feet/right/wrench": "/right_force_torque_sensor_broadcaster/wrench",
    }
    with Simulation(with_plant(attach(balance.graph(), "ros2_control"), topics)) as simulation:
        stamps = tapped(simulation)
        simulation.run_for(1.8)

        assert len(stamps["/joint_trajectory_controller/joint_trajectory"]) > 50
        assert stamps["/zmp"]
        assert stamps["/eyehand/tf"]
        assert not simulation.result()["falls"]
        assert_sound(simulation)


class CloudMaker(Node):
    """motion_capture_tracking's message: packed 32-bit floats, in a frame that it calls `world`."""

    @dataclass(frozen=True)
    class Parameters:
        pass

    def __init__(self, wiring):
        super().__init__(wiring)
        self._clouds = self.advertise(PointCloud2, "/pointCloud")
        self.subscribe(PoseArray, "/markers", self._on_markers)

    def _on_markers(self, markers):
        data = np.array([vector(pose.position) for pose in markers.poses], "<f4").tobytes()
        fields = [
            PointField(name=n, offset=4 * i, datatype=7, count=1) for i, n in enumerate("xyz")
        ]
        cloud = PointCloud2(fields=fields, data=data, point_step=12, row_step=len(data))
        cloud.header = Header(stamp=markers.header.stamp, frame_id="world")
        cloud.height, cloud.width = 1, len(markers.poses)
        self._clouds.publish(cloud)


@pytest.mark.long
def test_a_delta_calibrates_on_point_clouds_and_at_1_khz_juggles_from_that_file(tmp_path):
    topics = {STATES: "/fd/joint_states", "fd_controller/commands": "/fd/fd_controller/commands"}
    saving = calibrated(juggle.graph(bounces=2), tmp_path)
    graph = with_plant(attach(saving, "forcedimension,motion_capture_tracking"), topics)
    with Simulation(graph) as simulation:
        simulation.add(NodeSpec("cloud_maker"), {}, CloudMaker)
        simulation.connect()
        simulation.run_for(20.0, lambda: simulation.simulator.referee.ended_by)
        assert simulation.result()["bounces"] == 2

    reading = calibrated(juggle.graph(bounces=4, calibrate=False), tmp_path)
    topics |= {"markers": "/pointCloud"}
    graph = attach(reading, "forcedimension,vicon")
    with Simulation(with_plant(graph, topics, rate=1000, markers="point_cloud")) as simulation:
        stamps = tapped(simulation)
        simulation.run_for(8.0, lambda: simulation.simulator.referee.ended_by)

        assert simulation.result()["bounces"] == 4
        assert rate(stamps["/fd/joint_states"]) == 1000
        assert len(stamps["/fd/fd_controller/commands"]) <= simulation.ticks
        assert_sound(simulation)


def test_a_rehearsal_has_the_plant_of_the_drivers_source():
    rehearsed = attach(hanoi.graph(), "lbr", imitated=True).simulator
    assert rehearsed.parameters == {"imitate": LBR | {"rate": 100}}
    assert (rehearsed.remappings, rehearsed.driver["joints"]) == (LBR_TOPICS, LBR_JOINTS)
