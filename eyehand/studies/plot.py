"""A study as a picture: a panel a figure, with each setting's runs and interval."""

import math
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from eyehand.studies.figures import Statistic, StudyFigure
from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write

if TYPE_CHECKING:
    from eyehand.studies.result import StudyResult

FORMATS = (".png", ".svg", ".pdf")
MOST_COLUMNS = 3
LABEL_CHARACTERS = 34
PANEL_WIDTH_IN = 3.2
LABEL_WIDTH_IN = 2.4
# A panel's height is that of its title and axis, and a row for each setting.
PANEL_FRAME_IN = 0.9
ROW_HEIGHT_IN = 0.55
# The runs lie under their estimate, spread so that equal ones show; in rows.
RUN_OFFSETS = (0.15, 0.4)


def check_format(path: Path) -> None:
    """Refuse a name that is no picture's."""
    if path.suffix.lower() not in FORMATS:
        raise InputError(f"{path}: a plot's name ends in one of {', '.join(FORMATS)}")


def draw(study: "StudyResult", path: Path) -> None:
    """Draw `success`, and each figure that is not the same in all runs."""
    from matplotlib.figure import Figure

    check_format(path)
    shown = [
        figure for figure in study.figures if figure.key == "success" or _varies(study, figure)
    ]
    columns = min(len(shown), MOST_COLUMNS)
    rows = math.ceil(len(shown) / columns)
    width = LABEL_WIDTH_IN + PANEL_WIDTH_IN * columns
    height = PANEL_FRAME_IN + rows * (PANEL_FRAME_IN + ROW_HEIGHT_IN * len(study.by_setting))
    page = Figure(figsize=(width, height), layout="constrained")
    panels = page.subplots(rows, columns, sharey=True, squeeze=False).ravel()
    for panel, figure in zip(panels, shown, strict=False):
        _draw_panel(panel, study, figure)
    for unused in panels[len(shown) :]:
        unused.remove()
    page.suptitle(f"{study.task}: {len(study.runs)} runs (dots), and estimates with 95% intervals")
    with atomic_write(path) as draft:
        page.savefig(draft, format=path.suffix.lower().removeprefix("."))


def _varies(study: "StudyResult", figure: StudyFigure) -> bool:
    values = {value for runs in study.by_setting.values() for value in figure.values(runs).values()}
    return len(values) > 1


def _draw_panel(panel: Any, study: "StudyResult", figure: StudyFigure) -> None:
    for row, runs in enumerate(study.by_setting.values()):
        values = list(figure.values(runs).values())
        if not values:
            continue
        color = f"C{row}"
        estimate = figure.estimate(runs)
        offsets = np.linspace(*RUN_OFFSETS, len(values))
        panel.plot(values, row + offsets, ".", color=color, alpha=0.5)
        panel.plot(estimate.value, row, "D", color=color)
        if estimate.low is not None:
            panel.plot([estimate.low, estimate.high], [row, row], "|-", color=color)
    labels = [textwrap.fill(label, LABEL_CHARACTERS) for label in study.by_setting]
    panel.set_yticks(range(len(labels)), labels, parse_math=False, fontsize="small")
    panel.set_ylim(len(labels) - 0.4, -0.4)
    if figure.statistic is Statistic.SHARE:
        panel.set_xlim(-0.05, 1.05)
    panel.set_title(f"{figure.name} ({figure.statistic})", fontsize="medium")
    panel.locator_params(axis="x", nbins=4)
    panel.grid(axis="x", alpha=0.3)
