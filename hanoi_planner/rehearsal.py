"""Planning a whole solve with no robot, to learn whether an arm can do it."""

from collections.abc import Iterator
from dataclasses import replace

from eyehand_core.arrays import Array
from eyehand_core.hanoi.toy import Toy
from hanoi_planner.board import PuzzleBoard
from hanoi_planner.grasps import Grasp, GraspSelector
from hanoi_planner.motion.paths import last_posture
from hanoi_planner.motion.planner import MotionPlanner, MoveRequest
from hanoi_planner.outcome import Reason, TaskError
from hanoi_planner.perception import hand_eye
from hanoi_planner.puzzle import solve, with_disk_on


def rehearse_calibration(planner: MotionPlanner, toy: Toy) -> None:
    """Raise `TaskError` unless the arm can show its marker from enough poses."""
    arm = planner.arm
    lowest = hand_eye.lowest_view(toy, arm.profile.table_height)
    poses = hand_eye.tour(arm.pose(arm.home), lowest)
    posture = arm.home
    refusals = []
    for pose in poses:
        try:
            legs = planner.plan(MoveRequest(pose, lowest), posture, arm.gripper.stroke)
            posture = last_posture(legs, posture)
        except TaskError as refusal:
            refusals.append(refusal)
    reached = len(poses) - len(refusals)
    if reached < hand_eye.FEWEST_VIEWS:
        raise TaskError(
            Reason.CALIBRATION_FAILED,
            f"the calibration reaches {reached} poses, of {hand_eye.FEWEST_VIEWS} needed; "
            f"for one, {refusals[0]}",
        )


def rehearse(
    planner: MotionPlanner, board: PuzzleBoard, goal: str
) -> Iterator[tuple[Grasp, list[Array]]]:
    """Yield each move's grasp and legs, from home on. Raises `TaskError` as a real solve would."""
    selector = GraspSelector(planner)
    posture = planner.arm.home
    opening = selector.opening_for(board, 0)
    for move in solve(board.arrangement, goal):
        grasp = selector.select(board, move, posture, opening)
        height = selector.travel_height(board, planner.arm.pose(posture), grasp.rotation)
        rest = board.without(move.disk)
        legs = []
        for request in (
            MoveRequest(selector.above(grasp, board, move.source), height, board),
            MoveRequest(grasp.taking(board), height, board),
            MoveRequest(grasp.leaving(board, move.target), height, rest, grasp.load),
        ):
            legs += planner.plan(request, posture, opening)
            posture = last_posture(legs, posture)
            opening = grasp.opening
        board = replace(board, arrangement=with_disk_on(board.arrangement, move.disk, move.target))
        yield grasp, legs
