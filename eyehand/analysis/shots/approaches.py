"""Sorting a bag's ball samples into approaches: the flights of balls toward the robot."""

import math
from collections import deque
from collections.abc import Iterator

from eyehand.analysis.shots.flight import Sample, X, Y, Z

INCOMING_SPEED_M_S = 0.8
"""Toward the robot, for a ball to start an approach."""
STILL_COMING_SPEED_M_S = 0.2
"""Toward the robot, for a ball to continue one."""
LAST_START_X_M = -1.7
"""A ball that is first seen further back is out of play."""
LOWEST_START_DEPTH_M = 0.05
"""So is one that is first seen further below the table."""
FEWEST_SAMPLES = 4
"""A shorter approach is a false track."""
LONGEST_UNSEEN_S = 0.8
"""A ball that is seen again after longer is another."""
LONGEST_APPROACH_S = 4.0
RETURN_OVER_AFTER_S = 1.4
"""From a ball's last incoming sample until its return has landed."""
SAME_BALL_WITHIN_M = 0.35
"""Along and across the table, from where an approach's ball should be."""
UNSEEN_SPEED_FACTOR = 1.3
"""A ball may fly this much faster than it was last tracked, as topspin speeds it up."""
DUPLICATE_WITHIN_M = 1.0
"""Two tracks this near along the table, and this near in time, are of one ball."""
DUPLICATE_WITHIN_S = 0.2
NEAR_THE_NET_M = 0.15
NET_REBOUND_SPEED_M_S = 1.5
"""A return that was last seen near the net, and comes back more slowly, has met the net."""
# These two bound the memory.
MOST_OPEN_APPROACHES = 16
MOST_KEPT_SAMPLES = 8000

Approach = list[Sample]


class Approaches:
    """Give it every sample, and take out those approaches that are `over`."""

    def __init__(self, table_height: float) -> None:
        self.samples: deque[Sample] = deque(maxlen=MOST_KEPT_SAMPLES)
        """The latest, of any ball."""
        self.open: list[Approach] = []
        self._lowest_start = table_height - LOWEST_START_DEPTH_M
        self._netted_at = -math.inf
        """When a return was last seen, if that was at the net."""

    def add(self, sample: Sample) -> None:
        """Add a sample to the approach that it continues, or start one with it."""
        self.samples.append(sample)
        speed_toward_robot = -sample.velocity[X]
        if speed_toward_robot < STILL_COMING_SPEED_M_S:
            if -speed_toward_robot > INCOMING_SPEED_M_S:
                at_net = abs(sample.position[X]) < NEAR_THE_NET_M
                self._netted_at = sample.time if at_net else -math.inf
            return
        for approach in reversed(self.open):
            if _continues(sample, approach[-1]):
                if approach[-1].time < sample.time < approach[0].time + LONGEST_APPROACH_S:
                    approach.append(sample)
                return
        if self._starts_approach(sample) and len(self.open) < MOST_OPEN_APPROACHES:
            self.open.append([sample])

    def over(self, now: float) -> Iterator[tuple[Approach, float]]:
        """Take out and yield each approach whose return has landed, and when the next began."""
        while self.open and now > self.open[0][-1].known_at + RETURN_OVER_AFTER_S:
            approach = self._pop_oldest()
            if len(approach) >= FEWEST_SAMPLES:
                starts = (later[0].time for later in self.open if len(later) >= FEWEST_SAMPLES)
                yield approach, next(starts, math.inf)

    def between(self, start: float, end: float) -> list[Sample]:
        """Return the samples of a span of time, of any ball."""
        newest_first = []
        for sample in reversed(self.samples):
            if sample.time < start:
                break
            if sample.time <= end:
                newest_first.append(sample)
        return newest_first[::-1]

    def _starts_approach(self, sample: Sample) -> bool:
        speed_toward_robot = -sample.velocity[X]
        rebounds_off_net = (
            sample.position[X] < NEAR_THE_NET_M
            and speed_toward_robot < NET_REBOUND_SPEED_M_S
            and 0 < sample.time - self._netted_at < RETURN_OVER_AFTER_S
        )
        in_play = sample.position[X] > LAST_START_X_M and sample.position[Z] > self._lowest_start
        # A ball that flies more across the table than along it is a stray one.
        is_incoming = speed_toward_robot > max(INCOMING_SPEED_M_S, abs(sample.velocity[Y]))
        return is_incoming and in_play and not rebounds_off_net

    def _pop_oldest(self) -> Approach:
        """Take out the oldest approach with its duplicates, and return the longest of them.

        Cameras that disagree give one ball several tracks, at about the same place and time.
        """
        duplicates = [self.open.pop(0)]
        while self.open and any(_starts_beside(self.open[0], known) for known in duplicates):
            duplicates.append(self.open.pop(0))
        return max(duplicates, key=len)


def _continues(sample: Sample, last: Sample) -> bool:
    """Return whether a sample can be of the ball that was at `last`."""
    unseen = sample.time - last.time
    if unseen >= LONGEST_UNSEEN_S:
        return False
    for axis in (X, Y):
        start = last.position[axis]
        furthest = start + UNSEEN_SPEED_FACTOR * unseen * last.velocity[axis]
        low = min(start, furthest) - SAME_BALL_WITHIN_M
        high = max(start, furthest) + SAME_BALL_WITHIN_M
        if not low < sample.position[axis] < high:
            return False
    return True


def _starts_beside(approach: Approach, other: Approach) -> bool:
    first = approach[0]
    nearest = min(other, key=lambda sample: abs(sample.time - first.time))
    return (
        abs(nearest.time - first.time) < DUPLICATE_WITHIN_S
        and abs(nearest.position[X] - first.position[X]) < DUPLICATE_WITHIN_M
    )
