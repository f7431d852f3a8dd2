"""Does again what an operator did: arms and stops the guard, sends goals and cancels them."""

from collections import deque
from functools import partial
from typing import Any

import eyehand_msgs.action
from std_srvs.srv import SetBool

from eyehand.runtime.graph import StartingGoal
from eyehand_core.robot.state import TICK
from eyehand_core.ros.actions import Caller
from eyehand_core.ros.base import Node, NoSettings, Wiring
from eyehand_core.ros.goal_log import from_plain


class StandIn(Node[NoSettings]):
    """What cannot be done at its recorded time is done as soon as it can."""

    Parameters = NoSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self.refusal = ""
        """Why the guard would not arm, for as long as it will not."""
        self._switches = {
            name: self.create_client(SetBool, f"safety_guard/{name}") for name in ("stop", "arm")
        }
        self._wishes: dict[str, bool] = {}
        self._asking = self._armed = False
        self._queue: deque[tuple[StartingGoal, Any]] = deque()
        self._idle: list[tuple[str, Caller]] = []
        self._busy: list[tuple[str, Caller]] = []
        self.every(TICK, self.act)

    def switch(self, service: str, *, on: bool) -> None:
        """Set the guard's `arm` or its `stop`."""
        self._wishes[service] = on

    def send(self, goal: StartingGoal) -> None:
        """Send a goal once the guard is armed and those of other actions have ended."""
        request = from_plain(getattr(eyehand_msgs.action, goal.type).Goal, goal.fields)
        self._queue.append((goal, request))

    def cancel(self, action: str) -> None:
        """Cancel an action's goals, those not yet sent too."""
        self._queue = deque(entry for entry in self._queue if entry[0].action != action)
        for name, caller in self._busy:
            if name == action:
                caller.cancel()

    def act(self) -> None:
        """Do what is waiting, if it can be done."""
        if self._wishes:
            if not self._asking and all(c.service_is_ready() for c in self._switches.values()):
                self._asking = True
                self._start(self._ask)
        elif self._armed and self._queue:
            goal, request = self._queue[0]
            line = self._line(goal)
            if line[1].ready and all(name == goal.action for name, _ in self._busy):
                self._queue.popleft()
                self._idle.remove(line)
                self._busy.append(line)
                self._start(partial(self._pursue, line, request))

    def _line(self, goal: StartingGoal) -> tuple[str, Caller]:
        """Return an idle caller: a goal that replaces another overlaps with it."""
        if not any(name == goal.action for name, _ in self._idle):
            kind = getattr(eyehand_msgs.action, goal.type)
            self._idle.append((goal.action, Caller(self, kind, goal.action)))
        return next(line for line in self._idle if line[0] == goal.action)

    def _start(self, work: Any) -> None:
        self.executor.create_task(work())
        self.wake()

    async def _ask(self) -> None:
        for service, wish in list(self._wishes.items()):
            answer = self._switches[service].call_async(SetBool.Request(data=wish))
            self.wake()
            response = await answer
            if response.success and self._wishes[service] == wish:
                del self._wishes[service]
            if service == "arm":
                self._armed = wish and response.success
                self.refusal = "" if response.success else response.message
        self._asking = False

    async def _pursue(self, line: tuple[str, Caller], request: Any) -> None:
        await line[1].call(request)
        self._busy.remove(line)
        self._idle.append(line)
