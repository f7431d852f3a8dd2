"""The sequencer's decisions, in a cell that has the rules of the puzzle but no physics."""

import asyncio
from dataclasses import replace

import numpy as np
import pytest

from hanoi_planner.outcome import Reason, TaskError
from hanoi_planner.puzzle import fits_on, stack_on, with_disk_on
from hanoi_planner.sequencer import ArmState, Policy, Sequencer


class Tabletop:
    """`events` maps a step, such as ("close", 2) for the second closing, to what happens first."""

    def __init__(self, planner, board, events=()):
        self.planner, self.board, self.events = planner, board, dict(events)
        self.positions, self.opening, self.held = planner.arm.home, 0.08, None
        self.paused = self.canceled = self.hidden = self.jammed = False
        self.steps, self.told, self.warned = [], [], []
        self.sequencer = Sequencer(board.toy, planner, self, Policy())

    def solve(self, goal="C", disks=0):
        try:
            asyncio.run(self.sequencer.solve(goal, disks))
        except TaskError as error:
            self.message = str(error)
            return error.reason
        return Reason.DONE

    def put(self, disk, peg):
        self.board = replace(
            self.board, arrangement=with_disk_on(self.board.arrangement, disk, peg)
        )

    @property
    def tool(self):
        return self.planner.arm.pose(self.positions)[:3, 3]

    @property
    def peg(self):
        return min("ABC", key=lambda peg: np.linalg.norm(self.board.seat(peg, 0) - self.tool))

    def step(self, kind):
        self.steps.append(kind)
        self.events.get((kind, self.steps.count(kind)), lambda _: None)(self)

    async def look(self):
        self.step("look")
        if self.hidden:
            raise TaskError(Reason.BOARD_HIDDEN, "hidden")
        return self.board

    async def move(self, request):
        self.step("move" if self.held is None else "carry")
        for leg in self.planner.trace(request, self.positions, 0.03):
            self.positions = leg[-1]
        return ArmState(self.positions, self.opening)

    async def grip(self, opening):
        low = self.tool[2] < self.board.top
        if opening is not None and self.held is not None:
            assert low, "a disk was dropped"
            assert fits_on(self.board.arrangement, self.held, self.peg), "an illegal move"
            self.put(self.held, self.peg)
            self.held, self.opening = None, opening
        elif opening is not None and low and opening < self.opening:
            self.step("close")
            if not self.jammed:
                self.held = stack_on(self.board.arrangement, self.peg)[-1]
                self.opening = self.board.toy.disks[self.held].width
                self.put(self.held, "-")
        elif opening is not None:
            self.opening = opening
        return ArmState(self.positions, self.opening)

    async def sleep(self, duration):
        self.step("sleep")

    def announce(self, progress):
        self.told.append(replace(progress))

    def warn(self, setback, recoveries):
        self.warned.append(recoveries)


def setting(**values):
    return lambda cell: vars(cell).update(values)


def slip(cell):
    cell.put(cell.held, cell.peg)
    cell.held, cell.opening = None, cell.opening - Policy.squeeze


@pytest.fixture
def tabletop(planner, make_board):
    return lambda start, events=(), **place: Tabletop(planner, make_board(start, **place), events)


def test_a_scattered_start_is_solved_in_the_fewest_moves_with_progress(tabletop, arm):
    cell = tabletop("BACA")
    assert cell.solve(" c") == Reason.DONE
    assert cell.board.arrangement == "CCCC--"
    assert [(told.moves, told.moves_left) for told in cell.told] == [(n, 13 - n) for n in range(14)]
    assert cell.positions == pytest.approx(arm.home)


@pytest.mark.parametrize(
    ("events", "moves"),
    [
        ({("close", 2): setting(jammed=True), ("close", 3): setting(jammed=False)}, 7),
        ({("carry", 3): slip}, 7),
        ({("look", 4): lambda cell: cell.put(0, "B")}, 8),
        ({("look", 5): lambda cell: cell.put(0, "B")}, 9),
        ({("look", 16): lambda cell: cell.put(0, "A")}, 8),
    ],
    ids=["missed", "slipped", "moved", "moved onto the target", "moved at the very end"],
)
def test_one_setback_is_put_right(tabletop, events, moves):
    cell = tabletop("AAA", events)
    assert cell.solve() == Reason.DONE
    assert cell.board.arrangement == "CCC---"
    assert (cell.sequencer.progress.recoveries, cell.sequencer.progress.moves) == (1, moves)
    assert cell.warned == [1]


@pytest.mark.parametrize(
    ("events", "reason"),
    [
        ({("close", 2): setting(jammed=True)}, Reason.GRASP_FAILED),
        ({("look", 4): lambda cell: cell.put(0, "-")}, Reason.DISK_MISSING),
        ({("look", 4): setting(hidden=True)}, Reason.BOARD_HIDDEN),
        (
            {("look", n): lambda cell: cell.held is None and cell.put(0, "A") for n in range(99)},
            Reason.NO_PROGRESS,
        ),
    ],
)
def test_what_cannot_be_put_right_ends_at_home_with_its_code(tabletop, arm, events, reason):
    cell = tabletop("AA", events)
    assert cell.solve() == reason
    assert cell.held is None
    assert cell.positions == pytest.approx(arm.home)


@pytest.mark.parametrize("step", [("move", 2), ("close", 1), ("carry", 1), ("carry", 2)])
def test_a_cancel_leaves_every_disk_on_a_peg(tabletop, step):
    cell = tabletop("AAA", {step: setting(canceled=True)})
    assert cell.solve() == Reason.CANCELED
    assert cell.board.arrangement == ("AAA---" if step[0] == "move" else "CAA---")


def test_a_disk_held_over_a_hidden_board_is_kept_and_delivered_by_the_next_goal(tabletop):
    cell = tabletop("AA", {("carry", 1): setting(hidden=True)})
    assert cell.solve() == Reason.BOARD_HIDDEN
    assert cell.held == 0
    assert cell.tool[2] > cell.board.top
    cell.hidden = False
    assert cell.solve(disks=2) == Reason.DONE
    assert cell.board.arrangement == "CC----"


def test_a_pause_holds_the_arm_until_it_is_lifted(tabletop):
    cell = tabletop("A", {("close", 1): setting(paused=True), ("sleep", 30): setting(paused=False)})
    assert cell.solve() == Reason.DONE
    first = cell.steps.index("sleep")
    assert cell.steps[first : first + 31] == ["sleep"] * 30 + ["look"]
    assert sum(told.paused for told in cell.told) == 1


@pytest.mark.parametrize(
    ("goal", "disks", "x", "reason", "words"),
    [
        ("D", 3, 0.58, Reason.BAD_GOAL, "unknown peg 'D'"),
        ("C", 7, 0.58, Reason.BAD_GOAL, "1 to 6 disks, not 7"),
        ("C", 4, 0.58, Reason.DISK_MISSING, "3 disks, not 4"),
        ("C", 3, 1.15, Reason.OUT_OF_REACH, "cannot reach"),
    ],
)
def test_a_hopeless_goal_is_refused_before_the_arm_moves(tabletop, goal, disks, x, reason, words):
    cell = tabletop("AAA", x=x)
    assert cell.solve(goal, disks) == reason
    assert words in cell.message
    assert "move" not in cell.steps
