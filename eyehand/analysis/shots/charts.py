"""The table and the charts of a robot's shots."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from eyehand.analysis.findings import (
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
from eyehand.analysis.shots.hindsight import LEADS, OFFSETS, AnalysedShot
from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel

MOST_MISSES_DRAWN = 40
MILLIMETRES = (0.3, 1, 3, 10, 30, 100, 300, 1000)
COLUMNS = (
    *("shot", "time_s", "outcome", "cause", "evidence", "speed_m_s", "warning_s"),
    *("prediction_error_m", "tracking_error_m", "sway_error_m"),
    *("landing_x_m", "landing_y_m", "landing_error_m"),
)


def landing_error(shot: AnalysedShot) -> float:
    """Return a return's distance from its target, and NaN for any other shot."""
    landing = shot.evidence.landing
    if shot.outcome != "returned" or landing is None or shot.target is None:
        return np.nan
    return float(np.linalg.norm(landing.point - shot.target))


def shots_table(shots: Sequence[AnalysedShot], times: Sequence[float]) -> Table:
    """Return a row for each shot. `times` are on the report's clock."""
    rows: list[list[Any]] = []
    for number, (shot, time) in enumerate(zip(shots, times, strict=True), start=1):
        ball = shot.evidence
        errors = (error.metres for error in (ball.prediction, ball.tracking, ball.sway))
        point = ball.landing.point if ball.landing else (np.nan, np.nan)
        numbers = shot.speed, ball.warning, *errors, *point, landing_error(shot)
        words = shot.outcome, shot.cause, shot.explanation
        rows.append([number, round(time, 3), *words, *(round(float(n), 4) for n in numbers)])
    return Table("shots", COLUMNS, rows)


def causes_chart(shots: Sequence[AnalysedShot]) -> Chart:
    """Return a bar for each cause."""
    counts = Counter(shot.cause for shot in shots)
    bars: Trace = {"type": "bar", "orientation": "h", "y": CAUSES, "marker": {"color": RED}}
    bars["x"] = [counts[cause] for cause in CAUSES]
    most = max(counts[cause] for cause in CAUSES)
    layout = {
        "xaxis": {"range": [0, 1.05 * max(most, 1)], "dtick": 1 if most < 10 else None},
        "yaxis": {"autorange": "reversed"},
    }
    return Chart("Causes of the misses", "balls", "", [bars], layout=layout)


def landing_map(shots: Sequence[AnalysedShot], table: BallModel) -> Chart:
    """Return the table from above, with every ball that was hit."""
    x, y = table.table_length / 2, table.table_width / 2
    outline = [-x, x, x, -x, -x, np.nan, 0, 0], [-y, -y, y, y, -y, np.nan, -y - 0.15, y + 0.15]
    traces = [line("table", *outline, GREY, showlegend=False, hoverinfo="skip")]
    for outcome, colour, symbol in (("returned", GREEN, "circle"), ("out", RED, "x")):
        own = {
            _label(number, shot): shot.evidence.landing.point
            for number, shot in enumerate(shots, start=1)
            if shot.outcome == outcome and shot.evidence.landing
        }
        points = np.reshape(list(own.values()), (-1, 2))
        traces.append(dots(outcome, points[:, 0], points[:, 1], colour, list(own), symbol))
    targets = np.reshape([shot.target for shot in shots if shot.target is not None], (-1, 2))
    if len(targets := np.unique(targets, axis=0)) <= MOST_MISSES_DRAWN:
        traces.append(dots("target", targets[:, 0], targets[:, 1], "black", symbol="cross"))
    caption = "The robot stands on the left. A ball that met the net is shown as if it had not."
    return Chart("Landing map", "x, m", "y, m", traces, caption, to_scale=True)


def prediction_chart(shots: Sequence[AnalysedShot]) -> Chart:
    """Return the error of the predicted place at the strike, against the time left."""
    traces = _spread(LEADS, shots, np.array([shot.prediction_errors for shot in shots]))
    layout = {"xaxis": {"autorange": "reversed"}, "yaxis": {"type": "log", "tickvals": MILLIMETRES}}
    caption = "Of the ball's place at the strike, against where it then was."
    return Chart("Prediction error", "time to the strike, s", "mm", traces, caption, layout=layout)


def tracking_chart(shots: Sequence[AnalysedShot]) -> Chart:
    """Return the paddle's distance from its command through the stroke."""
    traces = _spread(OFFSETS, shots, np.array([shot.tracking_errors for shot in shots]))
    caption = "Between the paddle's places by the encoders and by the planner's reference."
    layout = {"yaxis": {"rangemode": "tozero"}}
    x = "time from the strike, s"
    return Chart("Paddle tracking error", x, "mm", traces, caption, layout=layout)


def _spread(x: Array, shots: Sequence[AnalysedShot], errors: Array) -> list[Trace]:
    missed = [i for i, shot in enumerate(shots) if shot.cause and np.isfinite(errors[i]).any()]
    traces = [
        line("misses", x, 1e3 * errors[i], RED, opacity=0.35, legendgroup="misses")
        | {"showlegend": i == missed[0], "text": _label(i + 1, shots[i])}
        for i in missed[:MOST_MISSES_DRAWN]
    ]
    for name, share, dash in (("median", 0.5, None), ("90%", 0.9, "dash")):
        values = np.array([quantile(column, share) for column in errors.T], float)
        traces.append(line(name, x, 1e3 * values, BLUE, dash=dash))
    return traces


def _label(number: int, shot: AnalysedShot) -> str:
    return f"shot {number}: {shot.cause or shot.outcome}"
