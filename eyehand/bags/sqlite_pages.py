"""The rows of a damaged SQLite file, read from its pages with no use of the trees above them.

SQLite itself refuses a file that is cut off, and loses every row under an inner page that is gone.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from eyehand.bags.storage import LARGEST_BLOCK

FILE_HEADER = 100
TABLE_LEAF = 0x0D
INTEGER_SIZES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}


def page_size(header: bytes) -> int:
    """Return the size that a file's header gives its pages."""
    size = int.from_bytes(header[16:18])
    return 1 << 16 if size == 1 else max(size, 512)


class Pages:
    """The leaves of every table, each a list of rows."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._size = page_size(file.read(FILE_HEADER))
        self.count = -(-file.seek(0, 2) // self._size)

    def rows(self, number: int) -> Iterator[tuple[int, list[Any]]]:
        """Yield the id and the values of each whole row on a page, if it is a table's leaf."""
        page = self._page(number)
        if page[:1] != bytes([TABLE_LEAF]):
            return
        for cell in range(min(int.from_bytes(page[3:5]), self._size // 4)):
            with suppress(IndexError, ValueError, struct.error):
                size, start = _varint(page, struct.unpack_from(">H", page, 8 + 2 * cell)[0])
                row, start = _varint(page, start)
                yield row, _values(self._payload(page, start, size))

    def _page(self, number: int) -> bytes:
        self._file.seek((number - 1) * self._size)
        return self._file.read(self._size)

    def _payload(self, page: bytes, start: int, size: int) -> bytes:
        """Join a cell's own bytes and its chain of overflow pages."""
        if size > min(LARGEST_BLOCK, self.count * self._size):
            raise ValueError
        most, least = self._size - 35, (self._size - 12) * 32 // 255 - 23
        local = size if size <= most else least + (size - least) % (self._size - 4)
        local = local if local <= most else least
        payload, link = bytearray(page[start : start + local]), page[start + local :][:4]
        while len(payload) < size:
            if len(link) < 4 or not 0 < int.from_bytes(link) <= self.count:
                raise ValueError
            page = self._page(int.from_bytes(link))
            payload += page[4 : 4 + size - len(payload)]
            link = page[:4] if len(page) == self._size else b""
        return bytes(payload)


def _varint(data: bytes, start: int) -> tuple[int, int]:
    value = 0
    for index in range(start, start + 8):
        value = value << 7 | data[index] & 0x7F
        if data[index] < 0x80:
            return value, index + 1
    return value << 8 | data[start + 8], start + 9


def _values(record: bytes) -> list[Any]:
    """Read a header of type codes, and the values after it. A bag's tables hold no reals."""
    header_end, at = _varint(record, 0)
    start = header_end
    values: list[Any] = []
    while at < header_end:
        code, at = _varint(record, at)
        size = (code - 12) // 2 if code >= 12 else INTEGER_SIZES.get(code, 0)
        raw, start = record[start : start + size], start + size
        if code >= 12:
            values.append(raw.decode(errors="replace") if code % 2 else raw)
        else:
            values.append(int.from_bytes(raw, signed=True) if size else {8: 0, 9: 1}.get(code))
    if start != len(record):
        raise ValueError
    return values
