"""Reading the board's pose and its disks from one frame."""

import numpy as np

from eyehand_core.arrays import Array, Frame
from eyehand_core.camera import CameraModel
from eyehand_core.hanoi.markers import find_markers
from eyehand_core.hanoi.toy import Toy
from hanoi_planner.board import PuzzleBoard
from hanoi_planner.perception.board_pose import locate_board
from hanoi_planner.perception.stacks import read_stacks


def read_board(
    toy: Toy, frame: Frame, camera: CameraModel, camera_to_world: Array
) -> tuple[PuzzleBoard, float]:
    """Return the board and a confidence from 0 to 1, or raise a `TaskError` that says why not."""
    height, width = frame.shape[:2]
    camera.check_image_size(width, height)
    board_to_world = locate_board(toy, find_markers(frame), camera, camera_to_world)
    board_to_camera = np.linalg.inv(camera_to_world) @ board_to_world
    arrangement, confidence = read_stacks(toy, frame, camera, board_to_camera)
    return PuzzleBoard(toy, board_to_world, arrangement), confidence
