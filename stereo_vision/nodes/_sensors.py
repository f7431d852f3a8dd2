"""Turns the messages of cameras and marker systems into the tracker's detections."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from eyehand_msgs.msg import BallCandidates
from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import CameraInfo, PointCloud2, PointField

from eyehand_core.arrays import Array
from eyehand_core.camera import CameraModel
from eyehand_core.errors import InputError
from eyehand_core.nodes.images import camera_from_message

MOST_DETECTIONS = 200
FARTHEST_MARKER = 50.0  # m
FLOAT_TYPES = {PointField.FLOAT32: "f4", PointField.FLOAT64: "f8"}
NO_RAYS = np.empty((0, 2))


@dataclass
class Camera:
    """One camera, and the calibration that it last sent."""

    name: str
    model: CameraModel | None = None
    frame: str = ""
    _stated: tuple[object, ...] = ()

    def calibrate(self, info: CameraInfo) -> bool:
        """Take a calibration and return whether it is new, or raise `InputError`."""
        numbers = (bytes(values) for values in (info.k, info.d, info.r, info.p))
        stated = (*numbers, info.width, info.height, info.binning_x, info.binning_y, info.roi)
        if stated == self._stated:
            return False
        self._stated, self.model, self.frame = stated, None, info.header.frame_id
        self.model = camera_from_message(info, self.name)
        return True

    def rays(self, candidates: BallCandidates, least_score: float) -> tuple[Array, float]:
        """Return the good candidates as rays, and the angle of one pixel."""
        if self.model is None:
            raise InputError(f"no usable calibration has come on {self.name}/camera_info")
        if not len(candidates.u) == len(candidates.v) == len(candidates.score):
            raise InputError("its candidates' u, v and score differ in length")
        pixels = [
            (u, v)
            for u, v, score in zip(candidates.u, candidates.v, candidates.score, strict=True)
            if score >= least_score and abs(u + v) < np.inf
        ]
        rays = self.model.undistort(pixels[:MOST_DETECTIONS]) if pixels else NO_RAYS
        return rays, 1.0 / self.model.pinhole[0]


def _pose_array_points(message: PoseArray) -> list[tuple[float, float, float]]:
    return [(p.x, p.y, p.z) for p in (pose.position for pose in message.poses)]


def _cloud_points(message: PointCloud2) -> list[tuple[float, float, float]]:
    fields = {field.name: field for field in message.fields}
    if not all(axis in fields and fields[axis].datatype in FLOAT_TYPES for axis in "xyz"):
        raise InputError("the point cloud has no floating-point fields x, y and z")
    shape, strides = (message.height, message.width), (message.row_step, message.point_step)
    if not message.height * message.width:
        return []
    order = ">" if message.is_bigendian else "<"
    try:
        columns = [
            np.ndarray(shape, order + FLOAT_TYPES[f.datatype], message.data, f.offset, strides)
            for f in (fields[axis] for axis in "xyz")
        ]
    except (TypeError, ValueError):
        raise InputError(f"the point cloud is too short for {shape} points") from None
    return list(
        zip(*(column.flat[: MOST_DETECTIONS + 1].tolist() for column in columns), strict=True)
    )


MARKER_TYPES: dict[str, type] = {"pose_array": PoseArray, "point_cloud": PointCloud2}


def marker_points(message: PoseArray | PointCloud2, scale: float) -> Array:
    """Return the markers (n, 3) in metres. Hidden ones, at NaN or exactly zero, are left out."""
    read: Callable[..., list[tuple[float, float, float]]]
    read = _pose_array_points if isinstance(message, PoseArray) else _cloud_points
    points = read(message)
    if len(points) > MOST_DETECTIONS:
        raise InputError(f"a frame holds more than the limit of {MOST_DETECTIONS} markers")
    seen = [point for point in points if 0.0 < sum(map(abs, point)) < np.inf]
    farthest = scale * max((max(map(abs, point)) for point in seen), default=0.0)
    if farthest > FARTHEST_MARKER:
        raise InputError(
            f"a marker is {farthest:.0f} m away: for millimetres, set marker_scale to 0.001"
        )
    return scale * np.array(seen, dtype=float).reshape(-1, 3)
