"""Reading and writing plain little-endian CDR, several times faster than rclpy does.

rclpy passes every message through a C structure, and imports a module and runs a constructor for
each message within it. Whatever is not provided for here is left to rclpy.
"""

import array
import functools
import re
import struct
from typing import Any, Protocol

import numpy as np
from rclpy.serialization import deserialize_message, serialize_message

from eyehand_core.ros.rosidl_private import layout_of, message_type

LITTLE_ENDIAN_CDR = b"\x00\x01"
HEADER_BYTES = 4
HEADER = LITTLE_ENDIAN_CDR.ljust(HEADER_BYTES, b"\x00")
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
# Each value starts at a multiple of its own size. These fill the gaps.
PADDINGS = [bytes(size) for size in range(8)]


def deserialize(serialized: bytes, kind: Any, *, borrow: bool = False) -> Any:
    """Return what rclpy's `deserialize_message` would.

    With `borrow`, the message's own `uint8[]` fields may be read-only views of the bytes.
    """
    codec = _codec_if_possible(kind, borrow)
    if codec and serialized.startswith(LITTLE_ENDIAN_CDR):
        try:
            return codec.read(memoryview(serialized)[HEADER_BYTES:], 0)[0]
        except (struct.error, ValueError):
            pass  # It is malformed, and rclpy says how.
    return deserialize_message(serialized, kind)


def serialize(message: Any) -> bytes:
    """Return what rclpy's `serialize_message` would, but for what lies in the gaps."""
    codec = _codec_if_possible(message.__class__)
    if codec:
        data = bytearray()
        try:
            codec.write(data, message)
            return HEADER + data
        except (struct.error, ValueError, OverflowError):
            pass  # A field holds what its type does not allow, and rclpy decides.
    return bytes(serialize_message(message))


class _Codec(Protocol):
    """One type of field. `data` is what follows the header."""

    def read(self, data: memoryview, offset: int) -> tuple[Any, int]:
        """Return the value at an offset, and the offset after it."""

    def write(self, data: bytearray, value: Any) -> None:
        """Append a value."""


@functools.cache
def _codec_if_possible(kind: Any, borrow: bool = False) -> _Codec | None:
    try:
        return _Message(kind, borrow=borrow)
    except NotImplementedError:
        return None


def _field_codec(field_type: str, borrow: bool = False) -> _Codec:
    if borrow and field_type == "sequence<uint8>":
        return _BorrowedBytes("B")
    match = FIELD_TYPE.fullmatch(field_type)
    element = match and (match["listed"] or match["element"])
    if not (match and element):
        raise NotImplementedError
    if match["listed"] and element in CODES:
        return _Numbers(CODES[element])
    if match["listed"]:
        return _Names() if element == "string" else _List(_Message(message_type(element)))
    if match["count"] and element in CODES:
        return _FixedNumbers(CODES[element], int(match["count"]))
    if field_type in SCALAR_CODES:
        return _Scalar(SCALAR_CODES[field_type])
    return _String() if field_type == "string" else _Message(message_type(field_type))


class _Message:
    def __init__(self, kind: Any, *, borrow: bool = False) -> None:
        if kind is None:  # It is another plain type, or part of an action or a service.
            raise NotImplementedError
        field_types, self._other_slots = layout_of(kind)
        if not field_types:
            raise NotImplementedError
        self._kind = kind
        self._fields = [(slot, _field_codec(text, borrow)) for slot, text in field_types.items()]

    def read(self, data: memoryview, offset: int) -> tuple[Any, int]:
        message = object.__new__(self._kind)
        for slot, value in self._other_slots:
            setattr(message, slot, value)
        for slot, codec in self._fields:
            value, offset = codec.read(data, offset)
            setattr(message, slot, value)
        return message, offset

    def write(self, data: bytearray, value: Any) -> None:
        for slot, codec in self._fields:
            codec.write(data, getattr(value, slot))


class _Scalar:
    def __init__(self, code: str) -> None:
        self._layout = struct.Struct("<" + code)
        self._size = self._layout.size

    def read(self, data: memoryview, offset: int) -> tuple[Any, int]:
        offset += -offset % self._size
        return self._layout.unpack_from(data, offset)[0], offset + self._size

    def write(self, data: bytearray, value: Any) -> None:
        data += PADDINGS[-len(data) % self._size]
        data += self._layout.pack(value)


_COUNT = _Scalar("I")


class _FixedNumbers:
    def __init__(self, code: str, count: int) -> None:
        self._dtype = np.dtype(code)
        self._size = self._dtype.itemsize
        self._count = count

    def read(self, data: memoryview, offset: int) -> tuple[Any, int]:
        offset += -offset % self._size
        values = np.frombuffer(data, self._dtype, self._count, offset).copy()
        return values, offset + self._count * self._size

    def write(self, data: bytearray, value: Any) -> None:
        values = np.asarray(value, self._dtype)
        if values.size != self._count:
            raise ValueError
        data += PADDINGS[-len(data) % self._size]
        data += values.tobytes()


class _Numbers:
    def __init__(self, code: str) -> None:
        self._code = code
        self._size = struct.calcsize(code)

    def read(self, data: memoryview, offset: int) -> tuple[Any, int]:
        count, offset = _COUNT.read(data, offset)
        values = array.array(self._code)
        if count:
            offset += -offset % self._size
            values.frombytes(data[offset : offset + count * self._size])
            if len(values) < count:
                raise ValueError
        return values, offset + count * self._size

    def write(self, data: bytearray, value: Any) -> None:
        if getattr(value, "typecode", "") != self._code:
            raise ValueError
        _COUNT.write(data, len(value))
        if value:
            data += PADDINGS[-len(data) % self._size]
            data += value


class _BorrowedBytes(_Numbers):
    def read(self, data: memoryview, offset: int) -> tuple[Any, int]:
        count, offset = _COUNT.read(data, offset)
        if offset + count > len(data):
            raise ValueError
        return data[offset : offset + count], offset + count


class _String:
    """Its length counts a closing zero."""

    def read(self, data: memoryview, offset: int) -> tuple[Any, int]:
        length, start = _COUNT.read(data, offset)
        end = start + length
        if end > len(data):
            raise ValueError
        return str(data[start : end - 1], "utf-8"), end

    def write(self, data: bytearray, value: Any) -> None:
        text = value.encode().partition(b"\x00")[0] + b"\x00"
        _COUNT.write(data, len(text))
        data += text


class _List:
    def __init__(self, element: _Codec) -> None:
        self._element = element

    def read(self, data: memoryview, offset: int) -> tuple[Any, int]:
        count, offset = _COUNT.read(data, offset)
        values = []
        for _ in range(count):
            value, offset = self._element.read(data, offset)
            values.append(value)
        return values, offset

    def write(self, data: bytearray, value: Any) -> None:
        _COUNT.write(data, len(value))
        for each in value:
            self._element.write(data, each)


class _Names(_List):
    """Strings. Joint names come again in every message, so the last few lists are remembered."""

    REMEMBERED = 8

    def __init__(self) -> None:
        super().__init__(_String())
        self._known: list[tuple[list[str], bytes]] = []

    def read(self, data: memoryview, offset: int) -> tuple[Any, int]:
        start = offset + -offset % LENGTH.size
        for names, serialized in self._known:
            end = start + len(serialized)
            if data[start:end].tobytes() == serialized:
                return names.copy(), end
        names, end = super().read(data, start)
        self._remember(names, data[start:end].tobytes())
        return names, end

    def write(self, data: bytearray, value: Any) -> None:
        data += PADDINGS[-len(data) % LENGTH.size]
        for names, serialized in self._known:
            if names == value:
                data += serialized
                return
        start = len(data)
        super().write(data, value)
        self._remember(value, bytes(data[start:]))

    def _remember(self, names: list[str], serialized: bytes) -> None:
        self._known = [(list(names), serialized), *self._known[: self.REMEMBERED - 1]]
