"""The rigid motion that best lays one set of points on another."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError

# Points thinner than this share of their length count as a line.
THINNEST_SPREAD = 0.02
# Two sets of points that differ in size by this factor are in different units.
LARGEST_SCALE = 2.0


@dataclass(frozen=True, eq=False)
class Registration:
    """A 4 x 4 rigid transform, and the distance in metres that it leaves at each point."""

    source_to_target: Array
    residuals: Array

    @property
    def rms(self) -> float:
        """Return the root mean square of the residuals, in metres."""
        return float(np.sqrt(np.mean(self.residuals**2)))


def transform_points(source_to_target: Array, points_in_source: ArrayLike) -> Array:
    """Return points (..., 3) moved by a 4 x 4 rigid transform."""
    return np.asarray(points_in_source) @ source_to_target[:3, :3].T + source_to_target[:3, 3]


def invert(source_to_target: Array) -> Array:
    """Return the inverse of a 4 x 4 rigid transform."""
    target_to_source = np.eye(4)
    target_to_source[:3, :3] = source_to_target[:3, :3].T
    target_to_source[:3, 3] = -source_to_target[:3, 3] @ source_to_target[:3, :3]
    return target_to_source


def register(points_in_source: ArrayLike, points_in_target: ArrayLike) -> Registration:
    """Return the rotation and translation that minimise sum |R source + t - target|^2.

    The points (n, 3) are matched by row. The result is never a reflection.

    Raises:
        InputError: The points do not fix a rotation, or the two sets differ in scale.
    """
    source = np.asarray(points_in_source, dtype=float)
    target = np.asarray(points_in_target, dtype=float)
    if source.shape != target.shape or source.ndim != 2 or source.shape[1] != 3:
        raise InputError(f"cannot match points of shapes {source.shape} and {target.shape}")
    if len(source) < 3:
        raise InputError(f"a pose needs at least 3 points, and there are {len(source)}")
    if not (np.isfinite(source).all() and np.isfinite(target).all()):
        raise InputError("the points hold NaN or infinity")
    source_centre = source.mean(axis=0)
    target_centre = target.mean(axis=0)
    scale = _length(target - target_centre) / _length(source - source_centre)
    if not 1.0 / LARGEST_SCALE < scale < LARGEST_SCALE:
        raise InputError(
            f"one set of points is {max(scale, 1 / scale):.3g} times the size of the other; "
            "both must be in metres"
        )

    left, _, right = np.linalg.svd((target - target_centre).T @ (source - source_centre))
    rotation = left @ np.diag([1.0, 1.0, np.linalg.det(left @ right)]) @ right
    source_to_target = np.eye(4)
    source_to_target[:3, :3] = rotation
    source_to_target[:3, 3] = target_centre - rotation @ source_centre
    residuals = np.linalg.norm(transform_points(source_to_target, source) - target, axis=1)
    return Registration(source_to_target, residuals)


def _length(centred_points: Array) -> float:
    """Return the points' extent along their longest axis, and refuse those on one line."""
    longest, second, _ = np.linalg.svd(centred_points, compute_uv=False)
    if second <= THINNEST_SPREAD * longest + 1e-12:
        raise InputError(
            "the points lie on one line, which leaves the rotation about it unknown; "
            "spread them over an area"
        )
    return float(longest)
