"""Planning one move of a disk: its grasp, and its motions with their checks and timing."""

import numpy as np

from eyehand.benches.timing import Stopwatch, Timing
from eyehand_core.hanoi.toy import load_toy
from eyehand_core.robot import load_robot
from hanoi_planner.board import PuzzleBoard
from hanoi_planner.motion.arm import GraspingArm
from hanoi_planner.motion.follower import Tracking
from hanoi_planner.motion.planner import MotionPlanner
from hanoi_planner.motion.timing import TimedPath
from hanoi_planner.rehearsal import rehearse

BOARD_CENTRE = (0.58, 0.0, 0.015)  # m, in the arm's base
DISKS = 6


def measure() -> list[Timing]:
    """Time each of the 63 moves of six disks."""
    arm = GraspingArm(load_robot("iiwa14"))
    planner = MotionPlanner(arm)
    pose = np.eye(4)
    pose[:3, 3] = BOARD_CENTRE
    moves = rehearse(planner, PuzzleBoard(load_toy("pegs"), pose, "A" * DISKS), "C")

    def plan_next_move() -> None:
        _, legs = next(moves)
        for postures in legs:
            TimedPath(postures, arm.limits, Tracking.pace).motion(0.0)

    stopwatch = Stopwatch()
    for _ in range(2**DISKS - 1):
        stopwatch.wrap(plan_next_move)()
    return [stopwatch.timing("Hanoi: plan one move", "grasp, four motions, collision checks")]
