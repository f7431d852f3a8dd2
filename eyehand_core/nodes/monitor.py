"""The node that says when another has died or frozen, or keeps a different time."""

from collections import deque
from dataclasses import dataclass

from diagnostic_msgs.msg import DiagnosticArray
from std_msgs.msg import Empty

from eyehand_core.robot.state import OTHER_CLOCK, TICK
from eyehand_core.ros.base import ERROR, OK, RELIABLE, Node, Wiring
from eyehand_core.ros.convert import seconds
from eyehand_core.ros.process import spin
from eyehand_core.settings import Positive

GUARD = "safety_guard"
CHECK_PERIOD = 0.05
# A message's age is its sender's clock error plus its delay, which is least for one of so many.
CLOCK_SAMPLES = 4
CLOCK_SPACING = 0.5  # s; the messages of one burst share their delay


@dataclass(frozen=True)
class MonitorSettings:
    """The node's parameters."""

    nodes: tuple[str, ...] = (GUARD,)
    """The nodes to watch, which a graph fills in."""
    guard_timeout: Positive = 0.25
    """Seconds without the guard's heartbeat, which comes 20 times a second."""
    node_timeout: Positive = 2.5
    """Seconds without another node's diagnostics, which come once a second."""
    start_timeout: Positive = 60.0
    """Seconds that a node may take to start."""
    clock_tolerance: Positive = 0.02
    """Seconds by which a node's stamps may differ from this node's clock."""


class Monitor(Node[MonitorSettings]):
    """Only reports: the robot's safety does not depend on it."""

    Parameters = MonitorSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        # A simulated clock reaches two nodes up to a tick apart.
        self._granularity = TICK if self.get_parameter("use_sim_time").value else 0.0
        self._silence = dict.fromkeys(self.settings.nodes, 0.0)
        self._heard: set[str] = set()
        self._ages: dict[str, deque[float]] = {}
        self._sampled_at: dict[str, float] = {}
        self.subscribe(DiagnosticArray, "diagnostics", self._on_diagnostics, RELIABLE)
        self.subscribe(Empty, f"{GUARD}/heartbeat", lambda _: self._hear(GUARD))
        self.every(CHECK_PERIOD, self._check)

    def reset(self) -> None:
        """Forget the stamps."""
        self._ages, self._sampled_at = {}, {}

    def _hear(self, name: str) -> None:
        if name in self._silence:
            self._silence[name] = 0.0
            self._heard.add(name)

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        for name in self._silence.keys() & {status.name for status in message.status}:
            self._hear(name)
            now, stamp = self.now(), seconds(message.header.stamp)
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
            level, finding = OK, "agrees"
        elif abs(age) > OTHER_CLOCK:
            clocks = "wall clock", "simulated clock"
            theirs, ours = clocks if age < 0 else clocks[::-1]
            level = ERROR
            finding = f"is the {theirs}, but the monitor's is the {ours}; check use_sim_time"
        else:
            way = "ahead of" if age < 0 else "behind (or its messages are that late for)"
            level = ERROR
            finding = f"is {1e3 * abs(age):.0f} ms {way} the monitor's; synchronise the hosts"
        self.report(f"{name}'s clock", level, finding, age=round(age, 4))

    def _check(self) -> None:
        """Count periods, not time, so that a pause of the monitor itself accuses nobody."""
        settings = self.settings
        for name in self._silence:
            self._silence[name] += CHECK_PERIOD
            if name not in self._heard:
                timeout, finding = settings.start_timeout, "has not started, or cannot be reached"
            elif name == GUARD:
                timeout = settings.guard_timeout
                finding = (
                    "is dead or frozen: the joints stop by its last trajectory, but a "
                    "force-driven robot keeps its last force"
                )
            else:
                timeout, finding = settings.node_timeout, "is dead, frozen or cut off"
            if self._silence[name] > timeout:
                self._conclude(name, ERROR, finding)
            elif name in self._heard:
                self._conclude(name, OK, "is alive")

    def _conclude(self, name: str, level: bytes, finding: str) -> None:
        if name not in self.statuses or self.statuses[name].message != finding:
            self.report(name, level, finding)


def main() -> None:
    """Run the node."""
    spin(Monitor)
