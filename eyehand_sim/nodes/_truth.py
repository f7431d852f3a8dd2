"""Publishers of the true ball and the true ZMP, which several simulators share."""

from typing import Any

from geometry_msgs.msg import PointStamped
from nav_msgs.msg import Odometry

from eyehand_core.arrays import Array
from eyehand_core.geometry import WORLD
from eyehand_core.ros.base import Node
from eyehand_core.ros.convert import set_seconds, set_vector
from eyehand_sim.ball import POSITION, SPIN, VELOCITY


def true_ball(time: float, ball: Array, message: Odometry | None = None) -> Odometry:
    """Return a ball's state, with its spin as the angular velocity; in `message` if given."""
    message = message or Odometry()
    message.header.frame_id = WORLD
    message.child_frame_id = WORLD
    set_seconds(message.header.stamp, time)
    set_vector(message.pose.pose.position, ball[POSITION])
    set_vector(message.twist.twist.linear, ball[VELOCITY])
    set_vector(message.twist.twist.angular, ball[SPIN])
    return message


class TrueZmpOutlet:
    """Publishes `truth/zmp`."""

    def __init__(self, node: Node[Any]) -> None:
        self._outlet = node.advertise(PointStamped, "truth/zmp")
        self._message = PointStamped()
        self._message.header.frame_id = WORLD

    def publish(self, time: float, zmp: Array) -> None:
        set_seconds(self._message.header.stamp, time)
        self._message.point.x, self._message.point.y = zmp.tolist()
        self._outlet.publish(self._message)
