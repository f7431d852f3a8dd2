"""Where the simulator's juggled balls are between the samples that it publishes.

A ball moves 10 cm between two samples, so one that is held until the next would look like an error
of the tracker. A straight line would cut the corner of each bounce.
"""

from bisect import bisect_right
from collections import deque
from typing import NamedTuple

import numpy as np

from eyehand.viewer.frame_store import TIME_ROUNDING_S
from eyehand_core.arrays import Array, Mask

GRAVITY = np.array([0.0, 0.0, -9.81])  # m/s^2
LONGEST_INTERVAL_S = 0.1  # Samples further apart are not interpolated.
_SAMPLES_KEPT = 64
# A ball that is higher than its parabola by more than this has bounced; drag does less.
_LARGEST_MISS_M = 0.005


class _Sample(NamedTuple):
    time: float
    positions: Array
    """(balls, 3)."""


class TrueBalls:
    """Interpolates by free flight. It needs two samples on either side to place a bounce."""

    def __init__(self) -> None:
        self._samples: deque[_Sample] = deque(maxlen=_SAMPLES_KEPT)

    def add(self, time: float, positions: Array) -> None:
        """Take the balls' positions at a time. One that is not after the last is ignored."""
        if not self._samples or time > self._samples[-1].time + TIME_ROUNDING_S:
            self._samples.append(_Sample(time, positions.reshape(-1, 3)))

    def awaits_samples(self, time: float, now: float) -> bool:
        """Return whether samples that bear on `time` may still come after `now`."""
        if not self._samples or now > self._samples[-1].time + LONGEST_INTERVAL_S:
            return False
        return len(self._samples) - self._count_until(time) < 2

    def at(self, time: float) -> Array | None:
        """Return the positions (balls, 3), or None where no two samples tell them."""
        count = self._count_until(time)
        if count == 0:
            return None
        last = self._samples[count - 1]
        if time < last.time + TIME_ROUNDING_S:
            return last.positions
        if not self._are_linked(count - 1):
            return None
        following = self._samples[count]
        positions = _free_flight(last, following, time)
        if self._are_linked(count - 2) and self._are_linked(count):
            before = self._samples[count - 2]
            after = self._samples[count + 1]
            bounced = _misses(before, last, following) & _misses(following, after, last)
            falling = _free_flight(before, last, time)
            rising = _free_flight(following, after, time)
            # Past the bounce each arc runs on under the paddle, so the higher one is the ball's.
            higher = np.where(falling[:, 2:] > rising[:, 2:], falling, rising)
            positions[bounced] = higher[bounced]
        return positions

    def _count_until(self, time: float) -> int:
        return bisect_right(self._samples, time + TIME_ROUNDING_S, key=lambda sample: sample.time)

    def _are_linked(self, index: int) -> bool:
        """Return whether a sample and the next are close in time, and of as many balls."""
        if not 0 <= index < len(self._samples) - 1:
            return False
        first = self._samples[index]
        second = self._samples[index + 1]
        close = second.time - first.time < LONGEST_INTERVAL_S
        return close and first.positions.shape == second.positions.shape


def _free_flight(first: _Sample, second: _Sample, time: float) -> Array:
    """Return the positions at a time on the parabolas through two samples."""
    share = (time - first.time) / (second.time - first.time)
    chord = first.positions + share * (second.positions - first.positions)
    return chord + GRAVITY / 2 * (time - first.time) * (time - second.time)


def _misses(first: _Sample, second: _Sample, other: _Sample) -> Mask:
    """Mark the balls whose parabola through two samples passes well below the other sample."""
    _, _, above = (other.positions - _free_flight(first, second, other.time)).T
    return above > _LARGEST_MISS_M
