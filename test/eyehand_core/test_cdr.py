"""Our CDR against rclpy's, on every message type that the nodes can meet."""

import array
import importlib
import os
import subprocess
import sys

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message
from sensor_msgs.msg import JointState

from eyehand_core.ros import cdr
from eyehand_core.ros.rosidl_private import copy_message

pytestmark = pytest.mark.nodes
PACKAGES = ("std", "sensor", "geometry", "nav", "trajectory", "diagnostic", "tf2", "eyehand")


def arbitrary(field_type, default, random):
    element = field_type.removeprefix("sequence<").removesuffix(">")
    if isinstance(default, np.ndarray):
        return random.uniform(0, 100, default.shape).astype(default.dtype)
    if isinstance(default, array.array):
        return array.array(default.typecode, random.integers(100, size=random.integers(3)).tolist())
    if isinstance(default, list):
        if default or not (element == "string" or "/" in element):
            return default
        return [arbitrary(element, None, random) for _ in range(random.integers(3))]
    if "/" in element:
        package, name = element.split("/")
        return filled(getattr(importlib.import_module(f"{package}.msg"), name), random)
    if element == "string":
        return "é" * random.integers(2) + "x" * random.integers(6)
    if isinstance(default, bytes):
        return default
    return random.normal() if isinstance(default, float) else type(default)(random.integers(3))


def filled(kind, random):
    message = kind()
    for name, field_type in kind.get_fields_and_field_types().items():
        setattr(message, name, arbitrary(field_type, getattr(message, name), random))
    return message


@pytest.mark.parametrize("package", PACKAGES)
def test_reading_writing_and_copying_give_what_rclpy_delivers(package):
    random = np.random.default_rng(0)
    module = importlib.import_module(f"{package}_msgs.msg")
    kinds = [kind for kind in vars(module).values() if isinstance(kind, type)]
    assert kinds
    for kind in 5 * kinds:
        message = filled(kind, random)
        serialized = serialize_message(message)
        expected = repr(deserialize_message(serialized, kind))
        assert repr(cdr.deserialize(serialized, kind)) == expected
        assert repr(deserialize_message(cdr.serialize(message), kind)) == expected
        assert repr(copy_message(message)) == expected


@pytest.mark.parametrize(("checks", "outcome"), [("0", "array 1.5"), ("1", "AssertionError")])
def test_exposed_slots_still_convert_sequences_and_keep_checks_that_are_asked_for(checks, outcome):
    program = """
from sensor_msgs.msg import JointState
from eyehand_core.ros.rosidl_private import expose_slots
expose_slots(JointState)
state = JointState()
state.position = [1.0]
state.header.stamp.sec = 1.5
print(type(state.position).__name__, state.header.stamp._sec)
"""
    environment = os.environ | {"ROS_PYTHON_CHECK_FIELDS": checks}
    done = subprocess.run(
        [sys.executable, "-c", program],
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert outcome in done.stdout + done.stderr


def test_remembered_names_are_not_mistaken_or_shared():
    for names in 2 * (["a", "b"], ["a"], ["a", "c"], ["a", "b", "c"], []):
        serialized = cdr.serialize(JointState(name=names))
        assert deserialize_message(serialized, JointState).name == names
        cdr.deserialize(serialized, JointState).name.append("stray")
        assert cdr.deserialize(serialized, JointState).name == names


def test_only_a_malformed_joint_state_is_left_to_rclpy(monkeypatch):
    monkeypatch.setattr(cdr, "deserialize_message", lambda *_: "left to rclpy")
    state = JointState(name=["a"], position=[1.0], effort=[2.0])
    serialized = serialize_message(state)
    assert cdr.deserialize(serialized, JointState) == state
    for length in range(serialized.index(state.effort.tobytes()) + state.effort.itemsize):
        assert cdr.deserialize(serialized[:length], JointState) == "left to rclpy"
