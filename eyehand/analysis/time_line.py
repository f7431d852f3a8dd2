"""The chart of a whole bag: events, each topic's rate, and latencies, over one time axis."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from eyehand.analysis.findings import (
    BLACK,
    BLUE,
    GREEN,
    LONGEST_TOOLTIP,
    ORANGE,
    PURPLE,
    RED,
    Chart,
    Event,
    Trace,
    line,
)
from eyehand.analysis.traffic import Flow, Gaps, Traffic
from eyehand_core.arrays import Array

LEVEL_COLOURS = {"good": GREEN, "warning": ORANGE, "error": RED}
CURVE_COLOURS = (BLUE, ORANGE, GREEN, PURPLE, BLACK, RED)
CURVE_DASHES = ("solid", "dot")
"""With the colours, these give each latency curve a look of its own."""
# What one chart can show and stay legible. The tables hold the rest.
MOST_TOPICS = 60
MOST_LANES = 20
MOST_LATENCY_CURVES = len(CURVE_COLOURS) * len(CURVE_DASHES)
MOST_EVENTS = 4000
LONGEST_LABEL = 44

ROW_HEIGHT_PX = 17
LATENCY_HEIGHT_PX = 230
PANEL_SPACING_PX = 22
MARGINS_PX = 110
# Plotly's names of the upper panels' axes. The latencies are on its first.
TOPIC_AXIS = "y2"
EVENT_AXIS = "y3"

CAPTION = (
    "From the top: events and diagnostics (green: good, orange: warning, red: error); each "
    "topic's rate, darkest at its highest, with gaps in red; the largest latency from stamp to "
    "recorder. Drag to zoom."
)


def time_line(traffic: Traffic, gaps: Mapping[str, Gaps], events: Sequence[Event]) -> Chart:
    """Return the chart. `gaps` are by topic."""
    busiest = sorted(traffic.flows.values(), key=lambda flow: -flow.count)[:MOST_TOPICS]
    flows = sorted((flow for flow in busiest if flow.count), key=lambda flow: flow.topic.name)
    topics = [flow.topic.name for flow in flows]
    lanes = list(dict.fromkeys(event.lane for event in events))[:MOST_LANES]
    bin_count = int(traffic.end / traffic.bin_width) + 1
    bin_times = traffic.bin_width * (np.arange(bin_count) + 0.5)

    silences = [
        Event(topic, start, start + length, f"gap of {length:.3g} s")
        for topic in topics
        for start, length in gaps[topic].longest.tolist()
    ]
    traces = [_rates(flows, bin_times, traffic.bin_width), _bars(silences, topics, RED, TOPIC_AXIS)]
    for level, colour in LEVEL_COLOURS.items():
        of_level = [event for event in events if event.level == level and event.lane in lanes]
        traces.append(_bars(of_level, lanes, colour, EVENT_AXIS))
    latencies = _latency_curves(flows, bin_times)

    layout = _panels(topics, lanes, with_latencies=bool(latencies))
    layout["xaxis"] = {"range": [0, max(traffic.end, traffic.bin_width)], "showspikes": True}
    return Chart(
        "Time line", "time, s", "latency, ms", traces + latencies, CAPTION, wide=True, layout=layout
    )


def _rates(flows: Sequence[Flow], bin_times: Array, bin_width: float) -> Trace:
    """Return a row for each topic, shaded by its rate as a share of its highest."""
    rates = np.array([flow.counts[: len(bin_times)] for flow in flows]) / bin_width
    highest = np.maximum(rates.max(axis=1, keepdims=True), 1e-9)
    return {
        "type": "heatmap",
        "x0": bin_times[0],
        "dx": bin_width,
        "z": np.round(rates / highest, 2),
        "customdata": np.round(rates, 1),
        "colorscale": [[0, "#ffffff"], [1, "#8db4ec"]],
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
        "ygap": 3,
        "yaxis": TOPIC_AXIS,
        "hovertemplate": "%{y}<br>%{customdata} Hz at %{x:.1f} s<extra></extra>",
    }


def _bars(events: Sequence[Event], lanes: Sequence[str], colour: str, axis: str) -> Trace:
    """Draw each event in its lane's row, with marks at its ends so that a short one shows."""
    times: list[float | None] = []
    rows: list[int] = []
    tooltips: list[str] = []
    for event in events[:: len(events) // MOST_EVENTS + 1]:
        # The third point has no time, which breaks the line.
        times += [event.start, event.end, None]
        rows += [lanes.index(event.lane)] * 3
        tooltip = event.text[:LONGEST_TOOLTIP]
        tooltips += [tooltip, tooltip, ""]
    return {
        "x": times,
        "y": rows,
        "text": tooltips,
        "mode": "lines+markers",
        "line": {"color": colour, "width": 9},
        "marker": {"symbol": "line-ns", "size": 8, "line": {"color": colour, "width": 1.5}},
        "yaxis": axis,
        "showlegend": False,
        "hovertemplate": "%{x:.2f} s: %{text}<extra></extra>",
    }


def _latency_curves(flows: Sequence[Flow], bin_times: Array) -> list[Trace]:
    """Return a curve for each of the slowest topics."""
    timed = [flow for flow in flows if flow.latencies.counts and not flow.on_other_clock]
    slowest = sorted(timed, key=lambda flow: -np.nanmax(flow.delays))[:MOST_LATENCY_CURVES]
    curves = []
    for flow, (dash, colour) in zip(slowest, product(CURVE_DASHES, CURVE_COLOURS), strict=False):
        delays_ms = 1e3 * flow.delays[: len(bin_times)]
        name = _label(flow.topic.name)
        curves.append(line(name, bin_times, delays_ms, colour, dash=dash, connectgaps=True))
    return curves


def _panels(topics: Sequence[str], lanes: Sequence[str], *, with_latencies: bool) -> dict[str, Any]:
    """Return the layout that stacks the latencies, the topics and the events, from the bottom."""
    heights = np.array(
        [
            LATENCY_HEIGHT_PX if with_latencies else 0,
            ROW_HEIGHT_PX * len(topics),
            ROW_HEIGHT_PX * len(lanes),
        ]
    )
    total = (heights + PANEL_SPACING_PX).sum()
    tops = np.cumsum(heights + PANEL_SPACING_PX) - PANEL_SPACING_PX
    # Plotly ignores a domain of no height, so each gets a pixel more.
    of_latencies, of_topics, of_events = np.column_stack([tops - heights, tops + 1]) / total
    return {
        "height": total + MARGINS_PX,
        "yaxis": {"domain": of_latencies, "rangemode": "tozero", "visible": with_latencies},
        "yaxis2": _row_axis(topics, of_topics),
        "yaxis3": _row_axis(lanes, of_events),
        "legend": {"orientation": "v", "x": 1.01, "y": 0, "font": {"size": 10}},
        "showlegend": True,
    }


def _row_axis(names: Sequence[str], domain: Array) -> dict[str, Any]:
    """Return an axis with a named row for each, from the top down."""
    return {
        "domain": domain,
        "range": [len(names) - 0.5, -0.5],
        "tickvals": list(range(len(names))),
        "ticktext": [_label(name) for name in names],
        "tickfont": {"size": 11},
        "visible": bool(names),
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
        "automargin": True,
    }


def _label(name: str) -> str:
    return name if len(name) <= LONGEST_LABEL else f"{name[: LONGEST_LABEL - 1]}…"
