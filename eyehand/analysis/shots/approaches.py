"""Sorting the samples of a bag into the balls that came toward the robot."""

import math
from collections import deque
from collections.abc import Iterator

from eyehand.analysis.shots.flight import Sample

# Toward the robot, in m/s: to count as a shot, and to stay one.
INCOMING, STILL_COMING = 0.8, 0.2
# A ball that is first seen beyond this x, or lower than this under the table, is out of play.
LAST_START, LOWEST_START = -1.7, 0.05
FEWEST_SAMPLES = 4
LONGEST_UNSEEN, LONGEST_APPROACH = 0.8, 4.0  # s
# Seconds from a ball's last sample until its return has landed.
AFTERMATH = 1.4
SAME_BALL = 0.35  # m along the table
TWINS_APART = 1.0  # m along the table
# A return that is last seen this near the net, in metres, falls back at less than this, in m/s.
NEAR_THE_NET, REBOUND = 0.15, 1.5
MOST_OPEN, MOST_KEPT = 16, 8000

Approach = list[Sample]


class Approaches:
    """Give it every sample, and take out those approaches that are `over`."""

    def __init__(self, table_height: float) -> None:
        self.samples: deque[Sample] = deque(maxlen=MOST_KEPT)
        """The latest, of any ball."""
        self.open: list[Approach] = []
        self._lowest = table_height - LOWEST_START
        self._netted_at = -math.inf
        """When a return was last seen, if that was at the net."""

    def add(self, sample: Sample) -> None:
        self.samples.append(sample)
        x, _, z, speed = sample.state[:4].tolist()
        if speed > -STILL_COMING:
            if speed > INCOMING:
                self._netted_at = sample.time if abs(x) < NEAR_THE_NET else -math.inf
            return
        for approach in reversed(self.open):
            last = approach[-1]
            gap, before = sample.time - last.time, last.state[0]
            furthest = before + 1.3 * gap * last.state[3] - SAME_BALL
            if gap < LONGEST_UNSEEN and furthest < x < before + SAME_BALL:
                if gap > 0 and sample.time < approach[0].time + LONGEST_APPROACH:
                    approach.append(sample)
                return
        if x < NEAR_THE_NET and speed > -REBOUND and 0 < sample.time - self._netted_at < AFTERMATH:
            return
        if speed < -INCOMING and x > LAST_START and z > self._lowest and len(self.open) < MOST_OPEN:
            self.open.append([sample])

    def over(self, now: float) -> Iterator[tuple[Approach, float]]:
        """Yield each finished approach, and when the next began."""
        while self.open and now > self.open[0][-1].known_at + AFTERMATH:
            approach = self.open.pop(0)
            approach = self._longest_of_twins(approach)
            later = (other[0].time for other in self.open if len(other) >= FEWEST_SAMPLES)
            if len(approach) >= FEWEST_SAMPLES:
                yield approach, next(later, math.inf)

    def _longest_of_twins(self, approach: Approach) -> Approach:
        """Cameras that disagree give one ball several tracks, at about the same place and time."""
        twins = [approach]
        while self.open and any(_beside(self.open[0][0], twin) for twin in twins):
            twins.append(self.open.pop(0))
        return max(twins, key=len)

    def between(self, start: float, end: float) -> list[Sample]:
        """Return the samples of a span of time."""
        found = []
        for sample in reversed(self.samples):
            if sample.time < start:
                break
            if sample.time <= end:
                found.append(sample)
        return found[::-1]


def _beside(sample: Sample, approach: Approach) -> bool:
    nearest = min(approach, key=lambda own: abs(own.time - sample.time))
    together = abs(nearest.time - sample.time) < LONGEST_UNSEEN / 4
    return together and abs(nearest.state[0] - sample.state[0]) < TWINS_APART
