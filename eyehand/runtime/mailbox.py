"""Taking messages from a subscription in an order that the runner chooses."""

import time
from collections import deque
from typing import Any, NamedTuple

from rclpy.qos import DurabilityPolicy

from eyehand_core.errors import RunError
from eyehand_core.ros.adapted import from_bytes
from eyehand_core.ros.cdr import HEADER_BYTES
from eyehand_core.ros.rclpy_private import take_message

# Seconds of the wall clock for a message to pass through DDS within one process.
DELIVERY_TIMEOUT = 10.0


class Letter(NamedTuple):
    """A serialized message, and when DDS received it, in seconds of the wall clock."""

    received_at: float
    serialized: bytes


class Mailbox:
    """A subscription's messages, still serialized. Those not asked for are kept for later.

    It also serves the `sharers`, whose own queues are never read, since they hold the same.
    """

    def __init__(self, subscription: Any, form: type | None = None) -> None:
        self.subscription = subscription
        self.form = form or subscription.msg_type
        """What `read` returns: a message, or an `Adapted` form."""
        self.sharers: list[Any] = []
        self.topic: str = subscription.topic_name
        self.kept: list[Letter] = []
        self.is_latched = subscription.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
        self._depth: int = subscription.qos_profile.depth
        self._ignored: deque[bytes] = deque(maxlen=self._depth)

    def take(self, expected: bytes | None) -> bytes:
        """Wait for the message with these bytes, or for any if they are not known."""
        for kept in self.kept:
            if _is_expected(kept.serialized, expected):
                self.kept.remove(kept)
                return kept.serialized
        deadline = time.monotonic() + DELIVERY_TIMEOUT
        while True:
            arrived = self._poll()
            if arrived is None:
                time.sleep(0)
            elif _is_expected(arrived.serialized, expected):
                return expected or arrived.serialized
            else:
                self.kept.append(arrived)
            if time.monotonic() > deadline:
                raise RunError(f"a message on {self.topic} was published but never came")

    def ignore(self, serialized: bytes) -> None:
        """Drop a message that has been handed over, now or whenever DDS brings it too."""
        self._ignored.append(serialized)
        letters = self._take_all(may_repeat=False)
        self.kept = [kept for kept in letters if not self._is_ignored(kept.serialized)]

    def take_all(self) -> list[Letter]:
        """Return what was kept and what is waiting, oldest first.

        DDS can bring an old latched state after a newer one was handed over. That is then repeated.
        """
        return self._take_all(may_repeat=self.is_latched)

    def _take_all(self, *, may_repeat: bool) -> list[Letter]:
        letters = self.kept
        self.kept = []
        for _ in range(self._depth):
            arrived = self._poll()
            if arrived is None:
                break
            if not self._is_ignored(arrived.serialized) or (may_repeat and letters):
                letters.append(arrived)
        return letters

    def read(self, letter: Letter) -> Any:
        """Deserialize a message."""
        return from_bytes(letter.serialized, self.form)

    def deliver(self, message: Any) -> None:
        """Call back the subscription and its sharers."""
        self.subscription.callback(message)
        for sharer in self.sharers:
            sharer.callback(message)

    def deliver_kept(self) -> None:
        """Deliver what has been kept for later, oldest first."""
        while self.kept:
            self.deliver(self.read(self.kept.pop(0)))

    def can_serve(self, subscription: Any, form: type) -> bool:
        """Return whether another subscription to the topic gets just what this one gets."""
        is_alike = subscription.qos_profile == self.subscription.qos_profile and form is self.form
        return is_alike and not self.is_latched

    def _is_ignored(self, arrived: bytes) -> bool:
        """Each ignored message is dropped once. Those before it will not come any more."""
        for index, ignored in enumerate(self._ignored):
            if _is_expected(arrived, ignored):
                for _ in range(index + 1):
                    self._ignored.popleft()
                return True
        return False

    def _poll(self) -> Letter | None:
        taken = take_message(self.subscription, raw=True)
        if taken is None:
            return None
        serialized, times = taken
        # Some middlewares stamp a message only as it leaves.
        nanoseconds = times["received_timestamp"] or times["source_timestamp"]
        return Letter(nanoseconds / 1e9, serialized)


def _is_expected(arrived: bytes, expected: bytes | None) -> bool:
    """DDS may pad a message at its end, and note that in the header's options."""
    return (
        expected is None
        or arrived == expected
        or arrived.startswith(expected[HEADER_BYTES:], HEADER_BYTES)
    )
