"""Measured shots as a table, which is also a shots file, and as the findings of a report."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eyehand.analysis.findings import (
    BLUE,
    GREY,
    ORANGE,
    Chart,
    Findings,
    Table,
    Trace,
    dots,
    quantile,
)
from eyehand.analysis.shots.charts import table_outline
from eyehand_core.ball import BallModel
from eyehand_core.ball.physics import VX, X, Y, Z
from stereo_vision.predict.shot import MeasuredShot

STATE_COLUMNS = ("x", "y", "z", "vx", "vy", "vz", "wx", "wy", "wz")
SPIN_COLUMNS = ("corkscrew", "topspin", "sidespin")  # in the order of `SpinEstimate.shot_spin`
MEASURES = ("speed", "bounce_x", "bounce_y", "net_clearance")
COLUMNS = (
    "flight",
    *STATE_COLUMNS,
    *MEASURES,
    *SPIN_COLUMNS,
    *(f"{name}_sd" for name in (*MEASURES, *SPIN_COLUMNS, *STATE_COLUMNS)),
    "unmeasured",
    "t",
)
REPORTED_COLUMNS = (
    "flight",
    "t",
    *MEASURES,
    "topspin",
    "topspin_sd",
    "sidespin",
    "sidespin_sd",
    "unmeasured",
)
SPEED_BIN_M_S = 0.5
CLEARANCE_BIN_M = 0.025
DIRECTIONS = (("toward -x", -1.0, BLUE), ("toward +x", 1.0, ORANGE))

ShotRow = dict[str, Any]
"""By column. What is not known is NaN."""


def shot_row(shot: MeasuredShot, *, toward_robot: bool = False) -> ShotRow:
    """Return a shot's row; with `toward_robot`, turned half round if it flies toward +x."""
    sign = -1.0 if toward_robot and shot.state[VX] > 0.0 else 1.0
    row: ShotRow = dict.fromkeys(COLUMNS, np.nan)
    row.update(flight=shot.name, t=shot.spin.time, speed=shot.speed, speed_sd=shot.speed_deviation)
    state = shot.state * np.tile([sign, sign, 1.0], 3)
    for name, value, variance in zip(STATE_COLUMNS, state, np.diag(shot.covariance), strict=True):
        row[name] = float(value)
        row[f"{name}_sd"] = float(np.sqrt(variance))

    unmeasured = []
    spin = shot.spin
    for part, name in enumerate(SPIN_COLUMNS):
        row[f"{name}_sd"] = float(spin.shot_deviation[part])
        if spin.is_measured[part]:
            row[name] = float(spin.shot_spin[part])
        else:
            unmeasured.append(name)
    if shot.bounces:
        bounce = shot.bounces[0]
        for name, axis in (("bounce_x", X), ("bounce_y", Y)):
            row[name] = sign * float(bounce.position[axis])
            row[f"{name}_sd"] = float(bounce.deviation[axis])
        if not bounce.is_seen:
            unmeasured.append("bounce")
    if shot.net_crossing:
        row["net_clearance"] = shot.net_clearance
        row["net_clearance_sd"] = float(shot.net_crossing.deviation[Z])
        if not shot.net_crossing.is_seen:
            unmeasured.append("net_clearance")
    row["unmeasured"] = " ".join(unmeasured)
    return row


def shot_findings(shots: Sequence[MeasuredShot]) -> Findings:
    """Return the figures, the charts and the table of some shots, as they were played."""
    rows = [shot_row(shot) for shot in shots]
    spun = [row for row in rows if np.isfinite(row["topspin"] + row["sidespin"])]
    speeds = [row["speed"] for row in rows]
    figures = {
        "shots": len(rows),
        "landed": sum(shot.landing is not None for shot in shots),
        "speed_median_m_s": quantile(speeds, 0.5),
        "speed_most_m_s": max(speeds),
        "topspin_median_rad_s": quantile([row["topspin"] for row in rows], 0.5),
        "net_clearance_median_m": quantile([row["net_clearance"] for row in rows], 0.5),
    }
    notes = []
    if len(spun) < len(rows):
        notes.append(
            f"{len(rows) - len(spun)} flights are too short or too noisy to show their spin."
        )
    charts = [
        _placement_map(shots),
        Chart(
            "Speed",
            "at the start, m/s",
            "shots",
            _histograms(rows, "speed", SPEED_BIN_M_S),
            layout={"barmode": "stack"},
        ),
        _spin_chart(spun),
        Chart(
            "Net clearance",
            "between the ball and the net, m",
            "shots",
            _histograms(rows, "net_clearance", CLEARANCE_BIN_M),
            layout={"barmode": "stack"},
        ),
    ]
    listed = [[_rounded(row[name]) for name in REPORTED_COLUMNS] for row in rows]
    table = Table("shots", REPORTED_COLUMNS, listed)
    return Findings("Shots", figures, notes, list(charts), [table])


def _rounded(value: Any) -> Any:
    return round(value, 3) if isinstance(value, float) else value


def _placement_map(shots: Sequence[MeasuredShot]) -> Chart:
    traces = [table_outline(BallModel())]
    for name, sign, colour in DIRECTIONS:
        landed = [
            (shot, shot.landing) for shot in shots if shot.landing and sign * shot.state[VX] > 0
        ]
        x, y, _ = np.reshape([landing.position for _, landing in landed], (-1, 3)).T
        labels = [f"flight {shot.name}: {shot.speed:.1f} m/s" for shot, _ in landed]
        traces.append(dots(name, x, y, colour, labels))
    short = [shot for shot in shots if shot.bounces and not shot.landing]
    x, y, _ = np.reshape([shot.bounces[0].position for shot in short], (-1, 3)).T
    traces.append(
        dots("before the net", x, y, GREY, [f"flight {shot.name}" for shot in short], "x")
    )
    caption = "Each shot's first bounce beyond the net, from above."
    return Chart("Placement", "x, m", "y, m", traces, caption, to_scale=True)


def _histograms(rows: Sequence[ShotRow], column: str, width: float) -> list[Trace]:
    return [
        {
            "type": "histogram",
            "name": name,
            "x": np.array([row[column] for row in rows if sign * row["vx"] > 0.0]),
            "xbins": {"size": width},
            "marker": {"color": colour},
        }
        for name, sign, colour in DIRECTIONS
    ]


def _spin_chart(rows: Sequence[ShotRow]) -> Chart:
    traces = []
    for name, sign, colour in DIRECTIONS:
        own = [row for row in rows if sign * row["vx"] > 0.0]
        labels = [f"flight {row['flight']}" for row in own]
        trace = dots(
            name, [row["sidespin"] for row in own], [row["topspin"] for row in own], colour, labels
        )
        if len(trace["x"]) == len(own):  # Too many to draw are thinned, and get no bars.
            for bars, column in (("error_x", "sidespin_sd"), ("error_y", "topspin_sd")):
                trace[bars] = {"array": [row[column] for row in own], "thickness": 0.6, "width": 0}
        traces.append(trace)
    caption = "With one standard deviation. Backspin is negative; positive sidespin curves left."
    return Chart("Spin", "sidespin, rad/s", "topspin, rad/s", traces, caption)
