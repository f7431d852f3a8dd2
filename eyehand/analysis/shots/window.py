"""A topic's last seconds, kept undecoded until a shot needs some of them."""

from bisect import bisect_left, bisect_right
from typing import Any

from eyehand.analysis.section import stamp_of
from eyehand.bags.reader import Bag, Message

KEPT_TIME = 8.0  # s
MOST_MESSAGES = 40_000
# Stamps that go back this far, in seconds, have started again.
CLOCK_JUMP = 0.5


class Window:
    """Messages by the stamps in their headers."""

    def __init__(self, bag: Bag) -> None:
        self._bag = bag
        self._stamps: list[float] = []
        self._messages: list[Message] = []

    def add(self, message: Message) -> None:
        stamp, stamps = stamp_of(message), self._stamps
        if stamps and (stamp > stamps[0] + 1.5 * KEPT_TIME or len(stamps) > MOST_MESSAGES):
            old = max(bisect_left(stamps, stamp - KEPT_TIME), len(stamps) - MOST_MESSAGES // 2)
            del stamps[:old], self._messages[:old]
        if stamps and stamp < stamps[-1] - CLOCK_JUMP:
            del stamps[:], self._messages[:]
        stamps.append(stamp)
        self._messages.append(message)

    def between(self, start: float, end: float) -> list[tuple[float, Any]]:
        """Return the stamps and the decoded messages of a span of time."""
        return self._decoded(bisect_left(self._stamps, start), bisect_right(self._stamps, end))

    def latest(self, time: float, oldest: float) -> tuple[float, Any] | None:
        """Return the last stamp and message up to a time, if it is no more than `oldest` before."""
        end = bisect_right(self._stamps, time)
        recent = end and time - self._stamps[end - 1] <= oldest
        return next(iter(self._decoded(end - 1, end)), None) if recent else None

    def _decoded(self, start: int, end: int) -> list[tuple[float, Any]]:
        pairs = zip(self._stamps[start:end], self._messages[start:end], strict=True)
        return [(stamp, own) for stamp, raw in pairs if (own := self._bag.decode(raw)) is not None]
