"""The messages in which motion-capture drivers send unlabelled markers."""

from typing import Literal

import numpy as np
from geometry_msgs.msg import Point, Pose, PoseArray, PoseStamped
from numpy.typing import ArrayLike
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from eyehand_core.markers import marker_points
from eyehand_core.ros.convert import to_stamp

__all__ = ["MARKER_TYPES", "marker_points", "markers_message"]

FLOAT32_BYTES = 4
MARKER_TYPES: dict[str, type] = {
    "pose_array": PoseArray,
    "point_cloud": PointCloud2,
    "pose": PoseStamped,
}


def markers_message(
    kind: Literal["pose_array", "point_cloud"], points: ArrayLike, frame: str, time: float
) -> PoseArray | PointCloud2:
    """Return markers (n, 3) as a driver sends them; a cloud is packed as 32-bit floats."""
    header = Header(stamp=to_stamp(time), frame_id=frame)
    rows = np.reshape(points, (-1, 3))
    if kind == "pose_array":
        poses = [Pose(position=Point(x=x, y=y, z=z)) for x, y, z in rows.tolist()]
        return PoseArray(header=header, poses=poses)
    fields = [
        PointField(name=axis, offset=index * FLOAT32_BYTES, datatype=PointField.FLOAT32, count=1)
        for index, axis in enumerate("xyz")
    ]
    data = rows.astype("<f4").tobytes()
    return PointCloud2(
        header=header,
        height=1,
        width=len(rows),
        fields=fields,
        point_step=len(fields) * FLOAT32_BYTES,
        row_step=len(data),
        data=data,
        is_dense=True,
    )
