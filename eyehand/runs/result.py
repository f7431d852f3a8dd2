"""Results that print well and turn into pandas frames."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from eyehand_core.errors import InputError

if TYPE_CHECKING:
    import pandas

# The keys that are too long for a summary, and what they hold.
DETAILS = {"drawn": "The plants' errors", "calibration": "The calibrations' findings"}


def without_details(figures: Mapping[str, Any]) -> dict[str, Any]:
    """Return the figures that belong in a summary."""
    return {key: value for key, value in figures.items() if key not in DETAILS}


@dataclass(frozen=True, repr=False)
class ResultTable:
    """Rows under named columns. `table["name"]` is a column."""

    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, column: str) -> list[Any]:
        return [record[column] for record in self.records()]

    def __repr__(self) -> str:
        return aligned([self.columns, *self.rows])

    def records(self) -> list[dict[str, Any]]:
        """Return each row as a dictionary."""
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def to_pandas(self) -> "pandas.DataFrame":
        """Return the table as a frame. This needs pandas, which eyehand does not install."""
        import pandas

        return pandas.DataFrame(list(self.rows), columns=list(self.columns))


class RunResult(Mapping[str, Any]):
    """A run's figures, by the keys that `eyehand run --json` prints."""

    def __init__(
        self,
        figures: Mapping[str, Any],
        read_tables: Callable[[], dict[str, ResultTable]] | None = None,
    ) -> None:
        self._figures = dict(figures)
        self._read_tables = read_tables

    def __getitem__(self, key: str) -> Any:
        return self._figures[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._figures)

    def __len__(self) -> int:
        return len(self._figures)

    def __repr__(self) -> str:
        return aligned(list(without_details(self).items()))

    @property
    def success(self) -> bool:
        """False if the task fell, broke a limit, or stopped short of what was asked."""
        return bool(self["success"])

    @property
    def reason(self) -> str | None:
        """Why the run ended, in words. None for table tennis that played all its shots."""
        return self["reason"]

    @cached_property
    def tables(self) -> dict[str, ResultTable]:
        """The tables of `eyehand analyze`, such as `shots`, worked out on first use."""
        if not self._read_tables:
            raise InputError("this run was made with tables=False and no record")
        return self._read_tables()

    def to_pandas(self) -> "pandas.DataFrame":
        """Return the figures as a frame of one row."""
        return ResultTable(list(self), [list(self.values())]).to_pandas()


def aligned(rows: Sequence[Sequence[Any]]) -> str:
    """Return rows as lines of text, with their columns aligned."""
    cells = [[readable(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]
    return "\n".join(lines)


def readable(value: Any) -> str:
    """Return a figure as text, with a real number to four digits."""
    if isinstance(value, Mapping):
        return ", ".join(f"{key} {readable(item)}" for key, item in value.items()) or "none"
    if isinstance(value, float):
        return f"{value:.4g}"
    return "none" if value is None else str(value)
