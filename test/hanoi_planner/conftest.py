"""Arms and boards for the Hanoi tests."""

import numpy as np
import pytest

from eyehand_core.errors import InputError
from eyehand_core.hanoi.toy import load_toy
from eyehand_core.paths import package_share
from eyehand_core.robot import load_robot
from hanoi_planner.board import PuzzleBoard
from hanoi_planner.motion.arm import GraspingArm
from hanoi_planner.motion.planner import MotionPlanner
from hanoi_planner.perception.board_pose import pose_from_vector


@pytest.fixture(scope="session")
def planner():
    return MotionPlanner(GraspingArm(load_robot("iiwa14")))


@pytest.fixture(scope="session")
def arm(planner):
    return planner.arm


@pytest.fixture(scope="session")
def panda():
    try:
        package_share("example-robot-data")
    except InputError:
        pytest.skip("example-robot-data is not installed")
    return load_robot("panda")


@pytest.fixture(scope="session")
def make_board():
    def make(arrangement, x=0.58, yaw=0.1, toy="pegs"):
        pose = pose_from_vector(np.array([x, 0.02, 0.015, 0.0, 0.0, yaw]))
        return PuzzleBoard(load_toy(toy), pose, arrangement.ljust(6, "-"))

    return make
