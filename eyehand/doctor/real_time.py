"""Checks of what the system offers a control loop."""

import os
import platform
import time
from collections.abc import Iterator
from pathlib import Path

from eyehand.doctor.findings import Finding, note, ok
from eyehand_core.scheduling import HIGHEST_PRIORITY, HOW_TO_PERMIT, may_take_priority

ISOLATED = Path("/sys/devices/system/cpu/isolated")
LOOP_PERIOD_S = 0.01
LOOP_TURNS = 30
# A tick has room for this much lateness beside its work.
TOLERABLE_LATENESS_S = 0.002


def check_real_time() -> Iterator[Finding]:
    """Yield findings on priority, processors, and how punctually a loop wakes."""
    if may_take_priority(HIGHEST_PRIORITY):
        yield ok("priority", f"priority:= may be up to {HIGHEST_PRIORITY}")
    else:
        yield note("priority", f"priority:={HIGHEST_PRIORITY} is not permitted", HOW_TO_PERMIT)

    usable = ", ".join(map(str, sorted(os.sched_getaffinity(0))))
    isolated = ISOLATED.read_text().strip() if ISOLATED.exists() else ""
    kernel = "a real-time" if "PREEMPT_RT" in platform.version() else "an ordinary"
    yield ok("processors", f"cpus:= may name {usable}; isolated: {isolated or 'none'}")

    lateness = max(_oversleep() for _ in range(LOOP_TURNS))
    found = f"a bare 100 Hz loop was up to {1e3 * lateness:.1f} ms late, on {kernel} kernel"
    if lateness <= TOLERABLE_LATENESS_S:
        yield ok("wake-up", found)
    else:
        yield note("wake-up", found, "stop other work, or launch with priority:=40")


def _oversleep() -> float:
    started = time.monotonic()
    time.sleep(LOOP_PERIOD_S)
    return time.monotonic() - started - LOOP_PERIOD_S
