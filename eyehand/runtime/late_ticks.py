"""Counts the ticks whose command came late, and whose fault that was, by the wall clock."""

from collections import Counter, deque
from collections.abc import Collection
from dataclasses import dataclass, field

from eyehand.runtime.overruns import Overrun
from eyehand_core.robot.state import TICK

# A tick is judged this many later, when a process that it found busy has said so.
TICKS_UNTIL_JUDGED = 100
KEPT_OVERRUNS = 1000
UNEXPLAINED = "unexplained"


@dataclass
class _Tick:
    number: int
    left_at: float
    unanswered: set[str] = field(default_factory=set)
    """The command topics that have yet to answer it in time."""
    counts: bool = False


class LateTicks:
    """A tick is late unless each controller has its command within 10 ms of the joint state."""

    def __init__(self) -> None:
        self.ticks = 0
        self.causes: Counter[str] = Counter()
        """The late ticks, by the node that made them so."""
        self._recent: deque[_Tick] = deque()
        self._overruns: deque[Overrun] = deque(maxlen=KEPT_OVERRUNS)

    def on_joint_state(self, number: int, left_at: float, commanded: Collection[str]) -> None:
        """Note that a tick has begun, and on which topics a guard should answer it."""
        self._recent.append(_Tick(number, left_at, set(commanded), counts=bool(commanded)))
        if len(self._recent) > TICKS_UNTIL_JUDGED:
            self._judge(self._recent.popleft())

    def tick_at(self, moment: float) -> tuple[int, bool]:
        """Return the last tick that had begun at a moment, and whether that was within 10 ms."""
        for tick in reversed(self._recent):
            if tick.left_at <= moment:
                return tick.number, moment - tick.left_at <= TICK
        return 0, False

    def on_command(self, topic: str, number: int, received_at: float) -> None:
        """Note the arrival of the command that answers a tick."""
        for tick in reversed(self._recent):
            if tick.number == number and received_at - tick.left_at <= TICK:
                tick.unanswered.discard(topic)
            if tick.number <= number:
                return

    def on_overrun(self, overrun: Overrun) -> None:
        """Note what a group has said of itself."""
        self._overruns.append(overrun)

    def excuse_since(self, number: int) -> None:
        """Expect no answers from this tick on, as the guard has disarmed."""
        for tick in self._recent:
            tick.counts &= tick.number < number

    def judge_until(self, number: int) -> None:
        """Judge the ticks before this one without waiting any longer."""
        for tick in self._recent:
            if tick.number < number:
                self._judge(tick)

    def _judge(self, tick: _Tick) -> None:
        if tick.counts:
            tick.counts = False
            self.ticks += 1
            if tick.unanswered:
                self.causes[self._cause(tick)] += 1

    def _cause(self, tick: _Tick) -> str:
        """Return the node that was behind for the longest part of the tick."""
        shares: dict[str, float] = {UNEXPLAINED: 0.0}
        for start, end, cause in self._overruns:
            overlap = min(end, tick.left_at + TICK) - max(start, tick.left_at)
            if overlap > 0:
                shares[cause] = shares.get(cause, 0.0) + overlap
        return max(shares, key=shares.__getitem__)
