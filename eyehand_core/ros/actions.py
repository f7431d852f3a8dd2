"""Actions served and called from coroutines, in a way that also works in lock-step."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient, ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future

from eyehand_core.ros.base import Node
from eyehand_core.ros.goal_log import GoalLog

RESULT_LIFE = 10.005
"""Seconds for which a result is kept.

It is no whole number of ticks: while a simulated clock stands at the very instant at which a result
expires, rcl's timer for it fires without end.
"""
SERVER_CHECK_PERIOD = 0.5
ACCEPTANCE_TIMEOUT_S = 10.0
"""A goal can be lost on its way, as after its server has been frozen for long."""


class ActiveGoal:
    """A goal being served. `request` is what the client asked for."""

    def __init__(self, node: Node[Any], handle: Any, log: GoalLog) -> None:
        self.request = handle.request
        self._node = node
        self._handle = handle
        self._log = log

    @property
    def cancelled(self) -> bool:
        """Whether the client has asked to cancel."""
        # This is asked after every callback, and rclpy's own answer is slow.
        return self._log.has_seen_a_cancel and self._handle.is_cancel_requested

    def feedback(self, message: Any) -> None:
        """Send feedback."""
        self._handle.publish_feedback(message)
        self._log.feedback(message)
        if self._node.in_lock_step:  # Elsewhere, its arrival wakes the client's process.
            self._node.wake()


def serve(
    node: Node[Any],
    kind: Any,
    name: str,
    execute: Callable[[ActiveGoal], Awaitable[Any]],
    *,
    exclusive: bool = True,
) -> ActionServer:
    """Serve goals, one at a time if `exclusive`. The `code` of `execute`'s result sets the status.

    Every result has a `reason`, a `code` that is 0 for success, and the code `BUSY`. A goal that
    cannot be served is accepted and then aborted, since a rejection cannot carry a reason.
    """
    busy = False
    log = GoalLog(node, kind, name)

    def cancel(_: Any) -> CancelResponse:
        log.cancelled()
        return CancelResponse.ACCEPT

    async def run(handle: Any) -> Any:
        nonlocal busy
        if busy:
            handle.abort()
            return kind.Result(code=kind.Result.BUSY, reason=f"{name} has a goal already")
        busy = exclusive
        log.started(handle.request)
        try:
            result = await execute(ActiveGoal(node, handle, log))
        finally:
            busy = False
        log.ended(result)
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
        cancel_callback=cancel,
        callback_group=ReentrantCallbackGroup(),
        result_timeout=RESULT_LIFE,
    )


@dataclass(frozen=True)
class GoalOutcome:
    """How a goal ended."""

    succeeded: bool
    result: Any


class Caller:
    """An action client with one goal at a time, which fails if its server goes away."""

    def __init__(self, node: Node[Any], kind: Any, name: str) -> None:
        self._node = node
        self._kind = kind
        self._client = ActionClient(node, kind, name, callback_group=ReentrantCallbackGroup())
        self._name = node.resolve_topic_name(name)
        self._handle: Any = None
        self._cancel_asked = False
        self._awaited: Future | None = None
        self._known_servers: set[bytes] = set()
        self._sent_at = 0.0
        node.every(SERVER_CHECK_PERIOD, self._check_server)

    @property
    def ready(self) -> bool:
        """Whether the server is there."""
        return bool(self._client.server_is_ready())

    async def call(
        self, request: Any, on_feedback: Callable[[Any], None] | None = None
    ) -> GoalOutcome:
        """Send a goal and wait for its end."""
        relay = (lambda message: on_feedback(message.feedback)) if on_feedback else None
        lost = f"the server of {self._name} has died, frozen or restarted"
        self._known_servers = self._servers()
        self._sent_at = self._node.now()
        self._cancel_asked = False
        handle = await self._answer(self._client.send_goal_async(request, relay))
        if handle is None or not handle.accepted:
            return self._failure(lost if handle is None else "rejected")
        self._handle = handle
        if self._cancel_asked:
            self.cancel()
        response = await self._answer(handle.get_result_async())
        self._handle = None
        if response is None or response.status == GoalStatus.STATUS_UNKNOWN:
            return self._failure(lost)
        return GoalOutcome(response.status == GoalStatus.STATUS_SUCCEEDED, response.result)

    def cancel(self) -> None:
        """Ask the server to end any goal under way, as soon as it has accepted that."""
        self._cancel_asked = True
        if self._handle:
            self._handle.cancel_goal_async()
            self._node.wake()

    def _failure(self, reason: str) -> GoalOutcome:
        return GoalOutcome(succeeded=False, result=self._kind.Result(reason=reason))

    async def _answer(self, future: Future) -> Any:
        """Wait for the server's answer; None if it will never come."""
        self._awaited = future
        self._node.wake()
        return await future

    def _servers(self) -> set[bytes]:
        publishers = self._node.get_publishers_info_by_topic(f"{self._name}/_action/status")
        return {bytes(publisher.endpoint_gid) for publisher in publishers}

    def _check_server(self) -> None:
        """Stop waiting once the server has gone, been replaced, or left a goal unanswered."""
        if self._awaited is None or self._awaited.done():
            return
        unanswered = not self._handle and self._node.now() > self._sent_at + ACCEPTANCE_TIMEOUT_S
        if unanswered or not self.ready or self._servers() - self._known_servers:
            self.cancel()
            self._awaited.set_result(None)
            self._node.wake()
