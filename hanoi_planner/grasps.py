"""Choosing how to hold a disk, so that it can be both taken and put down."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array
from hanoi_planner.board import Load, PuzzleBoard
from hanoi_planner.motion.paths import at_height, last_posture, turn_between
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
# The tilts from straight down that are searched, in this order, when the profile's take no disk.
SEARCHED_TILTS_RAD = np.radians([0, 15, 30, 40, 45, 50, 55, 60, 65, 70, 80])
# A tilt that is searched for must keep the hand this much further from the pegs.
PEG_ROOM_M = 0.005
# Ways round obstacles are sought for at most so many grasps.
MOST_ROUTED_GRASPS = 4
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
    stops: Array
    """The postures at its start and at the end of each leg."""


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

        If none does, return the one that stays farthest from them. The profile's tilts come
        first, then the search over all tilts, and then the grasps that need a detour.
        """
        refusals: list[TaskError] = []
        blocked = []
        for trials in self._rounds(board, move, start, opening, refusals):
            for trial in _roomy_first(trials):
                try:
                    self._check(trial, lambda motion: motion.postures)
                except TaskError as refusal:
                    refusals.append(refusal)
                    blocked.append(trial)
                else:
                    return trial.grasp
        for trial in itertools.islice(filter(self._stops_are_free, blocked), MOST_ROUTED_GRASPS):
            try:
                self._route(trial, start)
            except TaskError as refusal:
                refusals.insert(0, refusal)
            else:
                return trial.grasp
        first = refusals[0]
        unlike = [f"; for another, {each}" for each in refusals if each.reason != first.reason]
        raise TaskError(
            first.reason,
            f"no grasp at any tilt takes disk {move.disk + 1} from {move.source} to {move.target}; "
            f"for one, {first}{''.join(unlike[:1])}",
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

    def travel_height(self, board: PuzzleBoard, *attitudes: Array) -> float:
        """Return the height of the tool above which it may carry a disk sideways.

        It serves the profile's tilts, and those of any `attitudes`: the tool's axes or poses.
        """
        tilts = [min(tilt_of(axes), math.pi / 2) for axes in attitudes]
        depth = max(self._depth(board, tilt) for tilt in self._tilts + tilts)
        return board.top + TRAVEL_GAP_M + depth

    def above(self, grasp: Grasp, board: PuzzleBoard, peg: str) -> Array:
        """Return the tool's pose over a peg."""
        return at_height(grasp.leaving(board, peg), self.travel_height(board, grasp.rotation))

    def _depth(self, board: PuzzleBoard, tilt: float) -> float:
        """Return how far above a disk's underside the tool point takes hold."""
        gripper = self._arm.gripper
        lowest = gripper.finger_reach * math.cos(tilt) + gripper.finger_width / 2 * math.sin(tilt)
        return max(FLOOR_GAP_M + lowest, board.toy.disk_thickness / 2)

    def _candidates(
        self, board: PuzzleBoard, disk: int, tilts: Sequence[float], tool: Array
    ) -> list[Grasp]:
        """Return the grasps at some tilts, starting with the one nearest to the tool's pose."""
        opening = self.opening_for(board, disk)
        headings = np.linspace(0.0, math.tau, HEADINGS[board.toy.kind], endpoint=False)
        grasps = []
        for tilt in tilts:
            load = Load(disk, self._depth(board, tilt))
            turns = Rotation.from_euler("ZY", [(heading, -tilt) for heading in headings])
            rotations = board.board_to_world[:3, :3] @ (turns * _TOOL_DOWN).as_matrix()
            grasps += [Grasp(rotation, load, opening) for rotation in rotations]
        return sorted(grasps, key=lambda grasp: np.linalg.norm(turn_between(tool, grasp.rotation)))

    def _rounds(
        self,
        board: PuzzleBoard,
        move: Move,
        start: Array,
        opening: float,
        refusals: list[TaskError],
    ) -> Iterator[Iterator[_Trial]]:
        """Yield the trials at the profile's tilts, and then those at all the others.

        A trial is of a grasp that the arm can reach. One that it cannot adds to `refusals`.
        """
        tool = self._arm.pose(start)

        def trials(grasps: Iterable[Grasp], peg_room: float) -> Iterator[_Trial]:
            wide = self.opening_for(board, move.disk)
            is_clear = self._planner.checker.hand_test(board, wide, peg_room)
            for grasp in grasps:
                # The quick test names no cause, so it waits until there is a refusal that does.
                ends = grasp.taking(board), grasp.leaving(board, move.target)
                if refusals and not all(map(is_clear, ends)):
                    continue
                try:
                    yield self._try(grasp, board, move, start, opening)
                except TaskError as refusal:
                    refusals.append(refusal)

        yield trials(self._candidates(board, move.disk, self._tilts, tool), 0.0)
        others = [tilt for tilt in SEARCHED_TILTS_RAD if not np.isclose(tilt, self._tilts).any()]
        by_tilt = (self._candidates(board, move.disk, [tilt], tool) for tilt in others)
        yield trials(itertools.chain.from_iterable(by_tilt), PEG_ROOM_M)

    def _check(self, trial: _Trial, postures_of: Callable[[_Motion], Array]) -> None:
        for motion in trial.motions:
            request = motion.request
            postures = postures_of(motion)
            self._planner.checker.check(postures, motion.opening, request.board, request.load)

    def _stops_are_free(self, trial: _Trial) -> bool:
        """Tell whether only the crossings of a trial are blocked, which a detour may mend."""
        try:
            self._check(trial, lambda motion: motion.stops)
        except TaskError:
            return False
        return True

    def _route(self, trial: _Trial, start: Array) -> None:
        """Raise `TaskError` unless each motion of a trial has a way, direct or round."""
        for motion in trial.motions:
            legs = self._planner.plan(motion.request, start, motion.opening, TRIAL_STEP_M)
            start = last_posture(legs, start)

    def _try(
        self, grasp: Grasp, board: PuzzleBoard, move: Move, start: Array, opening: float
    ) -> _Trial:
        height = self.travel_height(board, grasp.rotation)
        first_height = max(height, self.travel_height(board, self._arm.pose(start)))
        above = MoveRequest(self.above(grasp, board, move.source), first_height, board)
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
        stops = np.array([start, *(leg[-1] for leg in legs)])
        return _Motion(request, np.vstack([start, *legs]), opening, stops)


def tilt_of(attitude: Array) -> float:
    """Return the angle between straight down and the z axis of a tool's axes or pose."""
    return math.acos(np.clip(-attitude[2, 2], -1.0, 1.0))


def _roomy_first(trials: Iterator[_Trial]) -> Iterator[_Trial]:
    """Yield those with room as they come, and then the rest, least cramped first."""
    cramped = []
    for trial in trials:
        if trial.room >= 1:
            yield trial
        else:
            cramped.append(trial)
    yield from sorted(cramped, key=lambda trial: -trial.room)
