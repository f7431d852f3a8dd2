"""Arms under their makers' names, against plants that are set up from the drivers' sources."""

import importlib.util
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
from eyehand_msgs.action import MoveArm, MoveGripper

from eyehand.drivers.attach import attach
from eyehand.drivers.profile import driver_paths
from eyehand.graphs import hanoi
from eyehand.runtime.simulation import Simulation
from eyehand_core.errors import InputError
from eyehand_core.paths import package_share
from eyehand_core.robot import load_robot
from eyehand_core.ros.actions import Caller
from eyehand_core.ros.base import WARN
from hanoi_planner.motion.planner import MoveRequest
from hanoi_planner.nodes.messages import to_move_goal

pytestmark = pytest.mark.nodes

ARM = "arm_controller/joint_trajectory"
LBR_JOINTS = [f"lbr_A{n}" for n in range(1, 8)]
FR3_JOINTS = [f"fr3_joint{n}" for n in range(1, 8)]
UR_JOINTS = [
    f"{name}_joint"
    for name in ("shoulder_pan", "shoulder_lift", "elbow", "wrist_1", "wrist_2", "wrist_3")
]
KNUCKLE = "robotiq_85_left_knuckle_joint"
ROBOTIQ = {"gripper_action": "/robotiq_gripper_controller/gripper_cmd"}
FRANKA_HAND = {
    "gripper_action": "/franka_gripper/gripper_action",
    "gripper_type": "GripperCommand",
    "gripper_rate": 15.0,
    "gripper_preempts": False,
}
# By the arm's profile: its joints, its topics and its habits.
ARMS = {
    "lbr": (
        LBR_JOINTS,
        {
            "joint_states": "/lbr/joint_states",
            ARM: "/lbr/joint_trajectory_controller/joint_trajectory",
        },
        {"rate": 100, "lag": 0.1, "disconnects": True},
    ),
    "ur": (
        UR_JOINTS,
        {ARM: "/scaled_joint_trajectory_controller/joint_trajectory"},
        {"rate": 500, "lag": 0.035},
    ),
    "franka": (
        FR3_JOINTS,
        {
            "joint_states": "/franka/joint_states",
            ARM: "/fr3_arm_controller/joint_trajectory",
            "gripper/joint_states": "/franka_gripper/joint_states",
        },
        {"rate": 1000},
    ),
}


def renamed_iiwa(folder, joints):
    """Our iiwa with a maker's joint names. For six of them, its third joint is locked."""
    robot = load_robot("iiwa14")
    ours = [f"joint_a{n}" for n in range(1, 8) if n != 3 or len(joints) == 7]
    profile = re.sub("urdf: .*", "urdf: arm.urdf", robot.path.read_text())
    profile = re.sub(r'"joint_a\*": 8', '"*": 8', profile)
    profile = re.sub(r"frames:\n(  .*\n)+", "", profile)
    profile = re.sub(r"armature: .*", 'armature: {"*": 2.0}', profile)
    profile = profile.replace('"joint_a*"', ", ".join(ours))
    if len(joints) == 6:
        profile += "locked_joints: [joint_a3]\n"
    names = dict(zip(ours, joints, strict=True))
    for name, text in {"arm.urdf": robot.urdf, "arm.yaml": profile}.items():
        (folder / name).write_text(re.sub(r"joint_a\d", lambda m: names.get(m[0], m[0]), text))
    return str(folder / "arm.yaml")


def move_and_grip(robot, profiles, gripper):
    """Move the tool and the fingers through the profiles, and check that both arrive."""
    joints, topics, habits = ARMS[profiles.partition(",")[0]]
    assert list(load_robot(robot).controllers["arm_controller"].joints) == joints
    graph = attach(replace(hanoi.graph(robot), goals=()), profiles)
    plant = replace(graph.simulator, parameters={"imitate": habits | gripper}, remappings=topics)
    with Simulation(replace(graph, simulator=plant)) as simulation:
        operator = simulation.starters[0]
        arm = Caller(operator, MoveArm, "move_arm")
        hand = Caller(operator, MoveGripper, "move_gripper")

        def call(caller, goal):
            task = operator.executor.create_task(caller.call, goal)
            operator.wake()
            simulation.run_for(4.0, task.done)
            assert task.result().succeeded, task.result().result.reason
            return task.result().result

        simulation.run_for(1.5)
        tool = simulation.simulator.data.body("tool")
        target = np.eye(4)
        target[:3, :3] = tool.xmat.reshape(3, 3)
        target[:3, 3] = np.add(tool.xpos, (0.0, 0.15, 0.05))
        call(arm, to_move_goal(MoveRequest(target)))
        assert np.linalg.norm(tool.xpos - target[:3, 3]) < 0.003
        assert call(hand, MoveGripper.Goal(opening=0.04)).opening == pytest.approx(0.04, abs=0.002)
        assert simulation.simulator.limit_violations == 0
        assert not [s.message for s in simulation.simulator.statuses.values() if s.level >= WARN]


@pytest.mark.parametrize(
    ("arm", "hand", "gripper"),
    [
        ("lbr", "robotiq", ROBOTIQ),
        ("ur", "robotiq", ROBOTIQ),
        ("franka", "franka_hand", FRANKA_HAND),
    ],
)
def test_a_robot_with_the_maker_s_joint_names_moves_and_grips(tmp_path, arm, hand, gripper):
    robot = renamed_iiwa(tmp_path, ARMS[arm][0])
    if importlib.util.find_spec("control_msgs"):
        move_and_grip(robot, f"{arm},{hand}", gripper)
    else:
        move_and_grip(robot, arm, {})


@pytest.mark.parametrize(
    ("robot", "packages", "profiles", "gripper", "finger"),
    [
        ("lbr_iiwa14", ["lbr", "robotiq"], "lbr,robotiq", ROBOTIQ, KNUCKLE),
        ("ur5e", ["ur", "robotiq"], "ur,robotiq", ROBOTIQ, KNUCKLE),
        ("fr3", ["franka"], "franka,franka_hand", FRANKA_HAND, "fr3_finger_joint1"),
    ],
)
def test_a_maker_s_own_description_moves_and_grips(robot, packages, profiles, gripper, finger):
    pytest.importorskip("control_msgs.action")
    try:
        for package in packages:
            package_share(f"{package}_description")
    except InputError as error:
        pytest.skip(str(error))
    assert load_robot(robot).controllers["gripper_controller"].joints == (finger,)
    move_and_grip(robot, profiles, gripper)


def test_the_lbr_profile_and_a_copy_of_it_rename_nothing_in_the_driver_s_own_urdf(tmp_path):
    graph = hanoi.graph(renamed_iiwa(tmp_path, LBR_JOINTS))
    copy = shutil.copy(driver_paths("lbr")[0], tmp_path / "mine.yaml")
    for profile in ("lbr", str(copy)):
        rehearsal = attach(graph, profile, imitated=True)
        assert not any(node.driver["joints"] for node in (rehearsal.simulator, *rehearsal.nodes))


@pytest.mark.parametrize(
    ("profiles", "gripper"), [("ur,robotiq", ROBOTIQ), ("franka,franka_hand", FRANKA_HAND)]
)
def test_a_rehearsal_has_the_plant_of_the_drivers_sources(profiles, gripper):
    _, topics, habits = ARMS[profiles.partition(",")[0]]
    plant = attach(hanoi.graph(), profiles, imitated=True).simulator
    assert plant.parameters["imitate"].items() >= (habits | gripper).items()
    assert plant.remappings.items() >= topics.items()
