"""`eyehand robot check`."""

import dataclasses
import json
from pathlib import Path
from typing import Annotated

import typer

from eyehand.commands.doctor import print_findings
from eyehand.commands.run.options import JsonOption
from eyehand.doctor.findings import printable
from eyehand_core.errors import InputError


def command(
    profile: Annotated[str, typer.Argument(help="A profile's path, or a shipped robot.")],
    *,
    out: Annotated[
        Path | None, typer.Option(help="The picture to write.", show_default="NAME_check.png")
    ] = None,
    board: Annotated[str, typer.Option(help="For Hanoi: pegs, pads, or your own toy.")] = "pegs",
    as_json: JsonOption = False,
) -> None:
    """Check a profile, list the robot's tasks, and draw the robot."""
    from eyehand.robots.checking import check_robot, draw_profile
    from eyehand.robots.survey import RobotSurvey
    from eyehand.studies.plot import check_format
    from eyehand_core.hanoi.toy import load_toy
    from eyehand_core.robot import load_robot

    robot = load_robot(profile)
    load_toy(board)
    picture = out or Path(f"{robot.name}_check.png")
    check_format(picture)
    survey = RobotSurvey(robot)
    report = check_robot(survey, board)
    draw_profile(survey, picture)
    if as_json:
        findings = list(map(dataclasses.asdict, report.findings))
        tasks = {task: not hindrance for task, hindrance in report.hindrances.items()}
        typer.echo(json.dumps({"findings": findings, "tasks": tasks, "picture": str(picture)}))
    else:
        print_findings(report.findings)
        typer.echo(f"\n{robot.name}: {len(robot.joints)} joints, {survey.mass:.3g} kg")
        for task, hindrance in report.hindrances.items():
            typer.echo(printable(f"  {task:<14}{f'no: {hindrance}' if hindrance else 'yes'}"))
        typer.echo(f"wrote {picture}")
    errors = [finding for finding in report.findings if finding.level == "error"]
    if errors:
        raise InputError(printable(f"{robot.path}: {errors[0].subject}: {errors[0].message}"))
