"""The time and the timers of nodes that share a process in a running graph."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from eyehand_core.robot.state import TICK

# Between two `/clock` messages a free clock runs on by the wall clock, to just short of the next.
LONGEST_RUN_ON_S = 0.999 * TICK
# On a free clock, timers are due this long after a tick, when its command has left.
TIMER_PHASE_S = 0.7 * TICK
ROUNDING_S = 1e-6


@dataclass
class _Timer:
    period: float
    callback: Callable[[], None]
    phase: float
    due: float = -math.inf


class GroupClock:
    """The wall clock or, if `simulated`, `/clock`. A timer skips the periods that it has missed."""

    def __init__(self, *, simulated: bool, free: bool) -> None:
        self.simulated = simulated
        self.tick_time = 0.0
        """What the last `/clock` said."""
        self._longest_run_on = LONGEST_RUN_ON_S if free else 0.0
        self._phase = TIMER_PHASE_S if free else 0.0
        self._ticked_at = math.inf
        self._timers: list[_Timer] = []
        self._next_due = -math.inf

    @property
    def _awaits_first_tick(self) -> bool:
        return self.simulated and math.isinf(self._ticked_at)

    def now(self) -> float:
        """Return the time in seconds."""
        if not self.simulated:
            return time.time()
        return self.tick_time + min(max(time.time() - self._ticked_at, 0.0), self._longest_run_on)

    def tick(self, tick_time: float, received_at: float) -> None:
        """Take a `/clock` message, and the time of the wall clock at which it came."""
        self.tick_time = tick_time
        self._ticked_at = received_at

    def every(self, period: float, callback: Callable[[], None]) -> None:
        """Add a timer. Each is a tick behind the last, so that slow ones never come all at once."""
        phase = self._phase + TICK * len(self._timers)
        self._timers.append(_Timer(period, callback, phase))
        self._next_due = -math.inf

    def restart_timers(self) -> None:
        """Count every period from now, as after a jump back."""
        for timer in self._timers:
            timer.due = -math.inf
        self._next_due = -math.inf

    def until_next_timer(self) -> float:
        """Return the seconds of the wall clock; infinite if a `/clock` must come first."""
        if self._awaits_first_tick:
            return math.inf
        if self.simulated and self._next_due > self.tick_time + self._longest_run_on:
            return math.inf
        return self._next_due - self.now()

    def fire_timers(self) -> None:
        """Call the timers that are due. None is until a whole period after the clock's start."""
        now = self.now() + ROUNDING_S
        if now < self._next_due or self._awaits_first_tick:
            return
        for timer in self._timers:
            if timer.due <= now:
                has_started = math.isfinite(timer.due)
                periods = math.floor((now - timer.phase) / timer.period) + 1
                timer.due = timer.phase + periods * timer.period
                if has_started:
                    timer.callback()
                else:
                    timer.due += timer.period
        self._next_due = min((timer.due for timer in self._timers), default=math.inf)
