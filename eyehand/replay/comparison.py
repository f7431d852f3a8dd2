"""One topic's recorded and replayed messages, paired and compared as they come."""

import dataclasses
import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from eyehand.bags.decoding import decode, starts_with_stamp
from eyehand.bags.storage import Topic
from eyehand.replay.survey import SECOND, stamp_of
from eyehand_core.robot.state import TICK

# Seconds by which a recorded message may come before and after the replayed one that it is paired
# with. On a robot it follows its sensor by the nodes' computing time; in a replay it does not.
BY_STAMP, BY_ARRIVAL = (1e-6, 1e-6), (0.25 * TICK, 0.75 * TICK)
LONGEST_WAIT = 1.0
SPAN_GAP, MOST_SPANS = 0.5, 1000


class Difference(NamedTuple):
    """How far apart a field's values are: infinitely, for text, NaN or lists of two lengths."""

    field: str
    size: float
    item: int | None = None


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
            same = (first == second) | ((first != first) & (second != second))
            with np.errstate(invalid="ignore"):
                apart = np.where(same, 0.0, abs(first.astype(float) - second))
            apart[np.isnan(apart)] = math.inf
            yield Difference(place, float(apart.max()), int(apart.argmax()))
    elif first != second and (first == first or second == second):
        size = abs(first - second) if type(first) in (int, float) else math.inf
        yield Difference(place, math.inf if math.isnan(size) else size)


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
    time: float
    data: bytes


class Comparison:
    """Pairs messages by their stamps, or by their times if they have none, in constant memory."""

    def __init__(self, tally: Tally, topics: tuple[Topic, Topic], tolerance: float) -> None:
        """`topics` is the topic as recorded and as it is today, when its type may have grown."""
        self.tally = tally
        self._topics, self._tolerance = topics, tolerance
        self._stamped = starts_with_stamp(topics[1])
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
                self._drop(queue)

    def _add(self, queue: deque[_Waiting], time: float, data: bytes) -> None:
        queue.append(_Waiting(stamp_of(data) / SECOND if self._stamped else time, time, data))
        early, late = BY_STAMP if self._stamped else BY_ARRIVAL
        while self._recorded and self._replayed:
            delay = self._recorded[0].key - self._replayed[0].key
            if -early <= delay <= late:
                self._compare(self._recorded.popleft(), self._replayed.popleft())
            else:
                self._drop(self._recorded if delay < 0 else self._replayed)
        self.finish(time - LONGEST_WAIT)

    def _drop(self, queue: deque[_Waiting]) -> None:
        self.tally.only_recorded += queue is self._recorded
        self.tally.only_replayed += queue is self._replayed
        self._note(queue.popleft().time)

    def _compare(self, old: _Waiting, new: _Waiting) -> None:
        # CDR's padding holds anything, so other bytes need not mean other values.
        if old.data == new.data:
            return
        first, second = map(decode, self._topics, (old.data, new.data))
        alike = first is not None and second is not None and first.__msgtype__ == second.__msgtype__
        found = differences(first, second) if alike else [Difference("type", math.inf)]
        if not (found := [item for item in found if item.size > self._tolerance]):
            return
        self.tally.changed += 1
        self._note(old.time)
        joints = getattr(second, "joint_names", ())
        for name, size, index in found:
            peak = self.tally.fields.get(name)
            if peak is None or size > (peak.difference or math.inf):
                joint = joints[index] if index is not None and index < len(joints) else None
                number = None if size == math.inf else size
                self.tally.fields[name] = Peak(number, round(old.time, 3), joint)

    def _note(self, time: float) -> None:
        spans, time = self.tally.spans_s, round(time, 3)
        if spans and (time < spans[-1][1] + SPAN_GAP or len(spans) == MOST_SPANS):
            spans[-1][1] = max(spans[-1][1], time)
        else:
            spans.append([time, time])
