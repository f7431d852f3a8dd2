"""From CDR to Python objects, with no ROS: by the bag's own definitions, or else by ours."""

import re
import struct
from contextlib import suppress
from functools import cache
from typing import Any

from rosbags.serde import SerdeError
from rosbags.typesys import (
    Stores,
    TypesysError,
    get_types_from_idl,
    get_types_from_msg,
    get_typestore,
)
from rosbags.typesys.store import Typestore

from eyehand.bags.storage import Topic
from eyehand_core.paths import config_folder

CDR_HEADER = 4
LONGEST_DEFINITION = 200_000
IDL_SEPARATOR = re.compile(r"^=+\nIDL: .*\n", re.MULTILINE)
FAILURES = (SerdeError, struct.error, KeyError, ValueError, AssertionError, RecursionError)
"""What `rosbags` raises for data that does not fit its type, or a type with a part missing."""


@cache
def known_types() -> Typestore:
    """Return ROS 2's standard types and `eyehand_msgs`."""
    store = get_typestore(Stores.ROS2_JAZZY)
    types: dict[str, Any] = {}
    for path in (config_folder().parent / "interfaces/msg").glob("*.msg"):
        types |= get_types_from_msg(path.read_text("utf-8"), f"eyehand_msgs/msg/{path.stem}")
    store.register(types)
    return store


def store_for(topic: Topic) -> Typestore | None:
    """Return a store that knows the topic's type, if its definition can be had."""
    return _store(topic.type, topic.definition)


def decode(topic: Topic, data: bytes) -> Any:
    """Return the message, or None if neither the bag's definition nor the standard one fits it."""
    for definition in (topic.definition, ""):
        if store := _store(topic.type, definition):
            try:
                message, size = deserialize(store, topic.type, data)
            except FAILURES:
                continue
            if 2 * size >= len(data):
                return message
    return None


def deserialize(store: Typestore, kind: str, data: bytes) -> tuple[Any, int]:
    """Return a message and its size. `rosbags` would refuse the spare bytes that rclpy appends."""
    if data[:2] not in (b"\0\0", b"\0\1"):
        raise SerdeError("not CDR")
    layout = store.get_msgdef(kind)
    read = layout.deserialize_cdr_le if data[1] else layout.deserialize_cdr_be
    message, size = read(data[CDR_HEADER:], 0, layout.cls, store)
    return message, CDR_HEADER + size


def starts_with_stamp(topic: Topic) -> bool:
    """Return whether the first eight bytes of the topic's messages say when they were measured."""
    store = store_for(topic)
    fields = store.fielddefs[topic.type][1] if store else []
    return bool(fields) and (fields[0][0], fields[0][1][1]) in (
        ("header", "std_msgs/msg/Header"),
        ("stamp", "builtin_interfaces/msg/Time"),
    )


@cache
def _store(kind: str, definition: str) -> Typestore | None:
    if 0 < len(definition) <= LONGEST_DEFINITION:
        with suppress(TypesysError, SyntaxError, *FAILURES):
            store = get_typestore(Stores.EMPTY)
            store.register(_parse(kind, definition))
            store.get_msgdef(kind)
            return store
    return known_types() if kind in known_types().fielddefs else None


def _parse(kind: str, definition: str) -> Any:
    if not re.search(r"^\s*module \w+ *\{", definition, re.MULTILINE):
        return get_types_from_msg(definition, kind)
    parts = filter(str.strip, IDL_SEPARATOR.split(definition))
    return {name: fields for part in parts for name, fields in get_types_from_idl(part).items()}
