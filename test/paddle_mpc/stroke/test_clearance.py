"""The playing arm's clearance from the limbs that the balance controller moves."""

import numpy as np
import pytest

from eyehand_core.ball import BallModel
from eyehand_core.robot import load_robot
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.shapes import capsules

MARGIN = 0.02
BACKHAND = [0.8, -0.1, -0.7, 0.2, 1.4, -1.4, 1.3, -0.3, 0.9]
LOW_FOREHAND = [0.0, 0.2, -0.6, -0.2, 0.0, -0.4, 0.0, 0.0, 0.0]


@pytest.fixture
def player():
    return Player(load_robot("humanoid"), BallModel(), MARGIN)


def paddle_gaps(player, postures, pose, link):
    """Return the distances between the paddle and a link, from the whole robot's kinematics."""
    [shape] = [shape for shape in capsules(player.whole) if shape.link == link]
    axis = np.linspace(*shape.ends, 30)
    gaps = []
    for posture in postures:
        pose[player.arm.chain.indices] = posture
        to_root = player.whole.pose(pose, link)
        points = axis @ to_root[:3, :3].T + to_root[:3, 3]
        gaps.append(np.linalg.norm(points - player.whole.pose(pose, "paddle")[:3, 3], axis=1).min())
    return np.array(gaps) - shape.radius - player.profile.paddle_radius


@pytest.mark.parametrize(
    ("link", "angles", "stroke", "told"),
    [
        ("right_thigh", {"right_hip_pitch": -1.5, "right_hip_roll": -0.5}, LOW_FOREHAND, True),
        ("left_forearm", {"left_shoulder_pitch": -0.9, "left_shoulder_yaw": -1.0}, BACKHAND, True),
        (
            "left_forearm",
            {"left_shoulder_pitch": -0.18, "left_shoulder_roll": 0.2},
            BACKHAND,
            False,
        ),
    ],
    ids=["a raised leg", "a tossing arm", "an arm that swings for balance without notice"],
)
def test_no_allowed_posture_touches_a_limb_that_has_left_home(player, link, angles, stroke, told):
    arm = player.arm
    pose = player.robot.home.copy()
    pose[player.robot.indices(angles)] = list(angles.values())
    postures = np.random.default_rng(0).normal(stroke, 0.25, (500, 9))
    touching = paddle_gaps(player, postures, pose, link) < -0.002
    if told:
        arm.clearance.take_pose(pose)
    allowed = arm.clearance.gaps(postures, None).min(axis=1) >= 0
    assert touching.sum() > 5
    assert allowed.sum() > 50
    assert not (allowed & touching).any()
