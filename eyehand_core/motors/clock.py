"""Dates a robot's states, which carry only a counter of its own clock."""

import math

# The two clocks' rates may differ by this share.
DRIFT_SHARE = 2e-4


class CounterClock:
    """Takes the state that came soonest after its count to have come at once."""

    def __init__(self) -> None:
        self._offset = math.inf
        self._counted = 0.0

    def time_of(self, counted: float, arrival: float) -> float:
        """Return a state's time on the clock of `arrival`. A count that falls starts afresh."""
        elapsed = counted - self._counted
        self._counted = counted
        allowed = self._offset + DRIFT_SHARE * elapsed if elapsed >= 0 else math.inf
        self._offset = min(allowed, arrival - counted)
        return counted + self._offset
