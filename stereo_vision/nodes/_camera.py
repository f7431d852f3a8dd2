"""Turns a camera's messages into rays."""

import math
from dataclasses import dataclass

import numpy as np
from eyehand_msgs.msg import BallCandidates
from sensor_msgs.msg import CameraInfo

from eyehand_core.arrays import Array
from eyehand_core.camera import CONVERGED_PX, MOST_ITERATIONS, CameraModel
from eyehand_core.compiled import in_place
from eyehand_core.errors import InputError
from eyehand_core.ros.images import camera_from_message

MOST_DETECTIONS = 50
NO_RAYS = np.empty((0, 2))


@dataclass
class Camera:
    """One camera, and the calibration that it last sent."""

    name: str
    model: CameraModel | None = None
    frame: str = ""
    _stated: tuple[object, ...] = ()
    """What the last `CameraInfo` held. Drivers repeat it with every frame."""

    def calibrate(self, info: CameraInfo) -> bool:
        """Take a calibration and return whether it is new, or raise `InputError`."""
        numbers = (bytes(values) for values in (info.k, info.d, info.r, info.p))
        stated = (*numbers, info.width, info.height, info.binning_x, info.binning_y, info.roi)
        if stated == self._stated:
            return False
        self._stated = stated
        self.frame = info.header.frame_id
        self.model = None  # It stays so if the calibration is refused.
        self.model = camera_from_message(info, self.name)
        _undistorted(self.model, [(0.0, 0.0)])  # What that needs is loaded before any ball comes.
        return True

    def rays(self, candidates: BallCandidates, least_score: float) -> tuple[Array, float]:
        """Return the good candidates as rays, and the angle of one pixel."""
        if self.model is None:
            raise InputError(f"waiting for a valid calibration on {self.name}/camera_info")
        us = candidates.u
        vs = candidates.v
        scores = candidates.score
        if not len(us) == len(vs) == len(scores):
            raise InputError("its candidates' u, v and score differ in length")
        pixels = [
            (u, v)
            for u, v, score in zip(us, vs, scores, strict=True)
            if score >= least_score and math.isfinite(u + v)
        ]
        if not pixels and us and not np.isfinite(us + vs).any():
            raise InputError("its candidates are not finite")
        rays = _undistorted(self.model, pixels[:MOST_DETECTIONS]) if pixels else NO_RAYS
        return rays, 1.0 / self.model.pinhole.fx


def _undistorted(model: CameraModel, pixels: list[tuple[float, float]]) -> Array:
    """Do as `model.undistort`, in which calling OpenCV costs far more than the arithmetic."""
    if model.distortion_model == "equidistant":
        return model.undistort(pixels)
    rays = np.array(pixels)
    _undistort(rays, *model.pinhole, model.coefficients)
    return rays


@in_place("(f8[:, ::1], f8, f8, f8, f8, UniTuple(f8, 8))", error_model="numpy")
def _undistort(
    points: Array, fx: float, fy: float, cx: float, cy: float, coefficients: tuple[float, ...]
) -> None:
    """Turn pixels into rays by a fixed-point iteration. Where the lens folds, it is left out."""
    k1, k2, p1, p2, k3, k4, k5, k6 = coefficients
    for point in points:
        x = seen_x = (point[0] - cx) / fx
        y = seen_y = (point[1] - cy) / fy
        for _ in range(MOST_ITERATIONS):
            r2 = x * x + y * y
            scale = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
            if not scale > 0:
                x = seen_x
                y = seen_y
                break
            error_x = x * scale + 2 * p1 * x * y + p2 * (r2 + 2 * x * x) - seen_x
            error_y = y * scale + 2 * p2 * x * y + p1 * (r2 + 2 * y * y) - seen_y
            if math.hypot(fx * error_x, fy * error_y) < CONVERGED_PX:
                break
            x -= error_x / scale
            y -= error_y / scale
        point[0] = x
        point[1] = y
