"""A calibrated camera: lens geometry, the standard camera YAML, and stereo pairs.

Points are in the optical frame (x right, y down, z forward). Pixel (0, 0) is the centre of the
top left pixel of the raw, distorted image.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml
from numpy.typing import ArrayLike

from eyehand_core.arrays import Array
from eyehand_core.camera_formats import camera_document
from eyehand_core.errors import InputError

# How many coefficients each of ROS's distortion models may have. The first two are one
# formula, and drivers use either name for it.
COEFFICIENT_COUNTS = {
    "plumb_bob": (0, 4, 5, 8),
    "rational_polynomial": (4, 5, 8),
    "equidistant": (4,),
}
# Drivers and OpenCV pad a model's coefficients with zeros to one of these lengths.
PADDED_COUNTS = (5, 8, 12, 14)
LONGEST_BASELINE_M = 10.0  # a longer one was almost surely written in millimetres
# Undistortion ends after this many iterations, or once it is this exact.
MOST_ITERATIONS = 50
CONVERGED_PX = 1e-6


class Pinhole(NamedTuple):
    """A camera's focal lengths and principal point, in pixels."""

    fx: float
    fy: float
    cx: float
    cy: float

    @property
    def matrix(self) -> Array:
        """The 3 x 3 camera matrix K."""
        return np.array([[self.fx, 0.0, self.cx], [0.0, self.fy, self.cy], [0.0, 0.0, 1.0]])


@dataclass(frozen=True, eq=False)
class CameraModel:
    """What a `CameraInfo` holds. Construction refuses an uncalibrated or impossible camera.

    `matrix` is K and `distortion` is D, both for raw pixels. `rectification` (R) and
    `projection` (P) are for rectified pixels, and matter here only for `stereo_pose`.
    """

    width: int
    height: int
    matrix: Array
    distortion: Array = field(default_factory=lambda: np.zeros(5))
    distortion_model: str = "plumb_bob"
    rectification: Array = field(default_factory=lambda: np.eye(3))
    projection: Array = field(default_factory=lambda: np.zeros((3, 4)))
    name: str = "camera"
    cropped: bool = False
    """Whether the image is a region of the sensor, which need not hold the principal point."""

    def __post_init__(self) -> None:
        numbers = (self.matrix, self.distortion, self.rectification, self.projection)
        if not all(np.isfinite(values).all() for values in numbers):
            raise InputError(f"{self.name}: the calibration holds NaN or infinity")
        fx, fy, cx, cy = self.pinhole
        if fx <= 0.0 or fy <= 0.0:
            raise InputError(
                f"{self.name}: the camera is not calibrated (its focal length K[0] is "
                f"{fx:g}); run `eyehand calibrate stereo`"
            )
        if not self.cropped and not (0 < cx < self.width and 0 < cy < self.height):
            raise InputError(
                f"{self.name}: the principal point ({cx:g}, {cy:g}) "
                f"is outside the {self.width} x {self.height} image, so the calibration is for "
                "another image size"
            )
        if self.distortion_model not in COEFFICIENT_COUNTS:
            raise InputError(
                f"{self.name}: unknown distortion model {self.distortion_model!r}; "
                f"the known ones are {', '.join(COEFFICIENT_COUNTS)}"
            )
        counts = COEFFICIENT_COUNTS[self.distortion_model]
        most = max(counts)
        if len(self.distortion) in PADDED_COUNTS and not self.distortion[most:].any():
            object.__setattr__(self, "distortion", self.distortion[:most])
        if len(self.distortion) not in counts:
            allowed = " or ".join(str(count) for count in counts if count)
            raise InputError(
                f"{self.name}: {self.distortion_model} takes {allowed} distortion "
                f"coefficients, not {len(self.distortion)}"
            )

    @classmethod
    def from_field_of_view(
        cls,
        width: int,
        height: int,
        horizontal_deg: float,
        distortion: ArrayLike = (0.0, 0.0, 0.0, 0.0, 0.0),
        name: str = "camera",
    ) -> CameraModel:
        """Return a centred camera with square pixels and this field of view before distortion."""
        focal = 0.5 * width / math.tan(0.5 * math.radians(horizontal_deg))
        matrix = Pinhole(focal, focal, (width - 1) / 2, (height - 1) / 2).matrix
        return cls(
            width,
            height,
            matrix,
            np.array(distortion, dtype=float),
            projection=matrix @ np.eye(3, 4),
            name=name,
        )

    @cached_property
    def pinhole(self) -> Pinhole:
        """Return fx, fy, cx and cy, in pixels."""
        (fx, _, cx), (_, fy, cy), _ = self.matrix.tolist()
        return Pinhole(fx, fy, cx, cy)

    @cached_property
    def coefficients(self) -> tuple[float, ...]:
        """Return the distortion in OpenCV's order, padded with zeros to eight values."""
        return (*self.distortion.tolist(), *[0.0] * (8 - len(self.distortion)))

    @cached_property
    def widest_ray(self) -> float:
        """Return a bound on hypot(x/z, y/z) for visible points.

        Far beyond it a distortion polynomial folds back, and maps unseen points into the image.
        """
        fx, fy, cx, cy = self.pinhole
        corner = math.hypot(max(cx, self.width - cx) / fx, max(cy, self.height - cy) / fy)
        rays = np.tan(np.radians(np.arange(0.0, 90.0, 0.1)))
        columns, _ = self.distort(rays, 0.0)
        is_inside = columns[1:] < cx + fx * corner
        is_unfolded = np.diff(columns) > 0
        return 1.05 * float(rays[1:].min(where=~(is_inside & is_unfolded), initial=rays[-1]))

    def distort(self, x: Any, y: Any) -> tuple[Any, Any]:
        """Return the pixel (u, v) of the ray (x, y, 1). Takes floats or arrays."""
        fx, fy, cx, cy = self.pinhole
        r2 = x * x + y * y
        if self.distortion_model == "equidistant":
            k1, k2, k3, k4 = self.coefficients[:4]
            radius = np.sqrt(r2) + 1e-12
            angle = np.arctan(radius)
            a2 = angle * angle
            scale = angle * (1 + a2 * (k1 + a2 * (k2 + a2 * (k3 + a2 * k4)))) / radius
            return fx * x * scale + cx, fy * y * scale + cy
        k1, k2, p1, p2, k3, k4, k5, k6 = self.coefficients
        scale = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        return (
            fx * (x * scale + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)) + cx,
            fy * (y * scale + 2 * p2 * x * y + p1 * (r2 + 2 * y * y)) + cy,
        )

    def project(self, points_in_camera: ArrayLike) -> Array:
        """Return the pixels (..., 2) of points (..., 3) that lie in front of the camera."""
        points = np.asarray(points_in_camera, dtype=float)
        depth = points[..., 2]
        return np.stack(self.distort(points[..., 0] / depth, points[..., 1] / depth), axis=-1)

    def visible_pixel(self, x: float, y: float, z: float) -> tuple[float, float] | None:
        """Return the pixel of one point, or None when it is behind the camera or out of view."""
        if z <= 0.0 or math.hypot(x, y) > self.widest_ray * z:
            return None
        u, v = self.distort(x / z, y / z)
        return (u, v) if 0 <= u <= self.width - 1 and 0 <= v <= self.height - 1 else None

    def undistort(self, pixels: ArrayLike) -> Array:
        """Return (x/z, y/z) of the rays (n, 2) through raw pixels (n, 2)."""
        import cv2  # Some 15 MB, which a process that sees no images does without.

        points = np.asarray(pixels, dtype=float).reshape(-1, 1, 2)
        if not len(points):
            return np.empty((0, 2))
        if self.distortion_model == "equidistant":
            rays = cv2.fisheye.undistortPoints(points, self.matrix, self.distortion)
        else:
            # OpenCV 5 merged `undistortPointsIter` into `undistortPoints`.
            iterate: Any = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
            ends = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, MOST_ITERATIONS, CONVERGED_PX)
            rays = iterate(points, self.matrix, self.distortion, R=None, P=None, criteria=ends)
        return np.asarray(rays, dtype=float).reshape(-1, 2)

    def check_image_size(self, width: int, height: int) -> None:
        """Refuse an image that this calibration was not made for."""
        if (width, height) != (self.width, self.height):
            raise InputError(
                f"{self.name}: the calibration is for {self.width} x {self.height} images, but "
                f"the image is {width} x {height}; calibrate at the size that you stream"
            )


def _rectified_x(camera: CameraModel) -> float:
    """Return where a camera is along its pair's baseline, in m: -Tx / fx of its P."""
    return float(-camera.projection[0, 3] / camera.projection[0, 0])


def stereo_baseline(left: CameraModel, right: CameraModel) -> float:
    """Return the baseline in metres that a pair's projection matrices state."""
    if min(left.projection[0, 0], right.projection[0, 0]) <= 0.0:
        raise InputError(
            f"{left.name} and {right.name} state no baseline: a projection matrix P is empty"
        )
    left_x = _rectified_x(left)
    baseline = _rectified_x(right) - left_x
    if baseline == 0.0:
        raise InputError(
            f"{right.name}: the baseline is 0 m (Tx, P[3], is {right.projection[0, 3]:g}): the "
            "cameras were calibrated one by one, not as a pair"
        )
    if baseline < 0.0:
        cause = (
            "left and right are swapped"
            if left_x > 0.0
            else "the right camera's Tx, P[3], is positive, and must be -fx times the baseline"
        )
        raise InputError(f"{left.name} and {right.name}: the baseline is {baseline:.4g} m: {cause}")
    if baseline > LONGEST_BASELINE_M:
        raise InputError(
            f"{right.name}: the baseline is {baseline:.4g} m: Tx, P[3], looks like millimetres"
        )
    return baseline


def stereo_pose(left: CameraModel, right: CameraModel) -> Array:
    """Return the 4 x 4 transform from the right raw optical frame to the left one."""
    right_to_left = np.eye(4)
    right_to_left[:3, :3] = left.rectification.T @ right.rectification
    right_to_left[:3, 3] = left.rectification[0] * stereo_baseline(left, right)
    return right_to_left


def as_stereo_pair(
    left: CameraModel, right: CameraModel, right_to_left: Array
) -> tuple[CameraModel, CameraModel]:
    """Return the cameras with the R and P that state this relative pose: `stereo_pose` undone."""
    baseline = float(np.linalg.norm(right_to_left[:3, 3]))
    along = right_to_left[:3, 3] / baseline
    between_optical_axes = right_to_left[:3, 2] + (0.0, 0.0, 1.0)
    down = np.cross(between_optical_axes, along)
    down /= np.linalg.norm(down)
    rectification = np.array([along, down, np.cross(along, down)])
    projection = left.matrix @ np.eye(3, 4)
    shifted = projection.copy()
    shifted[0, 3] = -projection[0, 0] * baseline
    return (
        replace(left, rectification=rectification, projection=projection),
        replace(right, rectification=rectification @ right_to_left[:3, :3], projection=shifted),
    )


def optical_frame(camera_name: str) -> str:
    """Return our name for the optical frame of a camera such as `hung/left`."""
    return f"{camera_name.strip('/').replace('/', '_')}_optical"


def look_at(position: ArrayLike, target: ArrayLike) -> Array:
    """Return the 4 x 4 pose of an upright optical frame at `position`, aimed at `target`."""
    forward = np.subtract(target, position, dtype=float)
    right = np.cross(forward, [0.0, 0.0, 1.0])
    if np.linalg.norm(right) < 1e-9:
        raise InputError(f"a camera at {position!s} cannot be upright and aim at {target!s}")
    axes = np.column_stack([right, np.cross(forward, right), forward])
    camera_to_parent = np.eye(4)
    camera_to_parent[:3, :3] = axes / np.linalg.norm(axes, axis=0)
    camera_to_parent[:3, 3] = position
    return camera_to_parent


def load_camera(path: Path) -> CameraModel:
    """Read a camera's calibration: ROS's YAML or `ost.txt`, OpenCV's file, or Kalibr's."""
    document = camera_document(path)

    def numbers(key: str, *shape: int, default: ArrayLike | None = None) -> Array:
        entry = document.get(key, default)
        if entry is None:
            raise InputError(f"{path}: not a camera calibration: it has no {key}")
        try:
            values = entry["data"] if isinstance(entry, dict) else entry
            return np.array(values, dtype=float).reshape(shape)
        except (KeyError, TypeError, ValueError) as error:
            count = " x ".join(map(str, shape)) if len(shape) == 2 else "only"
            raise InputError(f"{path}: {key} must hold {count} numbers") from error

    size = np.nan_to_num([numbers("image_width"), numbers("image_height")])
    return CameraModel(
        int(size[0]),
        int(size[1]),
        numbers("camera_matrix", 3, 3),
        numbers("distortion_coefficients", -1),
        str(document.get("distortion_model") or "plumb_bob"),
        numbers("rectification_matrix", 3, 3, default=np.eye(3)),
        numbers("projection_matrix", 3, 4, default=np.zeros((3, 4))),
        name=str(path),
    )


def camera_yaml(camera: CameraModel) -> str:
    """Return the camera as the YAML that ROS's camera drivers load."""

    def block(values: Array) -> dict[str, object]:
        rows, columns = np.atleast_2d(values).shape
        return {"rows": rows, "cols": columns, "data": values.ravel().tolist()}

    document = {
        "image_width": camera.width,
        "image_height": camera.height,
        "camera_name": camera.name,
        "camera_matrix": block(camera.matrix),
        "distortion_model": camera.distortion_model,
        "distortion_coefficients": block(camera.distortion),
        "rectification_matrix": block(camera.rectification),
        "projection_matrix": block(camera.projection),
    }
    return yaml.safe_dump(document, sort_keys=False, default_flow_style=None)
