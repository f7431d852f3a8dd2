"""The bundle adjustment of a stereo pair: both lenses, their relative pose and every board."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import least_squares

from eyehand_core.arrays import Array
from eyehand_core.camera import CameraModel, Pinhole
from eyehand_core.errors import InputError
from eyehand_core.registration import invert
from stereo_vision.calibrate.board import BoardSighting, CalibrationBoard
from stereo_vision.calibrate.fitting import (
    POSE_SIZE,
    Residuals,
    covariance,
    locate,
    reprojection,
    to_matrix,
    to_vector,
)

FEWEST_SHARED = 5  # views that both cameras have

# The parts of the vector of unknowns.
# A lens is fx, fy, cx, cy and four coefficients: k1 to k4 of a fisheye, or else k1, k2, p1 and p2,
# since k3 only overfits an ordinary lens.
_LENS_SIZE = 8
_LEFT_LENS = slice(0, _LENS_SIZE)
_RIGHT_LENS = slice(_LENS_SIZE, 2 * _LENS_SIZE)
_LEFT_TO_RIGHT = slice(_RIGHT_LENS.stop, _RIGHT_LENS.stop + POSE_SIZE)
_BOARDS_TO_LEFT = slice(_LEFT_TO_RIGHT.stop, None)

_FINITE_DIFFERENCE = 1e-6

SightingPair = tuple[BoardSighting | None, BoardSighting | None]
"""What the left and the right camera saw at one moment."""


@dataclass(frozen=True, eq=False)
class StereoCalibration:
    """The pair, with one standard deviation of the looser focal length, as a share of it."""

    left: CameraModel
    right: CameraModel
    right_to_left: Array
    residuals: Residuals
    focal_deviation: float


class Bundle:
    """The least-squares problem, given first guesses of the left and the right lens."""

    def __init__(
        self, lenses: list[CameraModel], pairs: dict[str, SightingPair], board: CalibrationBoard
    ) -> None:
        self._first_left, self._first_right = lenses
        self._pairs = pairs
        self._board = board
        rows_by_view = [sum(seen.pixels.size for seen in pair if seen) for pair in pairs.values()]
        self._view_of_row = np.repeat(np.arange(len(pairs)), rows_by_view)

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
        unknowns = solution.x
        deviations = np.sqrt(np.diag(covariance(solution.jac, solution.fun)))
        focal_lengths = [_LEFT_LENS.start, _RIGHT_LENS.start]
        errors = {
            name: solution.fun[self._view_of_row == view] for view, name in enumerate(self._pairs)
        }
        return StereoCalibration(
            left=_with_lens(self._first_left, unknowns[_LEFT_LENS]),
            right=_with_lens(self._first_right, unknowns[_RIGHT_LENS]),
            right_to_left=invert(to_matrix(unknowns[_LEFT_TO_RIGHT])),
            residuals=Residuals.of(errors),
            focal_deviation=float(max(deviations[focal_lengths] / unknowns[focal_lengths])),
        )

    def _guess(self) -> Array:
        """Return the unknowns as each camera alone gives them."""
        poses = [
            (self._locate(self._first_left, in_left), self._locate(self._first_right, in_right))
            for in_left, in_right in self._pairs.values()
        ]
        left_to_right_by_view = [
            to_right @ invert(to_left)
            for to_left, to_right in poses
            if to_left is not None and to_right is not None
        ]
        if len(left_to_right_by_view) < FEWEST_SHARED:
            raise InputError(
                f"both cameras see the board in {len(left_to_right_by_view)} views, and "
                f"{FEWEST_SHARED} are needed; give the two images of one moment the same name"
            )
        median = np.median(left_to_right_by_view, axis=0)
        left_to_right = min(left_to_right_by_view, key=lambda pose: np.abs(pose - median).sum())
        boards_to_left = [
            invert(left_to_right) @ np.asarray(to_right) if to_left is None else to_left
            for to_left, to_right in poses
        ]
        return np.concatenate(
            [
                _lens_of(self._first_left),
                _lens_of(self._first_right),
                to_vector(left_to_right),
                *map(to_vector, boards_to_left),
            ]
        )

    def _locate(self, camera: CameraModel, seen: BoardSighting | None) -> Array | None:
        return locate(camera, self._board.points[seen.ids], seen.pixels) if seen else None

    def _errors(self, unknowns: Array) -> Array:
        """Return the reprojection errors in pixels, view by view."""
        left = _with_lens(self._first_left, unknowns[_LEFT_LENS])
        right = _with_lens(self._first_right, unknowns[_RIGHT_LENS])
        left_to_right = to_matrix(unknowns[_LEFT_TO_RIGHT])
        boards_to_left = map(to_matrix, unknowns[_BOARDS_TO_LEFT].reshape(-1, POSE_SIZE))
        errors = []
        for (in_left, in_right), to_left in zip(self._pairs.values(), boards_to_left, strict=True):
            if in_left:
                errors.append(reprojection(left, self._board, to_left, in_left))
            if in_right:
                errors.append(reprojection(right, self._board, left_to_right @ to_left, in_right))
        return np.concatenate(errors).ravel()

    def _jacobian(self, unknowns: Array) -> Array:
        """Return the errors' forward differences."""
        errors = self._errors(unknowns)

        def slopes(nudged: int | slice) -> Array:
            moved = unknowns.copy()
            moved[nudged] += _FINITE_DIFFERENCE
            return (self._errors(moved) - errors) / _FINITE_DIFFERENCE

        jacobian = np.zeros((len(errors), len(unknowns)))
        first_board = _BOARDS_TO_LEFT.start
        for column in range(first_board):
            jacobian[:, column] = slopes(column)
        # No row depends on two boards, so all boards are nudged at once.
        rows = np.arange(len(errors))
        for column in range(first_board, first_board + POSE_SIZE):
            of_own_board = column + POSE_SIZE * self._view_of_row
            jacobian[rows, of_own_board] = slopes(slice(column, None, POSE_SIZE))
        return jacobian


def _lens_of(camera: CameraModel) -> Array:
    return np.array([*camera.pinhole, *camera.coefficients][:_LENS_SIZE])


def _with_lens(camera: CameraModel, lens: Array) -> CameraModel:
    """Return the camera with this lens, kept valid wherever the solver strays."""
    fx, fy, cx, cy, *distortion = lens.tolist()
    cx = min(max(cx, 1.0), camera.width - 1.0)
    cy = min(max(cy, 1.0), camera.height - 1.0)
    matrix = Pinhole(abs(fx), abs(fy), cx, cy).matrix
    unfitted = np.zeros(len(camera.distortion) - len(distortion))
    return replace(camera, matrix=matrix, distortion=np.append(distortion, unfitted))
