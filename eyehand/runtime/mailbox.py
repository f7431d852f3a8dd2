"""Taking messages from a subscription in an order that the runner chooses."""

import time
from typing import Any

from eyehand_core.errors import RunError
from eyehand_core.ros.rclpy_private import take_message

# Seconds of the wall clock for a message to pass through DDS within one process.
DELIVERY_TIMEOUT = 10.0
CDR_HEADER_BYTES = 4


class Mailbox:
    """A subscription's messages, still serialized. Those not asked for are kept for later."""

    def __init__(self, subscription: Any) -> None:
        self.subscription = subscription
        self._kept: list[bytes] = []

    def take(self, expected: bytes | None) -> bytes:
        """Wait for the message with these bytes, or for any if they are not known."""
        for kept in self._kept:
            if _is_expected(kept, expected):
                self._kept.remove(kept)
                return kept
        deadline = time.monotonic() + DELIVERY_TIMEOUT
        while True:
            arrived = self._poll()
            if arrived is None:
                time.sleep(0)
            elif _is_expected(arrived, expected):
                return expected or arrived
            else:
                self._kept.append(arrived)
            if time.monotonic() > deadline:
                topic = self.subscription.topic_name
                raise RunError(f"a message on {topic} was published but never came")

    def take_all(self) -> list[bytes]:
        """Return what was kept and what is waiting, oldest first."""
        messages = self._kept
        self._kept = []
        for _ in range(self.subscription.qos_profile.depth):
            arrived = self._poll()
            if arrived is None:
                break
            messages.append(arrived)
        return messages

    def _poll(self) -> bytes | None:
        taken = take_message(self.subscription, raw=True)
        if taken is None:
            return None
        serialized, _info = taken
        return serialized


def _is_expected(arrived: bytes, expected: bytes | None) -> bool:
    """DDS may pad a message at its end, and note that in the header's options."""
    return (
        expected is None
        or arrived == expected
        or arrived.startswith(expected[CDR_HEADER_BYTES:], CDR_HEADER_BYTES)
    )
