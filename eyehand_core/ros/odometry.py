"""`Odometry` in plain numbers."""

from dataclasses import dataclass
from typing import ClassVar, Self

from nav_msgs.msg import Odometry

from eyehand_core.ros.adapted import Adapted
from eyehand_core.ros.convert import XyzXyzw, seconds, set_seconds, set_xyz_xyzw, xyz_xyzw
from eyehand_core.ros.rosidl_private import new_message


@dataclass(slots=True, eq=False)
class BodyMotion(Adapted):
    """A frame's pose in its parent, and its twist in its own axes. It has no covariances."""

    kind: ClassVar[type] = Odometry

    time: float
    parent: str
    child: str
    pose: XyzXyzw
    twist: list[float]
    """Linear, and then angular."""

    @classmethod
    def from_message(cls, message: Odometry) -> Self:
        pose = message.pose.pose
        linear = message.twist.twist.linear
        angular = message.twist.twist.angular
        return cls(
            seconds(message.header.stamp),
            message.header.frame_id,
            message.child_frame_id,
            xyz_xyzw(pose.position, pose.orientation),
            [linear.x, linear.y, linear.z, angular.x, angular.y, angular.z],
        )

    def to_message(self) -> Odometry:
        message = new_message(Odometry)
        message.child_frame_id = self.child
        message.header.frame_id = self.parent
        set_seconds(message.header.stamp, self.time)
        set_xyz_xyzw(message.pose.pose.position, message.pose.pose.orientation, self.pose)
        linear = message.twist.twist.linear
        angular = message.twist.twist.angular
        linear.x, linear.y, linear.z, angular.x, angular.y, angular.z = self.twist
        return message
