"""Every use of what rclpy keeps private or calls experimental, and so may change in any release."""

from collections.abc import Iterable, Sequence
from typing import Any

from rclpy.action import ActionClient, ActionServer
from rclpy.context import Context
from rclpy.executors import Executor
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.subscription import Subscription
from rclpy.waitable import NumberOfEntities

from eyehand_core.errors import InputError

# The first release with `rclpy.experimental`; package.xml asks for it too.
OLDEST_RCLPY = "7.1.4"
# The packages of the services that rclpy gives every node.
BUILT_IN_SERVICES = ("rcl_interfaces", "type_description_interfaces")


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


class WaitSet:
    """Waits for some subscriptions, and for whatever else of the nodes an executor would serve.

    An executor gathers all of that anew for each wait, which takes ten times as long.
    """

    def __init__(
        self,
        nodes: Iterable[Node],
        subscriptions: Sequence[Subscription],
        left_out: object,
        *,
        with_actions: bool = True,
        with_built_in_services: bool = True,
    ) -> None:
        """Leave out the nodes' other subscriptions whose callback group is `left_out`.

        Each entity slows every wait, so actions and rclpy's own services can be left out too.
        """
        nodes = list(nodes)
        others = [s for n in nodes for s in n.subscriptions if s.callback_group is not left_out]
        self._places = {each.handle.pointer: place for place, each in enumerate(subscriptions)}
        self._subscriptions = [each.handle for each in (*subscriptions, *others)]
        self._services = [
            each.handle
            for node in nodes
            for each in node.services
            if with_built_in_services or not each.srv_type.__module__.startswith(BUILT_IN_SERVICES)
        ]
        self._clients = [each.handle for node in nodes for each in node.clients]
        self._timers = [each.handle for node in nodes for each in node.timers]
        self._actions = [
            each
            for node in nodes
            for each in node.waitables
            if isinstance(each, ActionClient | ActionServer) and with_actions
        ]
        sizes = NumberOfEntities(
            len(self._subscriptions), 0, len(self._timers), len(self._clients), len(self._services)
        )
        for action in self._actions:
            sizes += action.get_num_entities()
        counts = {
            "service": sizes.num_services,
            "client": sizes.num_clients,
            "timer": sizes.num_timers,
        }
        self._other_kinds = [kind for kind, count in counts.items() if count]
        self._set = rclpy_implementation.WaitSet(
            sizes.num_subscriptions,
            sizes.num_guard_conditions,
            sizes.num_timers,
            sizes.num_clients,
            sizes.num_services,
            sizes.num_events,
            nodes[0].context.handle,
        )

    @property
    def has_actions(self) -> bool:
        """Whether it waits for any."""
        return bool(self._actions)

    def wait(self, longest: float) -> tuple[list[int], bool]:
        """Return the places of the subscriptions with messages, and whether other work is due."""
        waiting = self._set
        waiting.clear_entities()
        for handle in self._subscriptions:
            waiting.add_subscription(handle)
        for handle in self._services:
            waiting.add_service(handle)
        for handle in self._clients:
            waiting.add_client(handle)
        for handle in self._timers:
            waiting.add_timer(handle)
        for action in self._actions:
            action.add_to_wait_set(waiting)
        waiting.wait(round(max(longest, 0.0) * 1e9))
        ready = waiting.get_ready_entities
        pointers = ready("subscription")
        places = [self._places[pointer] for pointer in pointers if pointer in self._places]
        return places, len(places) < len(pointers) or any(map(ready, self._other_kinds))
