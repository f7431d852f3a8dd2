"""From a request to move to joint paths that are known to be free."""

from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array
from hanoi_planner.board import Load, PuzzleBoard
from hanoi_planner.motion.arm import GraspingArm
from hanoi_planner.motion.collisions import CollisionChecker
from hanoi_planner.motion.paths import (
    JOINT_STEP_RAD,
    STEP_M,
    at_height,
    follow,
    joint_line,
    tool_legs,
)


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

    def plan(self, request: MoveRequest, start: Array, opening: float) -> list[Array]:
        """Return the postures (n, joint) of each leg. The arm must settle between legs."""
        legs = self.trace(request, start)
        if legs:
            self.checker.check(np.vstack(legs), opening, request.board, request.load)
        return legs

    def trace(self, request: MoveRequest, start: Array, step: float = STEP_M) -> list[Array]:
        """Return the legs, with postures `step` metres apart, unchecked for collisions."""
        tool = self.arm.pose(start)
        target = request.target
        if target is None:
            target = at_height(tool, max(tool[2, 3], request.travel_height))
        legs = []
        for poses in tool_legs(tool, target, request.travel_height, step):
            legs.append(follow(self.arm, poses, start))
            start = legs[-1][-1]
        if request.target is None and np.abs(start - self.arm.home).max() > JOINT_STEP_RAD:
            legs.append(joint_line(start, self.arm.home))
        return legs
