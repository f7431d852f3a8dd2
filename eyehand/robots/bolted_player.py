"""Drafting a bolted arm's profile for table tennis."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from eyehand.robots.anatomy import Joints
from eyehand.robots.basics import add_frame, draft_drives, draft_home, draft_limits
from eyehand.robots.bolted import find_arm, find_flange, lock_all_but
from eyehand.robots.draft import ProfileDraft, patterns
from eyehand.robots.survey import RobotSurvey, pose_from_axes
from eyehand_core.ball import BallModel
from paddle_mpc.placement.search import STARTS, PlacementSearch, SearchRound
from paddle_mpc.placement.strikes import is_playable
from paddle_mpc.stroke.flight import PredictedFlight, exact_flight
from paddle_mpc.stroke.player import OWNER
from paddle_mpc.stroke.settings import PlannerSettings, SwingSettings

PADDLE = "paddle"
PADDLE_COMMENT = "the blade's centre, z out of its forehand face. Measure it on the real one."
# From the flange to the blade's centre.
PADDLE_REACH_M = 0.24
ACCELERATION_RAD_S2 = 10.0
TOP_SPEED_RAD_S = 7.0
# A bolted arm cannot tip, and is slower than a humanoid's, so it uses more of its limits.
SWING: dict[str, Any] = {
    "speed_share": 0.98,
    "effort_share": 0.95,
    "follow_through": 0.1,
    "recovery": 0.3,
    "asked_share": 0.9,
}
# The least and the most of an upright base's x, y, z, roll, pitch and yaw in `world`.
BASE_BOUNDS = np.array([[-2.8, -1.2, 0.2, 0.0, 0.0, 0.0], [-1.5, 1.2, 1.3, 0.0, 0.0, 0.0]])
# A shorter search than that of `eyehand robot place`, on shots like a person's in a rally:
# the least and the most of their position (m), velocity (m/s) and spin (rad/s).
SHOTS = 40
ROUNDS = (SearchRound(STARTS, 12, 0), SearchRound(8, SHOTS, 50), SearchRound(1, SHOTS, 150))
SHOT_BOUNDS = (
    (1.0, -0.2, 1.1, -6.3, -0.6, 0.0, 0.0, -60.0, 0.0),
    (1.5, 0.2, 1.25, -4.8, 0.6, 2.0, 0.0, 0.0, 0.0),
)
TARGET_M = np.array([0.8, 0.0])
REACTION_S = 0.12


def draft_bolted_player(draft: ProfileDraft, whole: RobotSurvey) -> None:
    """Complete a draft with a paddle, a place for the base, and a pose in which to wait."""
    arm = find_arm(whole)
    lock_all_but(draft, whole, arm)
    draft.state("table_tennis.paddle", _draft_blade(draft, whole, arm))
    draft.state("table_tennis.stance", BASE_BOUNDS.mean(axis=0)[:3])
    controller = {"arm_controller": {"type": "trajectory", "joints": patterns(arm)}}
    draft.guess("controllers", controller, "the name of the driver's ros2_control controller.")
    draft.state(f"owners.{OWNER}", patterns(arm))
    draft.guess(f"parameters.{OWNER}.swing", SWING, "how much of its limits a stroke uses.")
    survey = RobotSurvey(draft.robot())
    draft_limits(draft, survey, ACCELERATION_RAD_S2, TOP_SPEED_RAD_S)
    draft_drives(draft, survey, {})

    home = np.mean(survey.roomy_range(survey.robot.joints), axis=0)
    table = BallModel()
    settings = PlannerSettings(swing=SwingSettings(**SWING))
    robot = replace(draft.robot(), home=home)
    search = PlacementSearch(robot, settings, table, BASE_BOUNDS, TARGET_M, REACTION_S)
    [best] = search.finalists(list(islice(_shots(table), SHOTS)), 0, lambda _: None, ROUNDS)
    home[robot.indices(search.player.arm.chain.joints)] = best.ready
    draft_home(draft, survey, home, "the paddle waits behind the table, and faces the net.")
    comment = "where the root link is in `world`. `eyehand robot place` searches for longer."
    draft.guess("table_tennis.stance", best.profile.stance, comment)


def _draft_blade(draft: ProfileDraft, survey: RobotSurvey, arm: Joints) -> str:
    """Return the URDF's own paddle, or else a frame for one that is added to the flange."""
    if PADDLE in survey.tree.subtree(survey.tree.child_of(arm[-1])):
        return PADDLE
    flange, face = find_flange(survey, arm)
    out = face[:3, 2]
    blade = pose_from_axes(face[:3, 3] + PADDLE_REACH_M * out, out, face[:3, 0])
    return add_frame(draft, survey, PADDLE, flange, blade, PADDLE_COMMENT)


def _shots(table: BallModel) -> Iterator[PredictedFlight]:
    random = np.random.default_rng(0)
    while True:
        flight = exact_flight(random.uniform(*SHOT_BOUNDS), table)
        if is_playable(flight, table):
            yield flight
