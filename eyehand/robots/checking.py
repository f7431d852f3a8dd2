"""Everything that `eyehand robot check` finds out about a profile."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eyehand.doctor.findings import Finding
from eyehand.robots.drawing import draw_robot
from eyehand.robots.fitness import NEEDS, inspect_task, is_meant_for
from eyehand.robots.inspection import inspect_robot, overlaps
from eyehand.robots.survey import RobotSurvey
from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.hanoi.profile import ArmProfile
from eyehand_core.humanoid import BodyProfile, Feet
from eyehand_core.registration import transform_points
from eyehand_core.robot.player import PlayerProfile

_RIM_ANGLES = np.linspace(0.0, 2 * np.pi, 24, endpoint=False)
_UNIT_CIRCLE = np.column_stack([np.cos(_RIM_ANGLES), np.sin(_RIM_ANGLES), 0 * _RIM_ANGLES])


@dataclass(frozen=True)
class RobotReport:
    """The findings, and for each task why the robot cannot do it, or nothing if it can."""

    findings: list[Finding]
    hindrances: dict[str, str]


def check_robot(survey: RobotSurvey, board: str) -> RobotReport:
    """Inspect a robot, and start the nodes of each task that its profile has a section for."""
    general = list(inspect_robot(survey))
    findings = list(general)
    hindrances = {}
    for task, needs in NEEDS.items():
        if not is_meant_for(survey.robot, task):
            hindrances[task] = f"the profile has no section {needs.section!r}"
            continue
        own = inspect_task(survey, task, board)
        findings += own
        errors = [each for each in own + general if each.level == "error"]
        hindrances[task] = errors[0].message if errors else ""
    return RobotReport(list(dict.fromkeys(findings)), hindrances)


def draw_profile(survey: RobotSurvey, path: Path) -> None:
    """Draw a robot with what its sections name. One that cannot be read is left out."""
    robot = survey.robot
    frames = list(robot.profile.frames)
    extras: dict[str, Array] = {}

    def outline(link: str, points: Array) -> None:
        extras[link] = transform_points(survey.pose(robot.home, link), points)

    with suppress(InputError):
        feet = robot.section("feet", Feet)
        for sole in feet.soles:
            outline(sole, feet.corners)
        frames += [*feet.soles, robot.section("body", BodyProfile).imu]
    with suppress(InputError):
        player = robot.section("table_tennis", PlayerProfile)
        outline(player.paddle, player.paddle_radius * _UNIT_CIRCLE)
        frames += [player.paddle, player.head, player.cup]
    with suppress(InputError):
        arm = robot.section("arm", ArmProfile)
        frames += [arm.tool, arm.marker] if is_meant_for(robot, "hanoi") else []
    known = [frame for frame in dict.fromkeys(frames) if frame in robot.links]
    at_fault = {link for pair in overlaps(survey) for link in pair}
    draw_robot(survey, known, extras, at_fault, path)
