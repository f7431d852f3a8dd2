import time
from contextlib import contextmanager

import pytest
import rclpy
from diagnostic_msgs.msg import DiagnosticStatus
from eyehand_msgs.msg import Stance
from geometry_msgs.msg import Point32, Polygon
from rclpy.context import Context
from rclpy.serialization import deserialize_message, serialize_message
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import Image, Imu
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from eyehand.graphs import table_tennis
from eyehand.runtime import mailbox
from eyehand.runtime.graph import NodeSpec
from eyehand.runtime.lockstep import OUTSIDE_PERIOD, LockStep
from eyehand.runtime.simulation import Simulation
from eyehand_core.errors import InputError, RunError
from eyehand_core.ros.base import LATCHED, RELIABLE, Node, NoSettings
from eyehand_core.ros.rclpy_private import take_message
from eyehand_core.ros.rosidl_private import copy_message

pytestmark = pytest.mark.nodes


class Plain(Node):
    Parameters = NoSettings


def add(lockstep, name):
    return lockstep.add(NodeSpec(name), {}, Plain)


def talker(lockstep, name, topic, qos=RELIABLE):
    outlet = add(lockstep, name).advertise(String, topic, qos)
    return lambda text: outlet.publish(String(data=text))


def listener(lockstep, name, topic, qos=RELIABLE):
    heard = []
    add(lockstep, name).subscribe(String, topic, lambda message: heard.append(message.data), qos)
    return heard


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def joined(domain):
    """A plain rclpy node in a runner's domain, as `ros2 topic pub` is."""
    context = Context()
    rclpy.init(context=context, domain_id=domain.id, signal_handler_options=SignalHandlerOptions.NO)
    node = rclpy.create_node("outsider", context=context)
    yield node
    node.destroy_node()
    context.shutdown()


@pytest.fixture
def outsider(lockstep):
    with joined(lockstep.domain) as node:
        yield node


def test_all_subscribers_get_a_message_before_any_gets_an_answer_to_it(lockstep):
    order = []
    ask = talker(lockstep, "asker", "question")
    first = add(lockstep, "first")
    answers = first.advertise(String, "answer")
    first.subscribe(
        String, "question", lambda _: (order.append("first"), answers.publish(String()))
    )
    second = add(lockstep, "second")
    second.subscribe(String, "answer", lambda _: order.append("answer"))
    second.subscribe(String, "question", lambda _: order.append("second"))
    lockstep.connect()
    lockstep.tick(lambda: ask("?"))
    assert order == ["first", "second", "answer"]


def test_two_publishers_are_heard_in_the_order_of_publication(lockstep):
    one = talker(lockstep, "one", "words")
    two = talker(lockstep, "two", "words")
    heard = listener(lockstep, "ear", "words")
    lockstep.connect()
    lockstep.tick(lambda: (two("a"), one("bb"), two("a"), one("ccc")))
    assert heard == ["a", "bb", "a", "ccc"]


def test_a_publisher_may_fill_its_message_again(lockstep):
    outlet = add(lockstep, "mouth").advertise(String, "words")
    heard = listener(lockstep, "ear", "words")
    lockstep.connect()
    message = String()
    for message.data in "ab":
        outlet.publish(message)
    lockstep.settle()
    assert heard == ["a", "b"]


def test_a_latched_message_reaches_a_node_that_is_added_later(lockstep):
    talker(lockstep, "mouth", "state", LATCHED)("ready")
    heard = listener(lockstep, "ear", "state", LATCHED)
    lockstep.connect()
    assert heard == ["ready"]
    assert [topic for topic, _ in lockstep.early] == ["/state"]


def test_an_old_latched_message_never_outlasts_a_newer_one(lockstep):
    say = talker(lockstep, "talker", "state", LATCHED)
    say("old")
    lockstep.connect()
    heard = listener(lockstep, "late", "state", LATCHED)
    lockstep.connect()
    say("new")
    deadline = time.monotonic() + 30  # DDS may bring the old one only after a heartbeat.
    while lockstep.time < 0.2 or "old" not in heard or heard[-1] != "new":
        assert time.monotonic() < deadline, heard
        lockstep.tick()
    assert heard in (["old", "new"], ["new", "old", "new"])


def test_timers_and_clocks_follow_the_ticks(lockstep):
    node = add(lockstep, "clock")
    times = []
    node.every(0.03, lambda: times.append((node.now(), node.get_clock().now().nanoseconds)))
    lockstep.connect()
    for _ in range(7):
        lockstep.tick()
    assert times == [(0.03, 30_000_000), (0.06, 60_000_000)]


def test_a_coroutine_resumes_within_the_tick(lockstep):
    node = add(lockstep, "sleeper")
    node.every(0.01, lambda: None)
    woken = []

    async def nap():
        await node.sleep(0.045)
        woken.append(node.now())

    lockstep.connect()
    node.executor.create_task(nap)
    node.wake()
    lockstep.settle()
    for _ in range(9):
        lockstep.tick()
    assert woken == [0.05]


def test_a_message_from_outside_is_delivered_once_and_delays_none_of_ours(lockstep, outsider):
    say = talker(lockstep, "mouth", "words")
    ears = [listener(lockstep, name, "words") for name in ("left", "right")]
    lockstep.connect()
    publisher = outsider.create_publisher(String, "words", RELIABLE)
    wait_until(lambda: publisher.get_subscription_count() == len(ears))
    publisher.publish(String(data="outside"))
    assert publisher.wait_for_all_acked()
    for tick in range(25):
        lockstep.tick(lambda tick=tick: say(str(tick)))
        for heard in ears:
            assert [word for word in heard if word != "outside"] == list(map(str, range(tick + 1)))
    assert [heard.count("outside") for heard in ears] == [1, 1]


def test_a_topic_that_only_an_outsider_publishes_is_served(lockstep, outsider):
    heard = listener(lockstep, "ear", "orders")
    lockstep.connect()
    publisher = outsider.create_publisher(String, "orders", RELIABLE)
    wait_until(publisher.get_subscription_count)
    for text in "abc":
        publisher.publish(String(data=text))
    assert publisher.wait_for_all_acked()
    for _ in range(10):
        lockstep.tick()
    assert heard == ["a", "b", "c"]


def test_a_graph_that_was_alone_notices_a_newcomer():
    with Simulation(table_tennis.graph(), autostart=False) as simulation:
        # Discovery takes wall time, and DDS remembers a domain's last users for a while.
        wait_until(lambda: len(simulation.simulator.get_node_names()) == len(simulation.nodes))
        simulation.run_for(0.6)
        assert simulation.listener_check_period == OUTSIDE_PERIOD
        outlets = simulation.nodes["zmp_estimator"].outlets
        [publisher] = [outlet.publisher for outlet in outlets if outlet.topic == "/stance"]
        with joined(simulation.domain) as outsider:
            wait_until(lambda: "outsider" in simulation.simulator.get_node_names())
            stances = outsider.create_subscription(Stance, "stance", print, RELIABLE)
            wait_until(lambda: publisher.get_subscription_count() > simulation.listeners["/stance"])
            wait_until(stances.get_publisher_count)
            simulation.run_for(0.3)
            assert simulation.listener_check_period < OUTSIDE_PERIOD
            wait_until(lambda: take_message(stances, raw=False))


def test_a_message_that_never_comes_is_an_error(monkeypatch):
    monkeypatch.setattr(mailbox, "DELIVERY_TIMEOUT", 0.05)
    with LockStep(hand_over=False) as lockstep:
        listener(lockstep, "ear", "words")
        lockstep.connect()
        lockstep.published("/words", String())
        with pytest.raises(RunError, match="/words was published but never came"):
            lockstep.settle()


def test_only_a_listener_outside_makes_a_message_pass_through_dds(lockstep, outsider):
    say = talker(lockstep, "mouth", "words")
    heard = listener(lockstep, "ear", "words")
    sent = []
    send = lockstep.send
    lockstep.send = lambda *message: (sent.append(message[0].topic_name), send(*message))
    lockstep.connect()
    lockstep.tick(lambda: say("alone"))
    assert "/words" not in sent

    subscription = outsider.create_subscription(String, "words", print, RELIABLE)
    wait_until(lambda: lockstep.nodes["mouth"].outlets[-1].publisher.get_subscription_count() > 1)
    for _ in range(15):
        lockstep.tick(lambda: say("again"))
    assert heard == ["alone"] + 15 * ["again"]
    wait_until(lambda: take_message(subscription, raw=False))


def test_the_hand_over_changes_no_command():
    def commands(hand_over):
        sent = []

        def note(topic, message):
            if topic.endswith("joint_trajectory"):
                sent.append(repr(message))

        with Simulation(table_tennis.graph(shots=1), hand_over=hand_over) as simulation:
            simulation.taps.append(note)
            simulation.run_for(5.0, lambda: simulation.result()["hits"])
            assert simulation.result()["hits"] == 1
        return sent

    assert commands(hand_over=True) == commands(hand_over=False)


def test_a_copy_is_what_dds_would_deliver_and_shares_nothing():
    point = JointTrajectoryPoint(positions=[0.1, 0.2])
    trajectory = JointTrajectory(joint_names=["a", "b"], points=[point])
    polygon = Polygon(points=[Point32(x=0.1)])
    imu = Imu(orientation_covariance=9 * [0.5])
    originals = [trajectory, polygon, imu, Image(data=b"abc"), DiagnosticStatus(level=b"\1")]
    delivered = [deserialize_message(serialize_message(each), type(each)) for each in originals]
    copies = [copy_message(each) for each in originals]
    point.positions[0] = trajectory.header.stamp.sec = imu.orientation_covariance[0] = 7
    trajectory.joint_names.clear()
    assert list(map(repr, copies)) == list(map(repr, delivered))


def test_a_node_whose_constructor_fails_leaves_no_topic_behind(lockstep):
    begun = []

    class Failing(Node):
        Parameters = NoSettings

        def __init__(self, wiring):
            super().__init__(wiring)
            self.advertise(String, "left_behind")
            begun.append(self)
            raise InputError("refused")

    with pytest.raises(InputError, match="refused"):
        lockstep.construct(Failing, "failing", "", {}, {})
    assert not list(begun[0].publishers)
