"""Findings as plain text, for a terminal."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from eyehand.analysis.analysis import Analysis
from eyehand.analysis.findings import Findings, Table

MOST_LINES = 12
"""Of one table in a summary."""
LONGEST_CELL = 200
"""Characters."""
FIXED_POINT_RANGE = (100, 1e12)
"""Numbers of this size get two decimals, and all others four significant digits."""
MISS_COLUMNS = ("shot", "time_s", "cause", "evidence")
TOPIC_COLUMNS = ("topic", "messages", "rate_hz", "gaps")


def shown(value: Any) -> str:
    """Return a value as a person reads it, with no character that could steer a terminal."""
    if isinstance(value, Mapping):
        return ", ".join(f"{shown(key)} {shown(item)}" for key, item in value.items()) or "none"
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return "-"
    if isinstance(value, float):
        least, most = FIXED_POINT_RANGE
        return f"{value:.2f}" if least <= abs(value) < most else f"{value:.4g}"
    text = str(value)
    return printable(text if len(text) <= LONGEST_CELL else f"{text[: LONGEST_CELL - 1]}…")


def printable(text: str) -> str:
    """Return the text with each control character as its escape."""
    return "".join(letter if letter.isprintable() else ascii(letter).strip("'") for letter in text)


def flat_figures(figures: Mapping[str, Any]) -> dict[str, Any]:
    """Return figures with each robot's own as `<robot>.<figure>`. A tally stays one figure."""
    flat: dict[str, Any] = {}
    for name, value in figures.items():
        is_of_robot = isinstance(value, Mapping) and "success" in value
        if is_of_robot:
            flat |= {f"{name}.{key}": item for key, item in value.items() if item is not None}
        else:
            flat[name] = value
    return flat


def figure_lines(figures: Mapping[str, Any]) -> str:
    """Return a line for each figure."""
    return _aligned(list(flat_figures(figures).items()))


def summary(analysis: Analysis) -> str:
    """Return the figures, the shots that were missed, and the notes."""
    facts = {"bag": analysis.path, **analysis.facts}
    parts = [_aligned([(name, value) for name, value in facts.items() if value is not None])]
    for heading, figures in analysis.figures_by_source().items():
        parts.append(f"{heading}:\n{figure_lines(figures)}")
    for table in analysis.tables.values():
        if "cause" in table.columns:
            misses = [row for row in table.records() if row["cause"]]
            if misses:
                parts.append(_excerpt(_narrowed(table.name, misses, MISS_COLUMNS)))
    if not analysis.facts["task"]:
        topics = analysis.tables["topics"].records()
        parts.append(_excerpt(_narrowed("topics", topics, TOPIC_COLUMNS)))
    remarks = [f"lost: {loss}" for loss in analysis.losses]
    remarks += [f"note: {note}" for note in analysis.notes]
    if remarks:
        parts.append("\n".join(map(printable, remarks)))
    return "\n\n".join(parts)


def comparison_summary(comparison: Findings) -> str:
    """Return the figures side by side, the start of each other table, and the notes."""
    figures, *changes = comparison.tables
    known = [
        list(row.values())
        for row in figures.records()
        if row["first"] is not None or row["second"] is not None
    ]
    parts = [_aligned([figures.columns, *known])]
    parts += [_excerpt(table) for table in changes if table.rows]
    if comparison.notes:
        parts.append("\n".join(printable(f"note: {note}") for note in comparison.notes))
    return "\n\n".join(parts)


def _narrowed(name: str, records: list[dict[str, Any]], columns: Sequence[str]) -> Table:
    return Table(name, columns, [[record[column] for column in columns] for record in records])


def _excerpt(table: Table) -> str:
    text = f"{shown(table.name)}:\n{_aligned([table.columns, *table.rows[:MOST_LINES]])}"
    left_out = len(table.rows) - MOST_LINES
    return f"{text}\nand {left_out} more" if left_out > 0 else text


def _aligned(rows: Sequence[Sequence[Any]]) -> str:
    cells = [[shown(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
