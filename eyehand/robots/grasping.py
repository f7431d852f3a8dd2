"""Drafting an arm's profile for the Tower of Hanoi, and trying one in thought."""

from dataclasses import asdict, replace
from functools import partial

import numpy as np

from eyehand.robots.anatomy import Joints
from eyehand.robots.basics import add_frame, draft_drives, draft_home, draft_limits
from eyehand.robots.bolted import find_arm, find_flange, lock_all_but, postures_for
from eyehand.robots.draft import ProfileDraft, frame_entry, patterns
from eyehand.robots.hands import measure_hand
from eyehand.robots.survey import UP, RobotSurvey
from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.hanoi.profile import ArmProfile, Gripper
from eyehand_core.hanoi.toy import ABSENT, Toy, load_toy
from eyehand_core.robot import Robot
from eyehand_core.robot.simple_gripper import FINGER_JOINT
from hanoi_planner.board import PuzzleBoard
from hanoi_planner.grasps import FINGER_GAP_M, tilt_of
from hanoi_planner.motion.arm import OWNER, GraspingArm
from hanoi_planner.motion.planner import MotionPlanner
from hanoi_planner.outcome import TaskError
from hanoi_planner.perception.board_pose import pose_from_vector
from hanoi_planner.rehearsal import rehearse, rehearse_calibration

ACCELERATION_RAD_S2 = 8.0
TOP_SPEED_RAD_S = 2.0
USUAL_BOARD_DISTANCE_M = 0.58
# What is tried, in this order: the board's distance along x, and the tool's height over it at home.
PLACES_M = (
    (USUAL_BOARD_DISTANCE_M, 0.27),
    (0.5, 0.27),
    (0.42, 0.22),
    (0.35, 0.18),
    (0.3, 0.18),
    (0.7, 0.27),
    (0.85, 0.27),
)
# Where about that a board is tried: x and y in m, and yaw in rad.
BOARD_SHIFTS = ((0.04, 0.03, 0.26), (0.04, -0.03, -0.26), (-0.05, 0.0, 0.0))
HOME_OPENING_SHARE = 0.85
MOST_HOMES_TRIED = 4
TRIED_DISKS = 3
FORWARD = np.array([1.0, 0.0, 0.0])
# Of a finger's drive, as felt at the fingertip. A stiff one grips as hard as its effort allows.
FINGER_ARMATURE_KG = 4.0
FINGER_SPEED_M_S = 0.1
MOST_FINGER_FORCE_N = 40.0


def draft_grasping_arm(draft: ProfileDraft) -> None:
    """Complete a draft for an arm with a parallel gripper, its own or a simple one."""
    whole = RobotSurvey(draft.robot())
    arm = find_arm(whole)
    finger = _draft_hand(draft, whole, arm)
    lock_all_but(draft, whole, (*arm, finger))
    controllers = {
        "arm_controller": {"type": "trajectory", "joints": patterns(arm)},
        "gripper_controller": {"type": "position", "joints": patterns([finger])},
    }
    draft.guess("controllers", controllers, "the names of the driver's ros2_control controllers.")
    draft.state(f"owners.{OWNER}", patterns([*arm, finger]))
    base = whole.points(whole.zero, whole.tree.links_of_body(whole.robot.root_link))
    table_height = round(float(base[:, 2].min()), 2) if len(base) else 0.0
    draft.guess("arm.table_height", table_height, "the table's top: the underside of the base.")
    draft.state(
        "arm.obstacles", {}, "Boxes to keep clear of, as `lamp: {centre: [...], size: [...]}`."
    )
    survey = RobotSurvey(draft.robot())
    gripper = survey.robot.section("gripper", Gripper)
    lever = gripper.stroke / 2 / abs(gripper.open - gripper.closed)
    speeds = {finger: FINGER_SPEED_M_S / lever}
    draft_limits(
        draft,
        survey,
        ACCELERATION_RAD_S2,
        TOP_SPEED_RAD_S,
        speeds,
        {finger: MOST_FINGER_FORCE_N * lever},
    )
    draft_drives(draft, survey, {finger: FINGER_ARMATURE_KG * lever**2})
    _draft_home(draft, RobotSurvey(draft.robot()), arm)


def _draft_hand(draft: ProfileDraft, survey: RobotSurvey, arm: Joints) -> str:
    """Describe the arm's gripper, or give it one. Return the joint that drives the fingers."""
    flange, face = find_flange(survey, arm)
    hand = measure_hand(survey, arm, face[:3, 2])
    if hand is None:
        comment = (
            "the URDF has no parallel gripper, so this adds one. Its stroke, finger_length, speed, "
            "force and mass can be given too."
        )
        draft.guess(
            "simple_gripper", frame_entry(flange, survey.pose(survey.zero, flange), face), comment
        )
        return FINGER_JOINT
    comment = "between the fingertips: z out of the hand, y along the fingers' travel."
    draft.state("arm.tool", add_frame(draft, survey, "tool", hand.palm, hand.tool, comment))
    comment = "where the marker of `eyehand template hanoi` is stuck on, z out of it."
    draft.state("arm.marker", add_frame(draft, survey, "marker", hand.palm, hand.marker, comment))
    draft.guess("gripper", asdict(hand.gripper), "measured on the fingers' collision shapes.")
    return hand.gripper.joint


def _draft_home(draft: ProfileDraft, survey: RobotSurvey, arm: Joints) -> None:
    """Choose a place for the board and a home above it, from which the puzzle can be solved."""
    robot = survey.robot
    profile = robot.section("arm", ArmProfile)
    gripper = robot.section("gripper", Gripper)
    finger = robot.indices([gripper.joint])
    toy = load_toy("pegs")

    def errors(goal: Array, positions: Array) -> Array:
        tool = survey.pose(positions, profile.tool)
        facing = survey.pose(positions, profile.marker)[:3, 2] - FORWARD
        return np.hstack([tool[:3, 3] - goal, tool[:3, 2] + UP, facing])

    refusal = "no posture points the tool down over it"
    for distance, height in PLACES_M:
        goal = np.array([distance, 0.0, profile.table_height + height])
        for home in postures_for(survey, arm, partial(errors, goal))[:MOST_HOMES_TRIED]:
            home[finger] = gripper.position(HOME_OPENING_SHARE * gripper.stroke)
            try:
                try_puzzle(replace(robot, home=home), toy, distance)
            except TaskError as error:
                refusal = str(error)
                continue
            comment = (
                f"the tool points down, over a board {distance} m along x, and the marker faces x."
            )
            draft_home(draft, survey, home, comment)
            if distance != USUAL_BOARD_DISTANCE_M:
                comment = "the arm does not serve a board at the usual distance."
                draft.guess("parameters.hanoi_simulator.board_distance", distance, comment)
            return
    raise InputError(f"{robot.profile.urdf}: found no place for the board; for one, {refusal}")


def disks_that_fit(robot: Robot, toy: Toy) -> int:
    """Return how many of a toy's disks the gripper opens wide enough for."""
    stroke = robot.section("gripper", Gripper).stroke
    return sum(disk.width + 2 * FINGER_GAP_M <= stroke for disk in toy.disks)


def try_puzzle(robot: Robot, toy: Toy, distance: float) -> list[float]:
    """Plan a calibration, and solves with the board a little off. Return the grasps' tilts in rad.

    Raises `TaskError` as the real ones would.
    """
    planner = MotionPlanner(GraspingArm(robot))
    rehearse_calibration(planner, toy)
    disks = min(max(disks_that_fit(robot, toy), 1), TRIED_DISKS)
    height = planner.arm.profile.table_height + toy.board_size[2]
    tilts = []
    for x, y, yaw in BOARD_SHIFTS:
        pose = pose_from_vector(np.array([distance + x, y, height, 0.0, 0.0, yaw]))
        board = PuzzleBoard(toy, pose, ("A" * disks).ljust(len(toy.disks), ABSENT))
        tilts += [tilt_of(grasp.rotation) for grasp, _ in rehearse(planner, board, "C")]
    return tilts
