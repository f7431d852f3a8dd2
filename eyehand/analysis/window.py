"""A topic's last messages, kept undecoded until some of them are needed."""

from bisect import bisect_left, bisect_right
from collections import deque
from functools import lru_cache
from typing import Any, NamedTuple

from eyehand.analysis.section import stamp_of
from eyehand.bags.reader import Bag, Message

KEPT_TIME_S = 8
"""Longer than a ball's approach and its return together."""
KEPT_DECODED = 8
"""Neighbouring queries ask for the same few messages."""


class Stamped(NamedTuple):
    """A decoded message, and the stamp of its header in seconds."""

    stamp: float
    message: Any


class MessageWindow:
    """Finds messages by their stamps, on a topic that has at most `rate` messages a second."""

    def __init__(self, bag: Bag, rate: int) -> None:
        self._messages: deque[Message] = deque(maxlen=KEPT_TIME_S * rate)
        self._decode = lru_cache(KEPT_DECODED)(bag.decode)
        # The deque's own methods: `add` runs for most messages of a bag.
        self.add = self._messages.append
        self.clear = self._messages.clear

    def between(self, start: float, end: float) -> list[Stamped]:
        """Return the messages of a span of time, its ends included."""
        first = bisect_left(self._messages, start, key=stamp_of)
        past_last = bisect_right(self._messages, end, first, key=stamp_of)
        return self._decoded(first, past_last)

    def latest(self, time: float, oldest: float) -> Stamped | None:
        """Return the last message up to `time`, unless it is more than `oldest` seconds old."""
        past_last = bisect_right(self._messages, time, key=stamp_of)
        if not past_last or time - stamp_of(self._messages[past_last - 1]) > oldest:
            return None
        decoded = self._decoded(past_last - 1, past_last)
        return decoded[0] if decoded else None

    def _decoded(self, first: int, past_last: int) -> list[Stamped]:
        found = []
        for index in range(first, past_last):
            raw = self._messages[index]
            message = self._decode(raw)
            if message is not None:
                found.append(Stamped(stamp_of(raw), message))
        return found
