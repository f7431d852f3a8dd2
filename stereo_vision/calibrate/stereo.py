"""Both lenses of a stereo pair and the pose between them, by one bundle adjustment.

A view that only one camera has still tells of that camera's lens. With a wide baseline such
views are the only way to reach the images' outer edges.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.optimize import least_squares

from eyehand_core.arrays import Array
from eyehand_core.camera import CameraModel, as_stereo_pair
from eyehand_core.errors import InputError
from eyehand_core.registration import invert
from stereo_vision.calibrate.board import BoardSighting, CalibrationBoard
from stereo_vision.calibrate.fitting import (
    Residuals,
    covariance,
    locate,
    reprojection,
    to_matrix,
    to_vector,
    without_outliers,
)
from stereo_vision.calibrate.views import Report, Views

SIDES = ("left", "right")
FEWEST_VIEWS = 8  # of each camera
FEWEST_SHARED = 5
MOST_VIEWS = 80  # more add time and no accuracy
LEAST_TILT_DEG = 20.0  # between the two views that differ most
LARGEST_ERROR = 1.0  # px
LOOSEST_FOCAL_LENGTH = 0.01  # one standard deviation, as a share
_REGIONS = [
    ["top left", "top", "top right"],
    ["left", "centre", "right"],
    ["bottom left", "bottom", "bottom right"],
]
_LENS = 8  # fx, fy, cx, cy, k1, k2, p1, p2; k3 only overfits an ordinary lens
_SHARED = 2 * _LENS + 6
_STEP = 1e-6

_Pair = tuple[BoardSighting | None, BoardSighting | None]


@dataclass(frozen=True, eq=False)
class StereoCalibration:
    """The pair, with one standard deviation of the looser focal length, as a share of it."""

    left: CameraModel
    right: CameraModel
    right_to_left: Array
    residuals: Residuals
    focal_deviation: float


def calibrate_stereo(
    left: Views, right: Views, board: CalibrationBoard, report: Report
) -> StereoCalibration:
    """Calibrate from two cameras' views, or refuse them with advice."""
    pairs = _pair_up(left, right, board)
    if len(pairs) > MOST_VIEWS:
        report(f"using {MOST_VIEWS} of the {len(pairs)} views, evenly spaced")
        names = np.array(list(pairs))[np.linspace(0, len(pairs) - 1, MOST_VIEWS).astype(int)]
        pairs = {str(name): pairs[name] for name in names}
    lenses = [
        _first_lens(side, views, [seen for pair in pairs.values() if (seen := pair[index])], board)
        for index, (side, views) in enumerate(zip(SIDES, (left, right), strict=True))
    ]
    result = without_outliers(
        lambda names: _Bundle(lenses, {name: pairs[name] for name in names}, board).adjust(),
        list(pairs),
        report,
    )
    result.residuals.require(
        LARGEST_ERROR,
        "check that images of one name show one moment, and hold a flat, stiff board still",
    )
    if result.focal_deviation > LOOSEST_FOCAL_LENGTH:
        raise InputError(
            f"the views leave the focal length open by {result.focal_deviation:.1%}; bring the "
            "board nearer or print it larger, and tilt it by 30 to 45 degrees in several directions"
        )
    shift = result.right_to_left[:3, 3]
    if np.linalg.norm(shift) < 0.005:
        raise InputError("the baseline comes out as 0 m: both sets of images are from one camera")
    if shift[0] < -abs(shift[1]):
        raise InputError(
            f"the baseline comes out as {-np.linalg.norm(shift):.4f} m: left and right are swapped "
            "(left is as seen from behind the cameras)"
        )
    pair = as_stereo_pair(result.left, result.right, result.right_to_left)
    return replace(result, left=pair[0], right=pair[1])


def _pair_up(left: Views, right: Views, board: CalibrationBoard) -> dict[str, _Pair]:
    """Match images by name, apart from the word `left` or `right` in it."""
    by_key = [
        {name.lower().rpartition(".")[0].replace(side, ""): name for name in views.images}
        for side, views in zip(SIDES, (left, right), strict=True)
    ]
    pairs = {}
    for key, name in (by_key[1] | by_key[0]).items():
        one, other = (
            left.images.get(by_key[0].get(key, "")),
            right.images.get(by_key[1].get(key, "")),
        )
        if one and other and board.is_symmetric:
            diagonals = [seen.pixels[-1] - seen.pixels[0] for seen in (one, other)]
            if diagonals[0] @ diagonals[1] < 0.0:
                other = BoardSighting(len(board.points) - 1 - other.ids[::-1], other.pixels[::-1])
        if one or other:
            pairs[name] = (one, other)
    return pairs


def _first_lens(
    side: str, views: Views, seen: list[BoardSighting], board: CalibrationBoard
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
    missing = [region for row in _REGIONS for region in row if region not in covered]
    if len(missing) > 1:
        raise InputError(
            f"the board never reaches these parts of the {side} image: {', '.join(missing)}; "
            "add views there, or the lens distortion is guesswork"
        )
    guess = CameraModel.from_field_of_view(*size, 60.0, name=side)
    _, matrix, distortion, turns, _ = cv2.calibrateCamera(
        [board.points[view.ids].astype(np.float32) for view in seen],
        [view.pixels.astype(np.float32) for view in seen],
        size,
        guess.matrix.copy(),
        np.zeros(5),
        flags=cv2.CALIB_USE_INTRINSIC_GUESS | cv2.CALIB_FIX_K3 | cv2.CALIB_FIX_PRINCIPAL_POINT,
    )
    normals = np.array([cv2.Rodrigues(turn)[0][:, 2] for turn in turns])
    tilt = math.degrees(math.acos(min((normals @ normals.T).min(), 1.0)))
    if tilt < LEAST_TILT_DEG:
        raise InputError(
            f"the board's tilt varies by only {tilt:.0f} degrees in the {side} camera, which "
            "leaves the focal length open; tilt it by 30 to 45 degrees in several directions"
        )
    return replace(guess, matrix=np.asarray(matrix), distortion=np.ravel(distortion))


class _Bundle:
    """The unknowns are both lenses, the left frame in the right one, and each view's board."""

    def __init__(
        self, lenses: list[CameraModel], pairs: dict[str, _Pair], board: CalibrationBoard
    ) -> None:
        self._first_lenses, self._pairs, self._board = lenses, pairs, board
        counts = [sum(2 * len(seen.ids) for seen in pair if seen) for pair in pairs.values()]
        self._view_of_row = np.repeat(np.arange(len(pairs)), counts)

    def adjust(self) -> StereoCalibration:
        """Minimise the reprojection error, softening that of stray corners and views."""
        solution = least_squares(
            self._errors,
            self._guess(),
            self._jacobian,
            loss="soft_l1",
            x_scale="jac",
            max_nfev=25,
            ftol=1e-5,
        )
        left, right = self._lenses(solution.x)
        deviations = np.sqrt(np.diag(covariance(solution.jac, solution.fun)))
        errors = {name: solution.fun[self._view_of_row == i] for i, name in enumerate(self._pairs)}
        return StereoCalibration(
            left,
            right,
            invert(to_matrix(solution.x[2 * _LENS : _SHARED])),
            Residuals.of(errors),
            float(max(deviations[focal] / solution.x[focal] for focal in (0, _LENS))),
        )

    def _guess(self) -> Array:
        poses = [
            [
                locate(lens, self._board.points[seen.ids], seen.pixels) if seen else None
                for lens, seen in zip(self._first_lenses, pair, strict=True)
            ]
            for pair in self._pairs.values()
        ]
        between = [b @ invert(a) for a, b in poses if a is not None and b is not None]
        if len(between) < FEWEST_SHARED:
            raise InputError(
                f"both cameras see the board in {len(between)} views, and {FEWEST_SHARED} are "
                "needed; give the two images of one moment the same name"
            )
        typical = np.median(between, axis=0)
        left_to_right = min(between, key=lambda pose: float(np.abs(pose - typical).sum()))
        boards = [invert(left_to_right) @ np.asarray(b) if a is None else a for a, b in poses]
        lenses = [(*lens.pinhole, *lens.coefficients[:4]) for lens in self._first_lenses]
        return np.concatenate([*lenses, *map(to_vector, [left_to_right, *boards])])

    def _lenses(self, unknowns: Array) -> list[CameraModel]:
        lenses = []
        for first, values in zip(
            self._first_lenses, unknowns[: 2 * _LENS].reshape(2, -1), strict=True
        ):
            matrix = np.eye(3)
            inside = np.clip(values[2:4], 1.0, (first.width - 1.0, first.height - 1.0))
            matrix[[0, 1, 0, 1], [0, 1, 2, 2]] = (*np.abs(values[:2]), *inside)
            lenses.append(replace(first, matrix=matrix, distortion=np.append(values[4:], 0.0)))
        return lenses

    def _errors(self, unknowns: Array) -> Array:
        lenses, mounts = (
            self._lenses(unknowns),
            (np.eye(4), to_matrix(unknowns[2 * _LENS : _SHARED])),
        )
        errors = [
            reprojection(lens, self._board, mount @ to_matrix(pose), seen)
            for pair, pose in zip(
                self._pairs.values(), unknowns[_SHARED:].reshape(-1, 6), strict=True
            )
            for lens, mount, seen in zip(lenses, mounts, pair, strict=True)
            if seen
        ]
        return np.concatenate(errors).ravel()

    def _jacobian(self, unknowns: Array) -> Array:
        """Return forward differences. No row depends on two boards, so all are moved at once."""
        errors = self._errors(unknowns)
        jacobian, rows = np.zeros((len(errors), len(unknowns))), np.arange(len(errors))
        for index in range(_SHARED + 6):
            moved, shared = unknowns.copy(), index < _SHARED
            moved[index if shared else slice(index, None, 6)] += _STEP
            columns = index if shared else index + 6 * self._view_of_row
            jacobian[rows, columns] = (self._errors(moved) - errors) / _STEP
        return jacobian
