"""The messages in which motion-capture drivers send unlabelled markers."""

from geometry_msgs.msg import PoseArray, PoseStamped
from sensor_msgs.msg import PointCloud2

from eyehand_core.markers import marker_points

__all__ = ["MARKER_TYPES", "marker_points"]

MARKER_TYPES: dict[str, type] = {
    "pose_array": PoseArray,
    "point_cloud": PointCloud2,
    "pose": PoseStamped,
}
