"""Unlabelled markers, from a `PoseArray`, a `PoseStamped` or a `PointCloud2` of ROS or of a bag."""

from typing import Any

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError

MOST_DETECTIONS = 200
FARTHEST_MARKER = 50.0  # m
FLOAT_TYPES = {7: "f4", 8: "f8"}  # PointField's FLOAT32 and FLOAT64


def _pose_points(message: Any) -> list[tuple[float, float, float]]:
    poses = message.poses if hasattr(message, "poses") else [message.pose]
    return [(p.x, p.y, p.z) for p in (pose.position for pose in poses)]


def _cloud_points(message: Any) -> list[tuple[float, float, float]]:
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


def marker_points(message: Any, scale: float) -> Array:
    """Return the markers (n, 3) in metres. Hidden ones, at NaN or exactly zero, are left out."""
    read = _cloud_points if hasattr(message, "fields") else _pose_points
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
