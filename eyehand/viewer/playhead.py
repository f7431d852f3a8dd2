"""Where a playback stands, and how its buttons move it. Time is an argument."""

from collections.abc import Iterable
from dataclasses import dataclass

# Within this long after a mark, "previous" means the mark before it.
PREVIOUS_SKIPS_WITHIN_S = 0.3
AT_MARK_WITHIN_S = 1e-3


@dataclass
class Playhead:
    """`time` lies between zero and `duration`, which grows while a bag is read or a run goes on."""

    time: float = 0.0
    duration: float = 0.0
    speed: float = 1.0
    playing: bool = True
    live: bool = False
    """Whether to stay at the newest frame."""

    def advance(self, elapsed: float, duration: float, *, complete: bool) -> None:
        """Let some wall-clock time pass. Playing stops at the end of a run that is `complete`."""
        self.duration = duration
        if self.playing:
            self.time = duration if self.live else min(self.time + self.speed * elapsed, duration)
            self.playing = not (complete and self.time == duration)

    def seek(self, time: float, *, playing: bool) -> None:
        """Go to a time."""
        self.time = min(max(time, 0.0), self.duration)
        self.playing = playing
        self.live = False

    def toggle(self) -> None:
        """Pause, or play on; from the end, play again."""
        ended = self.time == self.duration and not self.playing
        self.seek(0.0 if ended else self.time, playing=not self.playing)

    def next(self, marks: Iterable[float]) -> None:
        """Go to the first mark ahead, if there is one."""
        ahead = [mark for mark in marks if mark > self.time + AT_MARK_WITHIN_S]
        self.seek(min(ahead, default=self.time), playing=self.playing)

    def previous(self, marks: Iterable[float]) -> None:
        """Go to the last mark behind, or to the start."""
        behind = [mark for mark in marks if mark < self.time - PREVIOUS_SKIPS_WITHIN_S]
        self.seek(max(behind, default=0.0), playing=self.playing)
