"""Does again what an operator did: arms and stops the guard, sends goals and cancels them."""

from collections import deque
from collections.abc import Coroutine
from typing import Any, NamedTuple

import eyehand_msgs.action
from std_srvs.srv import SetBool

from eyehand.runtime.graph import StartingGoal
from eyehand_core.robot.state import TICK
from eyehand_core.ros.actions import Caller
from eyehand_core.ros.base import Node, NoSettings, Wiring
from eyehand_core.ros.goal_log import from_plain


class _WaitingGoal(NamedTuple):
    goal: StartingGoal
    request: Any


class _Client(NamedTuple):
    action: str
    caller: Caller


class OperatorNode(Node[NoSettings]):
    """What cannot be done at its recorded time is done as soon as it can."""

    Parameters = NoSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self.refusal = ""
        """Why the guard would not arm, for as long as it will not."""
        self._switches = {
            name: self.create_client(SetBool, f"safety_guard/{name}") for name in ("stop", "arm")
        }
        self._unsent_switches: dict[str, bool] = {}
        self._switching = False
        self._armed = False
        self._waiting: deque[_WaitingGoal] = deque()
        self._idle: list[_Client] = []
        self._busy: list[_Client] = []
        self.every(TICK, self.act)

    def switch(self, service: str, *, on: bool) -> None:
        """Set the guard's `arm` or its `stop`."""
        self._unsent_switches[service] = on

    def send(self, goal: StartingGoal) -> None:
        """Send a goal once the guard is armed and those of other actions have ended."""
        request = from_plain(getattr(eyehand_msgs.action, goal.type).Goal, goal.fields)
        self._waiting.append(_WaitingGoal(goal, request))

    def cancel(self, action: str) -> None:
        """Cancel an action's goals, those not yet sent too."""
        self._waiting = deque(each for each in self._waiting if each.goal.action != action)
        for client in self._busy:
            if client.action == action:
                client.caller.cancel()

    def act(self) -> None:
        """Do what is waiting, if it can be done. The guard's switches go before any goal."""
        if self._unsent_switches:
            ready = all(service.service_is_ready() for service in self._switches.values())
            if ready and not self._switching:
                self._switching = True
                self._start(self._send_switches())
        elif self._armed and self._waiting:
            self._try_next_goal()

    def _try_next_goal(self) -> None:
        goal, request = self._waiting[0]
        client = self._idle_client(goal)
        if client.caller.ready and all(busy.action == goal.action for busy in self._busy):
            self._waiting.popleft()
            self._idle.remove(client)
            self._busy.append(client)
            self._start(self._await_result(client, request))

    def _idle_client(self, goal: StartingGoal) -> _Client:
        """An action may need several, since a goal that replaces another overlaps with it."""
        for client in self._idle:
            if client.action == goal.action:
                return client
        kind = getattr(eyehand_msgs.action, goal.type)
        client = _Client(goal.action, Caller(self, kind, goal.action))
        self._idle.append(client)
        return client

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        self.executor.create_task(work)
        self.wake()

    async def _send_switches(self) -> None:
        for service, on in list(self._unsent_switches.items()):
            answer = self._switches[service].call_async(SetBool.Request(data=on))
            self.wake()
            response = await answer
            if response.success and self._unsent_switches[service] == on:
                del self._unsent_switches[service]
            if service == "arm":
                self._armed = on and response.success
                self.refusal = "" if response.success else response.message
        self._switching = False

    async def _await_result(self, client: _Client, request: Any) -> None:
        await client.caller.call(request)
        self._busy.remove(client)
        self._idle.append(client)
