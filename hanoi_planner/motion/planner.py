"""From a request to move to joint paths that are known to be free."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array
from hanoi_planner.board import Load, PuzzleBoard
from hanoi_planner.motion.arm import GraspingArm
from hanoi_planner.motion.collisions import CollisionChecker
from hanoi_planner.motion.detours import detours
from hanoi_planner.motion.paths import (
    JOINT_STEP_RAD,
    STEP_M,
    at_height,
    follow,
    joint_line,
    tool_legs,
)
from hanoi_planner.outcome import TaskError

# How far a way keeps from the profile's obstacles where it can, as a fast arm cuts its corners.
BERTH_M = 0.015


@dataclass(frozen=True)
class MoveRequest:
    """A tool pose to go to, or the home posture if there is none, and what to keep clear of."""

    target: Array | None
    travel_height: float = 0.0
    board: PuzzleBoard | None = None
    load: Load | None = None


class MotionPlanner:
    """Raises `TaskError` for a move that is out of reach or blocked."""

    def __init__(self, arm: GraspingArm) -> None:
        self.arm = arm
        self.checker = CollisionChecker(arm)

    def plan(
        self, request: MoveRequest, start: Array, opening: float, step: float = STEP_M
    ) -> list[Array]:
        """Return the postures (n, joint) of each leg. The arm must settle between legs.

        The way is the direct one if that is well clear, or else the first detour that is. Failing
        both it is the direct one again, if that is clear at all.
        """
        direct = self.trace(request, start, step)
        if self._is_well_clear(direct, request, opening):
            return direct
        stops = np.array([start, *(leg[-1] for leg in direct)])
        if self._is_well_clear([stops], request, opening):
            for legs in self._detours(request, start, step):
                if self._is_well_clear(legs, request, opening):
                    return legs
        self.checker.check(np.vstack(direct), opening, request.board, request.load)
        return direct

    def trace(self, request: MoveRequest, start: Array, step: float = STEP_M) -> list[Array]:
        """Return the legs, with postures `step` metres apart, unchecked for collisions."""
        tool = self.arm.pose(start)
        target = request.target
        if target is None:
            target = at_height(tool, max(tool[2, 3], request.travel_height))
        return self._postures(request, tool_legs(tool, target, request.travel_height, step), start)

    def _detours(self, request: MoveRequest, start: Array, step: float) -> Iterator[list[Array]]:
        """Yield the legs of each way round that is within reach."""
        target = self.arm.pose(self.arm.home) if request.target is None else request.target
        height = request.travel_height
        for crossing in detours(self.arm.pose(start), target, height, step):
            descent = tool_legs(crossing[-1], target, height, step)
            with suppress(TaskError):
                yield self._postures(request, [crossing, *descent], start)

    def _postures(self, request: MoveRequest, tool_path: list[Array], start: Array) -> list[Array]:
        """Return the legs that follow the tool's, and a last one to home if that is the goal."""
        legs = []
        for poses in tool_path:
            legs.append(follow(self.arm, poses, start))
            start = legs[-1][-1]
        if request.target is None and np.abs(start - self.arm.home).max() > JOINT_STEP_RAD:
            legs.append(joint_line(start, self.arm.home))
        return legs

    def _is_well_clear(self, legs: list[Array], request: MoveRequest, opening: float) -> bool:
        try:
            if legs:
                self.checker.check(np.vstack(legs), opening, request.board, request.load, BERTH_M)
        except TaskError:
            return False
        return True
