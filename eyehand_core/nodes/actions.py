"""Actions served and called from coroutines, in a way that also works in lock-step."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup

from eyehand_core.nodes.base import Node

# Seconds. Not a whole number of ticks: while a simulated clock stands at the very instant at
# which a result expires, rcl's timer for it fires without end.
RESULT_LIFE = 10.005


class Goal:
    """A goal being served. `request` is what the client asked for."""

    def __init__(self, node: Node[Any], handle: Any) -> None:
        self.request = handle.request
        self._node, self._handle = node, handle

    @property
    def cancelled(self) -> bool:
        """Whether the client has asked to cancel."""
        return bool(self._handle.is_cancel_requested)

    def feedback(self, message: Any) -> None:
        """Send feedback."""
        self._handle.publish_feedback(message)
        self._node.wake()


def serve(
    node: Node[Any], kind: Any, name: str, execute: Callable[[Goal], Awaitable[Any]]
) -> ActionServer:
    """Serve one goal at a time. `execute` returns the result, whose `code` decides the status.

    Every result has a `reason`, a `code` that is 0 for success, and the code `BUSY`. A goal that
    cannot be served is accepted and then aborted, since a rejection cannot carry a reason.
    """
    busy = False

    async def run(handle: Any) -> Any:
        nonlocal busy
        if busy:
            handle.abort()
            return kind.Result(code=kind.Result.BUSY, reason=f"{name} has a goal already")
        busy = True
        try:
            result = await execute(Goal(node, handle))
        finally:
            busy = False
        if handle.is_cancel_requested:
            handle.canceled()
        elif result.code == 0:
            handle.succeed()
        else:
            handle.abort()
        node.wake()
        return result

    return ActionServer(
        node,
        kind,
        name,
        run,
        cancel_callback=lambda _: CancelResponse.ACCEPT,
        callback_group=ReentrantCallbackGroup(),
        result_timeout=RESULT_LIFE,
    )


@dataclass(frozen=True)
class Outcome:
    """How a goal ended."""

    succeeded: bool
    result: Any


class Caller:
    """An action client with one goal at a time."""

    def __init__(self, node: Node[Any], kind: Any, name: str) -> None:
        self._node, self._kind = node, kind
        self._client = ActionClient(node, kind, name, callback_group=ReentrantCallbackGroup())
        self._handle: Any = None

    @property
    def ready(self) -> bool:
        """Whether the server is there."""
        return bool(self._client.server_is_ready())

    async def call(self, request: Any, on_feedback: Callable[[Any], None] | None = None) -> Outcome:
        """Send a goal and wait for its end."""
        relay = (lambda message: on_feedback(message.feedback)) if on_feedback else None
        sent = self._client.send_goal_async(request, relay)
        self._node.wake()
        handle = await sent
        if not handle.accepted:
            return Outcome(succeeded=False, result=self._kind.Result(reason="rejected"))
        self._handle = handle
        ended = handle.get_result_async()
        self._node.wake()
        response = await ended
        self._handle = None
        return Outcome(response.status == GoalStatus.STATUS_SUCCEEDED, response.result)

    def cancel(self) -> None:
        """Ask the server to end the goal under way, if there is one."""
        if self._handle:
            self._handle.cancel_goal_async()
            self._node.wake()
