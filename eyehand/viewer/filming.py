"""From a stream of messages, recorded or live, to a film and its marks."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from eyehand.bags.fields import MALFORMED
from eyehand.viewer.film import FrameStore
from eyehand.viewer.marks import Mark, Marks
from eyehand.viewer.stage import Stage
from eyehand.viewer.watcher import Watcher
from eyehand_core.robot.state import TICK

# Seconds. A silence is cut to this, so that a clock which jumps leaves nothing to scroll through.
LONGEST_SILENCE = 3600.0


class Filming:
    """Takes a frame a tick. The film's time runs on where the messages' clock jumps back."""

    def __init__(self, stage: Stage, topics: Collection[str], start: float) -> None:
        self.film, self.watcher = FrameStore(), Watcher(stage)
        self.layers: set[str] = set()
        """Those that some frame has had, without their robot's prefix."""
        self._marks = Marks(stage, topics)
        self.topics = {*self.watcher.readings, *self._marks.handlers} & set(topics)
        self._origin = self._latest = start
        self._next_frame = 0.0

    @property
    def marks(self) -> list[Mark]:
        """The marks so far, in the film's time."""
        return self._marks.found

    def take(self, topic: str, message: Any, time: float) -> None:
        """Note a message of one of `topics`."""
        if time != self._latest:
            self.expose()
        if not -1.0 < time - self._latest < LONGEST_SILENCE:
            self._origin += time - self._latest - TICK
            self._latest = time
        self._latest = max(self._latest, time)
        if topic in self.watcher.readings:
            self.watcher.take(topic, message, time, self._latest - self._origin)
        if handle := self._marks.handlers.get(topic):
            with suppress(*MALFORMED):
                handle(message, self._latest - self._origin)

    def expose(self) -> None:
        """Add a frame of what has come so far, if one is due."""
        time = self._latest - self._origin
        if time > self._next_frame - 1e-6:
            frame = self.watcher.frame(time)
            self.film.add(time, frame)
            self.layers = self.layers | {name.rpartition("/")[2] for name in frame}
            self._next_frame = TICK * (int(time / TICK + 1e-4) + 1)
