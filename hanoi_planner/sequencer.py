"""Solving the puzzle with an arm, trusting what the camera shows over what was planned.

The arm looks each time that it hangs over a peg, just before it goes down. So the look over the
target checks the grasp, and the look over the next source checks the placement.
"""

import contextlib
import time
from dataclasses import dataclass, replace
from typing import Annotated, Protocol

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.hanoi.toy import ABSENT, PEGS, Toy
from eyehand_core.settings import within
from hanoi_planner.board import PuzzleBoard
from hanoi_planner.grasps import Grasp, GraspSelector
from hanoi_planner.motion.paths import at_height
from hanoi_planner.motion.planner import MotionPlanner, MoveRequest
from hanoi_planner.outcome import Reason, TaskError
from hanoi_planner.puzzle import Move, count_disks, count_moves, fits_on, next_move, with_disk_on

# Between looks at a board that cannot be read.
LOOK_INTERVAL_S = 0.5
# Between checks of whether a pause has ended.
PAUSE_INTERVAL_S = 0.05
# After these the arm is not moved again, not even home.
UNSAFE_TO_MOVE = (Reason.NOT_FOLLOWING, Reason.UNAVAILABLE)
# These may pass by themselves, as when a hand leaves the board.
WORTH_ANOTHER_LOOK = (
    Reason.BOARD_HIDDEN,
    Reason.UNSURE,
    Reason.ILLEGAL_STACK,
    Reason.DISK_MISSING,
    Reason.NO_IMAGE,
)


@dataclass(frozen=True)
class Policy:
    """How hard to grip, and how long to keep trying."""

    squeeze: Annotated[float, within(0.0001, 0.2, "m")] = 0.010
    """How much narrower than the disk the fingers are told to close. The measured gap must be
    within half of this of the disk's width."""
    patience: Annotated[float, within(0.0, 600.0, "s")] = 3.0
    """How long to wait for a hidden board or a missing disk. Raise it where people reach in."""
    retries: Annotated[int, within(0, 1000)] = 3
    """Recoveries allowed without coming nearer to the goal than ever before. Each raises the
    diagnostic `setback`, with its cause."""


@dataclass(frozen=True)
class ArmState:
    """The arm at rest, as measured, and the processor time that planning its motion took."""

    positions: Array
    opening: float
    planning_time: float = 0.0


@dataclass
class Progress:
    """What a solve has done so far."""

    arrangement: str = ""
    moves: int = 0
    moves_left: int = 0
    recoveries: int = 0
    planning_time_max: float = 0.0
    paused: bool = False


class Cell(Protocol):
    """The arm, the camera and the operator. Each step returns when done or raises `TaskError`."""

    @property
    def paused(self) -> bool:
        """Whether the operator wants the arm to wait."""

    @property
    def canceled(self) -> bool:
        """Whether the operator wants the solve to end."""

    async def look(self) -> PuzzleBoard:
        """Read the board from a fresh image."""

    async def move(self, request: MoveRequest) -> ArmState:
        """Move the arm."""

    async def grip(self, opening: float | None) -> ArmState:
        """Move the fingers, or with None only measure."""

    async def sleep(self, duration: float) -> None:
        """Let time pass."""

    def announce(self, progress: Progress) -> None:
        """Tell the operator."""

    def warn(self, setback: str, recoveries: int) -> None:
        """Tell the operator what is about to be put right, and how many such there have been."""


class Sequencer:
    """Outlives a solve, because one may have to end with a disk still in the gripper."""

    def __init__(self, toy: Toy, planner: MotionPlanner, cell: Cell, policy: Policy) -> None:
        self._toy = toy
        self._arm = planner.arm
        self._cell = cell
        self._policy = policy
        self._selector = GraspSelector(planner)
        self._held: Grasp | None = None
        self._board = PuzzleBoard(toy, np.eye(4), "")
        self._state = ArmState(self._arm.home, 0.0)
        self._goal = ""
        self._disks = 0
        """How many there should be, on the board and in the gripper; 0 until that is known."""
        self._fewest_left = 0
        """The fewest moves that have been left so far in this solve."""
        self._setbacks = 0
        """Since `_fewest_left` last fell."""
        self._planning_time = 0.0
        """Processor time spent on the present move."""
        self.progress = Progress()

    async def solve(self, goal: str, disks: int = 0) -> None:
        """Bring every disk to the goal peg and go home, or stop safely and raise `TaskError`."""
        await self._survey(goal, disks)
        try:
            await self._play()
        except TaskError as error:
            if error.reason not in UNSAFE_TO_MOVE:
                with contextlib.suppress(TaskError):
                    await self._retire()
            raise
        await self._retire()

    async def _survey(self, goal: str, disks: int) -> None:
        """Refuse, without moving, whatever can be known to fail."""
        self.progress = Progress()
        self._setbacks = 0
        try:
            self._goal = self._toy.peg(goal)
            self._disks = disks
            self._toy.check_count(disks or 1)
        except InputError as error:
            raise TaskError(Reason.BAD_GOAL, str(error)) from None
        self._state = await self._cell.grip(None)
        if self._held and not self._grips(self._held):
            self._held = None
        board = await self._look()
        self._disks = self._count_with_held(board)
        self._fewest_left = 2 ** len(self._toy.disks)
        if not self._held and next_move(board.arrangement, self._goal):
            self._check_reach(board)

    def _check_reach(self, board: PuzzleBoard) -> None:
        """Try the smallest disk's moves to both other pegs, with the fingers at their widest."""
        present = [disk for disk, peg in enumerate(board.arrangement) if peg != ABSENT]
        smallest = present[0]
        largest = present[-1]
        opening = self._selector.opening_for(board, largest)
        source = board.arrangement[smallest]
        for target in PEGS:
            if target != source:
                move = Move(smallest, source, target)
                self._selector.select(board, move, self._arm.home, opening)

    async def _play(self) -> None:
        if self._held:
            await self._deliver(self._held, self._goal)
        else:
            await self._go_home()
        while True:
            move = next_move(self._board.arrangement, self._goal)
            if move:
                await self._make(move)
                continue
            await self._rise()
            if await self._looks_as_expected():
                self._report()
                return

    async def _make(self, move: Move) -> None:
        self._report()
        if self._cell.canceled:
            raise _canceled()
        grasp = await self._fetch(move)
        if grasp:
            await self._deliver(grasp, move.target)

    async def _fetch(self, move: Move) -> Grasp | None:
        """Take a disk. Return None if there is reason to plan again."""
        started = time.thread_time()
        grasp = self._selector.select(self._board, move, self._state.positions, self._state.opening)
        self._planning_time = time.thread_time() - started
        await self._move(self._selector.above(grasp, self._board, move.source))
        await self._wait_while_paused()
        if self._cell.canceled:
            raise _canceled()
        if not await self._looks_as_expected():
            return None
        self._state = await self._cell.grip(grasp.opening)
        await self._move(grasp.taking(self._board))
        width = self._toy.disks[move.disk].width
        self._state = await self._cell.grip(max(width - self._policy.squeeze, 0.0))
        if self._grips(grasp):
            self._held = grasp
            self._board = self._board.without(move.disk)
            return grasp
        found = f"the fingers stopped {1e3 * self._state.opening:.0f} mm apart"
        self._state = await self._cell.grip(grasp.opening)
        self._recover(Reason.GRASP_FAILED, f"{found} on disk {move.disk + 1}")
        return None

    async def _deliver(self, grasp: Grasp, target: str) -> None:
        """Put the held disk on the target or, if the board has changed, on the best peg now."""
        disk = grasp.load.disk
        while True:
            await self._move(self._selector.above(grasp, self._board, target))
            if await self._wait_while_paused():
                self._state = await self._cell.grip(None)
            if not self._grips(grasp):
                self._held = None
                await self._look()
                self._recover(Reason.GRASP_FAILED, f"disk {disk + 1} slipped from the fingers")
                return
            await self._looks_as_expected()
            best = self._best_peg(disk, target)
            if best == target:
                break
            target = best
        await self._move(grasp.leaving(self._board, target))
        self._state = await self._cell.grip(grasp.opening)
        self._held = None
        self._board = replace(
            self._board, arrangement=with_disk_on(self._board.arrangement, disk, target)
        )
        self.progress.moves += 1

    def _best_peg(self, disk: int, preferred: str) -> str:
        arrangement = self._board.arrangement
        pegs = [peg for peg in PEGS if fits_on(arrangement, disk, peg)]
        if not pegs:
            raise TaskError(Reason.NO_PROGRESS, f"no peg is left for the held disk {disk + 1}")
        left = {peg: count_moves(with_disk_on(arrangement, disk, peg), self._goal) for peg in pegs}
        return min(pegs, key=lambda peg: (left[peg], peg != preferred))

    def _count_with_held(self, board: PuzzleBoard) -> int:
        return count_disks(board.arrangement) + (1 if self._held else 0)

    def _grips(self, grasp: Grasp) -> bool:
        width = self._toy.disks[grasp.load.disk].width
        return abs(self._state.opening - width) < self._policy.squeeze / 2

    async def _look(self) -> PuzzleBoard:
        """Read the board, and give a hand that hides it or holds a disk the time to leave."""
        for _ in range(round(self._policy.patience / LOOK_INTERVAL_S)):
            try:
                return self._accept(await self._cell.look())
            except TaskError as error:
                if error.reason not in WORTH_ANOTHER_LOOK:
                    raise
            await self._cell.sleep(LOOK_INTERVAL_S)
        return self._accept(await self._cell.look())

    def _accept(self, board: PuzzleBoard) -> PuzzleBoard:
        """Take a reading as the board, or raise `TaskError` if disks have come or gone."""
        if self._held and board.arrangement[self._held.load.disk] != ABSENT:
            disk = self._held.load.disk + 1
            raise TaskError(Reason.UNSURE, f"disk {disk} is both in the gripper and on the board")
        found = self._count_with_held(board)
        plausible = found == self._disks if self._disks else found > 0
        if not plausible:
            reason = Reason.UNSURE if found > self._disks else Reason.DISK_MISSING
            raise TaskError(reason, f"there are {found} disks, not {self._disks or 'one or more'}")
        self._board = board
        return board

    async def _looks_as_expected(self) -> bool:
        expected = self._board.arrangement
        seen = (await self._look()).arrangement
        if seen != expected:
            self._recover(Reason.NO_PROGRESS, f"the disks are at {seen}, not {expected}")
        return seen == expected

    def _recover(self, reason: Reason, setback: str) -> None:
        """Note a setback, or raise `TaskError` with `reason` if there have been too many."""
        self._setbacks += 1
        if self._setbacks > self._policy.retries:
            raise TaskError(reason, f"gave up after {self._setbacks} setbacks; the last: {setback}")
        self.progress.recoveries += 1
        self._cell.warn(setback, self.progress.recoveries)

    async def _wait_while_paused(self) -> bool:
        """Return whether there was a pause. A cancel ends it."""
        if not self._cell.paused:
            return False
        self.progress.paused = True
        self._cell.announce(self.progress)
        while self._cell.paused and not self._cell.canceled:
            await self._cell.sleep(PAUSE_INTERVAL_S)
        self.progress.paused = False
        self._cell.announce(self.progress)
        return True

    def _report(self) -> None:
        progress = self.progress
        progress.arrangement = self._board.arrangement
        progress.moves_left = count_moves(progress.arrangement, self._goal)
        if progress.moves_left < self._fewest_left:
            self._fewest_left = progress.moves_left
            self._setbacks = 0
        self._cell.announce(progress)

    async def _move(self, target: Array | None) -> None:
        load = self._held.load if self._held else None
        tool = self._arm.pose(self._state.positions)
        height = self._selector.travel_height(self._board, tool, tool if target is None else target)
        request = MoveRequest(target, height, self._board, load)
        self._state = await self._cell.move(request)
        self._planning_time += self._state.planning_time
        self.progress.planning_time_max = max(self.progress.planning_time_max, self._planning_time)

    async def _rise(self) -> None:
        tool = self._arm.pose(self._state.positions)
        height = self._selector.travel_height(self._board, tool)
        await self._move(at_height(tool, max(tool[2, 3], height)))

    async def _go_home(self) -> None:
        self._planning_time = 0.0
        await self._move(None)

    async def _retire(self) -> None:
        """Go home or, with a disk that would tip on the way, stay level above the pegs."""
        await (self._rise() if self._held else self._go_home())


def _canceled() -> TaskError:
    return TaskError(Reason.CANCELED, "cancelled; every disk is on the board")
