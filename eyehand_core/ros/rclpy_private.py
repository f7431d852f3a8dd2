"""Every use of what rclpy keeps private or calls experimental, and so may change in any release."""

from typing import Any

from rclpy.context import Context
from rclpy.executors import Executor
from rclpy.subscription import Subscription

from eyehand_core.errors import InputError

# The first release with `rclpy.experimental`; package.xml asks for it too.
OLDEST_RCLPY = "7.1.4"


def events_executor(context: Context | None = None) -> Executor:
    """Return rclpy's `EventsExecutor`, which costs half as much as the single-threaded one."""
    try:
        from rclpy.experimental import EventsExecutor
    except ImportError as error:
        raise InputError(
            f"rclpy has no EventsExecutor ({error}); update it to {OLDEST_RCLPY} (Jazzy) or later"
        ) from None
    return EventsExecutor(context=context)


def take_message(subscription: Subscription, *, raw: bool) -> tuple[Any, dict[str, int]] | None:
    """Take a subscription's oldest waiting message without an executor, if there is one.

    No other thread may destroy the subscription meanwhile.

    Returns:
        The message, serialized if `raw`, and its `source_timestamp` and `received_timestamp`
        in nanoseconds of the wall clock.
    """
    return subscription.handle.take_message(subscription.msg_type, raw)
