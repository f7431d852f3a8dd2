"""From a stream of messages, recorded or live, to frames and the marks to jump to."""

import math
from collections import deque
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from eyehand.bags.fields import MALFORMED
from eyehand.viewer.frame_store import TIME_ROUNDING_S, FrameStore
from eyehand.viewer.layer_cache import Frame, LayerCache
from eyehand.viewer.marks import Mark, Marks
from eyehand.viewer.scene_spec import SceneSpec
from eyehand.viewer.topic_layers import lag_of
from eyehand.viewer.true_balls import TrueBalls
from eyehand_core.robot.state import TICK

# A longer silence is left out, so that a clock which jumps leaves nothing to scroll through.
LONGEST_SILENCE_S = 3600.0
# A step back of more than this is a restart of the clock; a smaller one is jitter.
_LONGEST_STEP_BACK_S = 1.0
_JUGGLED_BALLS = "/truth/balls"


class FrameBuilder:
    """Stores a frame a tick. The frames' time runs on where the messages' clock jumps."""

    def __init__(self, stage: SceneSpec, topics: Collection[str], start: float) -> None:
        self.frames = FrameStore()
        self.cache = LayerCache(stage)
        self.layers: set[str] = set()
        """Those that some frame has had, without their robot's prefix."""
        self._marks = Marks(stage, topics)
        self.topics = {*self.cache.readings, *self._marks.handlers} & set(topics)
        self._true_balls = TrueBalls()
        self._unstored: deque[tuple[float, Frame]] = deque()
        """Frames that wait for later samples of the true balls."""
        self._clock_at_zero = start
        self._latest_clock = start
        self._next_frame_time = 0.0
        # The first release's names.
        self.film = self.frames
        self.watcher = self.cache

    @property
    def marks(self) -> list[Mark]:
        """The marks so far, in the frames' time."""
        return self._marks.found

    def take(self, topic: str, message: Any, time: float) -> None:
        """Note a message of one of `topics`, which came at `time` by the messages' clock."""
        if time != self._latest_clock:
            self._add_frame_if_due()
            self._store_frames(now=self._time)
        self._follow_clock(time)
        if topic in self.cache.readings:
            self.cache.take(topic, message, time, self._time)
        with suppress(*MALFORMED):
            if topic == _JUGGLED_BALLS:
                positions = self.cache.frame(self._time)["true_balls"]
                self._true_balls.add(self._time - lag_of(message, time), positions)
            elif topic in self._marks.handlers:
                self._marks.handlers[topic](message, self._time)

    def flush(self) -> None:
        """Store the frames of all that has come so far."""
        self._add_frame_if_due()
        self._store_frames(now=math.inf)

    expose = flush  # the first release's name

    @property
    def _time(self) -> float:
        return self._latest_clock - self._clock_at_zero

    def _follow_clock(self, clock: float) -> None:
        step = clock - self._latest_clock
        if -_LONGEST_STEP_BACK_S < step < LONGEST_SILENCE_S:
            self._latest_clock = max(self._latest_clock, clock)
        else:
            self._clock_at_zero += step - TICK
            self._latest_clock = clock

    def _add_frame_if_due(self) -> None:
        time = self._time + TIME_ROUNDING_S
        if time > self._next_frame_time:
            self._unstored.append((self._time, self.cache.frame(self._time)))
            self._next_frame_time = TICK * (math.floor(time / TICK) + 1)

    def _store_frames(self, now: float) -> None:
        while self._unstored:
            time, frame = self._unstored[0]
            if self._true_balls.awaits_samples(time, now):
                return
            self._unstored.popleft()
            if _JUGGLED_BALLS in self.topics:
                frame.pop("true_balls", None)
                positions = self._true_balls.at(time)
                if positions is not None:
                    frame["true_balls"] = positions.ravel()
            self.frames.add(time, frame)
            # A new set, since the player's thread may be reading the old one.
            self.layers = self.layers | {name.rpartition("/")[2] for name in frame}
