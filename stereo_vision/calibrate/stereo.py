"""Both lenses of a stereo pair and the pose between them, from views of a board.

A view that only one camera has still tells of that camera's lens. With a wide baseline such
views are the only way to reach the images' outer edges.
"""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from eyehand_core.camera import CameraModel, as_stereo_pair
from eyehand_core.errors import InputError, Report
from stereo_vision.calibrate.board import BoardSighting, CalibrationBoard
from stereo_vision.calibrate.bundle import Bundle, SightingPair, StereoCalibration
from stereo_vision.calibrate.fitting import locate, reprojection, without_outliers
from stereo_vision.calibrate.views import Views

SIDES = ("left", "right")
FEWEST_VIEWS = 8  # of each camera
MOST_VIEWS = 80  # more add time and no accuracy
LEAST_TILT_DEG = 20.0  # between the two views that differ most
LARGEST_ERROR_PX = 1.0
LOOSEST_FOCAL_LENGTH = 0.01  # one standard deviation, as a share
SHORTEST_BASELINE_M = 0.005
_GUESSED_FIELD_OF_VIEW_DEG = 60.0
_FISHEYE_FIELDS_OF_VIEW_DEG = range(60, 270, 10)  # across the image's width
_REGIONS = [
    ["top left", "top", "top right"],
    ["left", "centre", "right"],
    ["bottom left", "bottom", "bottom right"],
]


def calibrate_stereo(
    left: Views, right: Views, board: CalibrationBoard, report: Report, fisheye: bool = False
) -> StereoCalibration:
    """Calibrate from two cameras' views, or refuse them with advice.

    The lenses are ROS's `equidistant` if `fisheye`, and otherwise `plumb_bob`.
    """
    pairs = _pair_up(left, right, board)
    if len(pairs) > MOST_VIEWS:
        report(f"using {MOST_VIEWS} of the {len(pairs)} views, evenly spaced")
        names = np.array(list(pairs))[np.linspace(0, len(pairs) - 1, MOST_VIEWS).astype(int)]
        pairs = {str(name): pairs[name] for name in names}
    lenses = [
        _first_lens("left", left, [seen for seen, _ in pairs.values() if seen], board, fisheye),
        _first_lens("right", right, [seen for _, seen in pairs.values() if seen], board, fisheye),
    ]
    result = without_outliers(
        lambda names: Bundle(lenses, {name: pairs[name] for name in names}, board).adjust(),
        list(pairs),
        report,
    )
    _check_result(result)
    left_camera, right_camera = as_stereo_pair(result.left, result.right, result.right_to_left)
    return replace(result, left=left_camera, right=right_camera)


def _check_result(result: StereoCalibration) -> None:
    result.residuals.require(
        LARGEST_ERROR_PX,
        "check that images of one name show one moment, and hold a flat, stiff board still; "
        "a very wide lens needs --fisheye",
    )
    if result.focal_deviation > LOOSEST_FOCAL_LENGTH:
        raise InputError(
            f"the views leave the focal length uncertain by {result.focal_deviation:.1%}; bring "
            "the board nearer or print it larger, and tilt it by 30 to 45 degrees in several "
            "directions"
        )
    rightward, downward, forward = result.right_to_left[:3, 3]
    baseline = math.hypot(rightward, downward, forward)
    if baseline < SHORTEST_BASELINE_M:
        raise InputError("the baseline comes out as 0 m: both sets of images are from one camera")
    if rightward < -abs(downward):
        raise InputError(
            f"the baseline comes out as {-baseline:.4f} m: left and right are swapped "
            "(left is as seen from behind the cameras); give them in the other order"
        )


def _pair_up(left: Views, right: Views, board: CalibrationBoard) -> dict[str, SightingPair]:
    """Match images by name, apart from the word `left` or `right` in it."""
    left_names = _names_by_moment(left, "left", "right")
    right_names = _names_by_moment(right, "right", "left")
    pairs = {}
    for moment, name in (right_names | left_names).items():
        in_left = left.images.get(left_names.get(moment, ""))
        in_right = right.images.get(right_names.get(moment, ""))
        if in_left and in_right and board.is_symmetric:
            in_right = _numbered_like(in_left, in_right, board)
        if in_left or in_right:
            pairs[name] = (in_left, in_right)
    return pairs


def _names_by_moment(views: Views, side: str, other_side: str) -> dict[str, str]:
    """Key the images by name without their side, which is the other if the user swapped them."""
    stems = {name: Path(name).stem.lower() for name in views.images}
    word = side if any(side in stem for stem in stems.values()) else other_side
    return {stem.replace(word, ""): name for name, stem in stems.items()}


def _numbered_like(
    reference: BoardSighting, seen: BoardSighting, board: CalibrationBoard
) -> BoardSighting:
    """Number a symmetric board's corners from the same end as the other camera does."""
    reference_diagonal = reference.pixels[-1] - reference.pixels[0]
    diagonal = seen.pixels[-1] - seen.pixels[0]
    if reference_diagonal @ diagonal < 0.0:
        return BoardSighting(len(board.points) - 1 - seen.ids[::-1], seen.pixels[::-1])
    return seen


def _first_lens(
    side: str, views: Views, seen: list[BoardSighting], board: CalibrationBoard, fisheye: bool
) -> CameraModel:
    """Calibrate one camera alone, and check that its views are worth going on with."""
    if len(seen) < FEWEST_VIEWS:
        raise InputError(
            f"the {side} camera sees the board in {len(seen)} views and needs {FEWEST_VIEWS}; "
            "take about 25, near and far, all over the image"
        )
    size = (views.width, views.height)
    cells = np.clip(3 * np.vstack([view.pixels for view in seen]) // size, 0, 2).astype(int)
    covered = {_REGIONS[row][column] for column, row in cells}
    if fisheye:  # Its image circle often leaves the corners dark.
        covered |= {"top left", "top right", "bottom left", "bottom right"}
    missing = [region for row in _REGIONS for region in row if region not in covered]
    if len(missing) > 1:
        raise InputError(
            f"the board never reaches these parts of the {side} image: {', '.join(missing)}; "
            "add views there, or the lens distortion is guesswork"
        )
    guess = CameraModel.from_field_of_view(*size, _GUESSED_FIELD_OF_VIEW_DEG, name=side)
    lens = (_fisheye_lens if fisheye else _ordinary_lens)(guess, seen, board)
    boards_to_camera = [locate(lens, board.points[view.ids], view.pixels) for view in seen]
    normals = np.array([pose[:3, 2] for pose in boards_to_camera])
    tilt = math.degrees(math.acos(min((normals @ normals.T).min(), 1.0)))
    if tilt < LEAST_TILT_DEG:
        raise InputError(
            f"the board's tilt varies by only {tilt:.0f} degrees in the {side} camera, which "
            "cannot fix the focal length; tilt it by 30 to 45 degrees in several directions"
        )
    return lens


def _ordinary_lens(
    guess: CameraModel, seen: list[BoardSighting], board: CalibrationBoard
) -> CameraModel:
    _, matrix, distortion, _, _ = cv2.calibrateCamera(
        [board.points[view.ids].astype(np.float32) for view in seen],
        [view.pixels.astype(np.float32) for view in seen],
        (guess.width, guess.height),
        guess.matrix.copy(),
        np.zeros(5),
        flags=cv2.CALIB_USE_INTRINSIC_GUESS | cv2.CALIB_FIX_K3 | cv2.CALIB_FIX_PRINCIPAL_POINT,
    )
    return replace(guess, matrix=np.asarray(matrix), distortion=np.ravel(distortion))


def _fisheye_lens(
    guess: CameraModel, seen: list[BoardSighting], board: CalibrationBoard
) -> CameraModel:
    """Return the centred, ideal fisheye whose focal length explains the views best."""

    def lens(field_of_view_deg: float) -> CameraModel:
        focal = guess.width / math.radians(field_of_view_deg)
        matrix = guess.pinhole._replace(fx=focal, fy=focal).matrix
        return replace(guess, matrix=matrix, distortion=np.zeros(4), distortion_model="equidistant")

    def typical_error(camera: CameraModel) -> float:
        errors = []
        for view in seen:
            board_to_camera = locate(camera, board.points[view.ids], view.pixels)
            errors.append(np.abs(reprojection(camera, board, board_to_camera, view)).mean())
        return float(np.median(errors))

    return min(map(lens, _FISHEYE_FIELDS_OF_VIEW_DEG), key=typical_error)
