"""A replay's result in words and one table."""

from collections.abc import Mapping
from typing import Any

from eyehand.replay.comparison import Tally

HEADINGS = ("topic", "recorded", "replayed", "differ", "when, s", "largest difference")
MOST_SPANS_SHOWN = 2


def summarise(result: Mapping[str, Any]) -> str:
    """Return the text. The table has the topics that differ, earliest first, and the commands."""
    lines = [f"{result['task']}: {result['duration_s']:g} s through {', '.join(result['nodes'])}"]
    shown = [(n, tally) for n, tally in result["topics"].items() if tally.spans_s or tally.command]
    tallies = sorted(shown, key=lambda item: (not item[1].spans_s, item[1].spans_s[:1]))
    if tallies:
        rows = [HEADINGS, *(_row(name, tally) for name, tally in tallies)]
        widths = [max(len(row[column]) for row in rows) for column in range(len(HEADINGS))]
        for row in rows:
            cells = map(
                format, row, (f"{side}{w}" for side, w in zip("<>>><<", widths, strict=True))
            )
            lines.append("  ".join(cells).rstrip())
    if same := [tally.recorded for n, tally in result["topics"].items() if n not in dict(shown)]:
        lines.append(f"As recorded: {sum(same):,} messages on {len(same)} other topics")
    if unseen := [name for name, count in result["not_recorded"].items() if count]:
        lines.append(f"Published, but not in the bag: {', '.join(unseen)}")
    return "\n".join([*lines, _verdict(result)])


def _row(name: str, tally: Tally) -> tuple[str, ...]:
    differ = tally.changed + tally.only_recorded + tally.only_replayed
    spans = [f"{a:.2f}" if a == b else f"{a:.2f}-{b:.2f}" for a, b in tally.spans_s]
    more = [f"+{len(spans) - MOST_SPANS_SHOWN}"] if len(spans) > MOST_SPANS_SHOWN else []
    when = " ".join(spans[:MOST_SPANS_SHOWN] + more)
    return name, str(tally.recorded), str(tally.replayed), str(differ), when, _largest(tally)


def _largest(tally: Tally) -> str:
    """Of a trajectory, show the positions: its speeds' differences are larger and say less."""
    if not tally.fields:
        return "in which messages there are" if tally.spans_s else ""
    name, peak = max(
        tally.fields.items(),
        key=lambda item: (item[0] == "points.positions", item[1].difference or 0.0),
    )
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
