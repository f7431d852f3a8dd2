import math

import pytest
from rclpy.serialization import serialize_message
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from eyehand.bags.definitions import type_name
from eyehand.bags.storage import Topic
from eyehand.replay.comparison import Comparison, Peak, Tally
from eyehand_core.ros.convert import set_seconds

pytestmark = pytest.mark.nodes


def compare(recorded, replayed, tolerance=0.0):
    topic = Topic("/topic", type_name(type(recorded[0][1])))
    comparison = Comparison(Tally(command=True), (topic, topic), tolerance)
    events = [(time, comparison.recorded, message) for time, message in recorded]
    events += [(time, comparison.replayed, message) for time, message in replayed]
    for time, take, message in sorted(events, key=lambda event: event[0]):
        take(time, serialize_message(message))
    comparison.finish()
    return comparison.tally


def trajectory(stamp, elbow):
    point = JointTrajectoryPoint(positions=[0.0, elbow])
    message = JointTrajectory(joint_names=["waist", "elbow"], points=[point])
    set_seconds(message.header.stamp, stamp)
    return message


def force(*newtons):
    return Float64MultiArray(data=newtons)


def test_late_messages_pair_by_stamp_and_the_last_bit_counts():
    recorded = [(tick / 100 + 0.03, trajectory(tick / 100, 1.0)) for tick in range(200)]
    replayed = [(tick / 100, trajectory(tick / 100, 1.0)) for tick in range(200) if tick != 20]
    replayed[149] = 1.5, trajectory(1.5, math.nextafter(1.0, 2.0))

    tally = compare(recorded, replayed)
    assert (tally.changed, tally.only_recorded, tally.only_replayed) == (1, 1, 0)
    assert tally.spans_s == [[0.23, 0.23], [1.53, 1.53]]
    assert tally.fields == {"points.positions": Peak(2**-52, 1.53, "elbow")}
    assert compare(recorded, replayed, tolerance=1e-12).changed == 0


def test_messages_with_no_stamp_pair_by_time_across_a_loss():
    recorded = [(tick / 100 + 0.003, force(float(tick))) for tick in range(9) if tick != 3]
    replayed = [(tick / 100, force(float(tick))) for tick in range(9) if tick != 6]
    tally = compare(recorded, replayed)
    assert (tally.changed, tally.only_recorded, tally.only_replayed) == (0, 1, 1)


@pytest.mark.parametrize(
    ("recorded", "replayed", "changed"),
    [
        ([math.nan, 1.0], [math.nan, 1.0], 0),
        ([math.inf], [math.inf], 0),
        ([math.nan], [1.0], 1),
        ([1.0], [math.inf], 1),
        ([1.0], [1.0, 1.0], 1),
    ],
)
def test_what_is_no_number_differs_whatever_the_tolerance(recorded, replayed, changed):
    tally = compare([(0.0, force(*recorded))], [(0.0, force(*replayed))], tolerance=1e9)
    assert tally.changed == changed
    assert [peak.difference for peak in tally.fields.values()] == changed * [None]
