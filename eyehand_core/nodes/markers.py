"""Unlabelled markers, from the messages in which motion-capture drivers send them."""

from collections.abc import Callable

import numpy as np
from geometry_msgs.msg import PoseArray
from sensor_msgs.msg import PointCloud2, PointField

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError

MOST_DETECTIONS = 200
FARTHEST_MARKER = 50.0  # m
FLOAT_TYPES = {PointField.FLOAT32: "f4", PointField.FLOAT64: "f8"}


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
