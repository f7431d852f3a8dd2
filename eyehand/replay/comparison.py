"""One topic's recorded and replayed messages, paired and compared as they come."""

import dataclasses
import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eyehand.bags.decoding import decode, starts_with_stamp
from eyehand.bags.storage import Topic
from eyehand.replay.survey import SECOND, stamp_of
from eyehand_core.arrays import Array
from eyehand_core.robot.state import TICK


class _Window(NamedTuple):
    """Seconds by which a recorded message may come before and after its replayed partner."""

    early: float
    late: float


BY_STAMP = _Window(1e-6, 1e-6)
# On a robot a message follows its sensor by the nodes' computing time; in a replay it does not.
BY_ARRIVAL = _Window(0.25 * TICK, 0.75 * TICK)
LONGEST_WAIT_S = 1.0  # for a message's partner
SPAN_GAP_S = 0.5  # Differences closer together than this belong to one span.
MOST_SPANS = 1000


class Difference(NamedTuple):
    """How far apart a field's values are: infinitely, for text, NaN or lists of two lengths."""

    field: str
    size: float
    item: int | None = None
    """In an array, where they are furthest apart."""


def differences(first: Any, second: Any, place: str = "") -> Iterator[Difference]:
    """Yield the fields in which two decoded messages differ. NaN equals NaN."""
    if dataclasses.is_dataclass(first):
        for name in vars(first).keys() & vars(second).keys():
            inner = f"{place}.{name}" if place else name
            yield from differences(getattr(first, name), getattr(second, name), inner)
    elif isinstance(first, list | np.ndarray) and len(first) != len(second):
        yield Difference(place, math.inf)
    elif isinstance(first, list):
        for one, other in zip(first, second, strict=True):
            yield from differences(one, other, place)
    elif isinstance(first, np.ndarray):
        if first.tobytes() != second.tobytes():
            gaps = _gaps(first, second)
            yield Difference(place, float(gaps.max()), int(gaps.argmax()))
    elif first != second:
        is_number = type(first) in (int, float) and type(second) in (int, float)
        size = float(_gaps(first, second)) if is_number else math.inf
        if size:
            yield Difference(place, size)


def _gaps(first: ArrayLike, second: ArrayLike) -> Array:
    """Return the absolute differences: none between two NaNs, infinite between one and a number."""
    one = np.asarray(first, float)
    other = np.asarray(second, float)
    same = (one == other) | (np.isnan(one) & np.isnan(other))
    with np.errstate(invalid="ignore"):
        gaps = np.where(same, 0.0, abs(one - other))
    return np.where(np.isnan(gaps), math.inf, gaps)


@dataclass
class Peak:
    """A field's largest difference, which is None if it is no number; and when it came."""

    difference: float | None
    at_s: float
    joint: str | None


@dataclass
class Tally:
    """What became of one topic. Times are seconds from the start of the bag."""

    command: bool
    recorded: int = 0
    replayed: int = 0
    changed: int = 0
    only_recorded: int = 0
    only_replayed: int = 0
    spans_s: list[list[float]] = field(default_factory=list)
    """From when to when the topic differs."""
    fields: dict[str, Peak] = field(default_factory=dict)


class _Waiting(NamedTuple):
    key: float
    """What it is paired by: its stamp, or else its time."""
    time: float
    data: bytes


class Comparison:
    """Pairs messages by their stamps, or by their times if they have none, in constant memory."""

    def __init__(self, tally: Tally, topics: tuple[Topic, Topic], tolerance: float) -> None:
        """`topics` is the topic as recorded and as it is today, when its type may have grown."""
        self.tally = tally
        self._recorded_topic, self._replayed_topic = topics
        self._tolerance = tolerance
        self._stamped = starts_with_stamp(self._replayed_topic)
        self._recorded: deque[_Waiting] = deque()
        self._replayed: deque[_Waiting] = deque()

    def recorded(self, time: float, data: bytes) -> None:
        """Take a serialized message of the bag."""
        self.tally.recorded += 1
        self._add(self._recorded, time, data)

    def replayed(self, time: float, data: bytes) -> None:
        """Take a serialized message of today's nodes."""
        self.tally.replayed += 1
        self._add(self._replayed, time, data)

    def finish(self, before: float = math.inf) -> None:
        """Give up waiting for the partners of messages older than a time."""
        for queue in (self._recorded, self._replayed):
            while queue and queue[0].time < before:
                self._drop_unpaired(queue)

    def _add(self, queue: deque[_Waiting], time: float, data: bytes) -> None:
        queue.append(_Waiting(stamp_of(data) / SECOND if self._stamped else time, time, data))
        early, late = BY_STAMP if self._stamped else BY_ARRIVAL
        while self._recorded and self._replayed:
            delay = self._recorded[0].key - self._replayed[0].key
            if -early <= delay <= late:
                self._compare(self._recorded.popleft(), self._replayed.popleft())
            else:
                self._drop_unpaired(self._recorded if delay < 0 else self._replayed)
        self.finish(time - LONGEST_WAIT_S)

    def _drop_unpaired(self, queue: deque[_Waiting]) -> None:
        if queue is self._recorded:
            self.tally.only_recorded += 1
        else:
            self.tally.only_replayed += 1
        self._extend_spans(queue.popleft().time)

    def _compare(self, old: _Waiting, new: _Waiting) -> None:
        # CDR's padding holds anything, so other bytes need not mean other values.
        if old.data == new.data:
            return
        recorded = decode(self._recorded_topic, old.data)
        replayed = decode(self._replayed_topic, new.data)
        if recorded and replayed and recorded.__msgtype__ == replayed.__msgtype__:
            found = list(differences(recorded, replayed))
        else:
            found = [Difference("type", math.inf)]
        too_large = [difference for difference in found if difference.size > self._tolerance]
        if too_large:
            self.tally.changed += 1
            self._extend_spans(old.time)
        for difference in too_large:
            self._keep_if_peak(difference, old.time, getattr(replayed, "joint_names", ()))

    def _keep_if_peak(self, difference: Difference, time: float, joints: Sequence[str]) -> None:
        name, size, item = difference
        peak = self.tally.fields.get(name)
        if peak is None or size > (peak.difference or math.inf):
            joint = joints[item] if item is not None and item < len(joints) else None
            number = None if size == math.inf else size
            self.tally.fields[name] = Peak(number, round(time, 3), joint)

    def _extend_spans(self, time: float) -> None:
        """Note that the topic differs at a time."""
        time = round(time, 3)
        spans = self.tally.spans_s
        if spans:
            start, end = spans[-1]
            if time < end + SPAN_GAP_S or len(spans) == MOST_SPANS:
                spans[-1] = [start, max(end, time)]
                return
        spans.append([time, time])
