"""`eyehand run hanoi`."""

from collections.abc import Mapping
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eyehand.commands.run.options import RobotOption, naming, run_command
from eyehand.graphs.hanoi import graph
from eyehand.runs.task import RunVerdict, Task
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


def task(
    _seed: int,
    *,
    disks: Annotated[
        int | None, typer.Option(help="How many disks start on peg A.", show_default="3")
    ] = None,
    start: Annotated[
        str | None, typer.Option(help="Each disk's peg, smallest first, such as ACB.")
    ] = None,
    goal: Annotated[str, typer.Option(help="The peg to end on.")] = "C",
    board: Annotated[str, typer.Option(help="pegs, pads, or your own toy's file.")] = "pegs",
    disturbance: Annotated[Disturbance | None, typer.Option(help="A fault to simulate.")] = None,
    robot: RobotOption = "iiwa14",
) -> Task:
    """Solve the Tower of Hanoi with an arm and a camera."""
    from eyehand_core.hanoi.toy import load_toy

    with naming("--board"):
        toy = load_toy(board)
    if start is None:
        with naming("--disks"):
            toy.check_count(DEFAULT_DISKS if disks is None else disks)
        start = "A" * (disks or DEFAULT_DISKS)
    pegs = start.replace(",", "").replace(" ", "")
    with naming("--start"):
        toy.check_count(len(pegs))
        arrangement = "".join(map(toy.peg, pegs))
    if disks not in (None, len(pegs)):
        raise InputError(f"--start {start} places {len(pegs)} disks, but --disks is {disks}")
    with naming("--goal"):
        goal = toy.peg(goal)
    puzzle = graph(robot, board, arrangement, goal, disturbance and disturbance.value)
    return Task(puzzle, ending, _judge)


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


def _judge(_simulation: "Simulation", result: Mapping[str, Any]) -> RunVerdict:
    if result["solved"]:
        return RunVerdict(True, result.get("reason") or "solved")
    if result.get("ended_by") == "done":
        return RunVerdict(
            False, "the arm finished, but the referee does not find the puzzle solved"
        )
    return RunVerdict(False, result.get("reason") or "not solved")


command = run_command(task)
