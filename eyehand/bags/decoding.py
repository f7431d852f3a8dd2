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

CDR_HEADER = 4  # bytes, of which the first two give the byte order
_BIG_ENDIAN = b"\0\0"
_LITTLE_ENDIAN = b"\0\1"
LONGEST_DEFINITION = 200_000  # characters
# A message that fills less of its data than this is of another type, and fits only by chance.
_LEAST_SHARE_DECODED = 0.5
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
        store = _store(topic.type, definition)
        if store is None:
            continue
        try:
            message, size = deserialize(store, topic.type, data)
        except FAILURES:
            continue
        if size >= _LEAST_SHARE_DECODED * len(data):
            return message
    return None


def is_little_endian(data: bytes) -> bool:
    """Return the byte order of a serialized message."""
    return data.startswith(_LITTLE_ENDIAN)


def deserialize(store: Typestore, kind: str, data: bytes) -> tuple[Any, int]:
    """Return a message and its size. `rosbags` would refuse the spare bytes that rclpy appends."""
    if not data.startswith((_BIG_ENDIAN, _LITTLE_ENDIAN)):
        raise SerdeError("not CDR")
    layout = store.get_msgdef(kind)
    read = layout.deserialize_cdr_le if is_little_endian(data) else layout.deserialize_cdr_be
    message, size = read(data[CDR_HEADER:], 0, layout.cls, store)
    return message, CDR_HEADER + size


def starts_with_stamp(topic: Topic) -> bool:
    """Return whether the first eight bytes of the topic's messages say when they were measured."""
    store = store_for(topic)
    _, fields = store.fielddefs[topic.type] if store else ([], [])
    if not fields:
        return False
    name, (_, kind) = fields[0]
    return (name, kind) in (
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
    is_idl = re.search(r"^\s*module \w+ *\{", definition, re.MULTILINE)
    if not is_idl:
        return get_types_from_msg(definition, kind)
    types: dict[str, Any] = {}
    for part in IDL_SEPARATOR.split(definition):
        if part.strip():
            types |= get_types_from_idl(part)
    return types
