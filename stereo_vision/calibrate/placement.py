"""Where a calibrated camera is: over the table, beside a robot, or on one of its links."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array
from eyehand_core.camera import CameraModel
from eyehand_core.errors import InputError, Report
from eyehand_core.registration import invert, transform_points
from stereo_vision.calibrate.board import CalibrationBoard
from stereo_vision.calibrate.fitting import (
    POSE_SIZE,
    SHIFT,
    TURN,
    Residuals,
    covariance,
    locate,
    reprojection,
    to_matrix,
    without_outliers,
)
from stereo_vision.calibrate.views import Views

FEWEST_POSES = 6
LEAST_SECOND_AXIS_DEG = 4.0  # rms turn of the link about its second most used axis
LARGEST_ERROR_PX = 2.0  # it holds the errors of a tape measure, or of the robot's kinematics
LOOSEST_POSITION_M = 0.015  # one standard deviation


@dataclass(frozen=True, eq=False)
class Placement:
    """A camera's pose, with one standard deviation of its position (m) and rotation (rad)."""

    camera_to_parent: Array
    residuals: Residuals
    position_deviation: float
    rotation_deviation: float


def place_over_table(
    camera: CameraModel,
    views: Views,
    board: CalibrationBoard,
    places: Sequence[tuple[float, float, float]],
    height: float,
) -> Placement:
    """Return the camera's pose in `world` from boards that lie flat at `height`.

    `places` holds x, y and yaw (rad) of the board in each image, or once for all of them.
    """
    _check(camera, views, board)
    if len(places) not in (1, len(views.images)):
        raise InputError(
            f"{len(places)} places for {len(views.images)} images; give one --at for each image, "
            "in the order of their names"
        )
    seen = views.sightings
    boards_to_world = {
        name: to_matrix(np.array([0.0, 0.0, yaw, x, y, height]))
        for name, (x, y, yaw) in zip(views.images, itertools.cycle(places))
    }
    points = [
        transform_points(boards_to_world[name], board.points[sighting.ids])
        for name, sighting in seen.items()
    ]
    pixels = [sighting.pixels for sighting in seen.values()]
    guess = invert(locate(camera, np.vstack(points), np.vstack(pixels)))

    def errors(poses: list[Array]) -> dict[str, Array]:
        (camera_to_world,) = poses
        world_to_camera = invert(camera_to_world)
        return {
            name: reprojection(camera, board, world_to_camera @ boards_to_world[name], sighting)
            for name, sighting in seen.items()
        }

    result = _refine(errors, [guess])
    result.residuals.require(
        LARGEST_ERROR_PX, "check each --at and their order, the size of a square, and --camera"
    )
    _require_certainty(result, "lay a larger board on the table, or one at several distant places")
    return result


def place_on_robot(
    camera: CameraModel,
    views: Views,
    board: CalibrationBoard,
    links_to_base: dict[str, Array],
    on_link: bool,
    report: Report,
) -> Placement:
    """Return the camera's pose from views in which a robot's link has known poses.

    If `on_link`, the link carries the camera past a fixed board, and the pose is in the link's
    frame. Otherwise it carries the board past a fixed camera, and the pose is in the base frame.
    Either way `camera_to_parent @ board_to_camera = holder_to_parent @ board_to_holder`.
    """
    _check(camera, views, board)
    seen = views.sightings
    holders_to_parent = {}
    boards_to_camera = {}
    for name, sighting in seen.items():
        link_to_base = links_to_base.get(Path(name).stem)
        if link_to_base is None:
            report(f"{name}: it has no pose; skipped")
            continue
        holders_to_parent[name] = invert(link_to_base) if on_link else link_to_base
        boards_to_camera[name] = locate(camera, board.points[sighting.ids], sighting.pixels)

    def fit(names: list[str]) -> Placement:
        holders = [holders_to_parent[name] for name in names]
        boards = [boards_to_camera[name] for name in names]

        def errors(poses: list[Array]) -> dict[str, Array]:
            camera_to_parent, board_to_holder = poses
            to_camera = invert(camera_to_parent)
            return {
                name: reprojection(camera, board, to_camera @ holder @ board_to_holder, seen[name])
                for name, holder in zip(names, holders, strict=True)
            }

        _check_motion(holders)
        return _refine(errors, _hand_eye(holders, boards))

    result = without_outliers(fit, list(holders_to_parent), report)
    result.residuals.require(
        LARGEST_ERROR_PX,
        "check --mount, the size of a square, and that each pose is the link's in the base frame",
    )
    _require_certainty(result, "add poses, turn the link further, and bring the board nearer")
    return result


def _check(camera: CameraModel, views: Views, board: CalibrationBoard) -> None:
    camera.check_image_size(views.width, views.height)
    if board.is_symmetric:
        raise InputError(
            f"a {board} looks the same upside down, so it cannot give a pose; use a ChArUco "
            "board, or a chessboard with one odd and one even side"
        )


def _check_motion(poses: list[Array]) -> None:
    if len(poses) < FEWEST_POSES:
        raise InputError(
            f"{len(poses)} views have both the board and a pose, and {FEWEST_POSES} are needed; "
            "take about 15"
        )
    rotations = Rotation.from_matrix(np.array(poses)[:, :3, :3])
    turns = (rotations.mean().inv() * rotations).as_rotvec()
    _, about_second_axis, _ = np.linalg.svd(turns, compute_uv=False)
    second = math.degrees(about_second_axis / math.sqrt(len(poses)))
    if second < LEAST_SECOND_AXIS_DEG:
        raise InputError(
            f"the link turns about one axis at most ({second:.1f} degrees rms about any other), "
            "which cannot fix the camera's position; turn it by 15 degrees or more about two axes"
        )


def _hand_eye(holders: list[Array], boards: list[Array]) -> list[Array]:
    """Solve `X board = holder Y` for X and Y in closed form: rotations first, then translations."""
    pairs = list(zip(holders, boards, strict=True))
    products = sum(np.kron(holder[:3, :3], board[:3, :3]) for holder, board in pairs)
    left, _, right = np.linalg.svd(products)
    camera_to_parent = np.eye(4)  # X
    board_to_holder = np.eye(4)  # Y
    camera_to_parent[:3, :3] = _nearest_rotation(left[:, 0].reshape(3, 3))
    board_to_holder[:3, :3] = _nearest_rotation(right[0].reshape(3, 3))

    system = np.vstack([np.hstack([np.eye(3), -holder[:3, :3]]) for holder in holders])
    known = [holder[:3, 3] - camera_to_parent[:3, :3] @ board[:3, 3] for holder, board in pairs]
    shifts, *_ = np.linalg.lstsq(system, np.concatenate(known), rcond=None)
    camera_to_parent[:3, 3], board_to_holder[:3, 3] = shifts.reshape(2, 3)
    return [camera_to_parent, board_to_holder]


def _nearest_rotation(matrix: Array) -> Array:
    """Return the rotation of which a matrix is nearly a positive or a negative multiple."""
    left, _, right = np.linalg.svd(matrix)
    return left @ right * np.linalg.det(left @ right)


def _refine(errors: Callable[[list[Array]], dict[str, Array]], guesses: list[Array]) -> Placement:
    """Minimise the errors over some poses, of which the first is the camera's."""

    def poses(steps: Array) -> list[Array]:
        moves = map(to_matrix, steps.reshape(-1, POSE_SIZE))
        return [guess @ move for guess, move in zip(guesses, moves, strict=True)]

    solution = least_squares(
        lambda steps: np.concatenate(list(errors(poses(steps)).values())).ravel(),
        np.zeros(POSE_SIZE * len(guesses)),
        loss="soft_l1",
        x_scale="jac",
        max_nfev=60,
    )
    variances = np.diag(covariance(solution.jac, solution.fun))
    return Placement(
        poses(solution.x)[0],
        Residuals.of(errors(poses(solution.x))),
        math.sqrt(variances[SHIFT].sum()),
        math.sqrt(variances[TURN].sum()),
    )


def _require_certainty(result: Placement, advice: str) -> None:
    if result.position_deviation > LOOSEST_POSITION_M:
        raise InputError(
            f"the views leave the camera's position uncertain by "
            f"{1e3 * result.position_deviation:.0f} mm; {advice}"
        )
