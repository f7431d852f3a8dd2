"""One seed's plant: the values that it draws from its conditions, and a record of them."""

import copy
import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from eyehand_core.arrays import Array
from eyehand_sim.conditions import STANDARD, Conditions

AXES = ("x", "y", "z")


class Draws:
    """Each key has a random stream of its own, so a change of one leaves the others' values.

    A key of `record` is that of the conditions, after the name of the robot or sensor that it was
    drawn for, if there are several: `hung/left/camera_latency`.
    """

    def __init__(self, conditions: Conditions = STANDARD, seed: int = 0) -> None:
        self.conditions = conditions
        self.record: dict[str, Any] = {}
        self.not_applied: dict[str, str] = {}
        """The keys that this plant cannot follow, each with the reason."""
        self._seed = seed
        self._part = ""

    def of(self, part: str) -> "Draws":
        """Return the draws for a robot or a sensor, which share this record."""
        draws = copy.copy(self)
        draws._part = f"{self._part}{part}/" if part else self._part
        return draws

    def is_standard(self, key: str) -> bool:
        """Return whether the conditions leave this key as the standard ones have it."""
        return bool(getattr(self.conditions, key) == getattr(STANDARD, key))

    def stream(self, name: str) -> np.random.Generator:
        """Return a generator that depends on the seed, the part and `name` alone."""
        return np.random.default_rng([zlib.crc32((self._part + name).encode()), self._seed])

    def value(self, key: str, otherwise: float = 0.0) -> float:
        """Draw a value; take `otherwise` if the conditions have no span for it."""
        span = getattr(self.conditions, key)
        value = float(self.stream(key).uniform(*span) if span else otherwise)
        self.note(key, value)
        return value

    def values(
        self, key: str, names: Sequence[str], standard_stream: np.random.Generator | None = None
    ) -> Array:
        """Draw a value for each name. A standard span is drawn from `standard_stream`, if given."""
        random = standard_stream if standard_stream and self.is_standard(key) else self.stream(key)
        low, high = getattr(self.conditions, key)
        values = random.uniform(low, high, len(names))
        if len(names) and (low or high):
            self.note(key, dict(zip(names, values.tolist(), strict=True)))
        return values

    def note(self, key: str, value: Any) -> None:
        """Record what the plant has."""
        self.record[self._part + key] = value

    def cannot_apply(self, key: str, reason: str) -> None:
        """Record that the plant does not follow a key, and forget what was drawn for it."""
        self.not_applied[key] = reason
        for name in [name for name in self.record if name.rpartition("/")[2] == key]:
            del self.record[name]
