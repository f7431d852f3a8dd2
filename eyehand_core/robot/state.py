"""Joint states as drivers send them, gathered into one whole sample a control tick."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array, Indices

TICK = 0.01
"""Seconds between control steps. A command takes effect one tick after the sample behind it."""
OTHER_CLOCK = 3600.0
"""Stamps this many seconds from a node's time come from another clock; no delay explains them."""
# Samples this far apart are those of a driver at the tick's own rate, however their stamps jitter.
SHORTEST_TICK_GAP_S = 0.75 * TICK
# In ticks. It keeps a stamp that lies on a tick from being rounded into the tick before.
TICK_ROUNDING = 1e-4


@dataclass(frozen=True)
class JointSample:
    """Measured joints at one time."""

    time: float
    position: Array
    velocity: Array
    effort: Array | None = None
    """Only where it is asked for. NaN for a joint whose driver gives none."""


class JointGatherer:
    """Takes joints in any order, among others, split over messages, and at any rate.

    A fast driver is thinned to its first sample in each `TICK` of the clock, so that all nodes
    step on the same samples. A speed that the driver leaves out is a finite difference.
    """

    def __init__(self, joints: Sequence[str]) -> None:
        self.joints = tuple(joints)
        self._slots = {name: slot for slot, name in enumerate(joints)}
        self._names: Sequence[str] = ()
        # Where our joints stand in a message with those names, and where in `joints`.
        self._sources = np.zeros(0, dtype=np.intp)
        self._targets = np.zeros(0, dtype=np.intp)
        self._order: Indices | None = None
        """Where each of `joints` stands in a message with those names, if it holds them all."""
        self._partial: Array | None = None
        """The positions and the velocities gathered so far, with NaN for those yet to come."""
        self._previous: JointSample | None = None

    @property
    def missing(self) -> list[str]:
        """The joints that the next sample still waits for."""
        if self._partial is None:
            return list(self.joints)
        positions, _ = self._partial
        return [self.joints[slot] for slot in np.flatnonzero(~np.isfinite(positions))]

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
            self._locate(names)
        order = self._order
        has_speeds = len(velocity) == len(names)
        # A sum of Python floats is the cheapest test for any NaN or infinity.
        if order is not None and has_speeds and math.isfinite(sum(position) + sum(velocity)):
            state = np.array(position, float)[order], np.array(velocity, float)[order]
        elif gathered := self._gather(time, position, velocity if has_speeds else None):
            state = gathered
        else:
            return None
        previous = self._previous
        self._previous = JointSample(time, *state)
        self._partial = None
        return self._previous if previous is None or starts_tick(time, previous.time) else None

    def _gather(
        self, time: float, position: Sequence[float], velocity: Sequence[float] | None
    ) -> tuple[Array, Array] | None:
        """Take a message with a part of a sample, and return the positions and speeds if whole."""
        if self._partial is None:
            self._partial = np.full((2, len(self.joints)), np.nan)
        positions, velocities = self._partial
        positions[self._targets] = np.asarray(position)[self._sources]
        if velocity is not None:
            velocities[self._targets] = np.asarray(velocity)[self._sources]
        if self.missing:
            return None
        previous = self._previous
        differenced: Array | float = 0.0
        if previous and time > previous.time:
            differenced = (positions - previous.position) / (time - previous.time)
        return positions, np.where(np.isfinite(velocities), velocities, differenced)

    def _locate(self, names: Sequence[str]) -> None:
        ours = [index for index, name in enumerate(names) if name in self._slots]
        self._names = list(names)
        self._sources = np.array(ours, dtype=np.intp)
        self._targets = np.array([self._slots[names[index]] for index in ours], dtype=np.intp)
        places = {name: index for index, name in enumerate(names)}
        holds_all = places.keys() >= self._slots.keys()
        self._order = (
            np.array([places[name] for name in self.joints], np.intp) if holds_all else None
        )


def starts_tick(time: float, previous_time: float) -> bool:
    """Return whether a driver's sample is the first of a control tick, given the one before."""
    return time - previous_time >= SHORTEST_TICK_GAP_S or _tick(time) != _tick(previous_time)


def _tick(time: float) -> int:
    return math.floor(time / TICK + TICK_ROUNDING)
