"""`eyehand run balance`."""

from typing import Annotated, Literal

import typer

from eyehand.commands.run.options import RobotOption, run_command
from eyehand.commands.run.table_tennis import ControllerOption
from eyehand.graphs.balance import graph
from eyehand.runs.task import Task
from eyehand_core.errors import InputError


def task(
    _seed: int,
    *,
    test: Annotated[
        Literal["strokes", "push"], typer.Option(help="Practice strokes, or a push.")
    ] = "strokes",
    controller: ControllerOption = None,
    strokes: Annotated[int, typer.Option(min=1, help="One every 1.6 s.")] = 1,
    force: Annotated[float | None, typer.Option(help="The push, N; forward is positive.")] = None,
    ramp: Annotated[float | None, typer.Option(help="Its rise, s; 0 is a step.")] = None,
    robot: RobotOption = "humanoid",
) -> Task:
    """Keep a humanoid standing through practice strokes or a push."""
    if test != "push" and (force is not None or ramp is not None):
        raise InputError("--force and --ramp belong to --test push")
    return Task(
        graph(robot, test=test, controller=controller, strokes=strokes, force=force, ramp=ramp)
    )


command = run_command(task)
