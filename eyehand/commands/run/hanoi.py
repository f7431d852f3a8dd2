"""`eyehand run hanoi`."""

from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eyehand.commands.run.options import RobotOption, RunOptions, run_task, with_run_options
from eyehand.graphs.hanoi import graph
from eyehand_core.errors import InputError

if TYPE_CHECKING:
    from eyehand.runtime.simulation import Simulation

DEFAULT_DISKS = 3


class Disturbance(StrEnum):
    """What the simulator can do to the arm: the first four during the solve, the rest before."""

    MISSED_GRASP = "missed-grasp"
    SLIP = "slip"
    MOVED_DISK = "moved-disk"
    TAKEN_DISK = "taken-disk"
    ILLEGAL_STACK = "illegal-stack"
    HIDDEN_BOARD = "hidden-board"
    FAR_BOARD = "far-board"


@with_run_options
def command(
    options: RunOptions,
    *,
    disks: Annotated[int | None, typer.Option(help="How many, all on A.", show_default="3")] = None,
    start: Annotated[
        str | None, typer.Option(help="Each disk's peg, smallest first, such as ACB.")
    ] = None,
    goal: Annotated[str, typer.Option(help="The peg to end on.")] = "C",
    board: Annotated[str, typer.Option(help="pegs, pads, or your own toy's file.")] = "pegs",
    disturbance: Annotated[Disturbance | None, typer.Option(help="What goes wrong.")] = None,
    robot: RobotOption = "iiwa14",
) -> None:
    """Calibrate the camera, and solve the Tower of Hanoi with an arm."""
    from eyehand_core.hanoi.toy import load_toy

    toy = load_toy(board)
    if start is None:
        toy.check_count(DEFAULT_DISKS if disks is None else disks)
        start = "A" * (disks or DEFAULT_DISKS)
    pegs = start.replace(",", "").replace(" ", "")
    toy.check_count(len(pegs))
    if disks not in (None, len(pegs)):
        raise InputError(f"--start {start} places {len(pegs)} disks, but --disks is {disks}")
    cell = graph(
        robot, board, "".join(map(toy.peg, pegs)), toy.peg(goal), disturbance and disturbance.value
    )
    run_task(cell, options, ending)


def ending(simulation: "Simulation") -> dict[str, Any]:
    """Return how the last goal ended, which the referee cannot know."""
    from hanoi_planner.outcome import Reason

    outcomes = simulation.starters[0].outcomes
    if not outcomes:
        return {}
    result = list(outcomes.values())[-1].result
    figures = {"ended_by": Reason(result.code).name.lower(), "reason": result.reason}
    if "solve_hanoi" in outcomes:
        figures["recoveries"] = result.recoveries
        figures["planning_ms_max"] = round(1e3 * result.planning_time_max, 1)
    return figures
