"""Timing a step by the CPU time of its thread, which other load on the machine disturbs least."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

WARM_UP_CALLS = 20


@dataclass(frozen=True)
class Timing:
    """One row of `eyehand bench`, in milliseconds."""

    work: str
    calls: int
    median_ms: float
    p99_ms: float
    note: str = ""


@dataclass
class Stopwatch:
    """Collects the time of each call of the functions that it wraps."""

    seconds: list[float] = field(default_factory=list)

    def wrap(self, function: Callable[..., Any]) -> Callable[..., Any]:
        """Return `function`, timed."""

        def timed(*arguments: Any, **keywords: Any) -> Any:
            started = time.thread_time()
            result = function(*arguments, **keywords)
            self.seconds.append(time.thread_time() - started)
            return result

        return timed

    def timing(self, work: str, note: str = "") -> Timing:
        """Summarise the calls after the warm-up."""
        warm = self.seconds[WARM_UP_CALLS:]
        median, p99 = (1e3 * np.percentile(warm, [50, 99])).tolist()
        return Timing(work, len(warm), median, p99, note)
