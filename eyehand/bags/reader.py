"""Reading any rosbag2 bag, with no ROS, in constant memory, and saying what is lost."""

import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec
import numpy as np

from eyehand.bags import decoding, layout, mcap_file, sqlite_file
from eyehand.bags.mcap_file import zstd
from eyehand.bags.run import FORMAT, RUN_TOPIC, RunRecord
from eyehand.bags.storage import LARGEST_BLOCK, Batch, Complain, Storage, Topic, gather
from eyehand_core.errors import InputError

MOST_LOSSES = 100
UNPACKING_STEP = 1 << 16  # bytes


class Message(NamedTuple):
    """A message as it was recorded."""

    topic: Topic
    time: int
    """When the recorder received it, in nanoseconds."""
    data: bytes
    """CDR, as `rclpy.serialization.deserialize_message` takes it."""


class _NotStorageError(Exception):
    """Says why a file is no part of a bag."""


class _File(NamedTuple):
    storage: Storage
    size: int


class Bag:
    """A folder or one file, MCAP or SQLite. Use it in a `with`; it can be read more than once.

    What is no bag raises an `InputError`. Damage raises nothing: it goes into `losses`.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.progress = 0.0
        """The share of the bag that the present pass has read."""
        self._losses: dict[str, None] = {}
        self._undecoded: Counter[str] = Counter()
        self._scratch = tempfile.TemporaryDirectory(prefix="eyehand-bag-")
        self.scratch = Path(self._scratch.name)
        """A folder that lasts until the bag is closed."""
        try:
            with self._reporting_failure():
                paths, self._metadata = layout.find_files(path, self.complain)
                self._files = list(self._open_all(paths))
            if not self._files:
                raise InputError(f"{path}: not a bag: none of its files is MCAP or SQLite")
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Delete the unpacked copies of compressed files."""
        self._scratch.cleanup()

    @property
    def losses(self) -> list[str]:
        """A sentence for each thing that could not be read. Complete after a whole pass."""
        undecoded = [
            f"{name}: {count:,} messages could not be decoded"
            for name, count in self._undecoded.items()
        ]
        more = ["further losses are not listed"] if len(self._losses) == MOST_LOSSES else []
        return [*self._losses, *undecoded, *more]

    def complain(self, loss: str) -> None:
        """Add to `losses`."""
        if len(self._losses) < MOST_LOSSES:
            self._losses[loss] = None

    @cached_property
    def topics(self) -> dict[str, Topic]:
        """Every topic by its name. This reads the whole of a file that was not closed."""
        with self._reporting_failure():
            return {topic.name: topic for file in self._files for topic in file.storage.topics()}

    @cached_property
    def run(self) -> RunRecord | None:
        """How eyehand described the run, or nothing if it did not record this bag."""
        text = getattr(self.first(RUN_TOPIC), "data", None)
        if not isinstance(text, str):
            return None
        try:
            version = msgspec.json.decode(text, type=dict).get("format")
            if version != FORMAT:
                raise InputError(
                    f"{self.path}: its format is {str(version)[:20]}, and this eyehand reads "
                    f"format {FORMAT}; update eyehand"
                )
            return msgspec.json.decode(text, type=RunRecord)
        except (msgspec.DecodeError, RecursionError) as error:
            self.complain(f"{RUN_TOPIC} does not describe a run: {error}")
            return None

    @cached_property
    def result(self) -> dict[str, Any] | None:
        """The referee's figures, which `eyehand run` notes when it closes a bag."""
        notes = self._metadata.custom_data
        if not notes:
            notes = layout.embedded_metadata(self._files[-1].storage.metadata()).custom_data
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(str((notes or {}).get("eyehand_result")), type=dict)
        return None

    def batches(self) -> Iterator[Batch]:
        """Yield all messages in the order of writing, about a megabyte at a time."""
        total_bytes = sum(file.size for file in self._files)
        bytes_read = 0
        count = 0
        self._undecoded.clear()
        with self._reporting_failure():
            for storage, size in self._files:
                for stored, share in storage.batches():
                    self.progress = (bytes_read + share * size) / total_bytes
                    batch = self._decompressed(self._on_declared_topics(stored))
                    if len(batch.times):
                        count += len(batch.times)
                        yield batch
                bytes_read += size
        recorded = self._metadata.message_count or 0
        if count < recorded:
            self.complain(f"{recorded - count:,} of the {recorded:,} messages recorded are lost")

    def messages(self, topics: Collection[str] | None = None) -> Iterator[Message]:
        """Yield the messages of some topics, or of all, in the order of writing."""
        for batch in self.batches():
            yield from select(batch, topics)

    def decode(self, message: Message) -> Any:
        """Return an object with the message's fields, in which arrays of numbers are NumPy's.

        If the type is unknown or the data does not fit it, count a loss and return None.
        """
        decoded = decoding.decode(message.topic, message.data)
        if decoded is None:
            self._undecoded[message.topic.name] += 1
        return decoded

    def first(self, topic: str) -> Any:
        """Return a topic's first message, decoded; None if it has none or the bag lacks it."""
        message = next(self.messages([topic]), None) if topic in self.topics else None
        return self.decode(message) if message else None

    def _open_all(self, paths: list[Path]) -> Iterator[_File]:
        """Of several files, one that is no part of a bag is a loss; of one, an error."""
        for path in paths:
            try:
                yield _File(self._open(path), path.stat().st_size)
            except _NotStorageError as cause:
                if len(paths) == 1:
                    raise InputError(f"{path}: not a bag: {cause}") from None
                self.complain(f"{path.name}: not read: {cause}")

    def _open(self, path: Path) -> Storage:
        def complain(loss: str) -> None:
            self.complain(f"{path.name}: {loss}")

        compressed = layout.magic(path).startswith(layout.ZSTD_MAGIC)
        plain = _decompress_file(path, self.scratch, complain) if compressed else path
        magic = layout.magic(plain)
        if magic.startswith(mcap_file.MAGIC):
            return mcap_file.McapFile(plain, complain)
        if magic == sqlite_file.MAGIC:
            storage = sqlite_file.SqliteFile(plain, complain, self.scratch)
            if not storage.topics():
                raise _NotStorageError("it is an SQLite file whose topics are absent or cut off")
            return storage
        if magic.startswith(layout.ROS1_MAGIC):
            raise _NotStorageError("it is of ROS 1; `rosbags-convert` makes a rosbag2 bag of it")
        raise _NotStorageError("it is neither MCAP nor SQLite" if magic else "it is empty")

    def _on_declared_topics(self, batch: Batch) -> Batch:
        declared = np.isin(batch.channels, list(batch.topics))
        if declared.all():
            return batch
        self.complain("some messages are lost, as the declaration of their topic is")
        return batch.subset(declared)

    def _decompressed(self, batch: Batch) -> Batch:
        """Undo the compression of single messages, which no CDR header can be mistaken for."""
        if not (len(batch.times) and batch.data.startswith(layout.ZSTD_MAGIC, batch.starts[0])):
            return batch
        rows = []
        bytes_left = LARGEST_BLOCK
        for channel, time, compressed in batch.rows():
            decompressor = zstd.ZstdDecompressor()
            with suppress(zstd.ZstdError):
                data = decompressor.decompress(compressed, bytes_left)
            if decompressor.eof:
                rows.append((channel, time, data))
                bytes_left -= len(data)
            else:
                self.complain(f"{batch.topics[channel].name}: some messages cannot be unpacked")
        if not rows:
            return batch.subset(np.zeros(len(batch.times), bool))
        return gather(batch.topics, rows)

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{error.filename or self.path}: {error.strerror}") from None


def select(batch: Batch, topics: Collection[str] | None) -> Iterator[Message]:
    """Yield a batch's messages on some topics, or on all."""
    channels = [
        channel for channel, topic in batch.topics.items() if topics is None or topic.name in topics
    ]
    for channel, time, data in batch.subset(np.isin(batch.channels, channels)).rows():
        yield Message(batch.topics[channel], time, data)


def _decompress_file(path: Path, scratch: Path, complain: Complain) -> Path:
    """Write out as much of a compressed storage file as there is; of any other, only its start."""
    with zstd.open(path) as packed, tempfile.NamedTemporaryFile(dir=scratch, delete=False) as plain:
        try:
            magic = packed.read(len(sqlite_file.MAGIC))
            plain.write(magic)
            if magic.startswith((mcap_file.MAGIC, sqlite_file.MAGIC)):
                plain.writelines(iter(lambda: packed.read1(UNPACKING_STEP), b""))
        except (EOFError, zstd.ZstdError):
            complain("its compressed data is cut off or damaged")
    return Path(plain.name)
