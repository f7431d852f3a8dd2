"""Real nodes in one process, stepped in a fixed order with simulated time.

Messages travel through DDS as always. The runner knows what was published, so it takes exactly
those messages, in the order of publication and of the graph. What comes from outside, as from
`ros2 topic pub`, is delivered between them. Actions and services go through a stock executor,
which is spun until idle whenever a node says that one has work.
"""

import os
from collections import defaultdict, deque
from collections.abc import Callable, Mapping
from typing import Any, Self

import rclpy
from rclpy.action import ActionClient, ActionServer
from rclpy.callback_groups import CallbackGroup
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.serialization import deserialize_message
from rclpy.signals import SignalHandlerOptions
from rclpy.time import Time

from eyehand.runtime.domain import PrivateDomain
from eyehand.runtime.graph import NodeSpec
from eyehand.runtime.mailbox import Mailbox
from eyehand_core.robot.state import TICK
from eyehand_core.ros.base import IMPLEMENTATION, Node, Wiring, construct

TICK_NS = round(TICK * 1e9)
# A coroutine needs a pass to see a finished future, and its answer one more to be taken.
QUIET_PASSES = 3
# Simulated seconds between looks for requests from outside, such as `ros2 param set`.
OUTSIDE_PERIOD = 0.5
# The same for messages from outside, which cost less to look for.
OUTSIDE_MESSAGE_PERIOD_S = 0.1


class ServedByRunner(CallbackGroup):
    """Keeps the stock executor away from subscriptions."""

    def can_execute(self, entity: Any) -> bool:
        del entity
        return False

    beginning_execution = can_execute

    def ending_execution(self, entity: Any) -> None:
        del entity


class LockStep:
    """A context manager. Add nodes, `connect` them, and call `tick` for each 10 ms."""

    def __init__(self) -> None:
        self.group: CallbackGroup = ServedByRunner()
        self.nodes: dict[str, Node[Any]] = {}
        self.taps: list[Callable[[str, Any], None]] = []
        """Each is called with the topic and the message of everything that is published."""
        self.early: list[tuple[str, Any]] = []
        """What was published before the first tick, on latched topics."""
        self.ticks = 0
        self.time = 0.0
        self.domain = PrivateDomain()
        os.environ.update(self.domain.environment)
        self._context = Context()
        rclpy.init(
            args=["--ros-args", "--log-level", "warn", "--disable-external-lib-logs"],
            context=self._context,
            domain_id=self.domain.id,
            signal_handler_options=SignalHandlerOptions.NO,
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._published: deque[tuple[str, bytes | None]] = deque()
        self._mailboxes: dict[str, list[Mailbox]] = defaultdict(list)
        self._timers: list[tuple[int, Callable[[], None]]] = []
        self._awake = False
        self.every(OUTSIDE_PERIOD, self._serve_outside)
        self.every(OUTSIDE_MESSAGE_PERIOD_S, self._deliver_from_outside)

    def __enter__(self) -> Self:
        """Return the runner."""
        return self

    def __exit__(self, *_: object) -> None:
        """Stop and destroy the nodes, and give up the domain."""
        for node in self.nodes.values():
            node.stop()
        self._executor.shutdown()
        for node in self.nodes.values():
            for waitable in list(node.waitables):
                if isinstance(waitable, ActionClient | ActionServer):
                    waitable.destroy()
            node.destroy_node()
        self._context.shutdown()
        self.domain.close()

    def add(self, spec: NodeSpec, parameters: Mapping[str, Any], kind: Any = None) -> Any:
        """Construct a node, of the class that `spec` names unless another is given."""
        parameters = {**parameters, "use_sim_time": True}
        wiring = Wiring(spec.name, spec.namespace, parameters, spec.remappings, self._context, self)
        user_code = parameters.get(IMPLEMENTATION) or spec.replacement
        node = construct(kind or spec.load(), wiring, user_code)
        self.nodes[spec.path] = node
        self._executor.add_node(node)
        return node

    def connect(self, sense: Callable[[], None] = lambda: None) -> None:
        """Note who listens to what, let `sense` feed them, and deliver the latched messages."""
        self._mailboxes.clear()
        for node in self.nodes.values():
            for subscription in node.subscriptions:
                if subscription.callback_group is self.group:
                    self._mailboxes[subscription.topic_name].append(Mailbox(subscription))
        sense()
        self.settle()

    def tick(self, sense: Callable[[], None] = lambda: None) -> None:
        """Move all clocks a tick on, let `sense` publish, and run all that follows from it."""
        self.set_clocks((self.ticks + 1) * TICK_NS)
        sense()
        self.settle()
        for period, callback in self._timers:
            if self.ticks % period == 0:
                callback()
        self.settle()

    def set_clocks(self, nanoseconds: int) -> None:
        """Put all clocks at a time, which may lie between ticks. No timer fires for that."""
        self.ticks = nanoseconds // TICK_NS
        self.time = nanoseconds / 10**9
        now = Time(nanoseconds=nanoseconds)
        for node in self.nodes.values():
            node.get_clock().set_ros_time_override(now)

    def feed(self, topic: str, message: Any) -> None:
        """Hand a message from no node straight to a topic's subscribers. DDS never sees it."""
        for mailbox in self._mailboxes.get(topic, ()):
            mailbox.subscription.callback(message)

    def settle(self) -> None:
        """Run callbacks until none is left."""
        while self._published or self._awake:
            while self._published:
                self._deliver(*self._published.popleft())
            if self._awake:
                self._spin_until_idle()

    def published(self, topic: str, message: Any, serialized: bytes | None = None) -> None:
        """Note that a message is on its way through DDS, as these bytes."""
        self._published.append((topic, serialized))
        if not self.ticks:
            self.early.append((topic, message))
        for tap in self.taps:
            tap(topic, message)

    def every(self, period: float, callback: Callable[[], None]) -> None:
        """Call back at a period of simulated time, rounded to ticks."""
        self._timers.append((max(1, round(period / TICK)), callback))

    def wake(self) -> None:
        """Note that an action or a service has work to do."""
        self._awake = True

    def _serve_outside(self) -> None:
        self._awake |= self._spin_one_pass()

    def _deliver(self, topic: str, serialized: bytes | None) -> None:
        """Take one message from each subscriber. Decoding is most of the cost, so they share it."""
        mailboxes = self._mailboxes.get(topic)
        if not mailboxes:
            return
        for mailbox in mailboxes:
            serialized = mailbox.take(serialized)
        message = deserialize_message(serialized, mailboxes[0].subscription.msg_type)
        self.feed(topic, message)

    def _deliver_from_outside(self) -> None:
        for mailboxes in self._mailboxes.values():
            for mailbox in mailboxes:
                self.settle()  # Whatever is left after this, no node here has published.
                subscription = mailbox.subscription
                for serialized in mailbox.take_all():
                    subscription.callback(deserialize_message(serialized, subscription.msg_type))

    def _spin_until_idle(self) -> None:
        quiet_passes = 0
        while quiet_passes < QUIET_PASSES:
            self._awake = False
            if self._spin_one_pass() or self._awake:
                quiet_passes = 0
            else:
                quiet_passes += 1

    def _spin_one_pass(self) -> bool:
        """Run what is ready, and return whether anything got further."""
        worked = False
        while True:
            try:
                task, *_ = self._executor.wait_for_ready_callbacks(timeout_sec=0)
            except TimeoutException:
                return worked
            task()
            if task.done():
                task.result()
                worked = True
