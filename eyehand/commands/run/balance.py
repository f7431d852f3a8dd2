"""`eyehand run balance`."""

from typing import Annotated, Literal

import typer

from eyehand.commands.run.options import RobotOption, run_command
from eyehand.commands.run.table_tennis import ControllerOption
from eyehand.graphs.balance import graph
from eyehand.runs.task import Task
from eyehand.runtime.graph import given
from eyehand_core.errors import InputError


def task(
    _seed: int,
    *,
    test: Annotated[
        Literal["strokes", "push"], typer.Option(help="Practice strokes, or a push.")
    ] = "strokes",
    controller: ControllerOption = None,
    strokes: Annotated[int, typer.Option(min=1, help="How many strokes to play, 1.6 s apart.")] = 1,
    force: Annotated[
        float | None, typer.Option(help="The push's force in N; forward is positive.")
    ] = None,
    ramp: Annotated[
        float | None, typer.Option(help="The seconds over which the push rises; 0 is sudden.")
    ] = None,
    robot: RobotOption = "humanoid",
    hold: Annotated[
        float | None, typer.Option(help="The push holds for this long, s.  [default: 5]")
    ] = None,
    direction: Annotated[
        float | None,
        typer.Option(help="The push is turned from forward by this, deg; 90 is to the left."),
    ] = None,
    footwork: Annotated[
        bool, typer.Option("--footwork", help="The robot may step to stay up.")
    ] = False,
) -> Task:
    """Keep a humanoid standing through strokes or a push."""
    push = given(force=force, ramp=ramp, hold=hold, direction=direction)
    if push and test != "push":
        raise InputError("--force and --ramp belong to --test push, as do --hold and --direction")
    if footwork and controller not in (None, "full"):
        raise InputError(f"--footwork needs --controller full, not {controller}")
    options = given(controller=controller, footwork=footwork or None)
    return Task(graph(robot, test=test, strokes=strokes, **options, **push))


command = run_command(task)
