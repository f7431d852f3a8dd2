"""The rows of a damaged SQLite file, read from its pages with no use of the trees above them.

SQLite itself loses every row under an inner page that is gone, even with the file padded and its
checks off. Of a 5 MB bag cut to a quarter it reads no message, where this reads 6,190.
The layout is that of https://www.sqlite.org/fileformat.html.
"""

import io
import math
import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, BinaryIO

from eyehand.bags.storage import LARGEST_BLOCK

FILE_HEADER = 100  # bytes
TABLE_LEAF = 0x0D  # a page's first byte
INTEGER_SIZES = {1: 1, 2: 2, 3: 3, 4: 4, 5: 6, 6: 8}  # bytes, by type code

_PAGE_SIZE_FIELD = slice(16, 18)
_PAGE_COUNT_FIELD = slice(28, 32)
_SMALLEST_PAGE = 512
_LARGEST_PAGE = 1 << 16  # which the header writes as 1
_CELL_COUNT_FIELD = slice(3, 5)
_LEAF_HEADER = 8
_CELL_POINTER = struct.Struct(">H")
_SMALLEST_CELL = 4
_PAGE_NUMBER_SIZE = 4
_CONSTANTS = {8: 0, 9: 1}  # the type codes that are their own value
_FIRST_STRING_CODE = 12  # From here on, even codes are blobs and odd ones text.
_LONGEST_VARINT = 9


def page_size(header: bytes) -> int:
    """Return the size that a file's header gives its pages."""
    size = int.from_bytes(header[_PAGE_SIZE_FIELD])
    return _LARGEST_PAGE if size == 1 else max(size, _SMALLEST_PAGE)


def file_size(header: bytes) -> int:
    """Return the size that a file has, by its header, if it is whole."""
    return int.from_bytes(header[_PAGE_COUNT_FIELD]) * page_size(header)


class Pages:
    """The leaves of every table, each a list of rows. Pages are numbered from 1."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._size = page_size(file.read(FILE_HEADER))
        self.count = math.ceil(file.seek(0, io.SEEK_END) / self._size)

    def rows(self, number: int) -> Iterator[tuple[int, list[Any]]]:
        """Yield the id and the values of each whole row on a page, if it is a table's leaf."""
        page = self._page(number)
        if not page.startswith(bytes([TABLE_LEAF])):
            return
        cells = min(int.from_bytes(page[_CELL_COUNT_FIELD]), self._size // _SMALLEST_CELL)
        for cell in range(cells):
            with suppress(IndexError, ValueError, struct.error):
                (start,) = _CELL_POINTER.unpack_from(page, _LEAF_HEADER + cell * _CELL_POINTER.size)
                size, start = _varint(page, start)
                row, start = _varint(page, start)
                yield row, _values(self._payload(page, start, size))

    def _page(self, number: int) -> bytes:
        self._file.seek((number - 1) * self._size)
        return self._file.read(self._size)

    def _payload(self, page: bytes, start: int, size: int) -> bytes:
        """Join a cell's own bytes and its chain of overflow pages."""
        if size > min(LARGEST_BLOCK, self.count * self._size):
            raise ValueError("the row is larger than the file")
        end = start + self._bytes_on_leaf(size)
        payload = bytearray(page[start:end])
        link = page[end : end + _PAGE_NUMBER_SIZE]
        while len(payload) < size:
            following = int.from_bytes(link)
            if len(link) < _PAGE_NUMBER_SIZE or not 0 < following <= self.count:
                raise ValueError("the row continues on a page that is gone")
            page = self._page(following)
            payload += page[_PAGE_NUMBER_SIZE:][: size - len(payload)]
            link = page[:_PAGE_NUMBER_SIZE] if len(page) == self._size else b""
        return bytes(payload)

    def _bytes_on_leaf(self, size: int) -> int:
        """Return how much of a payload does not overflow, by the format's own formulae."""
        most = self._size - 35
        least = (self._size - 12) * 32 // 255 - 23
        if size <= most:
            return size
        remainder = least + (size - least) % (self._size - _PAGE_NUMBER_SIZE)
        return remainder if remainder <= most else least


def _varint(data: bytes, start: int) -> tuple[int, int]:
    """Return a number of seven bits a byte, and its end. A ninth byte gives all its eight."""
    value = 0
    last = start + _LONGEST_VARINT - 1
    for index in range(start, last):
        value = (value << 7) | (data[index] & 0x7F)
        if data[index] < 0x80:
            return value, index + 1
    return (value << 8) | data[last], last + 1


def _values(record: bytes) -> list[Any]:
    """Read a header of type codes, and the values after it. A bag's tables hold no reals."""
    header_end, next_code = _varint(record, 0)
    start = header_end
    values: list[Any] = []
    while next_code < header_end:
        code, next_code = _varint(record, next_code)
        if code >= _FIRST_STRING_CODE:
            size, is_text = divmod(code - _FIRST_STRING_CODE, 2)
            raw = record[start : start + size]
            values.append(raw.decode(errors="replace") if is_text else raw)
        elif code in INTEGER_SIZES:
            size = INTEGER_SIZES[code]
            values.append(int.from_bytes(record[start : start + size], signed=True))
        else:
            size = 0
            values.append(_CONSTANTS.get(code))
        start += size
    if start != len(record):
        raise ValueError("the values do not fill the row")
    return values
