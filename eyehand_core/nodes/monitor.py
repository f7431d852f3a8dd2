"""The node that says when another has died or frozen, or keeps a different time."""

from collections import deque
from dataclasses import dataclass
from typing import Annotated

from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import Empty

from eyehand_core.robot.state import OTHER_CLOCK, TICK
from eyehand_core.ros.base import ERROR, OK, RELIABLE, Node, Wiring
from eyehand_core.ros.process import spin
from eyehand_core.ros.stamps import name_clocks, seconds
from eyehand_core.settings import within

GUARD = "safety_guard"
CHECK_PERIOD = 0.05
CLOCK_SAMPLES = 4
"""A message's age is its sender's clock error plus its delay. The least of so many is taken."""
CLOCK_SPACING = 0.5
"""Seconds between those samples, since the messages of one burst share their delay."""


@dataclass(frozen=True)
class MonitorSettings:
    """The node's parameters."""

    nodes: tuple[str, ...] = (GUARD,)
    """The nodes to watch, which a graph fills in."""
    guard_timeout: Annotated[float, within(0.06, 5.0, "s")] = 0.25
    """How long the guard's heartbeat, which comes 20 times a second, may be missing."""
    node_timeout: Annotated[float, within(1.0, 60.0, "s")] = 2.5
    """How long another node's diagnostics, which come once a second, may be missing."""
    start_timeout: Annotated[float, within(1.0, 900.0, "s")] = 60.0
    """How long a node may take to start."""
    clock_tolerance: Annotated[float, within(0.0001, 0.5, "s")] = 0.02
    """How far a node's stamps may differ from this node's clock."""


class Monitor(Node[MonitorSettings]):
    """Only reports: the robot's safety does not depend on it."""

    Parameters = MonitorSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        # A simulated clock reaches two nodes up to a tick apart.
        self._granularity = TICK if self.get_parameter("use_sim_time").value else 0.0
        self._silence = dict.fromkeys(self.settings.nodes, 0.0)
        self._heard: set[str] = set()
        self._has_heard_heartbeat = False
        """DDS may connect the guard's diagnostics well before its heartbeat."""
        self._ages: dict[str, deque[float]] = {}
        self._sampled_at: dict[str, float] = {}
        self.subscribe(DiagnosticArray, "diagnostics", self._on_diagnostics, RELIABLE)
        self.subscribe(Empty, f"{GUARD}/heartbeat", self._on_heartbeat)
        self.every(CHECK_PERIOD, self._check)

    def reset(self) -> None:
        """Forget the stamps."""
        self._ages = {}
        self._sampled_at = {}

    def _hear(self, name: str) -> None:
        if name in self._silence:
            self._silence[name] = 0.0
            self._heard.add(name)

    def _on_heartbeat(self, _: Empty) -> None:
        self._has_heard_heartbeat = True
        self._hear(GUARD)

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for name in self._silence.keys() & {status.name for status in message.status}:
            self._hear(name)
            now = self.now()
            stamp = seconds(message.header.stamp)
            # A simulated clock reads zero until it first ticks.
            if now and stamp and now >= self._sampled_at.get(name, 0.0) + CLOCK_SPACING:
                self._sampled_at[name] = now
                self._ages.setdefault(name, deque(maxlen=CLOCK_SAMPLES)).append(now - stamp)
                self._check_clock(name)

    def _check_clock(self, name: str) -> None:
        if len(self._ages[name]) < CLOCK_SAMPLES:
            return
        age = min(self._ages[name], key=abs)
        if abs(age) <= self.settings.clock_tolerance + self._granularity:
            level = OK
            finding = "agrees"
        elif abs(age) > OTHER_CLOCK:
            theirs, ours = name_clocks(self.now() - age, self.now())
            level = ERROR
            finding = f"is the {theirs}, but the monitor's is the {ours}; check use_sim_time"
        else:
            way = "ahead of" if age < 0 else "behind (or its messages are that late for)"
            level = ERROR
            finding = f"is {1e3 * abs(age):.0f} ms {way} the monitor's; synchronise the hosts"
        self.report(f"{name}'s clock", level, finding, age=round(age, 4))

    def _check(self) -> None:
        """Count periods, not time, so that a pause of the monitor itself accuses nobody."""
        for name in self._silence:
            self._silence[name] += CHECK_PERIOD
            timeout, finding = self._deadline(name)
            if self._silence[name] > timeout:
                self._conclude(name, ERROR, finding)
            elif name in self._heard:
                self._conclude(name, OK, "is alive")

    def _deadline(self, name: str) -> tuple[float, str]:
        """Return how long a node may be silent, and what a longer silence means."""
        if name not in self._heard:
            return self.settings.start_timeout, "has not started, or cannot be reached"
        if name == GUARD and self._has_heard_heartbeat:
            outcome = "the joints stop by its last trajectory, and force_watchdog zeroes a force"
            return self.settings.guard_timeout, f"is dead or frozen: {outcome}"
        return self.settings.node_timeout, "is dead, frozen or cut off"

    def _conclude(self, name: str, level: bytes, finding: str) -> None:
        if name not in self.statuses or self.statuses[name].message != finding:
            self.report(name, level, finding)


def main() -> None:
    """Run the node."""
    spin(Monitor)
