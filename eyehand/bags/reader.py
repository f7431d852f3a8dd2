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
UNPACKING_STEP = 1 << 16


class Message(NamedTuple):
    """A message as it was recorded."""

    topic: Topic
    time: int
    """When the recorder received it, in nanoseconds."""
    data: bytes
    """CDR, as `rclpy.serialization.deserialize_message` takes it."""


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
                files, self._metadata = layout.find_files(path, self.complain)
                opened = [(self._open(file, alone=len(files) == 1), file) for file in files]
                self._files = [(storage, f.stat().st_size) for storage, f in opened if storage]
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
            return {topic.name: topic for storage, _ in self._files for topic in storage.topics()}

    @cached_property
    def run(self) -> RunRecord | None:
        """How eyehand described the run, or nothing if it did not record this bag."""
        first = next(self.messages([RUN_TOPIC]), None) if RUN_TOPIC in self.topics else None
        text = getattr(first and self.decode(first), "data", None)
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
        notes = notes or layout.embedded_metadata(self._files[-1][0].metadata()).custom_data
        with suppress(msgspec.DecodeError, RecursionError):
            return msgspec.json.decode(str((notes or {}).get("eyehand_result")), type=dict)
        return None

    def batches(self) -> Iterator[Batch]:
        """Yield all messages in the order of writing, about a megabyte at a time."""
        total, done, count = sum(size for _, size in self._files), 0, 0
        self._undecoded.clear()
        with self._reporting_failure():
            for storage, size in self._files:
                for batch, share in storage.batches():
                    self.progress = (done + share * size) / total
                    if len((plain := self._unpacked(self._declared(batch))).times):
                        count += len(plain.times)
                        yield plain
                done += size
        if count < (promised := self._metadata.message_count or 0):
            self.complain(f"{promised - count:,} of the {promised:,} messages recorded are lost")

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

    def _open(self, path: Path, *, alone: bool) -> Storage | None:
        def complain(loss: str) -> None:
            self.complain(f"{path.name}: {loss}")

        packed = layout.magic(path).startswith(layout.ZSTD_MAGIC)
        plain = _unpack(path, self.scratch, complain) if packed else path
        start, cause = layout.magic(plain), "it is neither MCAP nor SQLite"
        if start.startswith(mcap_file.MAGIC):
            return mcap_file.McapFile(plain, complain)
        if start == sqlite_file.MAGIC:
            if (storage := sqlite_file.SqliteFile(plain, complain, self.scratch)).topics():
                return storage
            cause = "it is an SQLite file whose topics are absent or cut off"
        elif start.startswith(layout.ROS1_MAGIC):
            cause = "it is of ROS 1; `rosbags-convert` makes a rosbag2 bag of it"
        elif not start:
            cause = "it is empty"
        if alone:
            raise InputError(f"{path}: not a bag: {cause}")
        complain(f"not read: {cause}")
        return None

    def _declared(self, batch: Batch) -> Batch:
        known = np.isin(batch.channels, list(batch.topics))
        if known.all():
            return batch
        self.complain("some messages are lost, as the declaration of their topic is")
        return batch._replace(**{n: getattr(batch, n)[known] for n in batch._fields[1:5]})

    def _unpacked(self, batch: Batch) -> Batch:
        """Undo the compression of single messages, which no CDR header can be mistaken for."""
        if not (len(batch.times) and batch.data.startswith(layout.ZSTD_MAGIC, batch.starts[0])):
            return batch
        rows, room = [], LARGEST_BLOCK
        for channel, time, start, end in zip(*(c.tolist() for c in batch[1:5]), strict=True):
            unpacker = zstd.ZstdDecompressor()
            with suppress(zstd.ZstdError):
                data = unpacker.decompress(batch.data[start:end], room)
            if unpacker.eof:
                rows.append((channel, time, data))
                room -= len(data)
            else:
                self.complain(f"{batch.topics[channel].name}: some messages cannot be unpacked")
        return gather(batch.topics, rows) if rows else batch._replace(times=batch.times[:0])

    @contextmanager
    def _reporting_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"{error.filename or self.path}: {error.strerror}") from None


def select(batch: Batch, topics: Collection[str] | None) -> Iterator[Message]:
    """Yield a batch's messages on some topics, or on all."""
    declared, data = batch.topics, batch.data
    wanted = [key for key, topic in declared.items() if topics is None or topic.name in topics]
    chosen = np.isin(batch.channels, wanted)
    for channel, time, start, end in zip(*(c[chosen].tolist() for c in batch[1:5]), strict=True):
        yield Message(declared[channel], time, data[start:end])


def _unpack(path: Path, scratch: Path, complain: Complain) -> Path:
    """Write out as much of a compressed file as there is. Of any other, only its start."""
    with zstd.open(path) as packed, tempfile.NamedTemporaryFile(dir=scratch, delete=False) as plain:
        try:
            start = packed.read(len(sqlite_file.MAGIC))
            plain.write(start)
            while start.startswith((mcap_file.MAGIC, sqlite_file.MAGIC)) and (
                block := packed.read1(UNPACKING_STEP)
            ):
                plain.write(block)
        except (EOFError, zstd.ZstdError):
            complain("its compressed data is cut off or damaged")
    return Path(plain.name)
