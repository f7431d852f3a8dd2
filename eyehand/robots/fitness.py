"""Whether a robot can do each task: its nodes must start, and its frames must make sense."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from eyehand.doctor.findings import Finding, error, ok, warning
from eyehand.robots.grasping import USUAL_BOARD_DISTANCE_M, disks_that_fit, try_puzzle
from eyehand.robots.survey import UP, RobotSurvey
from eyehand.runs.api import simulate
from eyehand_core.ball import BallModel
from eyehand_core.errors import InputError
from eyehand_core.hanoi.profile import ArmProfile, Gripper
from eyehand_core.hanoi.toy import load_toy
from eyehand_core.humanoid import Feet
from eyehand_core.robot import Robot
from hanoi_planner.outcome import TaskError
from paddle_mpc.stroke.player import Player
from paddle_mpc.stroke.settings import SwingSettings

# A sole's frame should lie this near to the underside of its foot's shapes.
SOLE_TOLERANCE_M = 0.01
# At home the centre of mass should lie within this share of a sole's half length from its middle.
BALANCED_SHARE = 0.4
# A fingertip's shape should lie this near to the tool point, beyond half the stroke.
TOOL_TOLERANCE_M = 0.03
# The cosine of the largest angle between the marker's normal and the way to the camera.
LEAST_FACING = 0.5


def _hanoi(survey: RobotSurvey, board: str) -> Iterator[Finding]:
    robot = survey.robot
    profile = robot.section("arm", ArmProfile)
    gripper = robot.section("gripper", Gripper)
    tool = survey.pose(robot.home, profile.tool)
    hand = survey.tree.subtree(survey.tree.parent(survey.tree.child_of(robot.joint(gripper.joint))))
    tips = (survey.points(robot.home, hand) - tool[:3, 3]) @ tool[:3, 2]
    if len(tips) and abs(tips.max() - gripper.finger_reach) > TOOL_TOLERANCE_M:
        message = (
            f"the hand's shapes end {1e3 * tips.max():.0f} mm along the z axis of {profile.tool}"
        )
        yield error("arm.tool", message, "put it between the fingertips, with z out of the hand")
    if survey.pose(robot.home, profile.marker)[0, 2] < LEAST_FACING:
        message = f"the z axis of {profile.marker} does not face +x, where the simulated camera is"
        yield warning("arm.marker", message, "turn the hand in home, or that frame")
    toy = load_toy(board)
    simulator = robot.profile.parameters.get("hanoi_simulator", {})
    distance = float(simulator.get("board_distance", USUAL_BOARD_DISTANCE_M))
    try:
        steepest = np.degrees(max(try_puzzle(robot, toy, distance)))
    except TaskError as refusal:
        fix = "change home, arm.obstacles, gripper or parameters.hanoi_simulator.board_distance"
        yield error("hanoi", f"with the board {distance:g} m away, {refusal}", fix)
    else:
        taken = f"{disks_that_fit(robot, toy)} of the {len(toy.disks)} disks"
        grasps = f"tilted by up to {steepest:.0f} degrees" if round(steepest) else "upright"
        yield ok("hanoi", f"the gripper takes {taken}, {grasps}")


def _stance(survey: RobotSurvey, _: str) -> Iterator[Finding]:
    robot = survey.robot
    feet = robot.section("feet", Feet)
    soles = [survey.pose(robot.home, sole) for sole in feet.soles]
    for name, sole in zip(feet.soles, soles, strict=True):
        foot = survey.points(robot.home, survey.tree.links_of_body(name))
        height = ((foot - sole[:3, 3]) @ sole[:3, 2]).min() if len(foot) else 0.0
        if abs(height) > SOLE_TOLERANCE_M:
            message = f"the foot's shapes begin {1e3 * height:.0f} mm along the z axis of {name}"
            yield warning("feet.soles", message, "put it on the underside, with z up")
    length, width = feet.size
    if width > length:
        fix = "give the length first; if it is, see whether the picture has the shapes turned"
        yield warning(
            "feet.size", f"the soles are {width:g} m wide and only {length:g} m long", fix
        )
    middle = np.mean(soles, axis=0)
    centre = (survey.centre_of_mass(robot.home) - middle[:3, 3]) @ middle[:3, :3]
    half_length = length / 2
    if centre @ UP <= 0:
        yield error("feet.soles", "their z axes point away from the body", "turn them to point up")
    elif abs(centre[0]) > BALANCED_SHARE * half_length:
        level = error if abs(centre[0]) > half_length else warning
        message = (
            f"the centre of mass is {1e3 * abs(centre[0]):.0f} mm "
            f"{'before' if centre[0] > 0 else 'behind'} the middle of soles that reach "
            f"{1e3 * half_length:.0f} mm"
        )
        yield level("home", message, "pitch the hips and the ankles by opposite angles")


def _ready_pose(survey: RobotSurvey, _: str) -> Iterator[Finding]:
    player = Player(survey.robot, BallModel(), SwingSettings.margin)
    clearance = player.arm.clearance
    [gaps] = clearance.gaps(player.arm.chain.home[None], player.root_to_world)
    if gaps.min() < 0:
        link = clearance.links[gaps.argmin()]
        message = (
            f"when ready, {link} is {-1e3 * gaps.min():.0f} mm too near the table, a post or a box"
        )
        yield error("table_tennis.stance", message, "change it, table_tennis.ready or home")


def _nothing_more(_survey: RobotSurvey, _board: str) -> Iterator[Finding]:
    return iter(())


class _Needs(NamedTuple):
    section: str
    """Of the profile. Without it the robot is not meant for the task."""
    inspect: Callable[[RobotSurvey, str], Iterator[Finding]]
    options: tuple[tuple[str, object], ...] = ()


NEEDS = {
    "hanoi": _Needs("gripper", _hanoi),
    "balance": _Needs("feet", _stance, (("test", "push"),)),
    "walk": _Needs("feet", _stance, (("to", (1.0, 0.0, 0.0)),)),
    "table-tennis": _Needs("table_tennis", _ready_pose),
    "juggle": _Needs("juggling", _nothing_more),
}


def is_meant_for(robot: Robot, task: str) -> bool:
    """Tell whether a profile has the section that a task needs."""
    return NEEDS[task].section in robot.sections


def inspect_task(survey: RobotSurvey, task: str, board: str) -> list[Finding]:
    """Return what stands in the way of a task. `board` is the toy, for Hanoi."""
    robot = survey.robot
    needs = NEEDS[task]
    try:
        with simulate(task, robot=str(robot.path), **dict(needs.options)):
            pass
        return list(needs.inspect(survey, board))
    except InputError as refusal:
        return [error(task, str(refusal).replace(f"{robot.path}: ", ""), "")]
