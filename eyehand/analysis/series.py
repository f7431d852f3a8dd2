"""Signals that a section keeps for the whole length of a bag."""

from array import array
from typing import Self

import numpy as np

from eyehand_core.arrays import Array


class Series:
    """Rows of numbers, kept at eight bytes each. The first of a row is its time, in seconds."""

    def __init__(self, width: int) -> None:
        self._width = width
        self._values = array("d")

    @classmethod
    def of(cls, times: Array, values: Array) -> Self:
        """Return the series that has a row of `values` for each time."""
        rows = np.column_stack([times, values])
        series = cls(rows.shape[1])
        series._values.extend(rows.ravel().tolist())
        return series

    def __len__(self) -> int:
        return len(self._values) // self._width

    def add(self, *row: float) -> None:
        """Append a row."""
        if len(row) != self._width:
            raise ValueError(f"{len(row)} numbers in place of {self._width}")
        self._values.extend(row)

    @property
    def rows(self) -> Array:
        """All rows, not copied. None can be added while this is held."""
        return np.frombuffer(self._values).reshape(-1, self._width)

    @property
    def times(self) -> Array:
        """The time of each row."""
        return self.rows[:, 0]

    @property
    def values(self) -> Array:
        """The rows without their times."""
        return self.rows[:, 1:]

    def at(self, times: Array) -> Array:
        """Return the values interpolated at other times, or NaN if the series is empty."""
        if not len(self):
            return np.full((len(times), self._width - 1), np.nan)
        return np.column_stack([np.interp(times, self.times, column) for column in self.values.T])
