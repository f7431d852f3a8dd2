"""`eyehand run rally`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from eyehand.commands.run.options import RobotOption, run_command
from eyehand.commands.run.table_tennis import (
    CameraOption,
    ControllerOption,
    FootworkOption,
    PairsOption,
)
from eyehand.runs.task import RunVerdict, Task

if TYPE_CHECKING:
    from eyehand.runtime.simulation import Simulation

FarRobotOption = Annotated[
    str | None, typer.Option(help="The second robot's name or profile.  [default: --robot]")
]


def task(
    seed: int,
    *,
    hits: Annotated[
        int | None,
        typer.Option(min=1, help="Stop after this many hits.  [default: at the first fault]"),
    ] = None,
    opponent: Annotated[
        Literal["robot", "human"], typer.Option(help="A second robot, or a simulated player.")
    ] = "robot",
    camera: CameraOption = "points",
    pairs: PairsOption = "both",
    controller: ControllerOption = None,
    robot: RobotOption = "humanoid",
    far_robot: FarRobotOption = None,
    footwork: FootworkOption = False,
) -> Task:
    """Rally with a second robot or a simulated player."""
    from eyehand.graphs.rally import graph

    played = graph(
        robot,
        hits=hits,
        opponent=opponent,
        camera=camera,
        pairs=pairs,
        controller=controller,
        aim_seed=seed,
        far_robot=far_robot,
        footwork=footwork,
    )
    return Task(played, judge=_judge)


def why_stopped(simulation: "Simulation") -> str:
    """Return the reason of the robot that stopped playing before the referee had seen enough."""
    outcomes = [starter.outcomes.get("play") for starter in simulation.starters]
    reasons = [outcome.result.reason for outcome in outcomes if outcome]
    return next(filter(None, reasons), "stopped")


def _judge(simulation: "Simulation", result: Mapping[str, Any]) -> RunVerdict:
    """With no number of hits to reach, a fault is the end that was asked for."""
    wanted = simulation.simulator.settings.hits
    hits = result["hits"]
    if wanted and hits >= wanted:
        return RunVerdict(True, f"made {hits} hits")
    if not simulation.simulator.finished:
        return RunVerdict(False, why_stopped(simulation))
    return RunVerdict(hits > 0 and not wanted, f"{result['ended_by']}, after {hits} hits")


command = run_command(task)
