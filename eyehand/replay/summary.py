"""A replay's result in words and one table."""

from collections.abc import Mapping, Sequence
from typing import Any

from eyehand.replay.comparison import Tally

HEADINGS = ("topic", "recorded", "replayed", "differ", "when, s", "largest difference")
MOST_SPANS_SHOWN = 2
_COUNT_HEADINGS = ("recorded", "replayed", "differ")  # aligned to the right


def summarise(result: Mapping[str, Any]) -> str:
    """Return the text. The table has the topics that differ, earliest first, and the commands."""
    lines = [f"{result['task']}: {result['duration_s']:g} s through {', '.join(result['nodes'])}"]
    topics: dict[str, Tally] = result["topics"]
    differing = [name for name, tally in topics.items() if tally.spans_s]
    differing.sort(key=lambda name: topics[name].spans_s[0])
    same = [name for name in topics if name not in differing]
    shown = differing + [name for name in same if topics[name].command]
    if shown:
        lines += _aligned([HEADINGS, *(_row(name, topics[name]) for name in shown)])
    counts = [topics[name].recorded for name in same if name not in shown]
    if counts:
        lines.append(f"As recorded: {sum(counts):,} messages on {len(counts)} other topics")
    not_recorded = [name for name, count in result["not_recorded"].items() if count]
    if not_recorded:
        lines.append(f"Published, but not in the bag: {', '.join(not_recorded)}")
    return "\n".join([*lines, _verdict(result)])


def _aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    columns = []
    for heading, *cells in zip(*rows, strict=True):
        width = max(map(len, [heading, *cells]))
        pad = str.rjust if heading in _COUNT_HEADINGS else str.ljust
        columns.append([pad(cell, width) for cell in [heading, *cells]])
    return ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]


def _row(name: str, tally: Tally) -> tuple[str, ...]:
    differ = tally.changed + tally.only_recorded + tally.only_replayed
    spans = [
        f"{start:.2f}" if start == end else f"{start:.2f}-{end:.2f}"
        for start, end in tally.spans_s[:MOST_SPANS_SHOWN]
    ]
    if len(tally.spans_s) > MOST_SPANS_SHOWN:
        spans.append(f"+{len(tally.spans_s) - MOST_SPANS_SHOWN}")
    counts = map(str, (tally.recorded, tally.replayed, differ))
    return name, *counts, " ".join(spans), _largest(tally)


def _largest(tally: Tally) -> str:
    """Of a trajectory, show the positions: its speeds' differences are larger and say less."""
    if not tally.fields:
        return "messages are missing or added" if tally.spans_s else ""
    name = "points.positions"
    if name not in tally.fields:
        name = max(tally.fields, key=lambda field: tally.fields[field].difference or 0.0)
    peak = tally.fields[name]
    size = "" if peak.difference is None else f"{peak.difference:.3g} "
    joint = f" of {peak.joint}" if peak.joint else ""
    return f"{size}in {name}{joint} at {peak.at_s:.2f} s"


def _verdict(result: Mapping[str, Any]) -> str:
    if result["identical"] is None:
        return "The bag holds no output to compare with; --record keeps the new ones."
    if result["identical"]:
        commands = ", the commands too" if result["commands_identical"] else ""
        return f"Every output is as recorded{commands}."
    endings = {True: "; the commands do not", False: "; so do the commands", None: ""}
    start = result["first_difference_s"]
    return f"Outputs differ from {start:.2f} s{endings[result['commands_identical']]}."
