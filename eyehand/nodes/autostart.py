"""Does what an operator would: waits for the graph, arms, calibrates and sends the task's goals."""

import json
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import eyehand_msgs.action
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.task import Task
from std_msgs.msg import Bool, Float64
from std_srvs.srv import SetBool, Trigger

from eyehand.runtime.calibration_report import (
    MEASURE_DELAY,
    CalibrationReport,
    FoundValue,
    found_in,
)
from eyehand_core.guard.state_machine import TAKE_OVER_TIME
from eyehand_core.ros.actions import Caller, GoalOutcome
from eyehand_core.ros.base import LATCHED, OK, RELIABLE, WARN, Node, Wiring
from eyehand_core.ros.goal_log import from_plain
from eyehand_core.ros.process import spin

# Seconds between looks at whether the graph is ready.
POLL_PERIOD = 0.1
# Seconds between requests to a guard that refuses to arm.
RETRY_PERIOD = 0.5
# So many refusals are no cause for a warning, since DDS may still be connecting the nodes.
USUAL_REFUSALS = 2
# A guard that has measured for this long without arming has given up.
LONGEST_MEASUREMENT_S = 10.0
# A command delay beyond this is worth a person's attention.
LONG_DELAY_S = 0.045


@dataclass(frozen=True)
class AutostartSettings:
    """The node's parameters, which a graph fills in."""

    nodes: tuple[str, ...] = ("safety_guard",)
    """The nodes that must have reported on `diagnostics` before the guard is armed."""
    goals: str = "[]"
    """A JSON list of objects with `action`, `type` and `fields`."""
    calibrations: str = "[]"
    """Likewise, the goals to send before those. `calibrating` is true until they have ended."""
    measure_delay: bool = False
    """Whether the guard is to measure the command delay as it arms."""
    report_file: str = ""
    """Where to note each completed calibration, and what it found."""
    partners: tuple[str, ...] = ("",)
    """The namespaces of other robots, whose calibrations must end before the goals are sent."""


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
        self.accepted = False
        """Whether the guard has agreed to arm."""
        self.found: dict[str, tuple[FoundValue, ...]] = {}
        """What each calibration that has succeeded found."""
        self.calibration_fault = ""
        """Which calibration failed and why. No goal is sent after that."""
        self.calibration_time = 0.0
        """The seconds that the calibrations have taken."""
        self._calibrations = self._planned(self.settings.calibrations)
        self._goals = self._planned(self.settings.goals)
        self._silent = set(self.settings.nodes)
        self._cancelled = False
        self._task: Task[Any] | None = None
        self._armed = False
        self._refusals = 0
        self._command_delay = 0.0
        self._calibrating = self.advertise(Bool, "calibrating", LATCHED)
        if self._calibrations or self.settings.measure_delay:
            self._calibrating.publish(Bool(data=True))
        self._busy_partners: set[str] = set()
        for partner in filter(None, self.settings.partners):
            note = partial(self._on_partner, partner)
            self.subscribe(Bool, f"/{partner}/calibrating", note, LATCHED)
        self._arm: Any
        self._arming_request: Any
        if self.settings.measure_delay:
            self._arm = self.create_client(Trigger, f"safety_guard/{MEASURE_DELAY}")
            self._arming_request = Trigger.Request()
            self.subscribe(Bool, "safety_guard/armed", self._on_armed, LATCHED)
            self.subscribe(Float64, "safety_guard/command_delay", self._on_delay, LATCHED)
        else:
            self._arm = self.create_client(SetBool, "safety_guard/arm")
            self._arming_request = SetBool.Request(data=True)
        self.subscribe(DiagnosticArray, "diagnostics", self._on_diagnostics, RELIABLE)
        self.every(POLL_PERIOD, self._start_when_ready)

    @property
    def finished(self) -> bool:
        """Whether a calibration has failed, or there were goals and none is left."""
        return bool(self.calibration_fault or (self._goals and self.done))

    @property
    def done(self) -> bool:
        """Whether it has nothing left to do."""
        return bool(self._task and self._task.done())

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
        goals = self._calibrations + self._goals
        return service + [goal.action for goal in goals if not goal.caller.ready]

    def cancel(self) -> None:
        """Cancel the goal under way, and send no more."""
        self._cancelled = True
        for goal in self._calibrations + self._goals:
            goal.caller.cancel()

    def _planned(self, listed: str) -> list[_PlannedGoal]:
        planned = []
        for goal in json.loads(listed):
            kind = getattr(eyehand_msgs.action, goal["type"])
            caller = Caller(self, kind, goal["action"])
            request = from_plain(kind.Goal, goal["fields"])
            planned.append(_PlannedGoal(goal["action"], caller, request))
        return planned

    def _on_armed(self, message: Bool) -> None:
        self._armed = message.data

    def _on_partner(self, partner: str, calibrating: Bool) -> None:
        if calibrating.data:
            self._busy_partners.add(partner)
        else:
            self._busy_partners.discard(partner)

    def _on_delay(self, message: Float64) -> None:
        self._command_delay = message.data

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        self._silent -= {status.name for status in message.status}

    def _start_when_ready(self) -> None:
        if not self._task and not self.awaited:
            self._task = self.executor.create_task(self._operate)
            self.wake()

    async def _operate(self) -> None:
        while not self._cancelled and not await self._try_arming():
            await self.sleep(RETRY_PERIOD)
        started = self.now()
        calibrated = await self._calibrate()
        self.calibration_time = self.now() - started
        if not calibrated:
            return
        if self.found:
            self._calibrating.publish(Bool(data=False))
        await self.until(lambda: self._cancelled or not self._busy_partners)
        for goal in self._goals:
            if not await self._send(goal):
                return

    async def _calibrate(self) -> bool:
        """Wait until the joints' owners have taken over, and run the calibrations."""
        if self.settings.measure_delay and not await self._await_delay():
            return False
        await self.sleep(TAKE_OVER_TIME)
        for goal in self._calibrations:
            if not await self._send(goal):
                if not self._cancelled:
                    reason = self.outcomes[goal.action].result.reason
                    self.calibration_fault = f"{goal.action} failed: {reason}"
                return False
            self._note(goal.action, found_in(self.outcomes[goal.action].result))
        return True

    async def _await_delay(self) -> bool:
        deadline = self.now() + LONGEST_MEASUREMENT_S
        await self.until(lambda: self._armed or self._cancelled or self.now() > deadline)
        if self._cancelled:
            return False
        if not self._armed:
            self.calibration_fault = f"{MEASURE_DELAY} failed: see the guard's diagnostics"
            self.report(MEASURE_DELAY, WARN, self.calibration_fault)
            return False
        await self.sleep(POLL_PERIOD)  # The delay comes on a topic of its own.
        delay = round(self._command_delay, 4)
        advice = "look for a slow link or a filter in the driver" if delay > LONG_DELAY_S else ""
        self._note(MEASURE_DELAY, (FoundValue("command delay", delay, None, "s", advice),))
        return True

    def _note(self, action: str, found: tuple[FoundValue, ...]) -> None:
        self.found[action] = found
        if self.settings.report_file:
            path = Path(self.settings.report_file)
            CalibrationReport.load(path).adding({action: found}).save(path)

    async def _send(self, goal: _PlannedGoal) -> bool:
        """Send a goal, and return whether it has succeeded."""
        if self._cancelled:
            return False
        outcome = await goal.caller.call(goal.request)
        self.outcomes[goal.action] = outcome
        if not outcome.succeeded:
            self.report(goal.action, OK if self._cancelled else WARN, outcome.result.reason)
        return outcome.succeeded

    async def _try_arming(self) -> bool:
        answer = self._arm.call_async(self._arming_request)
        self.wake()
        response = await answer
        self.refusal = "" if response.success else response.message
        self._refusals = 0 if response.success else self._refusals + 1
        self.report("arming", WARN if self._refusals > USUAL_REFUSALS else OK, response.message)
        self.accepted = bool(response.success)
        return self.accepted


def main() -> None:
    """Run the node."""
    spin(Autostart)
