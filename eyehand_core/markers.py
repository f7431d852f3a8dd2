"""Unlabelled markers, from a `PoseArray`, a `PoseStamped` or a `PointCloud2` of ROS or of a bag."""

from typing import Any

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError

MOST_DETECTIONS = 200
# No capture volume is so large: a marker beyond it is given in millimetres.
FARTHEST_MARKER_M = 50.0
# NumPy's codes for PointField's FLOAT32 and FLOAT64.
FLOAT_TYPES = {7: "f4", 8: "f8"}


def _pose_points(message: Any) -> list[tuple[float, float, float]]:
    poses = message.poses if hasattr(message, "poses") else [message.pose]
    return [(pose.position.x, pose.position.y, pose.position.z) for pose in poses]


def _cloud_points(message: Any) -> list[tuple[float, float, float]]:
    """Return a cloud's points, but only so many as show that there are too many."""
    fields = {field.name: field for field in message.fields}
    if not all(axis in fields and fields[axis].datatype in FLOAT_TYPES for axis in "xyz"):
        raise InputError("the point cloud has no floating-point fields x, y and z")
    if not message.height * message.width:
        return []
    shape = (message.height, message.width)
    strides = (message.row_step, message.point_step)
    byte_order = ">" if message.is_bigendian else "<"
    columns = []
    for axis in "xyz":
        field = fields[axis]
        number_type = byte_order + FLOAT_TYPES[field.datatype]
        try:
            column = np.ndarray(shape, number_type, message.data, field.offset, strides)
        except (TypeError, ValueError):
            raise InputError(f"the point cloud is too short for {shape} points") from None
        columns.append(column.flat[: MOST_DETECTIONS + 1].tolist())
    return list(zip(*columns, strict=True))


def marker_points(message: Any, scale: float) -> Array:
    """Return the markers (n, 3) in metres. Hidden ones, at NaN or exactly zero, are left out."""
    read = _cloud_points if hasattr(message, "fields") else _pose_points
    points = read(message)
    if len(points) > MOST_DETECTIONS:
        raise InputError(f"a frame holds more than the limit of {MOST_DETECTIONS} markers")
    seen = [point for point in points if 0.0 < sum(map(abs, point)) < np.inf]
    farthest = scale * max((max(map(abs, point)) for point in seen), default=0.0)
    if farthest > FARTHEST_MARKER_M:
        raise InputError(
            f"a marker is {farthest:.0f} m away: for millimetres, set marker_scale to 0.001"
        )
    return scale * np.array(seen, dtype=float).reshape(-1, 3)
