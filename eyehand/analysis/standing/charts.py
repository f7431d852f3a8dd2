"""The balance papers' plots of one run: the push, pitch, ZMP, centre of mass and foot loads."""

from collections.abc import Mapping, Sequence

import numpy as np

from eyehand.analysis.findings import (
    BLACK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    Chart,
    Event,
    Trace,
    line,
    peaks,
)
from eyehand.analysis.series import Series
from eyehand.analysis.standing.signals import StanceSignals, from_rest
from eyehand_core.arrays import Array

CM_PER_M = 100
MOST_SHADED = 40
WRENCH_PARTS = (
    ("Forward force", "N"),
    ("Leftward force", "N"),
    ("Upward force", "N"),
    ("Roll torque", "Nm"),
    ("Pitch torque", "Nm"),
    ("Yaw torque", "Nm"),
)


def push_chart(felt: Series, applied: Series, disturbances: Sequence[Event]) -> Chart:
    """Return the level force from outside. Either series may be empty."""
    traces = []
    if len(felt):
        traces += _forward_and_left("felt", felt.times, felt.values, (BLUE, ORANGE))
    if len(applied):
        traces += _forward_and_left("applied", applied.times, applied.values, (BLACK, GREEN), "dot")
    caption = "Felt: the opposite of the floor's level force, which includes the body's inertia."
    return _over_time("Push", "N", traces, disturbances, caption if len(felt) else "")


def stance_charts(
    signals: StanceSignals, support: Array, disturbances: Sequence[Event]
) -> list[Chart]:
    """Return the other charts. `support` holds the support polygon's corners, m."""
    times = signals.times
    pitch = [line("pelvis", times, np.degrees(from_rest(signals.pitch)), BLUE)]
    colours = (BLUE, ORANGE)
    zmp = _forward_and_left("ZMP", times, CM_PER_M * signals.zmp, colours)
    centre = _forward_and_left("centre", times, CM_PER_M * signals.centre_of_mass, colours)
    shading = "Shaded: the strokes or the push." if disturbances else ""
    origin = "From the soles' centre."
    charts = [
        _over_time("Pitch", "deg", pitch, disturbances, f"From rest. {shading}"),
        _over_time("ZMP", "cm", zmp, disturbances, origin),
        _over_time("Centre of mass", "cm", centre, disturbances, origin),
        _zmp_map(CM_PER_M * signals.zmp, CM_PER_M * support),
    ]
    left, right = signals.wrenches.transpose(1, 2, 0)
    for (name, unit), on_left, on_right in zip(WRENCH_PARTS, left, right, strict=True):
        feet = [line("left", times, on_left, BLUE), line("right", times, on_right, ORANGE)]
        charts.append(_over_time(f"{name} on each foot", unit, feet, disturbances))
    return charts


def _forward_and_left(
    name: str, times: Array, points: Array, colours: tuple[str, str], dash: str | None = None
) -> list[Trace]:
    return [
        line(f"{name}, {direction}", times, values, colour, dash=dash)
        for direction, values, colour in zip(("forward", "left"), points.T, colours, strict=True)
    ]


def _over_time(
    title: str, unit: str, traces: list[Trace], disturbances: Sequence[Event], caption: str = ""
) -> Chart:
    layout = {"height": 280, "shapes": [_shade(event) for event in disturbances[:MOST_SHADED]]}
    return Chart(title, "time, s", unit, traces, caption, layout=layout)


def _shade(event: Event) -> Mapping[str, object]:
    return {
        "type": "rect",
        "x0": event.start,
        "x1": event.end,
        "yref": "paper",
        "y0": 0,
        "y1": 1,
        "fillcolor": GREY,
        "opacity": 0.15,
        "line": {"width": 0},
        "layer": "below",
    }


def _zmp_map(zmp: Array, support: Array) -> Chart:
    edge_x, edge_y = np.vstack([support, support[:1]]).T
    x, y = zmp.T
    kept = np.union1d(peaks(x), peaks(y))
    path = line("ZMP", [], [], BLUE) | {"x": x[kept], "y": y[kept]}
    traces = [line("support polygon", edge_x, edge_y, GREY, dash="dash"), path]
    return Chart(
        "ZMP over the soles",
        "forward, cm",
        "left, cm",
        traces,
        to_scale=True,
        layout={"height": 280},
    )
