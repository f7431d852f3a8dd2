"""Turns a camera's messages into rays."""

import math
from dataclasses import dataclass

import numpy as np
from eyehand_msgs.msg import BallCandidates
from sensor_msgs.msg import CameraInfo

from eyehand_core.arrays import Array
from eyehand_core.camera import CameraModel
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
        return True

    def rays(self, candidates: BallCandidates, least_score: float) -> tuple[Array, float]:
        """Return the good candidates as rays, and the angle of one pixel."""
        if self.model is None:
            raise InputError(f"waiting for a valid calibration on {self.name}/camera_info")
        if not len(candidates.u) == len(candidates.v) == len(candidates.score):
            raise InputError("its candidates' u, v and score differ in length")
        pixels = [
            (u, v)
            for u, v, score in zip(candidates.u, candidates.v, candidates.score, strict=True)
            if score >= least_score and math.isfinite(u + v)
        ]
        if not pixels and candidates.u and not np.isfinite(candidates.u + candidates.v).any():
            raise InputError("its candidates are not finite")
        rays = self.model.undistort(pixels[:MOST_DETECTIONS]) if pixels else NO_RAYS
        return rays, 1.0 / self.model.pinhole.fx
