"""`cmd_vel` in both of its types."""

import math
import time

import pytest
import rclpy
from geometry_msgs.msg import Twist, TwistStamped

from balance_control.nodes._cmd_vel import VelocityFeed
from balance_control.nodes.balance_controller import BalanceSettings
from eyehand.runtime.domain import PrivateDomain
from eyehand_core.ros.base import OK, WARN, Node, Wiring
from eyehand_core.ros.convert import to_stamp

pytestmark = pytest.mark.nodes


class Listener(Node):
    Parameters = BalanceSettings

    def __init__(self, wiring):
        super().__init__(wiring)
        self.heard = []
        VelocityFeed(self, lambda twist, fault: self.heard.append((twist.linear.x, fault)))


@pytest.fixture
def connect(monkeypatch):
    """Make a listener and a publisher, each in a context of its own as in two processes."""
    domain = PrivateDomain()
    for name, value in domain.environment.items():
        monkeypatch.setenv(name, value)
    contexts = [rclpy.Context(), rclpy.Context()]
    nodes = []
    for context in contexts:
        context.init()
    executor = rclpy.executors.SingleThreadedExecutor(context=contexts[0])

    def spin_until(condition):
        deadline = time.monotonic() + 30
        while not condition():
            assert time.monotonic() < deadline
            executor.spin_once(0.02)

    def connect(stamped, kind):
        namespace = f"/cmd_vel_{time.time_ns()}"
        parameters = {"enable_stamped_cmd_vel": stamped}
        listener = Listener(Wiring("listener", namespace, parameters, context=contexts[0]))
        teleop = rclpy.create_node("teleop", namespace=namespace, context=contexts[1])
        nodes.extend([listener, teleop])
        executor.add_node(listener)
        return listener, teleop.create_publisher(kind, "cmd_vel", 10), spin_until

    yield connect
    executor.shutdown()
    for node in nodes:
        node.destroy_node()
    for context in contexts:
        context.shutdown()
    domain.close()


def test_a_stamped_twist_is_followed_unless_it_is_old_or_not_finite(connect):
    listener, publisher, spin_until = connect(True, TwistStamped)

    spin_until(lambda: publisher.publish(TwistStamped()) or listener.heard)

    def fault_of(speed, stamp):
        message = TwistStamped()
        message.twist.linear.x = speed
        message.header.stamp = to_stamp(stamp)
        spin_until(lambda: publisher.publish(message) or listener.heard[-1][0] == speed)
        return listener.heard[-1][1]

    assert fault_of(0.1, 0.0) == ""
    assert fault_of(0.2, listener.now() + 60) == ""
    assert "s old, past cmd_vel_timeout" in fault_of(0.3, listener.now() - 60)
    assert "not finite" in fault_of(math.inf, 0.0)


@pytest.mark.parametrize(
    ("stamped", "kind", "remedy"), [(False, TwistStamped, "true"), (True, Twist, "false")]
)
def test_a_publisher_of_the_other_type_is_named_with_the_remedy(connect, stamped, kind, remedy):
    listener, _, spin_until = connect(stamped, kind)
    spin_until(lambda: getattr(listener.statuses.get("cmd_vel type"), "level", OK) == WARN)
    message = listener.statuses["cmd_vel type"].message
    assert f"sends {kind.__name__}, which" in message
    assert message.endswith(f"enable_stamped_cmd_vel: {remedy}")
