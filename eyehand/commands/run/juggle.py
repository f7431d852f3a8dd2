"""`eyehand run juggle`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from eyehand.commands.run.options import RobotOption, RunOptions, run_task, with_run_options
from eyehand.graphs.juggle import graph

if TYPE_CHECKING:
    from eyehand.runtime.simulation import Simulation

MOST_BOUNCES = 2**32 - 1


@with_run_options
def command(
    options: RunOptions,
    *,
    balls: Annotated[int | None, typer.Option(min=1, max=4, help="One unless given.")] = None,
    bounces: Annotated[
        int, typer.Option(min=0, max=MOST_BOUNCES, help="Stop there; 0 plays until a ball is lost.")
    ] = 100,
    apex: Annotated[
        float | None, typer.Option(help="How high the balls fly, in metres; 0.5 unless given.")
    ] = None,
    separation: Annotated[
        float | None,
        typer.Option(help="Aim this many metres from the other ball, and do not optimise."),
    ] = None,
    robot: RobotOption = "delta",
) -> None:
    """Calibrate the cameras to the delta robot, then juggle."""
    run_task(graph(robot, balls, bounces, apex, separation), options, summarise)


def summarise(simulation: "Simulation") -> dict[str, Any]:
    """Return what the controller says of the run."""
    outcomes = simulation.starters[0].outcomes
    results = {action: outcome.result for action, outcome in outcomes.items()}
    game, calibration = results.get("juggle"), results.get("calibrate_markers")
    last = game or calibration
    return {
        "solve_ms_p99": game.solve_ms_p99 if game else None,
        "reason": last.reason if last else None,
        "calibration_residual_m": calibration.residual if game and calibration else None,
    }
