"""A bag as NumPy arrays, by topic and field. It needs no ROS."""

import dataclasses
import os
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eyehand.bags.fields import seconds
from eyehand.bags.reader import Bag
from eyehand.bags.storage import absolute_name
from eyehand_core.errors import InputError, unknown_name

RECORDED_AT = "recorded_at"
_TIME_TYPES = ("builtin_interfaces/msg/Time", "builtin_interfaces/msg/Duration")
_IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
_JOINT_STATE = "sensor_msgs/msg/JointState"
_JOINT_QUANTITIES = ("position", "velocity", "effort")

_Fields = dict[str, Any]
"""One message's values, by dotted name."""


class TopicArrays(Mapping[str, NDArray[Any]]):
    """One topic's fields by dotted name, such as `pose.position.x`, each with a row a message.

    `recorded_at` is when the recorder received each message. It, stamps and durations are seconds.
    A list adds an axis; where it is shorter than the longest, numbers are NaN and text is empty.
    In joint states a column is one joint throughout, in whatever order the messages name them.
    """

    def __init__(self, message_type: str, arrays: Mapping[str, NDArray[Any]]) -> None:
        self.message_type = message_type
        self._arrays = dict(arrays)

    def __getitem__(self, field: str) -> NDArray[Any]:
        if field not in self._arrays:
            raise KeyError(unknown_name("field", field, self._arrays))
        return self._arrays[field]

    def __iter__(self) -> Iterator[str]:
        return iter(self._arrays)

    def __len__(self) -> int:
        return len(self._arrays)

    def __repr__(self) -> str:
        lines = [f"  {field}: {array.dtype} {array.shape}" for field, array in self.items()]
        return "\n".join([self.message_type, *lines])

    def columns(self) -> dict[str, NDArray[Any]]:
        """Return one-dimensional columns, as `pandas.DataFrame` takes them.

        A list's items are named by index, as in `k[0]`; joints by name, as in `position[elbow]`.
        """
        joints = self["name"][0] if self.message_type == _JOINT_STATE and "name" in self else None
        columns = {}
        for field, array in self.items():
            if joints is not None and field == "name":
                continue
            for index in np.ndindex(array.shape[1:]):
                labels = index if joints is None else joints[list(index)]
                columns[field + "".join(f"[{label}]" for label in labels)] = array[:, *index]
        return columns


class BagArrays(Mapping[str, TopicArrays]):
    """A bag's topics by name, with or without the leading slash."""

    def __init__(self, topics: Mapping[str, TopicArrays], losses: Sequence[str]) -> None:
        self._topics = dict(topics)
        self.losses = list(losses)
        """A sentence for each part of the bag that could not be read."""

    def __getitem__(self, topic: str) -> TopicArrays:
        if absolute_name(topic) not in self._topics:
            raise KeyError(unknown_name("topic", topic, self._topics))
        return self._topics[absolute_name(topic)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._topics)

    def __len__(self) -> int:
        return len(self._topics)

    def __repr__(self) -> str:
        lines = [
            f"{name}: {len(topic[RECORDED_AT]):,} of {topic.message_type}"
            for name, topic in self.items()
        ]
        return "\n".join(lines + [f"lost: {loss}" for loss in self.losses])


def read_bag(path: str | os.PathLike[str], topics: Collection[str] | None = None) -> BagArrays:
    """Read some topics of a rosbag2 bag into memory; by default, all but the images.

    Example:
        >>> joints = read_bag("run", ["joint_states"])["joint_states"]
        >>> joints["header.stamp"], joints["position"]  # (n,) in s, and (n, joints)

    Raises:
        InputError: The path is no bag, or it lacks one of the topics.
    """
    with Bag(Path(path)) as bag:
        names = _chosen_topics(bag, [topics] if isinstance(topics, str) else topics)
        messages: dict[str, list[_Fields]] = {name: [] for name in names}
        for message in bag.messages(names):
            decoded = bag.decode(message)
            if decoded is not None:
                fields = {RECORDED_AT: message.time / 1e9, **_flattened(decoded)}
                messages[message.topic.name].append(fields)
        arrays = {name: _topic_arrays(bag.topics[name].type, messages[name]) for name in names}
        return BagArrays(arrays, bag.losses)


def _chosen_topics(bag: Bag, topics: Collection[str] | None) -> list[str]:
    if topics is None:
        return sorted(name for name, topic in bag.topics.items() if topic.type not in _IMAGE_TYPES)
    for topic in topics:
        if absolute_name(topic) not in bag.topics:
            raise InputError(f"{bag.path}: {unknown_name('topic', topic, bag.topics)}")
    return [absolute_name(topic) for topic in topics]


def _flattened(value: Any, name: str = "") -> _Fields:
    """Return a message's numbers and texts, with the fields of a list of messages stacked."""
    if isinstance(value, list) and all(map(dataclasses.is_dataclass, value)):
        return _stacked_fields([_flattened(item, name) for item in value])
    if not dataclasses.is_dataclass(value):
        # A decoded array is a view, which would keep its whole message in memory.
        return {name: value.copy() if isinstance(value, np.ndarray) else value}
    message: Any = value
    if message.__msgtype__ in _TIME_TYPES:
        return {name or "seconds": seconds(message)}
    fields: _Fields = {}
    for field, item in vars(message).items():
        is_constant = field.isupper() or field.startswith("__")
        if not is_constant:
            fields |= _flattened(item, f"{name}.{field}" if name else field)
    return fields


def _topic_arrays(message_type: str, messages: list[_Fields]) -> TopicArrays:
    if message_type == _JOINT_STATE:
        _align_joints(messages)
    return TopicArrays(message_type, {RECORDED_AT: np.empty(0)} | _stacked_fields(messages))


def _align_joints(messages: list[_Fields]) -> None:
    """Give every message the same joints in the same order, with NaN for what it leaves out."""
    joints = list(dict.fromkeys(name for fields in messages for name in fields.get("name", ())))
    for fields in messages:
        for quantity in _JOINT_QUANTITIES:
            given = dict(zip(fields.get("name", ()), fields.get(quantity, ()), strict=False))
            fields[quantity] = np.array([given.get(joint, np.nan) for joint in joints])
        fields["name"] = joints


def _stacked_fields(messages: Sequence[_Fields]) -> dict[str, NDArray[Any]]:
    by_field: dict[str, dict[int, NDArray[Any]]] = defaultdict(dict)
    for row, fields in enumerate(messages):
        for field, value in fields.items():
            by_field[field][row] = np.asarray(value)
    return {field: _stacked(rows, len(messages)) for field, rows in by_field.items()}


def _stacked(rows: Mapping[int, NDArray[Any]], count: int) -> NDArray[Any]:
    """Stack arrays, given by row, into `count` rows. Pad where one is short or missing."""
    shapes = {array.shape for array in rows.values()}
    if len(rows) == count and len(shapes) == 1:
        return np.array(list(rows.values()))
    shape = (count, *map(max, zip(*shapes, strict=True)))
    widest = np.result_type(*{array.dtype for array in rows.values()})
    padded = np.full(shape, "", widest) if widest.kind == "U" else np.full(shape, np.nan)
    for row, array in rows.items():
        padded[row, ...][tuple(map(slice, array.shape))] = array
    return padded
