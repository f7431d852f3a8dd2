"""A short table-tennis bag, written with no ROS, whose every value the tests know."""

import msgspec
import numpy as np
import pytest
from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import StoragePlugin, Writer

from eyehand.bags.decoding import known_types
from eyehand.bags.run import FORMAT, RUN_TOPIC, RecordedRobot, RunRecord

START = 1_700_000_000
STRIKES = {1: (1.2, ""), 2: (2.8, "<b>net</b>")}


def build(name, /, **fields):
    """Return a message. Dictionaries stand for the messages inside it, and the rest is zero."""
    store, values = known_types(), {}
    for key, (node, kind) in store.fielddefs[name][1]:
        given = fields.get(key)
        if node == Nodetype.NAME:
            values[key] = build(kind, **given or {})
        elif node == Nodetype.BASE:
            values[key] = given or ("" if kind[0] == "string" else 0)
        elif kind[0][0] == Nodetype.NAME:
            values[key] = [build(kind[0][1], **item) for item in given or ()]
        elif kind[0][1][0] == "string":
            values[key] = given
        else:
            size = kind[1] if node == Nodetype.ARRAY else 0
            values[key] = np.zeros(size) if given is None else np.ravel(given).astype(float)
    return store.types[name](**values)


def stamp(time):
    return dict(
        zip(("sec", "nanosec"), divmod(START * 10**9 + round(time * 1e9), 10**9), strict=True)
    )


def messages(robot, duration):
    """The ball flies along -x at 1 m/s from x = 2, and the elbow opens at 0.3 rad/s."""
    run = RunRecord(FORMAT, "table-tennis", False, None, {})
    described = RecordedRobot(robot.name, robot.path.read_text(), robot.urdf)
    text = msgspec.json.encode(msgspec.structs.replace(run, robot=described)).decode()
    yield 0.0, RUN_TOPIC, build("std_msgs/msg/String", data=text)
    for time in np.arange(round(100 * duration) + 1) / 100:
        header, ball = (
            {"stamp": stamp(time)},
            {"position": [2 - time, 0, 1], "velocity": [-1, 0, 0]},
        )
        joints = {"name": ["other", "right_elbow"], "position": [9.0, 0.3 * time - 1.9]}
        path = [[2 - time - ahead, 0, 1, *[0] * 6] for ahead in (0.0, 0.5, 1.0)]
        for topic, kind, fields in (
            ("/joint_states", "sensor_msgs/msg/JointState", joints),
            ("/zmp", "geometry_msgs/msg/PointStamped", {"point": {"x": -1.75, "y": 0.1}}),
            ("/ball/tracks", "eyehand_msgs/msg/BallTracks", {"balls": [ball]}),
            ("/ball/prediction", "eyehand_msgs/msg/BallPrediction", {"step": 0.5, "states": path}),
        ):
            yield time, topic, build(kind, header=header, **fields)
        for shot, (struck, reason) in STRIKES.items():
            if np.isclose(time, struck - 0.3):
                plan = build(
                    "eyehand_msgs/msg/Strike", header=header, shot=shot, time=stamp(struck)
                )
                yield time, "/strike", plan
            if np.isclose(time, struck + 0.6):
                yield time, "/shots", build("eyehand_msgs/msg/ShotReport", shot=shot, reason=reason)


@pytest.fixture
def match(humanoid, tmp_path):
    store, connections = known_types(), {}
    with Writer(tmp_path / "match", version=8, storage_plugin=StoragePlugin.MCAP) as writer:
        for time, topic, message in messages(humanoid, 3.5):
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            nanoseconds = START * 10**9 + round(time * 1e9)
            writer.write(connections[topic], nanoseconds, store.serialize_cdr(message, kind))
    return tmp_path / "match"


@pytest.fixture
def message():
    return build
