"""`eyehand run juggle`."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eyehand.commands.run.options import RobotOption, run_command
from eyehand.graphs.juggle import graph
from eyehand.runs.task import RunVerdict, Task

if TYPE_CHECKING:
    from eyehand.runtime.simulation import Simulation

# The action's field has 32 bits.
MOST_BOUNCES = 2**32 - 1


def task(
    _seed: int,
    *,
    balls: Annotated[
        int | None, typer.Option(min=1, max=4, help="How many balls to juggle.  [default: 1]")
    ] = None,
    bounces: Annotated[
        int,
        typer.Option(
            min=0,
            max=MOST_BOUNCES,
            help="Stop after this many bounces; with 0, when a ball is lost.",
        ),
    ] = 100,
    apex: Annotated[
        float | None, typer.Option(help="How high the balls fly, in metres.  [default: 0.5]")
    ] = None,
    separation: Annotated[
        float | None,
        typer.Option(help="Aim this many metres from the other ball, and do not optimise."),
    ] = None,
    robot: RobotOption = "delta",
) -> Task:
    """Juggle balls on the delta robot's paddle."""
    return Task(graph(robot, balls, bounces, apex, separation), summarise, _judge)


def summarise(simulation: "Simulation") -> dict[str, Any]:
    """Return what the controller says of the run."""
    outcomes = simulation.starters[0].outcomes
    results = {action: outcome.result for action, outcome in outcomes.items()}
    game = results.get("juggle")
    calibration = results.get("calibrate_markers")
    last = game or calibration
    return {
        "solve_ms_p99": game.solve_ms_p99 if game else None,
        "reason": last.reason if last else None,
        "calibration_residual_m": calibration.residual if game and calibration else None,
    }


def _judge(simulation: "Simulation", result: Mapping[str, Any]) -> RunVerdict:
    """With no number of bounces to reach, a lost ball is the end that was asked for."""
    wanted = simulation.simulator.settings.bounces
    bounces = result["bounces"]
    if wanted and bounces >= wanted:
        return RunVerdict(True, f"made {bounces} bounces")
    if result["ended_by"] == "stopped":
        return RunVerdict(False, result["reason"] or "stopped")
    fault = result["ended_by"].replace("_", " ")
    return RunVerdict(bounces > 0 and not wanted, f"{fault} after {bounces} bounces")


command = run_command(task)
