"""Choosing how to hold a disk, so that it can be both taken and put down."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array
from hanoi_planner.board import Load, PuzzleBoard
from hanoi_planner.motion.paths import at_height, turn_between
from hanoi_planner.motion.planner import MotionPlanner, MoveRequest
from hanoi_planner.outcome import Reason, TaskError
from hanoi_planner.puzzle import Move

FINGER_GAP = 0.007  # m between each open finger and the disk
FLOOR_GAP = 0.004  # m between the fingertips and what the disk lies on
RELEASE_GAP = 0.001  # m that a disk falls when it is let go
TRAVEL_GAP = 0.012  # m between a carried disk and the top of the pegs
ROOMY_MARGIN = math.radians(15.0)
REHEARSAL_STEP = 0.024  # m; coarse, as each motion is checked again before it is made
CALM_RATE = 14.0  # rad of a joint for a metre of the tool's path
HEADINGS = {"pegs": 12, "pads": 4}
_TOOL_DOWN = Rotation.from_euler("x", math.pi)


@dataclass(frozen=True)
class Grasp:
    """The tool's axes in the world, the disk in it, and the gap to open the fingers to."""

    rotation: Array
    load: Load
    opening: float

    def taking(self, board: PuzzleBoard) -> Array:
        """Return the tool's pose around the disk, where it lies."""
        peg = board.arrangement[self.load.disk]
        return self._pose(board.without(self.load.disk).free_seat(peg), 0.0)

    def leaving(self, board: PuzzleBoard, peg: str) -> Array:
        """Return the tool's pose when it lets go of the disk on a peg."""
        return self._pose(board.without(self.load.disk).free_seat(peg), RELEASE_GAP)

    def _pose(self, seat: Array, gap: float) -> Array:
        pose = np.eye(4)
        pose[:3, :3] = self.rotation
        pose[:3, 3] = seat + np.array([0, 0, self.load.depth + gap])
        return pose


@dataclass(frozen=True)
class _Rehearsal:
    grasp: Grasp
    motions: list[tuple[MoveRequest, Array, float]]
    """Each request, its postures, and the gap between the fingers."""
    room: float
    """1 or more if the arm stays well away from its joint limits and from singularities."""


class GraspSelector:
    """Rehearses a whole move with each grasp, starting with those that turn the hand least."""

    def __init__(self, planner: MotionPlanner) -> None:
        self._planner = planner
        self._arm = planner.arm
        self._tilts = [math.radians(tilt) for tilt in self._arm.profile.grasp_tilts_deg]

    def select(self, board: PuzzleBoard, move: Move, start: Array, opening: float) -> Grasp:
        """Return the first free grasp that keeps the joints well inside their limits.

        If none does, return the one that stays farthest from them.
        """
        refusals: list[TaskError] = []
        for rehearsal in _roomy_first(self._rehearsals(board, move, start, opening, refusals)):
            try:
                for request, postures, gap in rehearsal.motions:
                    self._planner.checker.check(postures, gap, request.board, request.load)
            except TaskError as refusal:
                refusals.append(refusal)
            else:
                return rehearsal.grasp
        raise TaskError(
            refusals[0].reason,
            f"no grasp takes disk {move.disk + 1} from {move.source} to {move.target}; "
            f"for one, {refusals[0]}",
        )

    def opening_for(self, board: PuzzleBoard, disk: int) -> float:
        """Return how wide to open the fingers around a disk."""
        width, stroke = board.toy.disks[disk].width, self._arm.gripper.stroke
        if width + 2 * FINGER_GAP > stroke:
            raise TaskError(
                Reason.GRASP_FAILED,
                f"disk {disk + 1} is {1e3 * width:.0f} mm wide, and the gripper, which opens to "
                f"{1e3 * stroke:.0f} mm, needs {2e3 * FINGER_GAP:.0f} mm to spare",
            )
        return width + 2 * FINGER_GAP

    def travel_height(self, board: PuzzleBoard) -> float:
        """Return the height of the tool above which it may carry a disk sideways."""
        return board.top + TRAVEL_GAP + max(self._depth(board, tilt) for tilt in self._tilts)

    def above(self, grasp: Grasp, board: PuzzleBoard, peg: str) -> Array:
        """Return the tool's pose over a peg."""
        return at_height(grasp.leaving(board, peg), self.travel_height(board))

    def _depth(self, board: PuzzleBoard, tilt: float) -> float:
        """Return how far above a disk's underside the tool point takes hold."""
        gripper = self._arm.gripper
        lowest = gripper.finger_reach * math.cos(tilt) + gripper.finger_width / 2 * math.sin(tilt)
        return max(FLOOR_GAP + lowest, board.toy.disk_thickness / 2)

    def _candidates(self, board: PuzzleBoard, disk: int) -> list[Grasp]:
        opening = self.opening_for(board, disk)
        headings = np.linspace(0.0, math.tau, HEADINGS[board.toy.kind], endpoint=False)
        grasps = []
        for tilt in self._tilts:
            load = Load(disk, self._depth(board, tilt))
            turns = Rotation.from_euler("ZY", [(heading, -tilt) for heading in headings])
            rotations = board.board_to_world[:3, :3] @ (turns * _TOOL_DOWN).as_matrix()
            grasps += [Grasp(rotation, load, opening) for rotation in rotations]
        return grasps

    def _rehearsals(
        self,
        board: PuzzleBoard,
        move: Move,
        start: Array,
        opening: float,
        refusals: list[TaskError],
    ) -> Iterator[_Rehearsal]:
        """Yield the grasps that the arm can reach, and add to `refusals` for those it cannot."""
        tool = self._arm.pose(start)
        grasps = self._candidates(board, move.disk)
        grasps.sort(key=lambda grasp: np.linalg.norm(turn_between(tool, grasp.rotation)))
        is_clear = self._planner.checker.hand_test(board, grasps[0].opening)
        for grasp in grasps:
            # The quick test names no cause, so it waits until there is a refusal that does.
            ends = grasp.taking(board), grasp.leaving(board, move.target)
            if refusals and not all(map(is_clear, ends)):
                continue
            try:
                yield self._rehearse(grasp, board, move, start, opening)
            except TaskError as refusal:
                refusals.append(refusal)

    def _rehearse(
        self, grasp: Grasp, board: PuzzleBoard, move: Move, start: Array, opening: float
    ) -> _Rehearsal:
        height, rest = self.travel_height(board), board.without(move.disk)
        approach = MoveRequest(self.above(grasp, board, move.source), height, board)
        descend = MoveRequest(grasp.taking(board), height, board)
        carry = MoveRequest(grasp.leaving(board, move.target), height, rest, grasp.load)
        motions = []
        # Carrying with the fingers open also covers their way back up from the target.
        for request, gap in (approach, opening), (descend, grasp.opening), (carry, grasp.opening):
            postures = np.vstack([start, *self._planner.trace(request, start, REHEARSAL_STEP)])
            motions.append((request, postures, gap))
            start = postures[-1]
        margin = self._arm.limit_margins(postures).min()
        whole = np.vstack([postures for _, postures, _ in motions])
        rate = np.abs(np.diff(whole, axis=0)).max() / REHEARSAL_STEP
        return _Rehearsal(grasp, motions, float(min(margin / ROOMY_MARGIN, CALM_RATE / rate)))


def _roomy_first(rehearsals: Iterator[_Rehearsal]) -> Iterator[_Rehearsal]:
    """Yield those with room as they come, and then the rest, least cramped first."""
    cramped = []
    for rehearsal in rehearsals:
        if rehearsal.room >= 1:
            yield rehearsal
        else:
            cramped.append(rehearsal)
    yield from sorted(cramped, key=lambda rehearsal: -rehearsal.room)
