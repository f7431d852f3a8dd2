"""Joint states as drivers send them, gathered into one whole sample a control tick."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array

TICK = 0.01
"""Seconds between control steps. A command takes effect one tick after the sample behind it."""
OTHER_CLOCK = 3600.0
"""Stamps this many seconds from a node's time come from another clock; no delay explains them."""


@dataclass(frozen=True)
class JointSample:
    """Measured joints at one time."""

    time: float
    position: Array
    velocity: Array


class JointGatherer:
    """Takes joints in any order, among others, split over messages, and at any rate.

    A fast driver is thinned to its first sample in each `TICK` of the clock, so that all nodes
    step on the same samples. A speed that the driver leaves out is a finite difference.
    """

    def __init__(self, joints: Sequence[str]) -> None:
        self.joints = tuple(joints)
        self._slots = {name: slot for slot, name in enumerate(joints)}
        self._names: Sequence[str] = ()
        self._sources = self._targets = np.zeros(0, dtype=np.intp)
        self._state = np.full((2, len(joints)), np.nan)
        self._previous: JointSample | None = None

    @property
    def missing(self) -> list[str]:
        """The joints that the next sample still waits for."""
        return [self.joints[slot] for slot in np.flatnonzero(~np.isfinite(self._state[0]))]

    def add(
        self,
        time: float,
        names: Sequence[str],
        position: Sequence[float],
        velocity: Sequence[float],
    ) -> JointSample | None:
        """Take one message, and return a sample if it completes one that is due."""
        if len(position) != len(names):
            return None
        if names != self._names:
            pairs = [(i, self._slots[name]) for i, name in enumerate(names) if name in self._slots]
            self._names = list(names)
            self._sources, self._targets = np.array(pairs, dtype=np.intp).reshape(-1, 2).T
        previous, state = self._previous, self._state
        state[0][self._targets] = np.asarray(position)[self._sources]
        if len(velocity) == len(names):
            state[1][self._targets] = np.asarray(velocity)[self._sources]
        gap = time - previous.time if previous else math.inf
        if not math.isfinite(sum(state.ravel().tolist())):
            if self.missing:
                return None
            moved = (state[0] - previous.position) / gap if previous and gap > 0 else 0.0
            state[1] = np.where(np.isfinite(state[1]), state[1], moved)
        self._previous, self._state = JointSample(time, state[0], state[1]), state * math.nan
        same_tick = previous is not None and _tick(time) == _tick(previous.time)
        return None if same_tick and gap < 0.75 * TICK else self._previous


def _tick(time: float) -> int:
    return math.floor(time / TICK + 1e-4)
