"""The transform buffer."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eyehand_core.ros.transforms import TransformBuffer, transform_message


def pose(yaw, *position):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_euler("z", yaw).as_matrix(), position
    return matrix


@pytest.fixture
def buffer():
    buffer = TransformBuffer()
    buffer.add_static([transform_message("/world", "table", pose(0.5, 1, 2, 0))])
    buffer.add_static([transform_message("head", "eye", pose(-0.2, 0, 0.1, 0))])
    for time, yaw in ((5.02, -3.12), (5.0, 3.12)):
        buffer.add([transform_message("world", "head", pose(yaw, time, 0, 1), time)])
    return buffer


def test_it_interpolates_the_short_way_and_crosses_branches(buffer):
    eye_to_world = pose(np.pi, 5.01, 0, 1) @ pose(-0.2, 0, 0.1, 0)
    eye_to_table = np.linalg.inv(pose(0.5, 1, 2, 0)) @ eye_to_world
    assert buffer.lookup("table", "eye", 5.01) == pytest.approx(eye_to_table)
    assert buffer.lookup("eye", "table", 5.01) == pytest.approx(np.linalg.inv(eye_to_table))
    assert buffer.is_moving("table", "eye")
    assert not buffer.is_moving("head", "eye")


def test_it_never_guesses(buffer):
    assert buffer.lookup("world", "eye", 5.03) is None
    assert buffer.lookup("world", "eye", 4.99) is None
    assert buffer.lookup("world", "elsewhere") is None
    assert buffer.lookup("world", "head") == pytest.approx(pose(-3.12, 5.02, 0, 1))


def test_it_starts_again_when_the_clock_jumps_back(buffer):
    buffer.add([transform_message("world", "head", pose(0.0, 7, 0, 0), 1.0)])
    assert buffer.lookup("world", "head") == pytest.approx(pose(0.0, 7, 0, 0))


def test_a_loop_of_frames_does_not_hang(buffer):
    buffer.add_static([transform_message("table", "world", np.eye(4))])
    assert not buffer.connects("elsewhere", "eye")
