"""`eyehand run walk`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from eyehand.commands.run.options import RobotOption, naming, run_command
from eyehand.graphs.walk import graph
from eyehand.runs.task import RunVerdict, Task

if TYPE_CHECKING:
    from eyehand.runtime.simulation import Simulation


def task(
    _seed: int,
    *,
    to: Annotated[
        tuple[float, float, float],
        typer.Option(metavar="X Y YAW_DEG", help="The goal, from the start pose: m, m and deg."),
    ] = (1.0, 0.0, 0.0),
    floor: Annotated[
        Literal["flat", "uneven"] | None,
        typer.Option(help="An uneven floor has a slope and tiles.  [default: flat]"),
    ] = None,
    controller: Annotated[
        Literal["off", "full"] | None, typer.Option(help="The balance controller.  [default: full]")
    ] = None,
    robot: RobotOption = "humanoid",
    gait: Annotated[
        Literal["steady", "fast"] | None,
        typer.Option(help="fast needs a fast_gait in the robot's profile.  [default: steady]"),
    ] = None,
) -> Task:
    """Walk a humanoid to a goal."""
    with naming("--to"):
        walk = graph(robot, to=to, floor=floor, controller=controller, gait=gait)
    return Task(walk, summarise, _judge)


def summarise(simulation: "Simulation") -> dict[str, Any]:
    """Return what the controller says of the walk."""
    outcome = simulation.starters[0].outcomes.get("walk")
    return {"reason": outcome.result.reason if outcome else None}


def _judge(simulation: "Simulation", result: Mapping[str, Any]) -> RunVerdict:
    outcome = simulation.starters[0].outcomes.get("walk")
    return RunVerdict(bool(outcome and outcome.succeeded), result["reason"] or "did not arrive")


command = run_command(task)
