"""`eyehand run rally`."""

from typing import Annotated, Literal

import typer

from eyehand.commands.run.options import RobotOption, RunOptions, run_task, with_run_options
from eyehand.commands.run.table_tennis import CameraOption, ControllerOption, PairsOption


@with_run_options
def command(
    options: RunOptions,
    *,
    hits: Annotated[
        int | None, typer.Option(min=1, help="Stop there.  [default: at the first fault]")
    ] = None,
    opponent: Annotated[
        Literal["robot", "human"], typer.Option(help="A second robot, or a simulated player.")
    ] = "robot",
    camera: CameraOption = "points",
    pairs: PairsOption = "both",
    controller: ControllerOption = None,
    robot: RobotOption = "humanoid",
) -> None:
    """A humanoid serves, and rallies with a second one or a simulated player."""
    from eyehand.graphs.rally import graph

    played = graph(
        robot,
        hits=hits,
        opponent=opponent,
        camera=camera,
        pairs=pairs,
        controller=controller,
        aim_seed=options.seed,
    )
    run_task(played, options)
