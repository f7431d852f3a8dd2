"""Each topic's rate, gaps and latency, gathered in memory that does not grow with the bag."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eyehand.analysis.section import BYTE_ORDER_INDEX, LITTLE_ENDIAN_STAMP
from eyehand.bags.decoding import starts_with_stamp
from eyehand.bags.storage import Batch, Topic
from eyehand_core.arrays import Array

PENDING_MESSAGES = 100_000
"""Messages are counted this many at a time, since each call of NumPy has a fixed cost."""
MOST_BINS = 600
"""Of the time line. When the bag outgrows them, their width is doubled."""
SHORTEST_BIN_NS = 10**8
KEPT_GAPS = 200
"""A topic's longest gaps are listed, and the others only counted."""
GAP_FACTOR = 4.0
"""A gap is this many times longer than nine in ten of its topic's intervals."""
FEWEST_INTERVALS = 15
"""With fewer, a topic's usual interval is unknown."""
SHORTEST_FINAL_GAP_S = 1.0
"""Nodes stop one after another, so a shorter silence before the bag's end is no gap."""
OTHER_CLOCK_BEYOND_S = 60.0
"""Stamps this far from the time of receipt are on another clock than the recorder's."""
SMALLEST_JUMP_BACK_S = 1.0
"""A recorder writes messages slightly out of order, which is no jump of its clock."""
STAMP_BYTES = np.arange(LITTLE_ENDIAN_STAMP.size)

Nanoseconds = NDArray[np.int64]


class Histogram:
    """Counts values to three significant digits."""

    def __init__(self) -> None:
        self.counts: Counter[float] = Counter()

    def add(self, values: Array) -> None:
        exponent = np.floor(np.log10(np.maximum(np.abs(values), 1e-9)))
        third_digit = 10.0 ** (exponent - 2)
        rounded = np.round(values / third_digit) * third_digit
        distinct, counts = np.unique(rounded, return_counts=True)
        self.counts.update(dict(zip(distinct.tolist(), counts.tolist(), strict=True)))

    def quantile(self, share: float) -> float | None:
        """Return the value below which a share of all lie, or None if there are none."""
        if not self.counts:
            return None
        values = sorted(self.counts)
        cumulative = np.cumsum([self.counts[value] for value in values])
        found = values[np.searchsorted(cumulative, share * self.counts.total())]
        return float(f"{found:.3g}")


class Gaps(NamedTuple):
    """The number of a topic's gaps, and a row of start and length (s) for each of the longest."""

    number: int
    longest: Array


NO_GAPS = Gaps(0, np.zeros((0, 2)))


@dataclass
class Flow:
    """The statistics of one topic. Times are seconds from the bag's start."""

    topic: Topic
    stamped: bool
    """Whether its messages start with a header."""
    count: int = 0
    size: int = 0
    """Bytes."""
    first: float = 0.0
    last: float = 0.0
    intervals: Histogram = field(default_factory=Histogram)
    latencies: Histogram = field(default_factory=Histogram)
    longest: Array = field(default_factory=lambda: np.zeros((0, 2)))
    """The start and the length of the longest intervals."""
    counts: Array = field(default_factory=lambda: np.zeros(MOST_BINS))
    """The number of messages in each bin of time."""
    delays: Array = field(default_factory=lambda: np.full(MOST_BINS, np.nan))
    """The largest latency in each bin of time."""

    @property
    def rate(self) -> float | None:
        """Messages a second, from its first to its last."""
        return (self.count - 1) / (self.last - self.first) if self.last > self.first else None

    @property
    def on_other_clock(self) -> bool:
        """Whether its stamps are on another clock than the recorder's, and so give no latency."""
        return abs(self.latencies.quantile(0.5) or 0.0) > OTHER_CLOCK_BEYOND_S

    def gaps(self, end: float) -> Gaps:
        """Return its gaps. A silence before the bag's `end` is one too."""
        usual = self.intervals.quantile(0.9)
        if not usual or self.count <= FEWEST_INTERVALS:
            return NO_GAPS
        shortest = GAP_FACTOR * usual
        number = sum(count for length, count in self.intervals.counts.items() if length > shortest)
        _, lengths = self.longest.T
        longest = self.longest[lengths > shortest]
        final_silence = end - self.last
        if final_silence > max(shortest, SHORTEST_FINAL_GAP_S):
            return Gaps(number + 1, np.vstack([longest, [self.last, final_silence]]))
        return Gaps(number, longest)

    def add(self, times: Array, latencies: Array, bin_width: float) -> None:
        """Count messages that were received at these times, with these latencies, in seconds."""
        if self.count:
            self._add_intervals(np.append(self.last, times))
            self.first = min(self.first, float(times.min()))
        else:
            self._add_intervals(times)
            self.first = float(times.min())
        self.count += len(times)
        self.last = float(times[-1])
        bins = np.clip(times / bin_width + 1e-9, 0, MOST_BINS - 1).astype(int)
        self.counts += np.bincount(bins, minlength=MOST_BINS)
        if self.stamped:
            self.latencies.add(latencies[np.isfinite(latencies)])
            np.fmax.at(self.delays, bins, latencies)

    def widen_bins(self) -> None:
        """Merge the bins in pairs, which frees the later half of them."""
        half = MOST_BINS // 2
        self.counts = np.append(self.counts[::2] + self.counts[1::2], np.zeros(half))
        self.delays = np.append(np.fmax(self.delays[::2], self.delays[1::2]), np.full(half, np.nan))

    def _add_intervals(self, times: Array) -> None:
        intervals = np.diff(times)
        self.intervals.add(intervals)
        candidates = np.vstack([self.longest, np.column_stack([times[:-1], intervals])])
        _, lengths = candidates.T
        self.longest = candidates[np.argsort(-lengths, kind="stable")[:KEPT_GAPS]]


class _Arrivals(NamedTuple):
    """For each message of a batch: its flow's number, its two times, and its size in bytes."""

    flow_numbers: NDArray[np.int64]
    received: Nanoseconds
    stamps: Nanoseconds
    sizes: NDArray[np.int64]


class Traffic:
    """The statistics of all topics. Give it each batch, and then call `flush`."""

    def __init__(self, topics: list[Topic]) -> None:
        self.flows = {topic.name: Flow(topic, starts_with_stamp(topic)) for topic in topics}
        self.origin: int | None = None
        """The first message's time, ns."""
        self.end = 0.0
        """The last message's time, in seconds from the first's."""
        self.bin_width = SHORTEST_BIN_NS / 1e9
        self.jumps_back = 0
        """How often the recorder's clock went back."""
        self._flow_numbers = {name: number for number, name in enumerate(self.flows)}
        self._pending: list[_Arrivals] = []
        self._pending_messages = 0
        self._previous_time = 0.0

    def add(self, batch: Batch) -> None:
        """Queue a batch for counting."""
        if self.origin is None:
            self.origin = int(batch.times.min())
        channels, channel_of_message = np.unique(batch.channels, return_inverse=True)
        topics = [batch.topics[channel] for channel in channels.tolist()]
        flow_numbers = np.array([self._flow_number(topic) for topic in topics])[channel_of_message]
        sizes = batch.ends - batch.starts
        self._pending.append(_Arrivals(flow_numbers, batch.times, _stamps(batch), sizes))
        self._pending_messages += len(sizes)
        if self._pending_messages > PENDING_MESSAGES:
            self.flush()

    def flush(self) -> None:
        """Count the batches that are queued."""
        if not self._pending:
            return
        numbers, received, stamps, sizes = map(np.concatenate, zip(*self._pending, strict=True))
        self._pending = []
        self._pending_messages = 0
        times = (received - self.origin) / 1e9
        latencies = np.where(stamps > 0, (received - stamps) / 1e9, np.nan)
        self._advance_clock(times)
        flows = list(self.flows.values())
        by_flow = np.argsort(numbers, kind="stable")
        flow_starts = 1 + np.flatnonzero(np.diff(numbers[by_flow]))
        for indices in np.split(by_flow, flow_starts):
            flow = flows[numbers[indices[0]]]
            flow.add(times[indices], latencies[indices], self.bin_width)
            flow.size += int(sizes[indices].sum())

    def _advance_clock(self, times: Array) -> None:
        """Count the clock's jumps back, and widen the bins until they reach the latest time."""
        steps = np.diff(times, prepend=self._previous_time)
        self.jumps_back += int(np.sum(steps < -SMALLEST_JUMP_BACK_S))
        self._previous_time = times[-1]
        self.end = max(self.end, float(times.max()))
        while self.end >= MOST_BINS * self.bin_width:
            self.bin_width *= 2
            for flow in self.flows.values():
                flow.widen_bins()

    def _flow_number(self, topic: Topic) -> int:
        if topic.name not in self.flows:
            self._flow_numbers[topic.name] = len(self.flows)
            self.flows[topic.name] = Flow(topic, starts_with_stamp(topic))
        return self._flow_numbers[topic.name]


def _stamps(batch: Batch) -> Nanoseconds:
    """Read every message as if it began with a stamp. One that is too short gets zero."""
    long_enough = batch.ends - batch.starts >= len(STAMP_BYTES)
    heads = np.frombuffer(batch.data, np.uint8)[batch.starts[long_enough, None] + STAMP_BYTES]
    little_endian = heads[:, [BYTE_ORDER_INDEX]] == 1
    words = np.where(little_endian, heads.view("<i4"), heads.view(">i4")).astype(np.int64)
    _, whole_seconds, nanoseconds = words.T
    stamps = np.zeros(len(long_enough), np.int64)
    stamps[long_enough] = whole_seconds * 10**9 + nanoseconds
    return stamps
