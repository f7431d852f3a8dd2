"""What all calibrations share: poses as six numbers, residuals, and the rejection of bad views."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, TypeVar

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array
from eyehand_core.camera import CameraModel
from eyehand_core.errors import InputError, Report
from eyehand_core.registration import transform_points
from stereo_vision.calibrate.board import BoardSighting, CalibrationBoard

OUTLIER_RATIO = 3.0  # times the median view's error
TOLERATED_ERROR_PX = 0.5  # a view that fits this well is never an outlier
MOST_DROPPED = 0.25  # of the views

# A pose as a vector: a rotation vector (rad), and then a translation (m).
TURN = slice(0, 3)
SHIFT = slice(3, 6)
POSE_SIZE = 6


@dataclass(frozen=True)
class Residuals:
    """Each view's root-mean-square reprojection error, in pixels."""

    by_view: dict[str, float]

    @classmethod
    def of(cls, errors: dict[str, Array]) -> Residuals:
        """Summarise each view's errors (n, 2)."""
        return cls({name: float(np.sqrt(2 * np.mean(uv**2))) for name, uv in errors.items()})

    @property
    def rms(self) -> float:
        """The error over all views."""
        return float(np.sqrt(np.mean(np.square(list(self.by_view.values())))))

    @property
    def worst(self) -> str:
        """The name of the view that fits worst."""
        return max(self.by_view, key=self.by_view.__getitem__)

    def __str__(self) -> str:
        return (
            f"{self.rms:.2f} px rms over {len(self.by_view)} views "
            f"(worst: {self.worst}, {self.by_view[self.worst]:.2f} px)"
        )

    def require(self, largest: float, advice: str) -> None:
        """Refuse a fit that is worse than `largest`."""
        if not self.rms <= largest:
            raise InputError(f"the views disagree by {self}, above {largest:g} px: {advice}")


class _Fit(Protocol):
    @property
    def residuals(self) -> Residuals: ...


Fit = TypeVar("Fit", bound=_Fit)


def without_outliers(fit: Callable[[list[str]], Fit], names: list[str], report: Report) -> Fit:
    """Fit the named views, and again without the worst for as long as it stands out."""
    result = fit(names)
    for _ in range(int(MOST_DROPPED * len(names))):
        errors = result.residuals.by_view
        worst = result.residuals.worst
        if errors[worst] <= max(
            OUTLIER_RATIO * float(np.median(list(errors.values()))), TOLERATED_ERROR_PX
        ):
            break
        report(f"{worst}: {errors[worst]:.1f} px from the other views' result; skipped")
        result = fit([name for name in errors if name != worst])
    return result


def to_matrix(pose: Array) -> Array:
    """Return the 4 x 4 transform of a rotation vector and a translation."""
    matrix = np.eye(4)
    matrix[:3, :3], _ = cv2.Rodrigues(pose[TURN])
    matrix[:3, 3] = pose[SHIFT]
    return matrix


def to_vector(matrix: Array) -> Array:
    """Return the rotation vector and the translation of a 4 x 4 transform."""
    return np.concatenate([Rotation.from_matrix(matrix[:3, :3]).as_rotvec(), matrix[:3, 3]])


def locate(camera: CameraModel, points: Array, pixels: Array) -> Array:
    """Return the transform from the frame of points (n, 3) to the camera that saw them there."""
    _, turn, shift = cv2.solvePnP(
        points, camera.undistort(pixels), np.eye(3), np.zeros(4), flags=cv2.SOLVEPNP_SQPNP
    )
    return to_matrix(np.concatenate([turn.ravel(), shift.ravel()]))


def reprojection(
    camera: CameraModel, board: CalibrationBoard, board_to_camera: Array, seen: BoardSighting
) -> Array:
    """Return where the corners should appear, less where they did (n, 2)."""
    return camera.project(transform_points(board_to_camera, board.points[seen.ids])) - seen.pixels


def covariance(jacobian: Array, errors: Array) -> Array:
    """Return the parameters' covariance at a least-squares solution."""
    scales = np.linalg.norm(jacobian, axis=0) + 1e-12
    scaled = jacobian / scales
    inverse = np.linalg.inv(scaled.T @ scaled + 1e-14 * np.eye(len(scales)))
    variance = errors @ errors / max(len(errors) - len(scales), 1)
    return np.asarray(variance * inverse / np.outer(scales, scales))
