"""Nodes that share a process, and hand each other their messages without serializing them.

Each message is copied once, since its publisher may fill it again, and all of the subscribers in
the process share the copy. An `Adapted` form needs no copy. A message also goes through DDS if
anyone outside listens, or if it is latched. Actions and services go through a stock executor, which
is spun until idle when one has work.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from rclpy.action import ActionClient, ActionServer
from rclpy.callback_groups import CallbackGroup
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor, TimeoutException
from rclpy.serialization import deserialize_message

from eyehand.runtime.graph import NODE_PACKAGES
from eyehand.runtime.mailbox import Letter, Mailbox
from eyehand_core.ros.adapted import as_message, keeper_of
from eyehand_core.ros.base import IMPLEMENTATION, Node, Wiring, construct
from eyehand_core.ros.outlet import LISTENER_CHECK_PERIOD_S

# A coroutine needs a pass to see a finished future, and its answer one more to be taken.
QUIET_PASSES = 3


class ServedByRunner(CallbackGroup):
    """Keeps the stock executor away from subscriptions."""

    def can_execute(self, entity: Any) -> bool:
        del entity
        return False

    beginning_execution = can_execute

    def ending_execution(self, entity: Any) -> None:
        del entity


class Dispatcher:
    """A context manager, and its nodes' `Scheduler`. A subclass supplies the time and the timers.

    Without `hand_over`, every message passes through DDS, in the same order.
    """

    lock_step = True
    quiet_passes = QUIET_PASSES
    listener_check_period = LISTENER_CHECK_PERIOD_S

    def __init__(self, context: Context, *, hand_over: bool = True) -> None:
        self.group: CallbackGroup = ServedByRunner()
        self.nodes: dict[str, Node[Any]] = {}
        self.taps: list[Callable[[str, Any], None]] = []
        """Each is called with the topic and the message of everything that is published."""
        self.listeners: dict[str, int] = {}
        """How many of each topic's subscriptions need no DDS."""
        self.held: list[tuple[Any, bytes]] | None = None
        """While this is a list, it takes the publishers and the bytes that are meant for DDS."""
        self.nanoseconds: int | None = None
        """The simulated time that rclpy's clocks are to show; None on the wall clock."""
        self._users_nodes: list[Node[Any]] = []
        """They may hold their clocks. `get_clock` sets one, and our nodes ask at each use."""
        self._hand_over = hand_over
        self._context = context
        self._executor = SingleThreadedExecutor(context=context)
        self._published: deque[tuple[str, Any, bytes | None]] = deque()
        """The topic, copy and bytes of what waits for delivery; None for what nobody needs."""
        self._deferred: deque[Callable[[], None]] = deque()
        self._mailboxes: dict[str, list[Mailbox]] = defaultdict(list)
        self._subscriptions: dict[str, list[Any]] = defaultdict(list)
        self._callbacks: dict[str, list[Callable[[Any], None]]] = defaultdict(list)
        self._latched_mailboxes: dict[str, list[Mailbox]] = defaultdict(list)
        self._connected = False
        self._awake = False

    def __enter__(self) -> Self:
        """Return the runner."""
        return self

    def __exit__(self, *_: object) -> None:
        """Stop and destroy the nodes: the last first, since it may need those before it."""
        for node in reversed(self.nodes.values()):
            node.stop()
        self._executor.shutdown()
        for node in self.nodes.values():
            for waitable in list(node.waitables):
                if isinstance(waitable, ActionClient | ActionServer):
                    waitable.destroy()
            node.destroy_node()

    def construct(
        self,
        kind: Any,
        name: str,
        namespace: str,
        parameters: Mapping[str, Any],
        remappings: Mapping[str, str],
        *,
        replacement: str = "",
    ) -> Any:
        """Construct a node of the class `kind`, which may come from a user's `replacement`."""
        wiring = Wiring(name, namespace, parameters, remappings, self._context, self)  # type: ignore[arg-type]
        node = construct(kind, wiring, parameters.get(IMPLEMENTATION) or replacement)
        self.nodes[f"{namespace}/{name}".strip("/")] = node
        self._executor.add_node(node)
        is_ours = type(node).__module__.partition(".")[0] in (*NODE_PACKAGES, "eyehand_sim")
        if node.user_code or not is_ours:
            self._users_nodes.append(node)
        return node

    def connect(self, sense: Callable[[], None] = lambda: None) -> None:
        """Note who listens to what, let `sense` feed them, and deliver the latched messages."""
        for node in self.nodes.values():
            for subscription in node.subscriptions:
                if subscription.callback_group is self.group:
                    form = node.subscription_forms.get(subscription, subscription.msg_type)
                    self._admit(subscription, form)
        self._connected = True
        if self._hand_over:
            self.listeners = {topic: len(each) for topic, each in self._subscriptions.items()}
        sense()
        self.settle()

    def feed(self, topic: str, message: Any) -> None:
        """Hand a message straight to a topic's subscribers. DDS never sees it."""
        for callback in self._callbacks.get(topic, ()):
            callback(message)

    def settle(self) -> None:
        """Run callbacks until none is left."""
        while self._published or self._deferred or self._awake:
            self._deliver_published()
            if self._deferred:
                self._deferred.popleft()()
            elif self._awake:
                self._spin_until_idle()

    def send(self, publisher: Any, serialized: bytes) -> None:
        """Put a message into DDS."""
        if self.held is None:
            publisher.publish(serialized)
        else:
            self.held.append((publisher, serialized))

    def published(self, topic: str, message: Any, serialized: bytes | None = None) -> None:
        """Queue a message for the subscribers here. If it was also sent, these are its bytes."""
        # Before `connect` the listeners are not known, and only latched topics are published.
        if topic in self.listeners or (self._hand_over and not self._connected):
            self._published.append((topic, keeper_of(message.__class__)(message), serialized))
        elif serialized or topic in self._callbacks:
            self._published.append((topic, None, serialized))
        if self.taps:
            message = as_message(message)
            for tap in self.taps:
                tap(topic, message)

    def defer(self, callback: Callable[[], None]) -> None:
        """Call back once no message waits for delivery."""
        self._deferred.append(callback)

    def wake(self) -> None:
        """Note that an action or a service has work to do."""
        self._awake = True

    def _set_clocks(self, nanoseconds: int) -> None:
        self.nanoseconds = nanoseconds
        for node in self._users_nodes:
            node.get_clock()

    def _set_rclpy_clocks(self) -> None:
        for node in self.nodes.values():
            node.get_clock()  # rclpy's timers and actions hold theirs.

    def _admit(self, subscription: Any, form: type) -> None:
        topic = subscription.topic_name
        if subscription in self._subscriptions[topic]:
            return
        self._subscriptions[topic].append(subscription)
        self._callbacks[topic].append(subscription.callback)
        for mailbox in self._mailboxes[topic]:
            if mailbox.can_serve(subscription, form):
                mailbox.sharers.append(subscription)
                return
        mailbox = Mailbox(subscription, form)
        self._mailboxes[topic].append(mailbox)
        if mailbox.is_latched:
            self._latched_mailboxes[topic].append(mailbox)

    @staticmethod
    def _take(mailboxes: Iterable[Mailbox]) -> list[tuple[Letter, Mailbox]]:
        """Return what has come from outside, in the order of arrival.

        A topic's own order stands, though a message that had to be sent again came after the next.
        """
        arrivals: list[tuple[float, int, Letter, Mailbox]] = []
        for mailbox in mailboxes:
            turn = 0.0
            for letter in mailbox.take_all():
                turn = max(turn, letter.received_at)
                arrivals.append((turn, len(arrivals), letter, mailbox))
        return [(letter, mailbox) for _, _, letter, mailbox in sorted(arrivals)]

    def _deliver_published(self) -> None:
        while self._published:
            topic, message, serialized = self._published.popleft()
            callbacks = self._callbacks.get(topic)
            if not callbacks:
                continue
            if message is None:
                mailboxes = self._mailboxes[topic]
                for mailbox in mailboxes:
                    serialized = mailbox.take(serialized)
                message = deserialize_message(serialized, mailboxes[0].subscription.msg_type)
            elif serialized:
                for mailbox in self._mailboxes[topic]:
                    mailbox.ignore(serialized)
            # A latched state from before this subscription began must not replace a newer one.
            if topic in self._latched_mailboxes:
                for mailbox in self._latched_mailboxes[topic]:
                    mailbox.deliver_kept()
            for callback in callbacks:
                callback(message)

    def _spin_until_idle(self) -> None:
        quiet_passes = 0
        while quiet_passes < self.quiet_passes:
            self._awake = False
            if self._spin_one_pass() or self._awake:
                quiet_passes = 0
            else:
                quiet_passes += 1

    def _spin_one_pass(self) -> bool:
        """Run what is ready, and return whether anything got further."""
        self._set_rclpy_clocks()
        worked = False
        while True:
            try:
                task, _entity, node = self._executor.wait_for_ready_callbacks(timeout_sec=0)
            except TimeoutException:
                return worked
            worked |= self._run_task(task, node)

    def _run_task(self, task: Any, node: Any) -> bool:
        """Run one of the executor's tasks as far as it goes, and return whether it has ended."""
        del node
        task()
        if task.done():
            task.result()
        return bool(task.done())
