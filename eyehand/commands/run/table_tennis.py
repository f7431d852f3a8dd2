"""`eyehand run table-tennis`."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from eyehand.commands.run.options import RobotOption, naming, run_command
from eyehand.runs.task import RunVerdict, Task
from eyehand_core.errors import InputError

if TYPE_CHECKING:
    from eyehand.runtime.simulation import Simulation

CameraOption = Annotated[
    Literal["points", "images"],
    typer.Option(help="points simulates detections; images runs the detector on frames."),
]
PairsOption = Annotated[
    Literal["both", "hung", "head"], typer.Option(help="Which pairs of cameras the robot has.")
]
ControllerOption = Annotated[
    Literal["off", "impedance", "zmp", "full"] | None,
    typer.Option(help="The balance controller.  [default: full]"),
]
FootworkOption = Annotated[
    bool, typer.Option("--footwork", help="Let a humanoid stand wide, shift and step to the ball.")
]


def task(
    _seed: int,
    *,
    shots: Annotated[
        int | None,
        typer.Option(min=1, help="How many shots to play.  [default: 20, or the whole file]"),
    ] = None,
    shots_file: Annotated[
        Path | None, typer.Option(help="A CSV of x,y,z,vx,vy,vz,wx,wy,wz to send in turn.")
    ] = None,
    serves: Annotated[bool, typer.Option("--serves", help="The file's rows are serves.")] = False,
    target: Annotated[
        tuple[float, float],
        typer.Option(metavar="X Y", help="Where returns should land, in metres."),
    ] = (0.8, 0.0),
    camera: CameraOption = "points",
    pairs: PairsOption = "both",
    controller: ControllerOption = None,
    robot: RobotOption = "humanoid",
    pace: Annotated[
        float,
        typer.Option(metavar="M_S", help="The returns' mean speed; 0 leaves it to the planner."),
    ] = 0.0,
    spin: Annotated[
        float,
        typer.Option(metavar="RAD_S", help="The returns' topspin. Negative is backspin; 0, flat."),
    ] = 0.0,
    sidespin: Annotated[
        float, typer.Option(metavar="RAD_S", help="Positive curves the returns to the left.")
    ] = 0.0,
    drill: Annotated[
        Path | None,
        typer.Option(help="A YAML list of returns and serves, played in turn and scored each."),
    ] = None,
    footwork: FootworkOption = False,
) -> Task:
    """Return table-tennis shots with a humanoid or an arm."""
    from eyehand.graphs.table_tennis import check_target, graph

    with naming("--target"):
        check_target(target)
    if serves and not shots_file:
        raise InputError("--serves: serves come from a file; give --shots-file too")
    played = graph(
        robot,
        shots=shots,
        shots_file=shots_file,
        serves=serves,
        camera=camera,
        pairs=pairs,
        controller=controller,
        target=target,
        pace=pace,
        spin=spin,
        sidespin=sidespin,
        drill=drill,
        footwork=footwork,
    )
    return Task(played, _reasons, _judge)


def _reasons(simulation: "Simulation") -> dict[str, Any]:
    """Return why the planner let balls go, how many it eased, and why it stopped early."""
    # A user's node in the planner's place need not count them, and on a free clock it is elsewhere.
    planner = simulation.nodes.get("stroke_planner")
    counts: Any = getattr(planner, "outcomes", Counter())
    outcomes = counts.most_common()
    ended = simulation.starters[0].outcomes
    play = ended.get("play") or ended.get("drill")
    return {
        "let_go": {reason: n for (outcome, reason), n in outcomes if outcome.name == "LET_GO"},
        "eased_shots": getattr(planner, "shortfalls", None),
        "reason": (play.result.reason or None) if play else None,
    }


def _judge(simulation: "Simulation", result: Mapping[str, Any]) -> RunVerdict:
    """A missed ball is a figure. What was asked for is that all the shots are played."""
    wanted = simulation.simulator.settings.shots
    shots = result["shots"]
    if not simulation.simulator.finished:
        return RunVerdict(False, result["reason"] or f"stopped after {shots} shots")
    if shots < wanted:
        return RunVerdict(False, f"the file has only {shots} playable shots, not {wanted}")
    # Scripts take any reason in this task for an early stop.
    return RunVerdict(True, None)


command = run_command(task)
