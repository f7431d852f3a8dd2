"""Streaming an MCAP file front to back, so that a missing index or end costs nothing else.

A file is a magic number and records: an opcode, a 64-bit length and a body. Messages, and the
schemas and channels that they refer to, stand in the file itself or in compressed chunks.
"""

import io
import struct
import sys
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import lz4.frame
import numpy as np

from eyehand.bags.storage import LARGEST_BLOCK, Batch, Complain, Topic, declare
from eyehand_core.arrays import Indices

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["MAGIC", "McapFile", "zstd"]

MAGIC = b"\x89MCAP0\r\n"

# The opcodes of the records that are read.
FOOTER = 2
SCHEMA = 3
CHANNEL = 4
MESSAGE = 5
CHUNK = 6
CHUNK_INDEX = 8
METADATA = 12
METADATA_INDEX = 13
DATA_END = 15

RECORD = struct.Struct("<BQ")
"""The opcode and the body's size."""
FOOTER_RECORD = struct.Struct("<BQQQI8s")
"""`RECORD`, where the summary and its offsets start, a checksum, and the magic number."""
MESSAGE_HEAD = np.dtype(
    {
        "names": ["size", "channel", "time"],
        "formats": ["<i8", "<u2", "<i8"],
        "offsets": [1, 9, 15],
        "itemsize": 31,
    }
)
"""A message's record up to its data."""
LOOSE_BYTES = 1 << 20
"""Records that stand in no chunk are gathered into batches of this size."""
UNPACKERS = {"zstd": zstd.ZstdDecompressor, "lz4": lz4.frame.LZ4FrameDecompressor}


class _Block(NamedTuple):
    records: bytes
    """Uncompressed, one after another."""
    share_read: float


class Fields:
    """Reads a record's body from left to right. Formats are those of `struct`."""

    def __init__(self, body: bytes) -> None:
        self._body = io.BytesIO(body)

    def numbers(self, layout: str) -> tuple[int, ...]:
        little_endian = struct.Struct("<" + layout)
        return little_endian.unpack(self._body.read(little_endian.size))

    def block(self, length: str = "I") -> bytes:
        """Read a size in the format `length`, and then that many bytes."""
        (size,) = self.numbers(length)
        return self._body.read(min(size, LARGEST_BLOCK))

    def text(self) -> str:
        return self.block().decode(errors="replace")

    def entry(self, key: str) -> str:
        """Read a map of strings, and return one of its values, or nothing."""
        pairs = Fields(self.block())
        with suppress(struct.error):
            while pairs.text() != key:
                pairs.text()
            return pairs.text()
        return ""


class McapFile:
    """Passes over what is damaged, and tells `complain` of it."""

    def __init__(self, path: Path, complain: Complain) -> None:
        self._path = path
        self._complain = complain
        self._size = path.stat().st_size
        self._schemas: dict[int, tuple[str, str]] = {}
        self._topics: dict[int, Topic] = {}
        self._chunk_starts: list[int] = []
        """From the index; empty if the file was never closed."""
        self._metadata = ""
        with path.open("rb") as file, suppress(struct.error):
            self._read_summary(file)
        self._all_declared = bool(self._topics)

    def topics(self) -> list[Topic]:
        if not self._all_declared:
            for _ in self.batches():
                pass
        return list(self._topics.values())

    def metadata(self) -> str:
        return self._metadata

    def batches(self) -> Iterator[tuple[Batch, float]]:
        # Reading and unpacking free the interpreter, so they run a chunk ahead of the caller.
        with self._path.open("rb") as file, ThreadPoolExecutor(1) as reader:
            blocks = self._blocks(file)
            coming = reader.submit(next, blocks, None)
            while True:
                block = coming.result()
                if block is None:
                    break
                coming = reader.submit(next, blocks, None)
                yield self._batch(block.records), block.share_read
        self._all_declared = True

    def _blocks(self, file: BinaryIO) -> Iterator[_Block]:
        loose = bytearray()
        for opcode, size, body in self._records(file):
            whole = len(body) == size
            if opcode in (SCHEMA, CHANNEL, MESSAGE) and whole:
                loose += RECORD.pack(opcode, size) + body
            if loose and (opcode == CHUNK or len(loose) > LOOSE_BYTES):
                yield _Block(bytes(loose), file.tell() / self._size)
                loose.clear()
            if opcode == CHUNK:
                yield _Block(self._unpack(body, whole=whole), file.tell() / self._size)
        yield _Block(bytes(loose), 1.0)

    def _records(self, file: BinaryIO) -> Iterator[tuple[int, int, bytes]]:
        """Yield the opcode, the stated size and what is there of the body, up to the summary."""
        was_closed = bool(self._chunk_starts)
        start = file.seek(len(MAGIC))
        while start + RECORD.size <= self._size:
            opcode, size = RECORD.unpack(file.read(RECORD.size))
            if opcode in (DATA_END, FOOTER) and size <= FOOTER_RECORD.size:
                return
            end = start + RECORD.size + size
            overruns = end > self._size  # as the last record of a file that is cut off does
            if opcode and size <= LARGEST_BLOCK and not (was_closed and overruns):
                yield opcode, size, file.read(size)
                start = end
                continue
            later_chunks = [chunk for chunk in self._chunk_starts if chunk > start]
            resume = min(later_chunks, default=self._size)
            if opcode and not overruns:
                resume = min(resume, end)
            self._complain(f"{resume - start:,} bytes from byte {start:,} cannot be read")
            start = file.seek(resume)
        if not was_closed:
            self._complain("cut off mid-write; what came after its last whole message is lost")

    def _unpack(self, body: bytes, *, whole: bool) -> bytes:
        """Return a chunk's records: of a chunk that is cut off, as many as can be unpacked."""
        fields = Fields(body)
        start_ns = 0
        try:
            start_ns, _, size, checksum = fields.numbers("QQQI")
            compression = fields.text()
            records = fields.block("Q")
            if size > LARGEST_BLOCK:
                raise ValueError(f"it is larger than the limit of {LARGEST_BLOCK >> 20} MB")
            if compression and compression not in UNPACKERS:
                raise ValueError(f"its compression, {compression[:20]!r}, is unknown")
            if compression:
                records = UNPACKERS[compression]().decompress(records, size)
            if whole and (len(records) != size or (checksum and checksum != zlib.crc32(records))):
                raise ValueError("its size or checksum is wrong")
        except (struct.error, ValueError, RuntimeError, zstd.ZstdError) as error:
            if whole:
                self._complain(f"the chunk that starts at {start_ns / 1e9:.3f} s is lost: {error}")
            return b""
        return records

    def _find_messages(self, records: bytes) -> Indices:
        """Return where each message's record starts, and note the declarations on the way."""
        starts = []
        start = 0
        # This loop runs once a message, so what it needs is held in local names.
        total = len(records)
        unpack = RECORD.unpack_from
        prefix_size = RECORD.size
        least_message_size = MESSAGE_HEAD.itemsize - prefix_size
        with suppress(struct.error):
            while True:
                opcode, size = unpack(records, start)
                end = start + prefix_size + size
                if end > total or not opcode:
                    break
                if opcode == MESSAGE and size >= least_message_size:
                    starts.append(start)
                else:
                    self._declare(opcode, records[start + prefix_size : end])
                start = end
        if start < total and self._chunk_starts:
            self._complain(f"{total - start:,} bytes of a chunk cannot be read")
        return np.array(starts, np.intp)

    def _batch(self, records: bytes) -> Batch:
        starts = self._find_messages(records)
        octets = np.frombuffer(records, np.uint8)
        heads = octets[starts[:, None] + np.arange(MESSAGE_HEAD.itemsize)].view(MESSAGE_HEAD)[:, 0]
        return Batch(
            self._topics,
            heads["channel"].astype(np.intp),
            heads["time"].astype(np.int64),
            starts + MESSAGE_HEAD.itemsize,
            starts + RECORD.size + heads["size"],
            records,
        )

    def _declare(self, opcode: int, body: bytes) -> None:
        fields = Fields(body)
        if opcode == SCHEMA:
            (schema,) = fields.numbers("H")
            kind = fields.text()
            fields.text()  # the definition's language
            self._schemas[schema] = kind, fields.text()
        elif opcode == CHANNEL:
            channel, schema = fields.numbers("HH")
            name = fields.text()
            fields.text()  # the messages' encoding
            kind, definition = self._schemas.get(schema, ("", ""))
            qos = fields.entry("offered_qos_profiles")
            self._topics[channel] = declare(name, kind, qos, definition)

    def _read_summary(self, file: BinaryIO) -> None:
        """Learn the topics, the chunks' places and the metadata, if the file was closed."""
        file.seek(max(self._size - FOOTER_RECORD.size, 0))
        _, _, start, _, _, magic = FOOTER_RECORD.unpack(file.read())
        while magic == MAGIC and 0 < start < self._size - FOOTER_RECORD.size:
            opcode, body = self._record_at(file, start)
            start = file.tell()
            self._declare(opcode, body)
            if opcode == CHUNK_INDEX:
                _, _, chunk_start = Fields(body).numbers("QQQ")
                self._chunk_starts.append(chunk_start)
            elif opcode == METADATA_INDEX:
                (metadata_start,) = Fields(body).numbers("Q")
                _, metadata = self._record_at(file, metadata_start)
                fields = Fields(metadata)
                if fields.text() == "rosbag2":
                    self._metadata = fields.entry("serialized_metadata")

    def _record_at(self, file: BinaryIO, start: int) -> tuple[int, bytes]:
        file.seek(min(start, self._size))
        opcode, size = RECORD.unpack(file.read(RECORD.size))
        return opcode, file.read(min(size, self._size, LARGEST_BLOCK))
