"""`eyehand run game`."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from eyehand.commands.run.options import RobotOption, run_command
from eyehand.commands.run.rally import FarRobotOption, why_stopped
from eyehand.commands.run.table_tennis import (
    CameraOption,
    ControllerOption,
    FootworkOption,
    PairsOption,
)
from eyehand.runs.task import RunVerdict, Task

if TYPE_CHECKING:
    from eyehand.runtime.simulation import Simulation


def task(
    seed: int,
    *,
    style: Annotated[
        Literal["attack", "steady"] | None,
        typer.Option(
            help="Our robot plays what the opponent has missed, or flat to the middle.  "
            "[default: attack]"
        ),
    ] = None,
    opponent: Annotated[
        Literal["robot", "steady", "human"],
        typer.Option(help="A second robot that attacks, a steady one, or a simulated player."),
    ] = "robot",
    serves_file: Annotated[
        Path | None,
        typer.Option(
            help="A CSV of x,y,z,vx,vy,vz,wx,wy,wz: the serves of the simulated player, and those "
            "made for an arm.  [default: drawn like recorded ones]"
        ),
    ] = None,
    camera: CameraOption = "points",
    pairs: PairsOption = "both",
    controller: ControllerOption = None,
    robot: RobotOption = "humanoid",
    far_robot: FarRobotOption = None,
    footwork: FootworkOption = False,
) -> Task:
    """Play a game to 11 against a robot or a simulated player."""
    from eyehand.graphs.game import graph

    played = graph(
        robot,
        style=style,
        opponent=opponent,
        camera=camera,
        pairs=pairs,
        controller=controller,
        tactics_seed=seed,
        far_robot=far_robot,
        footwork=footwork,
        serves_file=serves_file,
    )
    return Task(played, judge=_judge)


def _judge(simulation: "Simulation", result: Mapping[str, Any]) -> RunVerdict:
    """A lost game is a figure. What was asked for is that it is played out."""
    ours, theirs = result["score"]
    if not simulation.simulator.finished:
        return RunVerdict(False, why_stopped(simulation))
    abandoned = simulation.simulator.referee.abandoned
    if abandoned:
        return RunVerdict(False, f"{abandoned}, at {ours}-{theirs}")
    outcome = "drawn" if ours == theirs else "won" if result["won"] else "lost"
    return RunVerdict(True, f"{outcome} {ours}-{theirs}")


command = run_command(task)
