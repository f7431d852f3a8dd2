"""Planning one move of a disk: its grasp, and its motions with their checks and timing."""

from dataclasses import replace

import numpy as np

from eyehand.benches.timing import Stopwatch, Timing
from eyehand_core.arrays import Array
from eyehand_core.hanoi.toy import load_toy
from eyehand_core.robot import load_robot
from hanoi_planner.board import PuzzleBoard
from hanoi_planner.grasps import GraspSelector
from hanoi_planner.motion.arm import GraspingArm
from hanoi_planner.motion.follower import Tracking
from hanoi_planner.motion.planner import MotionPlanner, MoveRequest
from hanoi_planner.motion.timing import TimedPath
from hanoi_planner.puzzle import Move, solve, with_disk_on

BOARD_CENTRE = (0.58, 0.0, 0.015)  # m, in the arm's base
FIRST_OPENING_M = 0.08


def measure() -> list[Timing]:
    """Time each of the 63 moves of six disks."""
    arm = GraspingArm(load_robot("iiwa14"))
    planner = MotionPlanner(arm)
    selector = GraspSelector(planner)
    stopwatch = Stopwatch()

    def plan(board: PuzzleBoard, move: Move, start: Array, opening: float) -> tuple[Array, float]:
        grasp = selector.select(board, move, start, opening)
        height = selector.travel_height(board)
        rest = board.without(move.disk)
        for request in (
            MoveRequest(selector.above(grasp, board, move.source), height, board),
            MoveRequest(grasp.taking(board), height, board),
            MoveRequest(grasp.leaving(board, move.target), height, rest, grasp.load),
        ):
            for postures in planner.plan(request, start, opening):
                TimedPath(postures, arm.limits, Tracking.pace).motion(0.0)
                start = postures[-1]
            opening = grasp.opening
        return start, opening

    pose = np.eye(4)
    pose[:3, 3] = BOARD_CENTRE
    board = PuzzleBoard(load_toy("pegs"), pose, "AAAAAA")
    posture = arm.home
    opening = FIRST_OPENING_M
    for move in solve(board.arrangement, "C"):
        posture, opening = stopwatch.wrap(plan)(board, move, posture, opening)
        board = replace(board, arrangement=with_disk_on(board.arrangement, move.disk, move.target))
    return [stopwatch.timing("Hanoi: plan one move", "grasp, four motions, collision checks")]
