"""Does what an operator would: waits for the graph, arms the guard and sends the task's goals."""

import json
from dataclasses import dataclass
from typing import Any, NamedTuple

import eyehand_msgs.action
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.task import Task
from std_srvs.srv import SetBool

from eyehand_core.guard.trajectory import TAKE_OVER_TIME
from eyehand_core.ros.actions import Caller, GoalOutcome
from eyehand_core.ros.base import OK, RELIABLE, WARN, Node, Wiring
from eyehand_core.ros.process import spin

# Seconds between looks at whether the graph is ready.
POLL_PERIOD = 0.1
# Seconds between requests to a guard that refuses to arm.
RETRY_PERIOD = 0.5


@dataclass(frozen=True)
class AutostartSettings:
    """The node's parameters, which a graph fills in."""

    nodes: tuple[str, ...] = ("safety_guard",)
    """The nodes that must have reported on `diagnostics` before the guard is armed."""
    goals: str = "[]"
    """A JSON list of objects with `action`, `type` and `fields`."""


class _PlannedGoal(NamedTuple):
    action: str
    caller: Caller
    request: Any


class Autostart(Node[AutostartSettings]):
    """Sends each goal when the one before has succeeded. `outcomes` holds how they ended."""

    Parameters = AutostartSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self.outcomes: dict[str, GoalOutcome] = {}
        self.refusal = ""
        """Why the guard would not arm, for as long as it will not."""
        self._goals: list[_PlannedGoal] = []
        for goal in json.loads(self.settings.goals):
            kind = getattr(eyehand_msgs.action, goal["type"])
            caller = Caller(self, kind, goal["action"])
            self._goals.append(_PlannedGoal(goal["action"], caller, kind.Goal(**goal["fields"])))
        self._silent = set(self.settings.nodes)
        self._cancelled = False
        self._task: Task[Any] | None = None
        self._arm = self.create_client(SetBool, "safety_guard/arm")
        self.subscribe(DiagnosticArray, "diagnostics", self._on_diagnostics, RELIABLE)
        self.every(POLL_PERIOD, self._start_when_ready)

    @property
    def finished(self) -> bool:
        """Whether there were goals, and none is left to send or wait for."""
        return bool(self._goals and self._task and self._task.done())

    @property
    def busy(self) -> bool:
        """Whether the guard is being armed, or a goal is under way."""
        return bool(self._task and not self._task.done())

    @property
    def awaited(self) -> list[str]:
        """The nodes, the service and the actions that must still appear before it can start."""
        if self._task:
            return []
        if self._silent:
            return sorted(self._silent)
        service = [] if self._arm.service_is_ready() else [self._arm.srv_name]
        return service + [goal.action for goal in self._goals if not goal.caller.ready]

    def cancel(self) -> None:
        """Cancel the goal under way, and send no more."""
        self._cancelled = True
        for goal in self._goals:
            goal.caller.cancel()

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        self._silent -= {status.name for status in message.status}

    def _start_when_ready(self) -> None:
        if not self._task and not self.awaited:
            self._task = self.executor.create_task(self._operate)
            self.wake()

    async def _operate(self) -> None:
        while not self._cancelled and not await self._try_arming():
            await self.sleep(RETRY_PERIOD)
        await self.sleep(TAKE_OVER_TIME)
        for name, caller, request in self._goals:
            if self._cancelled:
                return
            outcome = await caller.call(request)
            self.outcomes[name] = outcome
            if not outcome.succeeded:
                self.report(name, OK if self._cancelled else WARN, outcome.result.reason)
                return

    async def _try_arming(self) -> bool:
        answer = self._arm.call_async(SetBool.Request(data=True))
        self.wake()
        response = await answer
        self.refusal = "" if response.success else response.message
        self.report("arming", OK if response.success else WARN, response.message)
        return bool(response.success)


def main() -> None:
    """Run the node."""
    spin(Autostart)
