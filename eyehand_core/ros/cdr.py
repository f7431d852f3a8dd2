"""Deserializing plain little-endian CDR, several times faster than rclpy does.

rclpy imports a module and runs a constructor for each message within a message, and then replaces
every value that it has made. Whatever is not provided for here is left to rclpy.
"""

import array
import functools
import importlib
import re
import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message

from eyehand_core.ros.rosidl_private import layout_of

LITTLE_ENDIAN_CDR = b"\x00\x01"
HEADER_BYTES = 4
CODES = {
    "double": "d",
    "float": "f",
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
}
SCALAR_CODES = CODES | {"int64": "q", "uint64": "Q", "boolean": "?"}
FIELD_TYPE = re.compile(r"sequence<(?P<listed>[\w/]+)>|(?P<element>[\w/]+)(\[(?P<count>\d+)\])?")
LENGTH = struct.Struct("<I")

Reader = Callable[[memoryview, int], tuple[Any, int]]
"""Takes the bytes after the header and an offset. Returns a value and the offset after it."""


def deserialize(serialized: bytes, kind: Any) -> Any:
    """Return what rclpy's `deserialize_message` would."""
    read = _reader_if_possible(kind)
    if read and serialized.startswith(LITTLE_ENDIAN_CDR):
        try:
            return read(memoryview(serialized)[HEADER_BYTES:], 0)[0]
        except (struct.error, ValueError):
            pass  # It is malformed, and rclpy says how.
    return deserialize_message(serialized, kind)


@functools.cache
def _reader_if_possible(kind: Any) -> Reader | None:
    try:
        return _message_reader(kind)
    except NotImplementedError:
        return None


def _message_reader(kind: Any) -> Reader:
    field_types, other_slots = layout_of(kind)
    if not field_types:
        raise NotImplementedError
    readers = [(slot, _field_reader(field_type)) for slot, field_type in field_types.items()]

    def read(data: memoryview, offset: int) -> tuple[Any, int]:
        message = object.__new__(kind)
        for slot, value in other_slots:
            setattr(message, slot, value)
        for slot, read_field in readers:
            value, offset = read_field(data, offset)
            setattr(message, slot, value)
        return message, offset

    return read


def _field_reader(field_type: str) -> Reader:
    match = FIELD_TYPE.fullmatch(field_type)
    element = match and (match["listed"] or match["element"])
    if not (match and element):
        raise NotImplementedError
    if match["listed"]:
        return _numbers_reader(CODES[element]) if element in CODES else _list_reader(element)
    if match["count"] and element in CODES:
        return _fixed_reader(np.dtype(CODES[element]), int(match["count"]))
    if field_type in SCALAR_CODES:
        return _scalar_reader(struct.Struct("<" + SCALAR_CODES[field_type]))
    return _compound_reader(field_type)


def _compound_reader(field_type: str) -> Reader:
    if field_type == "string":
        return _read_string
    package, _, name = field_type.partition("/")
    if not name.isidentifier():
        raise NotImplementedError
    kind = getattr(importlib.import_module(f"{package}.msg"), name, None)
    if kind is None:  # It is part of an action or a service.
        raise NotImplementedError
    return _message_reader(kind)


def _scalar_reader(layout: struct.Struct) -> Reader:
    size = layout.size
    unpack = layout.unpack_from

    def read(data: memoryview, offset: int) -> tuple[Any, int]:
        offset += -offset % size
        return unpack(data, offset)[0], offset + size

    return read


def _fixed_reader(dtype: np.dtype[Any], count: int) -> Reader:
    size = dtype.itemsize

    def read(data: memoryview, offset: int) -> tuple[Any, int]:
        offset += -offset % size
        return np.frombuffer(data, dtype, count, offset).copy(), offset + count * size

    return read


def _numbers_reader(code: str) -> Reader:
    size = struct.calcsize(code)

    def read(data: memoryview, offset: int) -> tuple[Any, int]:
        count, offset = _read_length(data, offset)
        values = array.array(code)
        if count:
            offset += -offset % size
            values.frombytes(data[offset : offset + count * size])
            if len(values) < count:
                raise ValueError
        return values, offset + count * size

    return read


def _list_reader(element: str) -> Reader:
    read_element = _compound_reader(element)

    def read(data: memoryview, offset: int) -> tuple[Any, int]:
        count, offset = _read_length(data, offset)
        values = []
        for _ in range(count):
            value, offset = read_element(data, offset)
            values.append(value)
        return values, offset

    return read


def _read_string(data: memoryview, offset: int) -> tuple[str, int]:
    """Its length counts a closing zero."""
    offset += -offset % LENGTH.size
    start = offset + LENGTH.size
    end = start + LENGTH.unpack_from(data, offset)[0]
    if end > len(data):
        raise ValueError
    return str(data[start : end - 1], "utf-8"), end


def _read_length(data: memoryview, offset: int) -> tuple[int, int]:
    offset += -offset % LENGTH.size
    return LENGTH.unpack_from(data, offset)[0], offset + LENGTH.size
