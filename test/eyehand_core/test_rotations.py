"""The compiled rotations and poses against Pinocchio's."""

import numpy as np
import pinocchio as pin
import pytest

from eyehand_core import rotations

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
