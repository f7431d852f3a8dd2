"""A topic's last messages, kept undecoded until a shot needs some of them."""

from bisect import bisect_left, bisect_right
from collections import deque
from functools import lru_cache
from typing import Any

from eyehand.analysis.section import stamp_of
from eyehand.bags.reader import Bag, Message

KEPT_TIME = 8  # s
KEPT_DECODED = 8


class MessageWindow:
    """Messages by the stamps in their headers, of a topic that has at most `rate` a second."""

    def __init__(self, bag: Bag, rate: int) -> None:
        self._messages: deque[Message] = deque(maxlen=KEPT_TIME * rate)
        self._decode = lru_cache(KEPT_DECODED)(bag.decode)
        self.add, self.clear = self._messages.append, self._messages.clear

    def between(self, start: float, end: float) -> list[tuple[float, Any]]:
        """Return the stamps and the decoded messages of a span of time."""
        first = bisect_left(self._messages, start, key=stamp_of)
        return self._decoded(first, bisect_right(self._messages, end, first, key=stamp_of))

    def latest(self, time: float, oldest: float) -> tuple[float, Any] | None:
        """Return the last stamp and message up to a time, if it is no more than `oldest` before."""
        end = bisect_right(self._messages, time, key=stamp_of)
        recent = end and time - stamp_of(self._messages[end - 1]) <= oldest
        return next(iter(self._decoded(end - 1, end)), None) if recent else None

    def _decoded(self, start: int, end: int) -> list[tuple[float, Any]]:
        messages = (self._messages[index] for index in range(start, end))
        return [(stamp_of(raw), own) for raw in messages if (own := self._decode(raw)) is not None]
