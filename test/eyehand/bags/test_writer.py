import errno
import json

import eyehand_msgs.msg
import numpy as np
import pytest
import yaml
from mcap.exceptions import EndOfFile
from mcap.records import Message
from mcap.stream_reader import StreamReader
from rclpy.serialization import serialize_message
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import Writer
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Bool
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from eyehand.bags.definitions import type_name
from eyehand.bags.run import RUN_TOPIC, RunRecord
from eyehand.bags.writer import BagWriter
from eyehand_core.errors import InputError, RunError
from eyehand_core.paths import package_share
from eyehand_core.ros.base import LATCHED, RELIABLE

RUN = RunRecord(1, "test", simulated=True, robot=None, parameters={"node": {"gain": 2.5}})
OUR_MESSAGES = [kind for kind in vars(eyehand_msgs.msg).values() if isinstance(kind, type)]


@pytest.fixture
def bag(tmp_path):
    return BagWriter(tmp_path / "bag", RUN)


def test_every_message_of_ours_decodes_from_the_bag_alone(bag, read_bag):
    for kind in OUR_MESSAGES:
        bag.add_topic(f"/{kind.__name__}", kind, RELIABLE)
        bag.write(f"/{kind.__name__}", 5 * 10**9, serialize_message(kind()))
    bag.close()

    topics = read_bag(bag.path)

    for kind in OUR_MESSAGES:
        [(time, message)] = topics[f"/{kind.__name__}"]
        assert time == 5.0
        assert list(message.__slots__) == list(kind.get_fields_and_field_types())


def test_type_hashes_are_those_that_ros_generated(bag):
    kinds = {type_name(kind): kind for kind in [JointState, *OUR_MESSAGES]}
    for name, kind in kinds.items():
        bag.add_topic(f"/{name}", kind, RELIABLE)
    bag.close()

    with AnyReader([bag.path]) as reader:
        recorded = {connection.msgtype: connection.digest for connection in reader.connections}

    for name in kinds:
        package, _, inside = name.partition("/")
        generated = json.loads((package_share(package) / f"{inside}.json").read_text())
        assert {"type_name": name, "hash_string": recorded[name]} in generated["type_hashes"]


def test_rosbags_decodes_messages_with_empty_lists_which_rclpy_pads(bag):
    points = [JointTrajectoryPoint(positions=[0.5, 1.5])] * 3
    bag.add_topic("/command", JointTrajectory, RELIABLE)
    bag.write_message("/command", 0, JointTrajectory(joint_names=["a", "b"], points=points))
    bag.close()

    with AnyReader([bag.path]) as reader:
        *_, (connection, _, data) = reader.messages()
        command = reader.deserialize(data, connection.msgtype)

    assert [point.positions.tolist() for point in command.points] == [[0.5, 1.5]] * 3


def test_metadata_has_the_format_the_true_start_and_latching(bag):
    start = 1_700_000_000 * 10**9
    bag.add_topic("/armed", Bool, LATCHED)
    bag.write("/armed", start, serialize_message(Bool(data=True)))
    bag.close()

    content = yaml.safe_load((bag.path / "metadata.yaml").read_text())
    metadata = content["rosbag2_bagfile_information"]

    assert metadata["custom_data"] == {"eyehand_format": "1", "eyehand_task": "test"}
    assert metadata["starting_time"]["nanoseconds_since_epoch"] == start
    topics = [entry["topic_metadata"] for entry in metadata["topics_with_message_count"]]
    assert [topic["name"] for topic in topics] == [RUN_TOPIC, "/armed"]
    assert yaml.safe_load(topics[1]["offered_qos_profiles"])[0]["durability"] == 1


def test_a_bag_has_its_name_only_once_it_is_whole(bag, tmp_path):
    assert not bag.path.exists()
    bag.close()
    assert list(tmp_path.iterdir()) == [bag.path]


def test_a_bag_that_is_never_closed_keeps_its_description_and_its_full_chunks(bag, tmp_path):
    noise = np.random.default_rng(0).bytes(600_000)
    bag.add_topic("/image", Image, RELIABLE)
    for frame in range(6):
        bag.write("/image", frame, serialize_message(Image(data=noise)))

    [draft] = tmp_path.glob("bag.partial-*/bag/bag.mcap")
    messages = []
    with draft.open("rb") as file, pytest.raises(EndOfFile):
        messages.extend(r for r in StreamReader(file).records if isinstance(r, Message))

    assert b'"gain":2.5' in messages[0].data
    assert len(messages) >= 5


def test_a_full_disk_is_one_line_that_says_where_the_rest_is(bag, monkeypatch):
    def fill(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    bag.add_topic("/armed", Bool, LATCHED)
    monkeypatch.setattr(Writer, "write", fill)

    with pytest.raises(RunError, match=r"No space left on device; .* is in .*bag\.partial-"):
        bag.write("/armed", 0, serialize_message(Bool()))
    with pytest.raises(RunError, match="No space left"):
        bag.close()
    assert not bag.path.exists()


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "bag").write_text("an hour's work")

    with pytest.raises(InputError, match="never overwritten"):
        BagWriter(tmp_path / "bag", RUN)

    assert [path.read_text() for path in tmp_path.iterdir()] == ["an hour's work"]


def test_a_bag_that_took_the_name_meanwhile_is_kept_and_so_is_ours(bag, tmp_path):
    BagWriter(bag.path, RUN).close()

    with pytest.raises(RunError, match="partial"):
        bag.close()

    assert len(list(tmp_path.glob("**/metadata.yaml"))) == 2


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match="nowhere is not a writable folder"):
        BagWriter(tmp_path / "nowhere" / "bag", RUN)
