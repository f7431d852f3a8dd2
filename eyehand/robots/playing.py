"""Drafting a profile for table tennis: a humanoid's, or a bolted arm's."""

import numpy as np

from eyehand.robots.anatomy import Anatomy, has_legs
from eyehand.robots.basics import add_frame
from eyehand.robots.bolted import FEWEST_JOINTS
from eyehand.robots.bolted_player import PADDLE, PADDLE_COMMENT, draft_bolted_player
from eyehand.robots.draft import ProfileDraft, by_joint, patterns
from eyehand.robots.standing import ELBOW, draft_humanoid
from eyehand.robots.survey import UP, RobotSurvey, pose_from_axes, unit
from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.humanoid import RIGHT, Feet
from eyehand_core.robot.player import PlayerProfile

# From a wrist to the blade's centre, and from the end of a hand to the blade's rim.
GRIP_LENGTH_M = 0.15
GRIP_GAP_M = 0.01
# Where a humanoid's playing shoulder is to be, in `world`.
SHOULDER_M = np.array([-1.73, -0.1, 1.28])
# Its ready paddle, from that shoulder: forward, left and up, in lengths of the arm with the paddle.
READY_PLACE = np.array([0.6, -0.08, -0.34])
# Where its forehand face then looks: between the two strokes' attitudes.
READY_NORMAL = np.array([-0.65, 0.55, -0.5])
READY_ELBOW_SPREAD_RAD = 0.65
STROKE_ACCELERATION_RAD_S2 = 150.0
# The weights of those two directions and of the joints' angles, against the paddle's place in m.
DIRECTION_WEIGHT = 0.1
REST_WEIGHT = 0.03
# How far a head that cannot turn looks down.
FIXED_GAZE_RAD = 0.15


def draft_player(draft: ProfileDraft) -> None:
    """Complete a draft for a humanoid if the robot has legs, or else for a bolted arm."""
    survey = RobotSurvey(draft.robot())
    if has_legs(survey):
        _draft_humanoid_player(draft, draft_humanoid(draft))
    else:
        draft_bolted_player(draft, survey)


def _draft_humanoid_player(draft: ProfileDraft, anatomy: Anatomy) -> None:
    arm = anatomy.arms[RIGHT]
    survey = RobotSurvey(draft.robot())
    if len(anatomy.waist + arm) < FEWEST_JOINTS or len(arm) <= ELBOW + 1:
        raise InputError(
            f"{survey.robot.profile.urdf}: {len(anatomy.waist + arm)} joints move the right hand, "
            f"and strokes need {FEWEST_JOINTS}"
        )
    home = survey.robot.home
    hand = survey.tree.child_of(arm[-1])
    wrist = survey.origin(home, arm[-1])
    out = unit(wrist - survey.origin(home, arm[ELBOW]))
    fingertips = ((survey.points(home, survey.tree.subtree(hand)) - wrist) @ out).max(initial=0.0)
    grip = max(GRIP_LENGTH_M, fingertips + GRIP_GAP_M + PlayerProfile.paddle_radius)
    blade = pose_from_axes(wrist + grip * out, out, anatomy.left - out * (anatomy.left @ out))
    paddle = PADDLE
    if paddle not in survey.tree.subtree(hand):
        paddle = add_frame(draft, survey, PADDLE, hand, blade, PADDLE_COMMENT, home)
    draft.state("table_tennis.paddle", paddle)
    accelerations = dict.fromkeys(patterns(anatomy.waist + arm), STROKE_ACCELERATION_RAD_S2)
    draft.state("limits.acceleration", draft.content["limits"]["acceleration"] | accelerations)
    draft.state("table_tennis.head", _draft_head(draft, survey, anatomy))

    shoulder = survey.origin(home, arm[1])
    sole = survey.pose(home, survey.robot.section("feet", Feet).soles[RIGHT])[:3, 3]
    x, y, z = SHOULDER_M - [
        shoulder @ anatomy.forward,
        shoulder @ anatomy.left,
        (shoulder - sole) @ UP,
    ]
    comment = "x and y of the point under the root link, and the height of a platform to stand on."
    draft.guess("table_tennis.stance", np.round([x, y, max(z, 0.0)], 2), comment)
    ready = _ready_pose(RobotSurvey(draft.robot()), anatomy, paddle)
    # From a hanging arm, the paddle's way up would lead through the table.
    comment = "knees bent and soles flat. The right arm is ready, its paddle above the table. rad."
    draft.guess("home", draft.content["home"] | by_joint(ready), comment)


def _draft_head(draft: ProfileDraft, survey: RobotSurvey, anatomy: Anatomy) -> str:
    """Add the frame on which the head's cameras sit, and return its name."""
    zero = survey.zero
    carriers = anatomy.waist + anatomy.neck
    head = survey.tree.child_of(carriers[-1]) if carriers else survey.robot.root_link
    origin = survey.pose(zero, head)[:3, 3]
    gaze = anatomy.forward
    if not anatomy.neck:
        shoulder = survey.origin(zero, anatomy.arms[RIGHT][0])
        origin = origin + UP * ((shoulder - origin) @ UP)
        gaze = np.cos(FIXED_GAZE_RAD) * gaze - np.sin(FIXED_GAZE_RAD) * UP
    pose = pose_from_axes(origin, gaze, np.cross(gaze, anatomy.left))
    return add_frame(
        draft, survey, "head", head, pose, "the head's cameras sit on it, and look along x."
    )


def _ready_pose(survey: RobotSurvey, anatomy: Anatomy, paddle: str) -> dict[str, float]:
    arm = anatomy.arms[RIGHT]
    home = survey.robot.home
    indices = survey.robot.indices(arm)
    shoulder = survey.origin(home, arm[1])
    elbow = survey.origin(home, arm[ELBOW])
    blade_at_home = survey.pose(home, paddle)[:3, 3]
    length = np.linalg.norm(elbow - shoulder) + np.linalg.norm(blade_at_home - elbow)
    axes = np.array([anatomy.forward, anatomy.left, UP])
    goal = shoulder + length * READY_PLACE @ axes
    spread = -np.sin(READY_ELBOW_SPREAD_RAD) * anatomy.left - np.cos(READY_ELBOW_SPREAD_RAD) * UP

    def errors(positions: Array) -> Array:
        blade = survey.pose(positions, paddle)
        upper_arm = unit(survey.origin(positions, arm[ELBOW]) - shoulder)
        return np.hstack(
            [
                blade[:3, 3] - goal,
                DIRECTION_WEIGHT * (blade[:3, 2] - READY_NORMAL @ axes),
                DIRECTION_WEIGHT * (upper_arm - spread),
                REST_WEIGHT * (positions - home)[indices],
            ]
        )

    return dict(zip(arm, survey.solve(home, arm, errors)[indices].tolist(), strict=True))
