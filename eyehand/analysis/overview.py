"""The section that every bag has: topics, rates, gaps, latencies and diagnostics."""

from collections.abc import Sequence
from typing import Any

from eyehand.analysis.diagnostics import Diagnostics
from eyehand.analysis.findings import Event, Findings, Table
from eyehand.analysis.time_line import time_line
from eyehand.analysis.traffic import NO_GAPS, Flow, Gaps, Traffic

OCCASIONAL_TOPICS = (
    "/_service_event",
    "/ball/prediction",
    "/diagnostics",
    "/feedback",
    "/goals",
    "/parameter_events",
    "/progress",
    "/rosout",
    "/shots",
    "/started",
    "/status",
    "/strike",
    "/toss",
    "/trigger",
    "/truth/ball",
)
"""The endings of topics that have no steady rate, so that a silence is no gap."""
LONGEST_ARMING_HOLD_S = 0.25
"""On arming, the guard holds the pose for 0.2 s with a single trajectory."""
WALL_CLOCK_TOPICS = ("/rosout", "/parameter_events")
"""ROS stamps these by the wall clock even in a simulation."""
TOPIC_COLUMNS = (
    "topic",
    "type",
    "messages",
    "bytes",
    "rate_hz",
    "gaps",
    "longest_gap_s",
    "latency_median_ms",
    "latency_p99_ms",
)


def overview(traffic: Traffic, diagnostics: Diagnostics, events: Sequence[Event]) -> Findings:
    """Return the section, with the other sections' `events` on its time line."""
    flows = dict(sorted(traffic.flows.items()))
    gaps = {name: _gaps(flow, traffic) for name, flow in flows.items()}
    topic_rows = [_topic_row(flow, gaps[name]) for name, flow in flows.items()]
    gap_rows = sorted(
        [start, length, name] for name in flows for start, length in gaps[name].longest.tolist()
    )
    warnings = sum(episode.level == "warning" for episode in diagnostics.episodes)
    findings = Findings(
        "Topics and diagnostics",
        figures={
            "gaps": sum(of_topic.number for of_topic in gaps.values()),
            "warnings": warnings,
            "errors": len(diagnostics.episodes) - warnings,
        },
        notes=_notes(traffic, diagnostics),
        tables=[
            Table("topics", TOPIC_COLUMNS, topic_rows),
            Table("gaps", ("start_s", "length_s", "topic"), gap_rows),
            diagnostics.table(),
        ],
    )
    if traffic.origin is not None:
        findings.charts.append(time_line(traffic, gaps, [*events, *diagnostics.events()]))
    return findings


def _notes(traffic: Traffic, diagnostics: Diagnostics) -> list[str]:
    notes = []
    on_other_clock = [
        name
        for name, flow in sorted(traffic.flows.items())
        if flow.on_other_clock and not name.endswith(WALL_CLOCK_TOPICS)
    ]
    if on_other_clock:
        first, *others = on_other_clock
        topics = f"{first} and {len(others)} more topics" if others else first
        note = f"The stamps of {topics} are not on the recorder's clock, and give no latency."
        if diagnostics.bag.run is None:
            note += " If this is a simulation, give `ros2 bag record` --use-sim-time."
        notes.append(note)
    if traffic.jumps_back:
        notes.append(f"The recorder's clock jumps back {traffic.jumps_back} times.")
    if diagnostics.left_out:
        notes.append(f"{diagnostics.left_out:,} later diagnostics are not listed.")
    return notes


def _gaps(flow: Flow, traffic: Traffic) -> Gaps:
    name = flow.topic.name
    namespace, _, _ = name.rpartition("/")
    of_triggered_camera = f"{namespace}/trigger" in traffic.flows
    if flow.topic.latched or name.endswith(OCCASIONAL_TOPICS) or of_triggered_camera:
        return NO_GAPS
    gaps = flow.gaps(traffic.end)
    if not name.endswith("/joint_trajectory"):
        return gaps
    starts, lengths = gaps.longest.T
    is_hold = (starts == flow.first) & (lengths < LONGEST_ARMING_HOLD_S)
    return Gaps(gaps.number - int(is_hold.sum()), gaps.longest[~is_hold])


def _topic_row(flow: Flow, gaps: Gaps) -> list[Any]:
    return [
        flow.topic.name,
        flow.topic.type,
        flow.count,
        flow.size,
        flow.rate,
        gaps.number,
        max((length for _, length in gaps.longest.tolist()), default=None),
        _latency_ms(flow, 0.5),
        _latency_ms(flow, 0.99),
    ]


def _latency_ms(flow: Flow, share: float) -> float | None:
    latency = flow.latencies.quantile(share)
    return None if latency is None or flow.on_other_clock else round(1e3 * latency, 6)
