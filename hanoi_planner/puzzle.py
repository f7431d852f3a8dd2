"""The puzzle itself: shortest solutions from any legal arrangement.

An arrangement is a string with one letter for each disk, smallest first: ``"ACB"`` has the
smallest disk on peg A and the largest on B. Disks on one peg lie in order of size, so every such
string is legal. A ``-`` stands for a disk of the toy that is not on the board.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from eyehand_core.hanoi.toy import ABSENT, PEGS


@dataclass(frozen=True)
class Move:
    """One disk, counted from 0 for the smallest, going from one peg to another."""

    disk: int
    source: str
    target: str


def stack_on(arrangement: str, peg: str) -> list[int]:
    """Return the disks on a peg, from the bottom up."""
    return [disk for disk in reversed(range(len(arrangement))) if arrangement[disk] == peg]


def with_disk_on(arrangement: str, disk: int, peg: str) -> str:
    """Return the arrangement with one disk on another peg, or ``ABSENT``."""
    return arrangement[:disk] + peg + arrangement[disk + 1 :]


def fits_on(arrangement: str, disk: int, peg: str) -> bool:
    """Tell whether no smaller disk is on the peg."""
    return peg not in arrangement[:disk]


def count_disks(arrangement: str) -> int:
    """Return how many disks are on the board."""
    return len(arrangement) - arrangement.count(ABSENT)


def count_moves(arrangement: str, goal: str) -> int:
    """Return the length of the shortest solution, without listing its moves.

    Each forced move is followed by the `2^n - 1` that bring the n smaller disks on top of it.
    """
    return sum(
        2 ** count_disks(arrangement[: move.disk]) for move in _forced_moves(arrangement, goal)
    )


def next_move(arrangement: str, goal: str) -> Move | None:
    """Return the first move of the shortest solution, or None if the puzzle is solved."""
    moves = list(_forced_moves(arrangement, goal))
    return moves[-1] if moves else None


def solve(arrangement: str, goal: str) -> Iterator[Move]:
    """Yield the shortest sequence of moves that brings every disk to the goal peg."""
    move = next_move(arrangement, goal)
    while move:
        yield move
        arrangement = with_disk_on(arrangement, move.disk, move.target)
        move = next_move(arrangement, goal)


def _forced_moves(arrangement: str, goal: str) -> Iterator[Move]:
    """Yield the first move of each disk that is in the way, largest disk first.

    The largest disk off its goal must move there, and before it can, all smaller disks must
    gather on the third peg, which so becomes their goal.
    """
    for disk in reversed(range(len(arrangement))):
        peg = arrangement[disk]
        if peg not in (goal, ABSENT):
            yield Move(disk, peg, goal)
            (goal,) = set(PEGS) - {peg, goal}
