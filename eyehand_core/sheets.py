"""True-to-scale sheets to print, as vector PDF or SVG.

Lengths are in metres, from the page's top left corner, with y down.
"""

from __future__ import annotations

import io
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write

# Width and height in metres, upright.
PAPERS = {
    "a4": (0.210, 0.297),
    "letter": (0.2159, 0.2794),
    "a3": (0.297, 0.420),
    "a2": (0.420, 0.594),
    "a1": (0.594, 0.841),
    "a0": (0.841, 1.189),
}
MARGIN = 0.010  # m at each edge, which printers may leave blank
FOOTER = 0.014  # m at the bottom, for the title and the ruler
RULER = 0.100  # m long
_RULER_TICKS = 11
_TICK_HEIGHT_M = 0.002
_TITLE_ABOVE_RULER_M = 0.005
_ADVICE_AFTER_RULER_M = 0.003
_FOOTER_POINTS = 8.0
_INCH_M = 0.0254
_ROUNDING_M = 1e-9


class _Shape(NamedTuple):
    polygons: list[Array]
    fill: str | None


class _Label(NamedTuple):
    left: float
    baseline: float
    text: str
    points: float


@dataclass
class Sheet:
    """One page. Its footer holds the title and a ruler, by which to check the print's scale."""

    title: str
    width: float
    height: float
    _shapes: list[_Shape] = field(default_factory=list)
    _labels: list[_Label] = field(default_factory=list)

    @classmethod
    def fitting(cls, title: str, width: float, height: float, paper: str = "a4") -> Sheet:
        """Return a page of this paper, upright or on its side, with room for such a drawing."""
        if paper.lower() not in PAPERS:
            raise InputError(f"unknown paper {paper!r}; choose from {', '.join(PAPERS)}")
        short, long = PAPERS[paper.lower()]
        for sheet in (cls(title, short, long), cls(title, long, short)):
            free_width, free_height = sheet.room
            if width <= free_width + _ROUNDING_M and height <= free_height + _ROUNDING_M:
                return sheet
        raise InputError(
            f"a drawing of {1e3 * width:.0f} x {1e3 * height:.0f} mm does not fit on {paper} "
            "paper; choose larger paper or a smaller drawing"
        )

    @property
    def room(self) -> tuple[float, float]:
        """Return the width and height that are free to draw on, from (MARGIN, MARGIN)."""
        return self.width - 2 * MARGIN, self.height - 2 * MARGIN - FOOTER

    def polygon(self, corners: ArrayLike, fill: str | None = "black") -> None:
        """Draw a polygon (n, 2) in a colour or, with no fill, as a thin line to cut along."""
        self._shapes.append(_Shape([np.asarray(corners, dtype=float)], fill))

    def cells(self, left: float, top: float, cell: float, black: ArrayLike) -> None:
        """Draw a grid of squares of side `cell`, black where `black` (rows, columns) is true."""
        square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        squares = [
            (square + np.array([column, row])) * cell + (left, top)
            for row, column in np.argwhere(np.asarray(black))
        ]
        self._shapes.append(_Shape(squares, "black"))

    def label(self, left: float, baseline: float, text: str, points: float = 8.0) -> None:
        """Write a line of text."""
        self._labels.append(_Label(left, baseline, text, points))

    def render(self, kind: str, pixels_per_metre: float = 8000.0) -> bytes:
        """Return the page as a `pdf`, `svg` or `png` file."""
        # Imported here because nodes that share a sheet's geometry must not need Matplotlib.
        from matplotlib.figure import Figure
        from matplotlib.patches import PathPatch
        from matplotlib.path import Path as Outline

        figure = Figure(figsize=(self.width / _INCH_M, self.height / _INCH_M))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, self.width), ylim=(self.height, 0))
        axes.set_axis_off()
        for polygons, fill in self._shapes:
            # One path for all, so that viewers show no seams between neighbouring cells.
            closed = [np.vstack([corners, corners[:1]]) for corners in polygons]
            outline = Outline.make_compound_path(*(Outline(each, closed=True) for each in closed))
            line_width = 0.0 if fill else 0.3
            patch = PathPatch(outline, facecolor=fill or "none", linewidth=line_width, snap=False)
            axes.add_patch(patch)
        for left, baseline, text, points in self._labels:
            axes.text(left, baseline, text, fontsize=points, parse_math=False)
        self._draw_footer(axes)
        page = io.BytesIO()
        figure.savefig(page, format=kind, dpi=pixels_per_metre * _INCH_M)
        return page.getvalue()

    def _draw_footer(self, axes: Any) -> None:
        bottom = self.height - MARGIN
        ticks = MARGIN + np.linspace(0.0, RULER, _RULER_TICKS)
        axes.hlines(bottom, MARGIN, MARGIN + RULER, color="black", linewidth=0.5)
        axes.vlines(ticks, bottom - _TICK_HEIGHT_M, bottom, color="black", linewidth=0.5)
        style = {"fontsize": _FOOTER_POINTS, "parse_math": False}
        advice = "Print at 100%: this ruler must measure 100 mm."
        axes.text(MARGIN, bottom - _TITLE_ABOVE_RULER_M, self.title, **style)
        axes.text(MARGIN + RULER + _ADVICE_AFTER_RULER_M, bottom, advice, **style)

    def save(self, path: Path) -> None:
        """Write the page in the format that the path's suffix names."""
        kind = path.suffix.lower().removeprefix(".")
        if kind not in ("pdf", "svg", "png"):
            raise InputError(f"{path}: a sheet is saved as .pdf, .svg or .png")
        with atomic_write(path) as draft:
            draft.write_bytes(self.render(kind))
