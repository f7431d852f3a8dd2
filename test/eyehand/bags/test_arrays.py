import numpy as np
import pytest
from rosbags.rosbag2 import Writer

from eyehand.bags.arrays import read_bag
from eyehand.bags.decoding import known_types
from eyehand_core.errors import InputError


def make(kind, *values):
    return known_types().types[kind.replace("/", "/msg/")](*values)


def header(second):
    return make("std_msgs/Header", make("builtin_interfaces/Time", second, 500_000_000), "world")


def joints(second, names, positions):
    none = np.empty(0)
    return make("sensor_msgs/JointState", header(second), names, np.array(positions), none, none)


def poses(second, heights):
    upright = make("geometry_msgs/Quaternion", 0, 0, 0, 1)
    points = [make("geometry_msgs/Point", 0, 0, height) for height in heights]
    items = [make("geometry_msgs/Pose", point, upright) for point in points]
    return make("geometry_msgs/PoseArray", header(second), items)


@pytest.fixture
def bag(tmp_path):
    topics = {
        "/joint_states": [joints(1, ["a", "b"], [1.0, 2.0]), joints(2, ["c", "a"], [3.0, 4.0])],
        "/markers": [poses(1, []), poses(2, [0.5, 0.7]), poses(3, [0.9])],
    }
    store = known_types()
    with Writer(tmp_path / "bag", version=8) as writer:
        for topic, messages in topics.items():
            kind = messages[0].__msgtype__
            connection = writer.add_connection(topic, kind, typestore=store)
            for second, message in enumerate(messages, start=10):
                writer.write(connection, second * 10**9, store.serialize_cdr(message, kind))
    return tmp_path / "bag"


def test_a_column_of_joint_states_is_one_joint(bag):
    states = read_bag(bag, ["joint_states"])["/joint_states"]

    assert states["recorded_at"].tolist() == [10.0, 11.0]
    assert states["header.stamp"].tolist() == [1.5, 2.5]
    np.testing.assert_equal(states["position"], [[1, 2, np.nan], [4, np.nan, 3]])
    assert states.columns()["position[a]"].tolist() == [1.0, 4.0]
    assert {column.shape for column in states.columns().values()} == {(2,)}


def test_lists_of_different_lengths_are_padded(bag):
    markers = read_bag(str(bag))["markers"]

    np.testing.assert_equal(markers["poses.position.z"], [[np.nan] * 2, [0.5, 0.7], [0.9, np.nan]])
    assert markers.columns()["poses.position.z[1]"][1] == 0.7


def test_a_wrong_name_gets_the_nearest_right_one(bag):
    with pytest.raises(InputError, match="did you mean '/markers'"):
        read_bag(bag, ["marker"])
    with pytest.raises(KeyError, match="did you mean 'position'"):
        read_bag(bag)["joint_states"]["positions"]
