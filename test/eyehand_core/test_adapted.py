"""The adapted forms against their messages, and against rclpy's own serialization."""

import itertools

import numpy as np
import pytest
from nav_msgs.msg import Odometry
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from balance_control.law import Stance
from balance_control.nodes._stance_report import StanceReport
from balance_control.planar import Pose
from eyehand.runtime.graph import NodeSpec
from eyehand_core.ros import trajectories
from eyehand_core.ros.base import Node, NoSettings
from eyehand_core.ros.convert import seconds
from eyehand_core.ros.images import BorrowedImage, frame_from_message, image_message
from eyehand_core.ros.odometry import BodyMotion
from eyehand_core.ros.trajectories import Trajectory
from eyehand_core.ros.transforms import Transforms
from eyehand_core.trajectory import Spline

pytestmark = pytest.mark.nodes


class Plain(Node):
    Parameters = NoSettings


def some_trajectory(random, count, derivatives, joints, effort=None):
    stamp = float(random.choice([0.0, 12.34, 1.8e9]))
    times = stamp - 0.05 + np.cumsum(random.uniform(0.01, 0.1, count))
    knots = random.normal(size=(count, derivatives, len(joints)))
    return Trajectory.of(joints, Spline(times, knots), stamp, effort)


def contents(trajectory):
    effort = None if trajectory.effort is None else trajectory.effort.tolist()
    times = trajectory.stamp_ns, trajectory.times_from_start_ns
    return times, trajectory.joints, trajectory.knots.tolist(), effort


def test_a_trajectory_s_bytes_are_those_of_its_message_in_every_layout():
    random = np.random.default_rng(0)
    # Names of each length shift the padding. Layouts of one size come by turns, and each twice.
    names = [("a" * length, "é", "c")[:width] for length in range(1, 9) for width in (1, 3)]
    counts = (1, 2, 5, trajectories.MOST_POINTS_IN_LAYOUT + 1)
    for count, derivatives, joints in itertools.product(counts, (1, 2, 3), names):
        for effort in (None, None, np.arange(len(joints))):
            sent = some_trajectory(random, count, derivatives, joints, effort)
            message = deserialize_message(sent.to_bytes(), JointTrajectory)
            assert message.joint_names == list(joints)
            assert [point.positions.tolist() for point in message.points] == sent.knots[
                :, 0
            ].tolist()
            assert contents(Trajectory.from_message(message)) == contents(sent)
            for serialized in (sent.to_bytes(), serialize_message(message)):
                assert contents(Trajectory.from_bytes(serialized)) == contents(sent)
            offsets = [seconds(point.time_from_start) for point in message.points]
            start = seconds(message.header.stamp)
            assert sent.spline().times.tolist() == [start + offset for offset in offsets]
    assert len(trajectories._layouts_heard) <= trajectories.MOST_LAYOUTS


def test_a_known_layout_is_not_taken_for_another_of_its_size():
    random = np.random.default_rng(1)
    first, swapped = (some_trajectory(random, 2, 2, joints) for joints in ("ab", "ba"))
    assert len(first.to_bytes()) == len(swapped.to_bytes())
    for sent in (first, swapped, first):
        assert contents(Trajectory.from_bytes(sent.to_bytes())) == contents(sent)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([], "no points"),
        ([[1.0, 2.0], [1.0]], "does not have 2 values"),
        ([[1.0]], "does not have 2 values"),
        ([[]], "does not have 2 values"),
        ([[1.0, 2.0], [1.0, 2.0]], "do not strictly increase"),
    ],
)
def test_a_malformed_trajectory_is_read_and_then_refused_with_its_cause(rows, cause):
    points = [JointTrajectoryPoint(positions=row) for row in rows]
    serialized = serialize_message(JointTrajectory(joint_names=["a", "b"], points=points))
    for _ in range(2):
        trajectory = Trajectory.from_bytes(serialized)
        with pytest.raises(ValueError, match=cause):
            trajectory.spline()


def test_a_trajectory_shares_nothing_with_the_spline_that_it_was_made_of():
    spline = Spline.at_rest(0.0, np.ones(2))
    trajectory = Trajectory.of("ab", spline, 0.0)
    spline.knots[:] = 7.0
    assert trajectory.knots[0, 0].tolist() == [1.0, 1.0]


def test_the_other_forms_come_back_whole_through_rclpy():
    pose = (1.0, 2.0, 3.0, 0.5, -0.5, 0.5, -0.5)
    shapes = (2, 6), 6, 3, 3, (3, 6)
    parts = [np.random.default_rng(2).normal(size=shape) for shape in shapes]
    forms = [
        BodyMotion(1.25, "world", "pelvis", pose, [0.1, 0.2, 0.3, 0.4, 0.5, 0.6]),
        Transforms([(1.25, "world", "pelvis", pose), (1.5, "pelvis", "head", pose[::-1])]),
        StanceReport(Stance(1.25, *parts, Pose(1 + 2j, 0.5)), np.arange(4.0), "a fault"),
    ]
    for sent in forms:
        message = deserialize_message(sent.to_bytes(), sent.kind)
        assert repr(type(sent).from_message(message)) == repr(sent)


def test_each_subscriber_gets_its_own_form_whichever_is_published(lockstep):
    node = lockstep.add(NodeSpec("plain"), {}, Plain)
    outlet = node.advertise(Odometry, "odometry")
    motions, messages, tapped = [], [], []
    node.subscribe(BodyMotion, "odometry", motions.append)
    node.subscribe(Odometry, "odometry", messages.append)
    lockstep.connect()
    lockstep.taps.append(lambda topic, message: topic == "/odometry" and tapped.append(message))
    motion = BodyMotion(0.5, "world", "base", (1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0), 6 * [0.0])
    for content in (motion, motion.to_message()):
        lockstep.tick(lambda content=content: outlet.publish(content))
    assert motions[0] is motion
    assert repr(motions[1]) == repr(motion)
    assert list(map(repr, messages + tapped)) == 4 * [repr(motion.to_message())]


@pytest.mark.parametrize("shape", [(6, 8), (5, 7, 3)])
def test_a_borrowed_image_is_the_frame_that_was_sent_and_no_copy_of_it(shape):
    frame = np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)
    serialized = serialize_message(image_message(frame, Header(frame_id="left")))
    message = BorrowedImage.from_bytes(serialized).message
    borrowed = frame_from_message(message)
    assert message.header.frame_id == "left"
    assert np.array_equal(borrowed, frame)
    assert np.shares_memory(borrowed, np.frombuffer(serialized, np.uint8))
    assert not borrowed.flags.writeable
