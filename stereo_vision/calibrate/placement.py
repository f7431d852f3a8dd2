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
from eyehand_core.errors import InputError
from eyehand_core.registration import invert, transform_points
from stereo_vision.calibrate.board import CalibrationBoard
from stereo_vision.calibrate.fitting import (
    Residuals,
    covariance,
    locate,
    reprojection,
    to_matrix,
    without_outliers,
)
from stereo_vision.calibrate.views import Report, Views

FEWEST_POSES = 6
LEAST_SECOND_AXIS_DEG = 4.0  # rms turn of the link about its second most used axis
LARGEST_ERROR = 2.0  # px; it holds the errors of a tape measure, or of the robot's kinematics
LOOSEST_POSITION = 0.015  # m, one standard deviation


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
    points = [transform_points(boards_to_world[n], board.points[s.ids]) for n, s in seen.items()]
    pixels = [sighting.pixels for sighting in seen.values()]
    guess = invert(locate(camera, np.vstack(points), np.vstack(pixels)))

    def errors(poses: list[Array]) -> dict[str, Array]:
        to_camera = invert(poses[0])
        return {
            n: reprojection(camera, board, to_camera @ boards_to_world[n], s)
            for n, s in seen.items()
        }

    result = _refine(errors, [guess])
    result.residuals.require(
        LARGEST_ERROR, "check each --at and their order, the size of a square, and --camera"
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
    seen, holders = views.sightings, {}
    for name in seen:
        if (pose := links_to_base.get(Path(name).stem)) is None:
            report(f"{name}: it has no pose; skipped")
        else:
            holders[name] = invert(pose) if on_link else pose
    boards = {n: locate(camera, board.points[seen[n].ids], seen[n].pixels) for n in holders}

    def fit(names: list[str]) -> Placement:
        def errors(poses: list[Array]) -> dict[str, Array]:
            to_camera, board_to_holder = invert(poses[0]), poses[1]
            return {
                n: reprojection(camera, board, to_camera @ holders[n] @ board_to_holder, seen[n])
                for n in names
            }

        _check_motion([holders[name] for name in names])
        return _refine(errors, _hand_eye([holders[n] for n in names], [boards[n] for n in names]))

    result = without_outliers(fit, list(holders), report)
    result.residuals.require(
        LARGEST_ERROR,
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
    second = math.degrees(np.linalg.svd(turns, compute_uv=False)[1] / math.sqrt(len(poses)))
    if second < LEAST_SECOND_AXIS_DEG:
        raise InputError(
            f"the link turns about one axis at most ({second:.1f} degrees rms about any other), "
            "which leaves the camera's position open; turn it by 15 degrees or more about two axes"
        )


def _hand_eye(holders: list[Array], boards: list[Array]) -> list[Array]:
    """Solve `X board = holder Y` for X and Y in closed form: rotations first, then translations."""
    pairs = list(zip(holders, boards, strict=True))
    left, _, right = np.linalg.svd(sum(np.kron(h[:3, :3], b[:3, :3]) for h, b in pairs))
    poses = [np.eye(4), np.eye(4)]
    for pose, vector in zip(poses, (left[:, 0], right[0]), strict=True):
        u, _, v = np.linalg.svd(vector.reshape(3, 3))
        pose[:3, :3] = u @ v * np.linalg.det(u @ v)
    system = np.vstack([np.hstack([np.eye(3), -h[:3, :3]]) for h in holders])
    known = np.concatenate([h[:3, 3] - poses[0][:3, :3] @ b[:3, 3] for h, b in pairs])
    poses[0][:3, 3], poses[1][:3, 3] = np.linalg.lstsq(system, known, rcond=None)[0].reshape(2, 3)
    return poses


def _refine(errors: Callable[[list[Array]], dict[str, Array]], guesses: list[Array]) -> Placement:
    """Minimise the errors over some poses, of which the first is the camera's."""

    def poses(steps: Array) -> list[Array]:
        return [g @ to_matrix(s) for g, s in zip(guesses, steps.reshape(-1, 6), strict=True)]

    solution = least_squares(
        lambda steps: np.concatenate(list(errors(poses(steps)).values())).ravel(),
        np.zeros(6 * len(guesses)),
        loss="soft_l1",
        x_scale="jac",
        max_nfev=60,
    )
    variances = np.diag(covariance(solution.jac, solution.fun))
    return Placement(
        poses(solution.x)[0],
        Residuals.of(errors(poses(solution.x))),
        math.sqrt(variances[3:6].sum()),
        math.sqrt(variances[:3].sum()),
    )


def _require_certainty(result: Placement, advice: str) -> None:
    if result.position_deviation > LOOSEST_POSITION:
        raise InputError(
            f"the views leave the camera's position open by "
            f"{1e3 * result.position_deviation:.0f} mm; {advice}"
        )
