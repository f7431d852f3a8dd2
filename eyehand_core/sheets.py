"""True-to-scale sheets to print, as vector PDF or SVG.

Lengths are in metres, from the page's top left corner, with y down.
"""

from __future__ import annotations

import io
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write

#: Width and height, upright.
PAPERS = {
    "a4": (0.210, 0.297),
    "letter": (0.2159, 0.2794),
    "a3": (0.297, 0.420),
    "a2": (0.420, 0.594),
    "a1": (0.594, 0.841),
    "a0": (0.841, 1.189),
}
MARGIN = 0.010  # which printers may leave blank
FOOTER = 0.014  # for the title and the ruler
RULER = 0.100
_INCH = 0.0254


@dataclass
class Sheet:
    """One page. Its footer holds the title and a ruler, by which to check the print's scale."""

    title: str
    width: float
    height: float
    _shapes: list[tuple[list[NDArray[np.float64]], str | None]] = field(default_factory=list)
    _labels: list[tuple[float, float, str, float]] = field(default_factory=list)

    @classmethod
    def fitting(cls, title: str, width: float, height: float, paper: str = "a4") -> Sheet:
        """Return a page of this paper, upright or on its side, with room for such a drawing."""
        if paper.lower() not in PAPERS:
            raise InputError(f"unknown paper {paper!r}; choose from {', '.join(PAPERS)}")
        short, long = PAPERS[paper.lower()]
        for sheet in (cls(title, short, long), cls(title, long, short)):
            if width <= sheet.room[0] + 1e-9 and height <= sheet.room[1] + 1e-9:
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
        self._shapes.append(([np.asarray(corners, dtype=float)], fill))

    def cells(self, left: float, top: float, cell: float, black: ArrayLike) -> None:
        """Draw a grid of squares of side `cell`, black where `black` (rows, columns) is true."""
        square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        places = np.argwhere(np.asarray(black))[:, ::-1]
        self._shapes.append(([(square + at) * cell + (left, top) for at in places], "black"))

    def label(self, left: float, baseline: float, text: str, points: float = 8.0) -> None:
        """Write a line of text."""
        self._labels.append((left, baseline, text, points))

    def render(self, kind: str, pixels_per_metre: float = 8000.0) -> bytes:
        """Return the page as a `pdf`, `svg` or `png` file."""
        # Imported here because nodes that share a sheet's geometry must not need Matplotlib.
        from matplotlib.figure import Figure
        from matplotlib.patches import PathPatch
        from matplotlib.path import Path as Outline

        figure = Figure(figsize=(self.width / _INCH, self.height / _INCH))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(0, self.width), ylim=(self.height, 0))
        axes.set_axis_off()
        for polygons, fill in self._shapes:
            # One path for all, so that viewers show no seams between neighbouring cells.
            outline = Outline.make_compound_path(
                *(Outline(np.vstack([corners, corners[:1]]), closed=True) for corners in polygons)
            )
            axes.add_patch(
                PathPatch(
                    outline, facecolor=fill or "none", linewidth=0.0 if fill else 0.3, snap=False
                )
            )
        bottom = self.height - MARGIN
        ticks = MARGIN + np.linspace(0.0, RULER, 11)
        axes.hlines(bottom, ticks[0], ticks[-1], color="black", linewidth=0.5)
        axes.vlines(ticks, bottom - 0.002, bottom, color="black", linewidth=0.5)
        footer = [
            (MARGIN, bottom - 0.005, self.title, 8.0),
            (ticks[-1] + 0.003, bottom, "Print at 100%: this ruler must measure 100 mm.", 8.0),
        ]
        for left, baseline, text, points in self._labels + footer:
            axes.text(left, baseline, text, fontsize=points, parse_math=False)
        page = io.BytesIO()
        figure.savefig(page, format=kind, dpi=pixels_per_metre * _INCH)
        return page.getvalue()

    def save(self, path: Path) -> None:
        """Write the page in the format that the path's suffix names."""
        kind = path.suffix.lower().removeprefix(".")
        if kind not in ("pdf", "svg", "png"):
            raise InputError(f"{path}: a sheet is saved as .pdf, .svg or .png")
        with atomic_write(path) as draft:
            draft.write_bytes(self.render(kind))
