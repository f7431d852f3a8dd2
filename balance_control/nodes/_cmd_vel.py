"""The subscription to `cmd_vel`, as `Twist` or as `TwistStamped`."""

import math
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import Twist, TwistStamped

from eyehand_core.ros.base import OK, WARN, Node
from eyehand_core.ros.convert import seconds

TOPIC = "cmd_vel"
TYPE_CHECK_PERIOD_S = 1.0
# A velocity beyond this, in m/s or rad/s, is taken for a mistake.
LARGEST_VELOCITY = 10_000.0


class VelocityFeed:
    """Calls `on_velocity` with each twist, and with why it is unusable or else an empty text.

    A ROS topic has one type, which the node's `enable_stamped_cmd_vel` picks, as in Nav2. The
    messages of a publisher of the other type never arrive, so a diagnostic names that publisher.
    """

    def __init__(self, node: Node[Any], on_velocity: Callable[[Twist, str], None]) -> None:
        self._node = node
        self._on_velocity = on_velocity
        self._stamped: bool = node.settings.enable_stamped_cmd_vel
        if self._stamped:
            node.subscribe(TwistStamped, TOPIC, self._on_stamped_twist)
        else:
            node.subscribe(Twist, TOPIC, self._on_twist)
        node.every(TYPE_CHECK_PERIOD_S, self._check_publishers)

    def _on_twist(self, twist: Twist) -> None:
        values = twist.linear.x, twist.linear.y, twist.angular.z
        fault = ""
        if not math.hypot(*values) < LARGEST_VELOCITY:
            fault = "({:g}, {:g}, {:g}) is not finite, or is far too fast".format(*values)
        self._on_velocity(twist, fault)

    def _on_stamped_twist(self, message: TwistStamped) -> None:
        stamp = seconds(message.header.stamp)
        age = self._node.now() - stamp
        # `ros2 topic pub` leaves the stamp at zero, which means now.
        if stamp and age > self._node.settings.cmd_vel_timeout:
            fault = f"its stamp is {age:.2f} s old, past cmd_vel_timeout; check use_sim_time"
            self._on_velocity(message.twist, fault)
        else:
            self._on_twist(message.twist)

    def _check_publishers(self) -> None:
        other_type = "Twist" if self._stamped else "TwistStamped"
        for publisher in self._node.get_publishers_info_by_topic(TOPIC):
            if publisher.topic_type == f"geometry_msgs/msg/{other_type}":
                remedy = f"start with enable_stamped_cmd_vel: {str(not self._stamped).lower()}"
                problem = f"{publisher.node_name} sends {other_type}, which is ignored; {remedy}"
                self._node.report("cmd_vel type", WARN, problem)
                return
        self._node.report("cmd_vel type", OK, "TwistStamped" if self._stamped else "Twist")
