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

# Between each open finger and the disk.
FINGER_GAP_M = 0.007
# Between the fingertips and what the disk lies on.
FLOOR_GAP_M = 0.004
# How far a disk falls when it is let go.
RELEASE_GAP_M = 0.001
# Between a carried disk and the top of the pegs.
TRAVEL_GAP_M = 0.012
# A grasp is taken at once if the joints stay this far from their limits,
ROOMY_MARGIN_RAD = math.radians(15.0)
# and none turns more than this for a metre of the tool's path.
CALM_RAD_PER_M = 14.0
# Between the postures of a trial. It is coarse, as each motion is checked again before it is made.
TRIAL_STEP_M = 0.024
# How many turns about the vertical are tried. A box can only be held by its sides.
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
        return self._pose(board.without(self.load.disk).free_seat(peg), RELEASE_GAP_M)

    def _pose(self, seat: Array, gap: float) -> Array:
        pose = np.eye(4)
        pose[:3, :3] = self.rotation
        pose[:3, 3] = seat + np.array([0, 0, self.load.depth + gap])
        return pose


@dataclass(frozen=True)
class _Motion:
    request: MoveRequest
    postures: Array
    opening: float


@dataclass(frozen=True)
class _Trial:
    """A whole move with one grasp, known to be in reach and not yet checked for collisions."""

    grasp: Grasp
    motions: list[_Motion]
    room: float
    """1 or more if the arm stays well away from its joint limits and from singularities."""


class GraspSelector:
    """Tries a whole move with each grasp, starting with those that turn the hand least."""

    def __init__(self, planner: MotionPlanner) -> None:
        self._planner = planner
        self._arm = planner.arm
        self._tilts = [math.radians(tilt) for tilt in self._arm.profile.grasp_tilts_deg]

    def select(self, board: PuzzleBoard, move: Move, start: Array, opening: float) -> Grasp:
        """Return the first free grasp that keeps the joints well inside their limits.

        If none does, return the one that stays farthest from them.
        """
        refusals: list[TaskError] = []
        for trial in _roomy_first(self._trials(board, move, start, opening, refusals)):
            try:
                for motion in trial.motions:
                    self._planner.checker.check(
                        motion.postures, motion.opening, motion.request.board, motion.request.load
                    )
            except TaskError as refusal:
                refusals.append(refusal)
            else:
                return trial.grasp
        raise TaskError(
            refusals[0].reason,
            f"no grasp takes disk {move.disk + 1} from {move.source} to {move.target}; "
            f"for one, {refusals[0]}",
        )

    def opening_for(self, board: PuzzleBoard, disk: int) -> float:
        """Return how wide to open the fingers around a disk."""
        width = board.toy.disks[disk].width
        stroke = self._arm.gripper.stroke
        if width + 2 * FINGER_GAP_M > stroke:
            raise TaskError(
                Reason.GRASP_FAILED,
                f"disk {disk + 1} is {1e3 * width:.0f} mm wide, and the gripper, which opens to "
                f"{1e3 * stroke:.0f} mm, needs {2e3 * FINGER_GAP_M:.0f} mm to spare",
            )
        return width + 2 * FINGER_GAP_M

    def travel_height(self, board: PuzzleBoard) -> float:
        """Return the height of the tool above which it may carry a disk sideways."""
        return board.top + TRAVEL_GAP_M + max(self._depth(board, tilt) for tilt in self._tilts)

    def above(self, grasp: Grasp, board: PuzzleBoard, peg: str) -> Array:
        """Return the tool's pose over a peg."""
        return at_height(grasp.leaving(board, peg), self.travel_height(board))

    def _depth(self, board: PuzzleBoard, tilt: float) -> float:
        """Return how far above a disk's underside the tool point takes hold."""
        gripper = self._arm.gripper
        lowest = gripper.finger_reach * math.cos(tilt) + gripper.finger_width / 2 * math.sin(tilt)
        return max(FLOOR_GAP_M + lowest, board.toy.disk_thickness / 2)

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

    def _trials(
        self,
        board: PuzzleBoard,
        move: Move,
        start: Array,
        opening: float,
        refusals: list[TaskError],
    ) -> Iterator[_Trial]:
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
                yield self._try(grasp, board, move, start, opening)
            except TaskError as refusal:
                refusals.append(refusal)

    def _try(
        self, grasp: Grasp, board: PuzzleBoard, move: Move, start: Array, opening: float
    ) -> _Trial:
        height = self.travel_height(board)
        above = MoveRequest(self.above(grasp, board, move.source), height, board)
        down = MoveRequest(grasp.taking(board), height, board)
        across = MoveRequest(
            grasp.leaving(board, move.target), height, board.without(move.disk), grasp.load
        )
        approach = self._trace(above, start, opening)
        descent = self._trace(down, approach.postures[-1], grasp.opening)
        # Carrying with the fingers open also covers their way back up from the target.
        carry = self._trace(across, descent.postures[-1], grasp.opening)
        motions = [approach, descent, carry]
        margin = self._arm.limit_margins(carry.postures).min()
        whole = np.vstack([motion.postures for motion in motions])
        rate = np.abs(np.diff(whole, axis=0)).max() / TRIAL_STEP_M
        return _Trial(grasp, motions, float(min(margin / ROOMY_MARGIN_RAD, CALM_RAD_PER_M / rate)))

    def _trace(self, request: MoveRequest, start: Array, opening: float) -> _Motion:
        legs = self._planner.trace(request, start, TRIAL_STEP_M)
        return _Motion(request, np.vstack([start, *legs]), opening)


def _roomy_first(trials: Iterator[_Trial]) -> Iterator[_Trial]:
    """Yield those with room as they come, and then the rest, least cramped first."""
    cramped = []
    for trial in trials:
        if trial.room >= 1:
            yield trial
        else:
            cramped.append(trial)
    yield from sorted(cramped, key=lambda trial: -trial.room)
