"""The section that every bag has: topics, rates, gaps, latencies and diagnostics."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from eyehand.analysis.diagnostics import Diagnostics
from eyehand.analysis.findings import GREEN, ORANGE, RED, Chart, Event, Findings, Table, Trace, line
from eyehand.analysis.traffic import Flow, Traffic
from eyehand_core.arrays import Array

# These speak only when there is something to say, so their silence is no gap.
OCCASIONAL = (
    *("/ball/prediction", "/strike", "/shots", "/toss", "/started", "/truth/ball", "/goals"),
    *("/progress", "/diagnostics", "/rosout", "/parameter_events", "/_service_event", "/trigger"),
    *("/feedback", "/status"),
)
COLOURS = {"good": GREEN, "warning": ORANGE, "error": RED}
MOST_ROWS, MOST_LANES, MOST_CURVES, MOST_EVENTS = 60, 20, 12, 4000
LONGEST_LABEL, LONGEST_TIP = 44, 160
ROW_HEIGHT, LATENCY_HEIGHT, SPACING, MARGINS = 17, 170, 22, 110  # pixels
COLUMNS = (
    *("topic", "type", "messages", "bytes", "rate_hz", "gaps", "longest_gap_s"),
    *("latency_median_ms", "latency_p99_ms"),
)


def overview(traffic: Traffic, diagnostics: Diagnostics, events: Sequence[Event]) -> Findings:
    """Return the section, with other sections' events on its time line."""
    flows = sorted(traffic.flows.values(), key=lambda flow: flow.topic.name)
    gaps = {flow.topic.name: _gaps(flow, traffic) for flow in flows}
    rows = [_row(flow, *gaps[flow.topic.name]) for flow in flows]
    gap_rows = sorted([*gap, name] for name, (_, own) in gaps.items() for gap in own.tolist())
    levels = Counter(episode.level for episode in diagnostics.episodes)
    found = Findings(
        "Topics and diagnostics",
        figures={
            "gaps": sum(count for count, _ in gaps.values()),
            "warnings": levels["warning"],
            "errors": levels.total() - levels["warning"],
        },
        tables=[
            Table("topics", COLUMNS, rows),
            Table("gaps", ("start_s", "length_s", "topic"), gap_rows),
            diagnostics.table(),
        ],
    )
    if apart := sum(flow.on_other_clock for flow in flows):
        found.notes.append(
            f"The stamps of {apart} topics are not on the recorder's clock, so their latency is "
            "unknown. Record a simulation with --use-sim-time."
        )
    if traffic.jumps_back:
        found.notes.append(f"The recorder's clock jumps back {traffic.jumps_back} times.")
    if diagnostics.left_out:
        found.notes.append(f"{diagnostics.left_out:,} later diagnostics are not listed.")
    if traffic.origin is not None:
        found.charts.append(_time_line(traffic, gaps, [*events, *diagnostics.events()]))
    return found


def _gaps(flow: Flow, traffic: Traffic) -> tuple[int, Array]:
    name = flow.topic.name
    triggered = f"{name.rpartition('/')[0]}/trigger" in traffic.flows
    if flow.topic.latched or name.endswith(OCCASIONAL) or triggered:
        return 0, flow.longest[:0]
    return flow.gaps(traffic.end)


def _row(flow: Flow, gap_count: int, gaps: Array) -> list[Any]:
    latencies = [None if flow.on_other_clock else flow.latencies.quantile(q) for q in (0.5, 0.99)]
    return [
        *(flow.topic.name, flow.topic.type, flow.count, flow.size, flow.rate),
        *(gap_count, float(gaps[:, 1].max()) if len(gaps) else None),
        *(None if latency is None else round(1e3 * latency, 6) for latency in latencies),
    ]


def _time_line(
    traffic: Traffic, gaps: dict[str, tuple[int, Array]], events: Sequence[Event]
) -> Chart:
    """Three panels over one axis: the events, a row for each topic, and the latencies."""
    busiest = sorted(traffic.flows.values(), key=lambda flow: -flow.count)[:MOST_ROWS]
    flows = sorted((flow for flow in busiest if flow.count), key=lambda flow: flow.topic.name)
    lanes = list(dict.fromkeys(event.lane for event in events))[:MOST_LANES]
    bins = int(traffic.end / traffic.bin_width) + 1
    times = traffic.bin_width * (np.arange(bins) + 0.5)
    rates = np.array([flow.counts[:bins] for flow in flows]) / traffic.bin_width
    heat = {
        "type": "heatmap",
        "x0": times[0],
        "dx": traffic.bin_width,
        "z": np.round(rates / np.maximum(rates.max(axis=1, keepdims=True), 1e-9), 2),
        "customdata": np.round(rates, 1),
        "colorscale": [[0, "#ffffff"], [1, "#8db4ec"]],
        "zmin": 0,
        "zmax": 1,
        "showscale": False,
        "ygap": 3,
        "yaxis": "y2",
        "hovertemplate": "%{y}<br>%{customdata} Hz at %{x:.1f} s<extra></extra>",
    }
    silences = [
        (row, Event("", start, start + length, f"gap of {length:.3g} s"))
        for row, flow in enumerate(flows)
        for start, length in gaps[flow.topic.name][1].tolist()
    ]
    traces = [heat, _bars(silences, RED, "y2")]
    for level, colour in COLOURS.items():
        own = [(lanes.index(e.lane), e) for e in events if e.level == level and e.lane in lanes]
        traces.append(_bars(own, colour, "y3"))
    timed = [flow for flow in flows if flow.latencies.counts and not flow.on_other_clock]
    slowest = sorted(timed, key=lambda flow: -np.nanmax(flow.delays))[:MOST_CURVES]
    traces += [
        line(_label(f.topic.name), times, 1e3 * f.delays[:bins], connectgaps=True) for f in slowest
    ]
    heights = [LATENCY_HEIGHT * bool(slowest), ROW_HEIGHT * len(flows), ROW_HEIGHT * len(lanes)]
    tops = np.cumsum(np.add(heights, SPACING))
    domains = np.column_stack([tops - SPACING - heights, tops - SPACING + 1]) / tops[-1]
    layout = {
        "height": tops[-1] + MARGINS,
        "xaxis": {"range": [0, max(traffic.end, traffic.bin_width)], "showspikes": True},
        "yaxis": {"domain": domains[0], "rangemode": "tozero", "visible": bool(slowest)},
        "yaxis2": _lanes([flow.topic.name for flow in flows], domains[1]),
        "yaxis3": _lanes(lanes, domains[2]),
        "legend": {"orientation": "v", "x": 1.01, "y": 0, "font": {"size": 10}},
        "showlegend": True,
    }
    caption = (
        "From the top: events and diagnostics; each topic's rate, darkest at its highest, with "
        "gaps in red; the largest latency from stamp to recorder. Drag to zoom."
    )
    return Chart("Time line", "time, s", "latency, ms", traces, caption, wide=True, layout=layout)


def _bars(events: list[tuple[int, Event]], colour: str, axis: str) -> Trace:
    """Draw each event in its row, with marks at its ends so that a short one shows."""
    events = events[:: len(events) // MOST_EVENTS + 1]
    return {
        "x": [time for _, event in events for time in (event.start, event.end, None)],
        "y": [row for row, _ in events for _ in range(3)],
        "text": [text for _, e in events for text in (e.text[:LONGEST_TIP],) * 2 + ("",)],
        "mode": "lines+markers",
        "line": {"color": colour, "width": 9},
        "marker": {"symbol": "line-ns", "size": 8, "line": {"color": colour, "width": 1.5}},
        "yaxis": axis,
        "showlegend": False,
        "hovertemplate": "%{x:.2f} s: %{text}<extra></extra>",
    }


def _lanes(names: Sequence[str], domain: Array) -> dict[str, Any]:
    return {
        "domain": domain,
        "range": [len(names) - 0.5, -0.5],
        "tickvals": list(range(len(names))),
        "ticktext": [_label(name) for name in names],
        "tickfont": {"size": 11},
        "visible": bool(names),
        **dict.fromkeys(("showgrid", "zeroline"), False),
        **dict.fromkeys(("fixedrange", "automargin"), True),
    }


def _label(name: str) -> str:
    return name if len(name) <= LONGEST_LABEL else f"{name[: LONGEST_LABEL - 1]}…"
