"""The pace and the spin of the robot's own shots: as asked for, as planned, and as seen."""

import math
from typing import Any

import numpy as np

from eyehand.analysis.findings import BLACK, BLUE, ORANGE, Chart, Findings, Table, dots
from eyehand.analysis.section import Section
from eyehand.analysis.shots.hindsight import ReportedOutcome

COLUMNS = (
    "time_s",
    "serve",
    "target_x_m",
    "target_y_m",
    "pace_m_s",
    "topspin_asked_rad_s",
    "topspin_planned_rad_s",
    "topspin_rad_s",
    "sidespin_rad_s",
    "shortfall",
)


class PlayedShots:
    """Collects the planner's `shot_results` on the balls that it was seen to hit."""

    def __init__(self, section: Section) -> None:
        self._rows: list[list[Any]] = []
        section.listen("shot_results", self._on_result)

    def add_to(self, findings: Findings) -> None:
        """Add the table, the chart and the mean spin, if there were such balls."""
        if not self._rows:
            return
        table = Table("played", COLUMNS, self._rows)
        column = dict(zip(COLUMNS, zip(*self._rows, strict=True), strict=True))
        times = column["time_s"]
        traces = [
            dots("topspin asked for", times, column["topspin_asked_rad_s"], BLACK, symbol="cross"),
            dots("topspin", times, column["topspin_rad_s"], BLUE, column["shortfall"]),
            dots("sidespin", times, column["sidespin_rad_s"], ORANGE, symbol="diamond"),
        ]
        caption = "As the ball left the paddle, by the robot's cameras. Backspin is negative."
        measured = list(filter(math.isfinite, column["topspin_rad_s"]))
        findings.figures["spin_mean_rad_s"] = float(np.mean(measured)) if measured else None
        findings.tables.append(table)
        findings.charts.append(Chart("Spin of each shot", "time, s", "rad/s", traces, caption))

    def _on_result(self, time: float, result: Any) -> None:
        if result.report.outcome not in (ReportedOutcome.RETURNED, ReportedOutcome.OUT):
            return
        asked = result.asked
        spins = [asked.topspin, result.planned.topspin, result.topspin, result.sidespin]
        measures = [round(float(value), 2) for value in [*asked.target, result.pace, *spins]]
        self._rows.append([round(time, 3), bool(asked.serve), *measures, result.shortfall])
