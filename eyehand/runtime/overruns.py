"""Which node of a group has held the others up."""

import time
from collections.abc import Collection
from typing import Any, NamedTuple

from eyehand_core.robot.state import TICK
from eyehand_core.ros.base import OK, WARN, Node

# Where a group tells a free-running simulator of each overrun, as a `TimeReference` from the
# header's stamp to `time_ref`, on the wall clock.
OVERRUNS = "/clock/_overruns"
# Work that ends this long after its message came may be what made a tick late.
NOTABLE_S = 0.25 * TICK
# A process that had the processor for less than this share of an overrun was kept waiting.
LEAST_RUNNING_SHARE = 0.5


class Overrun(NamedTuple):
    """A stretch of the wall clock for which a process was behind, and whom to blame."""

    start: float
    end: float
    cause: str


class OverrunWatch:
    """Call `begin` and `end` around each bout of work, and `report` now and then."""

    def __init__(self, nodes: Collection[Node[Any]]) -> None:
        self._nodes = list(nodes)
        self._busy_times: list[float] = []
        self._processor_time = 0.0
        self._ended_at = time.time()
        self._longest: dict[Node[Any], Overrun] = {}
        """Each node's longest overrun of more than a tick, since the last report."""

    def begin(self) -> None:
        """Note how much each node has worked so far."""
        self._busy_times = [node.busy_time for node in self._nodes]
        self._processor_time = time.thread_time()

    def end(self, due_at: float) -> Overrun | None:
        """Return the overrun, if the work that was due at this time of the wall clock was one."""
        start = max(due_at, self._ended_at)
        self._ended_at = time.time()
        duration = self._ended_at - start
        if duration < NOTABLE_S:
            return None
        before = dict(zip(self._nodes, self._busy_times, strict=True))
        node = max(self._nodes, key=lambda each: each.busy_time - before[each])
        cause = node.get_fully_qualified_name().lstrip("/")
        if time.thread_time() - self._processor_time < LEAST_RUNNING_SHARE * duration:
            cause += " (waiting for a processor)"
        overrun = Overrun(start, self._ended_at, cause)
        longest = self._longest.get(node)
        if duration > (longest.end - longest.start if longest else TICK):
            self._longest[node] = overrun
        return overrun

    def report(self) -> None:
        """Set each node's diagnostic `timing`."""
        for node in self._nodes:
            overrun = self._longest.pop(node, None)
            if overrun:
                milliseconds = 1e3 * (overrun.end - overrun.start)
                finding = f"{overrun.cause} held up its process for {milliseconds:.0f} ms"
                node.report("timing", WARN, finding)
            elif "timing" in node.statuses:
                node.report("timing", OK, "within a tick")
