"""What the readers of both storage formats yield."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from eyehand_core.arrays import Indices, Mask

LARGEST_BLOCK = 256 << 20
"""Bytes in one chunk or message, unpacked. A larger one is passed over, as a loss."""

Complain = Callable[[str], None]
"""Takes a sentence about something that could not be read."""


@dataclass(frozen=True)
class Topic:
    """A topic as one file declares it. Two are equal if their names and types are."""

    name: str
    """With a leading slash."""
    type: str
    """Such as `sensor_msgs/msg/JointState`."""
    qos: str = field(default="", compare=False)
    """The offered profiles, as rosbag2's YAML."""
    definition: str = field(default="", compare=False, repr=False)
    """In the `.msg` or the IDL language, with all that it contains; empty if the bag has none."""

    @property
    def latched(self) -> bool:
        """Whether its publisher kept messages for late subscribers."""
        return bool(re.search(r"durability: *(1\b|transient_local)", self.qos))


def absolute_name(topic: str) -> str:
    """Return a topic's name with its leading slash."""
    return "/" + topic.removeprefix("/")


def declare(name: str, kind: str, qos: str, definition: str) -> Topic:
    """Return a topic whose names are spelt in full, as some writers do not."""
    kind = kind.replace("/", "/msg/") if kind.count("/") == 1 else kind
    return Topic(absolute_name(name), kind, qos, definition)


class Batch(NamedTuple):
    """Consecutive messages: number i is `data[starts[i]:ends[i]]`, on `topics[channels[i]]`."""

    topics: dict[int, Topic]
    channels: Indices
    times: NDArray[np.int64]
    starts: Indices
    ends: Indices
    data: bytes

    def subset(self, chosen: Mask) -> "Batch":
        """Return the batch of some of the messages."""
        return self._replace(
            channels=self.channels[chosen],
            times=self.times[chosen],
            starts=self.starts[chosen],
            ends=self.ends[chosen],
        )

    def rows(self) -> Iterator[tuple[int, int, bytes]]:
        """Yield each message's channel, time and data."""
        columns = (self.channels, self.times, self.starts, self.ends)
        for channel, time, start, end in zip(*(each.tolist() for each in columns), strict=True):
            yield channel, time, self.data[start:end]


def gather(topics: dict[int, Topic], rows: list[tuple[int, int, bytes]]) -> Batch:
    """Return the batch of some messages, each given as channel, time and data."""
    channels, times, payloads = zip(*rows, strict=True)
    sizes = np.fromiter(map(len, payloads), np.intp)
    ends = np.cumsum(sizes)
    return Batch(
        topics, np.array(channels), np.array(times), ends - sizes, ends, b"".join(payloads)
    )


class Storage(Protocol):
    """One file of a bag."""

    def topics(self) -> list[Topic]:
        """Return every topic that the file declares."""

    def metadata(self) -> str:
        """Return the file's own copy of `metadata.yaml`, or nothing."""

    def batches(self) -> Iterator[tuple[Batch, float]]:
        """Yield the messages in the order of writing, with the share of the file read so far."""
