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
from typing import BinaryIO

import lz4.frame
import numpy as np

from eyehand.bags.storage import LARGEST_BLOCK, Batch, Complain, Topic, declare

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["MAGIC", "McapFile", "zstd"]

MAGIC = b"\x89MCAP0\r\n"
FOOTER, SCHEMA, CHANNEL, MESSAGE, CHUNK = 2, 3, 4, 5, 6
CHUNK_INDEX, METADATA, METADATA_INDEX, DATA_END = 8, 12, 13, 15
RECORD = struct.Struct("<BQ")
FOOTER_RECORD = struct.Struct("<BQQQI8s")
MESSAGE_HEAD = np.dtype(
    {
        "names": ["size", "channel", "time"],
        "formats": ["<i8", "<u2", "<i8"],
        "offsets": [1, 9, 15],
        "itemsize": 31,
    }
)
LOOSE_BYTES = 1 << 20
UNPACKERS = {"zstd": zstd.ZstdDecompressor, "lz4": lz4.frame.LZ4FrameDecompressor}


class Fields:
    """Reads a record's body from left to right."""

    def __init__(self, body: bytes) -> None:
        self._body = io.BytesIO(body)

    def numbers(self, layout: str) -> tuple[int, ...]:
        return struct.unpack("<" + layout, self._body.read(struct.calcsize("<" + layout)))

    def block(self, length: str = "I") -> bytes:
        return self._body.read(min(self.numbers(length)[0], LARGEST_BLOCK))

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
        self._path, self._complain = path, complain
        self._size = path.stat().st_size
        self._schemas: dict[int, tuple[str, str]] = {}
        self._topics: dict[int, Topic] = {}
        self._chunk_starts: list[int] = []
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
            while block := coming.result():
                coming = reader.submit(next, blocks, None)
                yield self._batch(block[0]), block[1]
        self._all_declared = True

    def _blocks(self, file: BinaryIO) -> Iterator[tuple[bytes, float]]:
        """Yield runs of plain records, each with the share of the file that has been read."""
        loose = bytearray()
        for opcode, size, body in self._records(file):
            if opcode in (SCHEMA, CHANNEL, MESSAGE) and len(body) == size:
                loose += RECORD.pack(opcode, size) + body
            if loose and (opcode == CHUNK or len(loose) > LOOSE_BYTES):
                yield bytes(loose), file.tell() / self._size
                loose.clear()
            if opcode == CHUNK:
                yield self._unpack(body, whole=len(body) == size), file.tell() / self._size
        yield bytes(loose), 1.0

    def _records(self, file: BinaryIO) -> Iterator[tuple[int, int, bytes]]:
        """Yield the opcode, the stated size and what is there of the body, up to the summary."""
        start = file.seek(len(MAGIC))
        while len(head := file.read(RECORD.size)) == RECORD.size:
            opcode, size = RECORD.unpack(head)
            if opcode in (DATA_END, FOOTER) and size <= FOOTER_RECORD.size:
                return
            end = start + RECORD.size + size
            if opcode and size <= LARGEST_BLOCK and not (self._chunk_starts and end > self._size):
                yield opcode, size, file.read(size)
                start = end
                continue
            resume = min((s for s in self._chunk_starts if s > start), default=self._size)
            if opcode and end <= self._size:
                resume = min(resume, end)
            self._complain(f"{resume - start:,} bytes from byte {start:,} cannot be read")
            start = file.seek(resume)
        if not self._chunk_starts:
            self._complain("cut off mid-write; what came after its last whole message is lost")

    def _unpack(self, body: bytes, *, whole: bool) -> bytes:
        """Return a chunk's records: of a chunk that is cut off, as many as can be unpacked."""
        fields, first = Fields(body), 0
        try:
            first, _, size, checksum = fields.numbers("QQQI")
            compression, records = fields.text(), fields.block("Q")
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
                self._complain(f"the chunk that starts at {first / 1e9:.3f} s is lost: {error}")
            return b""
        return records

    def _batch(self, records: bytes) -> Batch:
        """Only finding the messages takes a loop: their fields are then read all at once."""
        offsets, start, total, unpack = [], 0, len(records), RECORD.unpack_from
        with suppress(struct.error):
            while True:
                opcode, size = unpack(records, start)
                end = start + 9 + size
                if end > total or not opcode:
                    break
                if opcode == MESSAGE and size >= 22:
                    offsets.append(start)
                else:
                    self._declare(opcode, records[start + 9 : end])
                start = end
        if start < total and self._chunk_starts:
            self._complain(f"{total - start:,} bytes of a chunk cannot be read")
        starts = np.array(offsets, np.intp)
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
            (number,), name, _ = fields.numbers("H"), fields.text(), fields.text()
            self._schemas[number] = name, fields.text()
        elif opcode == CHANNEL:
            (number, schema), name, _ = fields.numbers("HH"), fields.text(), fields.text()
            kind, definition = self._schemas.get(schema, ("", ""))
            qos = fields.entry("offered_qos_profiles")
            self._topics[number] = declare(name, kind, qos, definition)

    def _read_summary(self, file: BinaryIO) -> None:
        """Learn the topics, the chunks' places and the metadata, if the file was closed."""
        file.seek(max(self._size - FOOTER_RECORD.size, 0))
        _, _, start, _, _, magic = FOOTER_RECORD.unpack(file.read())
        while magic == MAGIC and 0 < start < self._size - FOOTER_RECORD.size:
            opcode, body = self._record_at(file, start)
            start = file.tell()
            self._declare(opcode, body)
            if opcode == CHUNK_INDEX:
                self._chunk_starts.append(Fields(body).numbers("QQQ")[2])
            elif opcode == METADATA_INDEX:
                fields = Fields(self._record_at(file, Fields(body).numbers("Q")[0])[1])
                if fields.text() == "rosbag2":
                    self._metadata = fields.entry("serialized_metadata")

    def _record_at(self, file: BinaryIO, start: int) -> tuple[int, bytes]:
        file.seek(min(start, self._size))
        opcode, size = RECORD.unpack(file.read(RECORD.size))
        return opcode, file.read(min(size, self._size, LARGEST_BLOCK))
