"""A node's publishers, and the scheduler that may carry their messages in place of DDS."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from rclpy.callback_groups import CallbackGroup
from rclpy.qos import DurabilityPolicy
from sensor_msgs.msg import Image

from eyehand_core.ros.adapted import Adapted, to_bytes

# A stream asks DDS this often whether anyone outside listens, in the nodes' time. A group asks for
# each message for as long as nobody does, so that a new listener misses none.
LISTENER_CHECK_PERIOD_S = 0.1


class Scheduler(Protocol):
    """Whatever runs a node's callbacks in place of an executor."""

    group: CallbackGroup
    """The group for subscriptions that the scheduler serves itself."""

    lock_step: bool
    """Whether time waits for the nodes. If not, they are one group of a running graph."""

    listeners: Mapping[str, int]
    """How many of each topic's subscriptions it hands the messages to, with no need of DDS."""

    listener_check_period: float
    """`LISTENER_CHECK_PERIOD_S`, or longer while there is nobody outside."""

    taps: list[Callable[[str, Any], None]]
    """Each is called with the topic and the message of everything that is published."""

    nanoseconds: int | None
    """The simulated time at the last tick, exactly; None on the wall clock."""

    @property
    def time(self) -> float:
        """The nodes' time."""

    def send(self, publisher: Any, serialized: bytes) -> None:
        """Put a message into DDS."""

    def published(self, topic: str, message: Any, serialized: bytes | None = None) -> None:
        """Queue a message for its own subscribers. If it was also sent, these are its bytes."""

    def serve(self, longest: float) -> None:
        """Wait so many seconds at most for work, and do it. Lock-step has no such method."""

    def every(self, period: float, callback: Callable[[], None]) -> None:
        """Call back at a period of the nodes' time."""

    def defer(self, callback: Callable[[], None]) -> None:
        """Call back once its own subscribers have served all that has been published."""

    def wake(self) -> None:
        """Note that an action or a service has work to do."""


class Outlet:
    """A publisher that tells the scheduler, if there is one, of each message."""

    def __init__(self, publisher: Any, scheduler: Scheduler | None) -> None:
        self.publisher = publisher
        self.topic: str = publisher.topic_name
        self._scheduler = scheduler
        self._latched = publisher.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL
        self._asked_at = -math.inf
        self._is_heard_outside = False

    @property
    def is_heard(self) -> bool:
        """Whether a message would reach anyone. If not, there is no need to make one."""
        scheduler = self._scheduler
        if scheduler and (self.topic in scheduler.listeners or scheduler.taps):
            return True
        return self._needs_dds()

    def publish(self, message: Any) -> None:
        """Send a message, or its `Adapted` form. The caller may fill a message again at once."""
        scheduler = self._scheduler
        if not scheduler:
            if self._needs_dds():
                # rclpy copies an image less often, and refuses a message of the wrong type.
                fits = isinstance(message, (self.publisher.msg_type, Adapted))
                left_to_rclpy = not fits or isinstance(message, Image)
                self.publisher.publish(message if left_to_rclpy else to_bytes(message))
        elif self._needs_dds():
            # By its bytes the scheduler tells this message from one that comes from outside.
            serialized = to_bytes(message)
            scheduler.send(self.publisher, serialized)
            scheduler.published(self.topic, message, serialized)
        else:
            scheduler.published(self.topic, message)

    def _needs_dds(self) -> bool:
        scheduler = self._scheduler
        if self._latched:
            return True
        if not scheduler:
            return bool(self.publisher.get_subscription_count())
        now = scheduler.time
        if not 0.0 < now - self._asked_at < scheduler.listener_check_period:
            inside = scheduler.listeners.get(self.topic, 0)
            self._is_heard_outside = self.publisher.get_subscription_count() > inside
            self._asked_at = now if scheduler.lock_step or self._is_heard_outside else -math.inf
        return self._is_heard_outside
