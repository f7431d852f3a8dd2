"""What a task's node knows of the guard: whether it is alive, armed and not stopped."""

import time
from collections.abc import Awaitable, Callable
from typing import Any

from std_msgs.msg import Bool, Empty, Float64

from eyehand_core.robot.state import TICK
from eyehand_core.ros.actions import ActiveGoal
from eyehand_core.ros.base import LATCHED, Node

HEARTBEAT_PERIOD = 0.05
"""Seconds between the heartbeats of the guard, and of the force watchdog."""
GUARD_DEAD_AFTER_BEATS = 5
DISCOVERY_TIME = 5.0
"""Seconds after a node's start within which DDS has connected it to a running guard."""

Execute = Callable[[ActiveGoal], Awaitable[Any]]


class Heartbeat:
    """Listens to another node's `~/heartbeat`.

    It counts the periods of its own timer, not seconds, so that a pause of the listening node
    accuses nobody.
    """

    def __init__(
        self,
        node: Node[Any],
        sender: str,
        dead_after_beats: int,
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        self.beats = 0
        """How many have been heard."""
        self._missed = 0
        self._dead_after_beats = dead_after_beats
        self._on_change = on_change
        node.subscribe(Empty, f"{sender}/heartbeat", self._on_beat)
        node.every(HEARTBEAT_PERIOD, self._on_period)

    @property
    def lost(self) -> bool:
        """Whether it was heard once, and is no longer."""
        return self.beats > 0 and self._missed > self._dead_after_beats

    def _on_beat(self, _: Empty) -> None:
        was_lost = self.lost
        self.beats += 1
        self._missed = 0
        if was_lost:
            self._on_change()

    def _on_period(self) -> None:
        was_lost = self.lost
        self._missed += 1
        if self.lost and not was_lost:
            self._on_change()


class GuardLink:
    """Calls `on_enabled` with whether the task may move, whenever the guard's state changes."""

    def __init__(
        self, node: Node[Any], on_enabled: Callable[[bool], None] = lambda _: None
    ) -> None:
        self.command_delay = TICK
        """Seconds from a joint sample until the reference that answers it takes effect."""
        self._node = node
        self._on_enabled = on_enabled
        self._armed: bool | None = None
        """None until the guard has said."""
        self._stopped = False
        self._connected_by = time.monotonic() + (0.0 if node.in_lock_step else DISCOVERY_TIME)
        self._heartbeat = Heartbeat(node, "safety_guard", GUARD_DEAD_AFTER_BEATS, self._tell)
        node.subscribe(Bool, "safety_guard/armed", self._on_armed, LATCHED)
        node.subscribe(Bool, "safety_guard/stopped", self._on_stopped, LATCHED)
        node.subscribe(Float64, "safety_guard/command_delay", self._on_command_delay, LATCHED)

    @property
    def armed(self) -> bool:
        """Whether the guard is alive and commands the robot. It may be stopped all the same."""
        return bool(self._armed) and not self._heartbeat.lost

    @property
    def refusal(self) -> str:
        """Why the task may not move, or nothing if it may."""
        if self._heartbeat.lost:
            return "the guard is dead or frozen: safety_guard's heartbeat has stopped"
        if self._stopped:
            return "the guard has stopped the robot"
        if self._armed is None:
            return "the guard is not running"
        return "" if self._armed else "the guard is not armed"

    def supervise(self, execute: Execute, code: int) -> Execute:
        """Return `execute`, whose failures get `code` and name the guard if that has died.

        When the guard dies, the tool leaves its path before the heartbeat is missed. So the result
        of a failed goal waits for the next beat.
        """

        async def supervised(goal: ActiveGoal) -> Any:
            await self._node.until(self._has_had_time_to_connect)
            result = await execute(goal)
            beats = self._heartbeat.beats
            if result.code and beats and not goal.cancelled:
                await self._node.until(
                    lambda: self._heartbeat.beats > beats or self._heartbeat.lost
                )
                if self._heartbeat.lost:
                    result.code = code
                    result.reason = self.refusal
            return result

        return supervised

    def _has_had_time_to_connect(self) -> bool:
        """A goal may come from a caller that has found the guard, and armed it, before we have."""
        return self._armed is not None or time.monotonic() >= self._connected_by

    def _on_armed(self, message: Bool) -> None:
        self._armed = message.data
        self._tell()

    def _on_stopped(self, message: Bool) -> None:
        if message.data != self._stopped:
            self._stopped = message.data
            self._tell()

    def _on_command_delay(self, message: Float64) -> None:
        self.command_delay = message.data

    def _tell(self) -> None:
        self._on_enabled(not self.refusal)
