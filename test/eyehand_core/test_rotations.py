"""The compiled rotations and poses against Pinocchio's, and the plain ones against SciPy's."""

import numpy as np
import pinocchio as pin
import pytest
from scipy.spatial.transform import Rotation

from eyehand_core import rotations
from eyehand_core.geometry import pose_of_rpy, xyzw_of

RANDOM = np.random.default_rng(0)
TURNS = [np.zeros(3), np.array([1e-10, 0.0, 0.0]), *RANDOM.uniform(-0.8, 0.8, (20, 3))]
POSES = [pin.SE3(pin.exp3(turn), RANDOM.normal(size=3)) for turn in TURNS]


def test_turns_and_angles_agree_with_pinocchio():
    for turn in TURNS:
        rotation = np.ascontiguousarray(pin.exp3(turn))
        assert rotations.exp3(tuple(turn)) == pytest.approx(rotation, abs=1e-12)
        assert rotations.log3(rotation) == pytest.approx(turn, abs=1e-12)
        rpy = pin.rpy.matrixToRpy(rotation)
        assert rotations.roll_pitch_yaw(rotation) == pytest.approx(rpy, abs=1e-12)
        xyzw = 3.0 * pin.Quaternion(rotation).coeffs()
        assert rotations.from_quaternion(*xyzw) == pytest.approx(rotation, abs=1e-12)


def test_poses_agree_with_pinocchio():
    for one, other in zip(POSES, POSES[1:] + POSES[-1:], strict=True):
        first, second = (np.ascontiguousarray(pose.homogeneous) for pose in (one, other))
        assert rotations.composed(first, second) == pytest.approx(first @ second)
        assert rotations.inverse(first) == pytest.approx(np.linalg.inv(first))
        halfway = pin.SE3.Interpolate(one, other, 0.5).homogeneous
        assert rotations.midway(first, second) == pytest.approx(halfway, abs=1e-9)


def test_a_pose_goes_to_a_quaternion_and_back_at_any_angle():
    half_turns = [np.pi * axis for axis in np.eye(3)]
    offset = np.ascontiguousarray(POSES[-1].homogeneous)
    for turn in [*half_turns, *np.random.default_rng(1).uniform(-3, 3, (50, 3))]:
        pose = pin.SE3(pin.exp3(turn), turn[::-1].copy())
        numbers = rotations.xyz_and_xyzw(np.eye(4), np.ascontiguousarray(pose.homogeneous))
        assert numbers == pytest.approx(pin.SE3ToXYZQUAT(pose), abs=1e-12)
        numbers = rotations.xyz_and_xyzw(offset, np.ascontiguousarray(pose.homogeneous))
        back = rotations.pose_between(numbers, numbers, 0.0)
        assert back == pytest.approx(offset @ pose.homogeneous, abs=1e-12)


def test_geometry_agrees_with_scipy_for_one_rotation_and_for_a_stack():
    turns = Rotation.from_rotvec([*np.pi * np.eye(3), *RANDOM.uniform(-3, 3, (200, 3))])
    matrices = turns.as_matrix()
    expected = Rotation.from_matrix(matrices).as_quat()
    assert xyzw_of(matrices) == pytest.approx(expected, abs=1e-12)
    for rpy in RANDOM.uniform(-4, 4, (20, 3)):
        pose = pose_of_rpy((1.0, 2.0, 3.0), rpy)
        assert pose[:3, :3] == pytest.approx(Rotation.from_euler("xyz", rpy).as_matrix())
        assert xyzw_of(pose) == pytest.approx(Rotation.from_matrix(pose[:3, :3]).as_quat())
