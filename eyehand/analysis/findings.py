"""The parts of a report: tables, charts and events. Text in any of them is shown as text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eyehand_core.arrays import Array

MOST_POINTS = 4000
"""Of one curve: more would slow the page, and no screen would show them."""
MOST_LARGE_DOTS = 200
"""More points than this are drawn smaller."""
LONGEST_TOOLTIP = 160
"""Characters."""

BLUE = "#1763d1"
GREEN = "#1f9d72"
ORANGE = "#e08a00"
RED = "#d1342f"
GREY = "#8a8f98"
PURPLE = "#8a4fc7"
BLACK = "#1c2330"

FELL = "the robot fell"

Trace = dict[str, Any]
"""One curve, set of points or set of bars, as Plotly takes it."""
Level = Literal["good", "warning", "error"]


@dataclass(frozen=True)
class Table:
    """Rows of plain values. `name` also names the CSV file; a column's name ends in its unit."""

    name: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]

    def records(self) -> list[dict[str, Any]]:
        """Return each row as a dictionary, by column."""
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def by_first_column(self) -> dict[Any, dict[str, Any]]:
        """Return the rest of each row as a dictionary, under the value of its first column."""
        _, *names = self.columns
        return {key: dict(zip(names, values, strict=True)) for key, *values in self.rows}


@dataclass(frozen=True)
class Chart:
    """Traces over two axes, of which `x` and `y` are the titles."""

    title: str
    x: str
    y: str
    traces: Sequence[Trace]
    caption: str = ""
    to_scale: bool = False
    """Whether a unit is equally long on both axes, as on a map."""
    wide: bool = False
    """Whether it takes the whole width of the page."""
    layout: dict[str, Any] = field(default_factory=dict)
    """Additions to Plotly's layout."""


@dataclass(frozen=True)
class Picture:
    """A figure that is already drawn."""

    title: str
    png: bytes


class Event(NamedTuple):
    """A bar on the time line, in the row named `lane`. Times are seconds from the bag's start."""

    lane: str
    start: float
    end: float
    text: str
    level: Level = "good"


@dataclass
class Findings:
    """One section of the report."""

    title: str
    figures: dict[str, Any] = field(default_factory=dict)
    """For the summary and the JSON, where a referee's figure of the same name replaces one."""
    notes: list[str] = field(default_factory=list)
    """Sentences on what could not be judged, and why."""
    charts: list[Chart | Picture] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)


def ending_figures(failure: str | None, otherwise: str | None = None) -> dict[str, Any]:
    """Return `success` and `reason`, given what failed, if the bag shows that anything did."""
    return {"success": False if failure else None, "reason": failure or otherwise}


def line(name: str, x: ArrayLike, y: ArrayLike, colour: str | None = None, **more: Any) -> Trace:
    """Return a curve. A long one is thinned, and keeps its peaks. `more` goes to Plotly."""
    x = np.asarray(x, float)
    y = np.asarray(y, float)
    kept = peaks(y)
    style = {"color": colour, "width": 1.6, "dash": more.pop("dash", None)}
    return {"name": name, "x": x[kept], "y": y[kept], "mode": "lines", "line": style, **more}


def dots(
    name: str,
    x: ArrayLike,
    y: ArrayLike,
    colour: str | None = None,
    labels: Sequence[str] = (),
    symbol: str = "circle",
) -> Trace:
    """Return points, each with a label to show under the pointer. Very many are thinned evenly."""
    x = np.asarray(x, float)
    y = np.asarray(y, float)
    kept = slice(None, None, len(x) // MOST_POINTS + 1)
    size = 7 if len(x) < MOST_LARGE_DOTS else 4
    return {
        "name": name,
        "mode": "markers",
        "marker": {"color": colour, "size": size, "symbol": symbol, "opacity": 0.8},
        "x": x[kept],
        "y": y[kept],
        "text": list(labels[kept]),
    }


def peaks(values: Array) -> Any:
    """Return the indices of at most `MOST_POINTS` samples: each stretch's least and greatest."""
    if len(values) <= MOST_POINTS:
        return np.arange(len(values))
    stretch_length = math.ceil(2 * len(values) / MOST_POINTS)
    padded = np.pad(np.nan_to_num(values), (0, -len(values) % stretch_length), "edge")
    stretches = padded.reshape(-1, stretch_length)
    starts = stretch_length * np.arange(len(stretches))
    return np.unique([starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)])


def quantile(values: ArrayLike, share: float) -> float | None:
    """Return a quantile of the values that are finite, or None if none is."""
    values = np.asarray(values, float)
    finite = values[np.isfinite(values)]
    return float(np.quantile(finite, share)) if len(finite) else None
