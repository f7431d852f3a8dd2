"""`eyehand run walk`."""

from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from eyehand.commands.run.options import RobotOption, RunOptions, run_task, with_run_options
from eyehand.graphs.walk import graph

if TYPE_CHECKING:
    from eyehand.runtime.simulation import Simulation


@with_run_options
def command(
    options: RunOptions,
    *,
    to: Annotated[
        tuple[float, float, float],
        typer.Option(metavar="X Y YAW_DEG", help="The goal, from the start pose: m, m and deg."),
    ] = (1.0, 0.0, 0.0),
    floor: Annotated[Literal["flat", "uneven"] | None, typer.Option(help="[default: flat]")] = None,
    controller: Annotated[
        Literal["off", "full"] | None, typer.Option(help="[default: full]")
    ] = None,
    robot: RobotOption = "humanoid",
) -> None:
    """Walk a humanoid to a goal."""
    run_task(graph(robot, to=to, floor=floor, controller=controller), options, summarise)


def summarise(simulation: "Simulation") -> dict[str, Any]:
    """Return what the controller says of the walk."""
    outcome = simulation.starters[0].outcomes.get("walk")
    return {"reason": outcome.result.reason if outcome else None}
