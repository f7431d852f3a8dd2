"""What a section of the report is made of. Text in any of it is shown as text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eyehand_core.arrays import Array

MOST_POINTS = 4000
BLUE, GREEN, ORANGE, RED, GREY = "#1763d1", "#1f9d72", "#e08a00", "#d1342f", "#8a8f98"

Trace = dict[str, Any]
"""As Plotly takes one."""


@dataclass(frozen=True)
class Table:
    """`name` is also that of its CSV file. A column's name ends in its unit."""

    name: str
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Chart:
    """Traces over two named axes. `layout` adds to Plotly's layout."""

    title: str
    x: str
    y: str
    traces: Sequence[Trace]
    caption: str = ""
    to_scale: bool = False
    wide: bool = False
    layout: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Picture:
    """A figure that was drawn elsewhere."""

    title: str
    png: bytes


class Event(NamedTuple):
    """Something to mark on the time line, in seconds from the bag's start."""

    lane: str
    start: float
    end: float
    text: str
    level: Literal["good", "warning", "error"] = "good"


@dataclass
class Findings:
    """One section. `figures` go into the summary and the JSON, where a referee's replace them."""

    title: str
    figures: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    charts: list[Chart | Picture] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)


def line(name: str, x: ArrayLike, y: ArrayLike, colour: str | None = None, **more: Any) -> Trace:
    """Return a curve. A long one is thinned, and keeps its peaks."""
    x, y = np.asarray(x, float), np.asarray(y, float)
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
    """Return points, each with a label to show under the pointer. Of very many, every nth."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    kept = slice(None, None, len(x) // MOST_POINTS + 1)
    marker = {"color": colour, "size": 7 if len(x) < 200 else 4, "symbol": symbol, "opacity": 0.8}
    points = {"x": x[kept], "y": y[kept], "text": list(labels[kept])}
    return {"name": name, "mode": "markers", "marker": marker, **points}


def peaks(values: Array) -> Any:
    """Return the indices of at most `MOST_POINTS` samples: each stretch's least and greatest."""
    if len(values) <= MOST_POINTS:
        return np.arange(len(values))
    size = math.ceil(2 * len(values) / MOST_POINTS)
    stretches = np.pad(np.nan_to_num(values), (0, -len(values) % size), "edge").reshape(-1, size)
    starts = size * np.arange(len(stretches))
    return np.unique([starts + stretches.argmin(axis=1), starts + stretches.argmax(axis=1)])


def quantile(values: ArrayLike, share: float) -> float | None:
    """Return a quantile of the values that are finite, or nothing if none is."""
    values = np.asarray(values, float)
    finite = values[np.isfinite(values)]
    return float(np.quantile(finite, share)) if len(finite) else None
