"""Each topic's rate, gaps and latency, gathered in memory that does not grow with the bag."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from eyehand.bags.decoding import starts_with_stamp
from eyehand.bags.storage import Batch, Topic
from eyehand_core.arrays import Array

PENDING_MESSAGES = 100_000
MOST_BINS = 600
SHORTEST_BIN = 10**8  # ns
KEPT_GAPS = 200
# A gap is this many times longer than nine in ten of its topic's intervals.
GAP_FACTOR = 4.0
FEWEST_INTERVALS = 15
# Stamps further than this from the time of receipt, in seconds, are of another clock.
OTHER_CLOCK = 60.0
STAMP_BYTES = np.arange(12)

Nanoseconds = NDArray[np.int64]


class Histogram:
    """Counts values to three significant digits."""

    def __init__(self) -> None:
        self.counts: Counter[float] = Counter()

    def add(self, values: Array) -> None:
        unit = 10.0 ** (np.floor(np.log10(np.maximum(np.abs(values), 1e-9))) - 2)
        rounded, counts = np.unique(np.round(values / unit) * unit, return_counts=True)
        self.counts.update(dict(zip(rounded.tolist(), counts.tolist(), strict=True)))

    def quantile(self, share: float) -> float | None:
        if not self.counts:
            return None
        values = sorted(self.counts)
        below = np.cumsum([self.counts[value] for value in values])
        return float(f"{values[np.searchsorted(below, share * below[-1])]:.3g}")


@dataclass
class Flow:
    """One topic. Times are seconds from the bag's start."""

    topic: Topic
    stamped: bool
    count: int = 0
    size: int = 0
    first: float = 0.0
    last: float = 0.0
    intervals: Histogram = field(default_factory=Histogram)
    latencies: Histogram = field(default_factory=Histogram)
    longest: Array = field(default_factory=lambda: np.zeros((0, 2)))
    """The start and the length of the longest intervals."""
    counts: Array = field(default_factory=lambda: np.zeros(MOST_BINS))
    delays: Array = field(default_factory=lambda: np.full(MOST_BINS, np.nan))
    """The largest latency in each bin of time."""

    @property
    def rate(self) -> float | None:
        """Messages a second, from its first to its last."""
        return (self.count - 1) / (self.last - self.first) if self.last > self.first else None

    @property
    def on_other_clock(self) -> bool:
        """Whether its stamps say nothing of its latency."""
        return abs(self.latencies.quantile(0.5) or 0.0) > OTHER_CLOCK

    def gaps(self, end: float) -> tuple[int, Array]:
        """Return how many gaps it has, and the longest. Silence before `end` is one too."""
        usual = self.intervals.quantile(0.9)
        if not usual or self.count <= FEWEST_INTERVALS:
            return 0, self.longest[:0]
        least = GAP_FACTOR * usual
        count = sum(n for interval, n in self.intervals.counts.items() if interval > least)
        gaps = self.longest[self.longest[:, 1] > least]
        if end - self.last > max(least, 1.0):
            return count + 1, np.vstack([gaps, [self.last, end - self.last]])
        return count, gaps

    def add(self, times: Array, latencies: Array, bin_width: float) -> None:
        edges = np.append(self.last, times) if self.count else times
        self.first = min(self.first if self.count else np.inf, float(times.min()))
        self.count, self.last = self.count + len(times), float(times[-1])
        intervals = np.diff(edges)
        self.intervals.add(intervals)
        longest = np.vstack([self.longest, np.column_stack([edges[:-1], intervals])])
        self.longest = longest[np.argsort(-longest[:, 1], kind="stable")[:KEPT_GAPS]]
        bins = np.clip(times / bin_width + 1e-9, 0, MOST_BINS - 1).astype(int)
        self.counts += np.bincount(bins, minlength=MOST_BINS)
        if self.stamped:
            self.latencies.add(latencies[np.isfinite(latencies)])
            np.fmax.at(self.delays, bins, latencies)

    def widen_bins(self) -> None:
        half = MOST_BINS // 2
        self.counts = np.append(self.counts.reshape(half, 2).sum(axis=1), np.zeros(half))
        self.delays = np.append(np.fmax(*self.delays.reshape(half, 2).T), np.full(half, np.nan))


class Traffic:
    """Give it each batch, and then call `flush`."""

    def __init__(self, topics: list[Topic]) -> None:
        self.flows = {topic.name: Flow(topic, starts_with_stamp(topic)) for topic in topics}
        self.origin: int | None = None
        """The first message's time."""
        self.end = 0.0
        self.bin_width = SHORTEST_BIN / 1e9
        self.jumps_back = 0
        self._numbers = {name: number for number, name in enumerate(self.flows)}
        self._pending: list[tuple[Any, ...]] = []
        self._waiting, self._latest = 0, 0.0

    def add(self, batch: Batch) -> None:
        if self.origin is None:
            self.origin = int(batch.times.min())
        channels, inverse = np.unique(batch.channels, return_inverse=True)
        numbers = np.array([self._number(batch.topics[channel]) for channel in channels.tolist()])
        sizes = batch.ends - batch.starts
        self._pending.append((numbers[inverse], batch.times, _stamps(batch), sizes))
        self._waiting += len(sizes)
        if self._waiting > PENDING_MESSAGES:
            self.flush()

    def flush(self) -> None:
        if not self._pending:
            return
        numbers, received, stamps, sizes = map(np.concatenate, zip(*self._pending, strict=True))
        self._pending, self._waiting = [], 0
        times = (received - self.origin) / 1e9
        latencies = np.where(stamps > 0, (received - stamps) / 1e9, np.nan)
        self.jumps_back += int(np.sum(np.diff(times, prepend=self._latest) < -1.0))
        self.end, self._latest = max(self.end, float(times.max())), times[-1]
        flows = list(self.flows.values())
        while self.end >= MOST_BINS * self.bin_width:
            self.bin_width *= 2
            for flow in flows:
                flow.widen_bins()
        order = np.argsort(numbers, kind="stable")
        for own in np.split(order, 1 + np.flatnonzero(np.diff(numbers[order]))):
            flow = flows[numbers[own[0]]]
            flow.add(times[own], latencies[own], self.bin_width)
            flow.size += int(sizes[own].sum())

    def _number(self, topic: Topic) -> int:
        if topic.name not in self.flows:
            self._numbers[topic.name] = len(self.flows)
            self.flows[topic.name] = Flow(topic, starts_with_stamp(topic))
        return self._numbers[topic.name]


def _stamps(batch: Batch) -> Nanoseconds:
    """Read every message as if it began with a stamp. One that is too short has none."""
    long_enough = batch.ends - batch.starts >= len(STAMP_BYTES)
    stamps = np.zeros(len(long_enough), np.int64)
    heads = np.frombuffer(batch.data, np.uint8)[batch.starts[long_enough, None] + STAMP_BYTES]
    words = np.where(heads[:, 1:2] == 1, heads.view("<i4"), heads.view(">i4")).astype(np.int64)
    stamps[long_enough] = words[:, 1] * 10**9 + words[:, 2]
    return stamps
