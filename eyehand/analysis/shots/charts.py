"""The table and the charts of a robot's shots."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from eyehand.analysis.findings import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    RED,
    Chart,
    Table,
    Trace,
    dots,
    line,
    quantile,
)
from eyehand.analysis.shots.causes import CAUSES
from eyehand.analysis.shots.hindsight import (
    PREDICTION_LEADS_S,
    TRACKING_OFFSETS_S,
    AnalysedShot,
    Outcome,
)
from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel

# More than these would hide the rest of their charts.
MOST_MISSES_DRAWN = 40
MOST_TARGETS_DRAWN = 40
MOST_UNIT_TICKS = 10
"""Counts below this get a tick at each whole number."""
ERROR_TICKS_MM = (0.3, 1, 3, 10, 30, 100, 300, 1000)
NET_OVERHANG_M = 0.15
"""How far the net reaches beyond the table's sides."""
SHOT_COLUMNS = (
    "shot",
    "time_s",
    "outcome",
    "cause",
    "evidence",
    "speed_m_s",
    "warning_s",
    "prediction_error_m",
    "tracking_error_m",
    "sway_error_m",
    "landing_x_m",
    "landing_y_m",
    "landing_error_m",
)


def landing_error(shot: AnalysedShot) -> float:
    """Return a return's distance from its target in metres, and NaN for any other shot."""
    landing = shot.evidence.landing
    if shot.outcome != Outcome.RETURNED or landing is None or shot.target is None:
        return np.nan
    return float(np.linalg.norm(landing.point - shot.target))


def shot_label(number: int, shot: AnalysedShot) -> str:
    """Return a shot's number, and its cause or else its outcome."""
    return f"shot {number}: {shot.cause or shot.outcome}"


def shots_table(shots: Sequence[AnalysedShot], times: Sequence[float]) -> Table:
    """Return a row for each shot. `times` are those of the strikes, from the bag's start."""
    rows: list[list[Any]] = []
    for number, (shot, time) in enumerate(zip(shots, times, strict=True), start=1):
        ball = shot.evidence
        landing_x, landing_y = ball.landing.point if ball.landing else (np.nan, np.nan)
        measures = [
            shot.speed,
            ball.warning,
            ball.prediction.metres,
            ball.tracking.metres,
            ball.sway.metres,
            landing_x,
            landing_y,
            landing_error(shot),
        ]
        row = [number, round(time, 3), str(shot.outcome), str(shot.cause), shot.explanation]
        rows.append(row + [round(float(measure), 4) for measure in measures])
    return Table("shots", SHOT_COLUMNS, rows)


def causes_chart(shots: Sequence[AnalysedShot]) -> Chart:
    """Return a bar for each cause."""
    by_cause = Counter(str(shot.cause) for shot in shots)
    counts = [by_cause[cause] for cause in CAUSES]
    bars = {"type": "bar", "orientation": "h", "x": counts, "y": CAUSES, "marker": {"color": RED}}
    most = max(*counts, 1)
    layout = {
        "xaxis": {"range": [0, 1.05 * most], "dtick": 1 if most < MOST_UNIT_TICKS else None},
        "yaxis": {"autorange": "reversed"},
        "showlegend": False,
    }
    return Chart("Causes of the misses", "balls", "", [bars], layout=layout)


def landing_map(shots: Sequence[AnalysedShot], table: BallModel) -> Chart:
    """Return the table from above, with every ball that was hit."""
    traces = [
        table_outline(table),
        _landings(shots, Outcome.RETURNED, GREEN, "circle"),
        _landings(shots, Outcome.OUT, RED, "x"),
    ]
    aimed = np.reshape([shot.target for shot in shots if shot.target is not None], (-1, 2))
    targets = np.unique(aimed, axis=0)
    if len(targets) <= MOST_TARGETS_DRAWN:
        x, y = targets.T
        traces.append(dots("target", x, y, BLACK, symbol="cross"))
    caption = "The robot stands on the left. A ball that met the net is shown as if it had not."
    return Chart("Landing map", "x, m", "y, m", traces, caption, to_scale=True)


def prediction_chart(shots: Sequence[AnalysedShot]) -> Chart:
    """Return the error of the predicted position at the strike, against the time left."""
    errors = np.array([shot.prediction_errors for shot in shots])
    return Chart(
        "Prediction error",
        "time to the strike, s",
        "mm",
        _error_curves(PREDICTION_LEADS_S, shots, errors),
        "Of the ball's place at the strike, against where it then was.",
        layout={
            "xaxis": {"autorange": "reversed"},
            "yaxis": {"type": "log", "tickvals": ERROR_TICKS_MM},
        },
    )


def tracking_chart(shots: Sequence[AnalysedShot]) -> Chart:
    """Return the paddle's distance from its command through the stroke."""
    errors = np.array([shot.tracking_errors for shot in shots])
    return Chart(
        "Paddle tracking error",
        "time from the strike, s",
        "mm",
        _error_curves(TRACKING_OFFSETS_S, shots, errors),
        "Between the paddle's places by the encoders and by the planner's reference.",
        layout={"yaxis": {"rangemode": "tozero"}},
    )


def table_outline(table: BallModel) -> Trace:
    """Return the table's edges and its net, from above."""
    end = table.table_length / 2
    side = table.table_width / 2
    post = side + NET_OVERHANG_M
    edges = [(-end, -side), (end, -side), (end, side), (-end, side), (-end, -side)]
    pen_up = (np.nan, np.nan)
    x, y = np.transpose([*edges, pen_up, (0, -post), (0, post)])
    return line("table", x, y, GREY, showlegend=False, hoverinfo="skip")


def _landings(shots: Sequence[AnalysedShot], outcome: Outcome, colour: str, symbol: str) -> Trace:
    points = {
        shot_label(number, shot): shot.evidence.landing.point
        for number, shot in enumerate(shots, start=1)
        if shot.outcome == outcome and shot.evidence.landing
    }
    x, y = np.reshape(list(points.values()), (-1, 2)).T
    return dots(str(outcome), x, y, colour, list(points), symbol)


def _error_curves(times: Array, shots: Sequence[AnalysedShot], errors: Array) -> list[Trace]:
    """Return a curve for each miss, and two quantiles of all shots. `errors` has a row a shot."""
    traces: list[Trace] = []
    for number, (shot, of_shot) in enumerate(zip(shots, errors, strict=True), start=1):
        if shot.cause and np.isfinite(of_shot).any() and len(traces) < MOST_MISSES_DRAWN:
            curve = line("misses", times, 1e3 * of_shot, RED, opacity=0.35, legendgroup="misses")
            traces.append(curve | {"showlegend": not traces, "text": shot_label(number, shot)})
    for name, share, colour, dash in (("median", 0.5, BLUE, None), ("90%", 0.9, BLACK, "dash")):
        values = np.array([quantile(at_one_time, share) for at_one_time in errors.T], float)
        traces.append(line(name, times, 1e3 * values, colour, dash=dash))
    return traces
