"""Findings as plain text: the summary for a terminal, and CSV."""

import csv
import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

from eyehand.analysis.analysis import Analysis
from eyehand.analysis.findings import Findings, Table

FORMULA_STARTS = ("=", "+", "-", "@")
MOST_LINES = 12
LONGEST_CELL = 200


def shown(value: Any) -> str:
    """Return a value as a person reads it, with no character that could steer a terminal."""
    if isinstance(value, Mapping):
        return ", ".join(f"{shown(key)} {shown(item)}" for key, item in value.items()) or "none"
    if value is None or (isinstance(value, float) and not math.isfinite(value)):
        return "-"
    if isinstance(value, float):
        return f"{value:.2f}" if 100 <= abs(value) < 1e12 else f"{value:.4g}"
    text = str(value)
    return printable(text if len(text) <= LONGEST_CELL else f"{text[: LONGEST_CELL - 1]}…")


def printable(text: str) -> str:
    """Return the text with each control character as its escape."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def summary(analysis: Analysis) -> str:
    """Return the figures, the shots that were missed, and the notes."""
    figures = {"bag": analysis.path, **analysis.facts, **analysis.figures}
    parts = [_aligned([[key, value] for key, value in figures.items() if value is not None])]
    for table in analysis.tables.values():
        if "cause" in table.columns:
            columns = ("shot", "time_s", "cause", "evidence")
            rows = [[row[table.columns.index(name)] for name in columns] for row in table.rows]
            if missed := [row for row in rows if row[2]]:
                parts.append(_shortened(Table(table.name, columns, missed)))
    if not analysis.facts["task"]:
        topics = analysis.tables["topics"]
        columns = ("topic", "messages", "rate_hz", "gaps")
        rows = [[row[topics.columns.index(name)] for name in columns] for row in topics.rows]
        parts.append(_shortened(Table(topics.name, columns, rows)))
    remarks = [f"lost: {loss}" for loss in analysis.losses] + [f"note: {n}" for n in analysis.notes]
    return "\n\n".join(filter(None, [*parts, "\n".join(map(printable, remarks))]))


def comparison_summary(comparison: Findings) -> str:
    """Return the figures side by side, and the start of each other table."""
    figures, *others = comparison.tables
    parts = [_aligned([figures.columns, *(r for r in figures.rows if r[1:3] != [None, None])])]
    parts += [_shortened(table) for table in others if table.rows]
    return "\n\n".join([*parts, *(f"note: {note}" for note in comparison.notes)])


def as_csv(table: Table) -> str:
    """Return a table in which no spreadsheet will take a text for a formula."""
    output = io.StringIO()
    csv.writer(output).writerows(map(_cell, row) for row in (table.columns, *table.rows))
    return output.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.9g}" if math.isfinite(value) else ""
    if value is None or isinstance(value, int):
        return value
    text = printable(str(value))
    return f"'{text}" if text.lstrip().startswith(FORMULA_STARTS) else text


def _shortened(table: Table) -> str:
    more = len(table.rows) - MOST_LINES
    return _aligned([table.columns, *table.rows[:MOST_LINES]]) + f"\nand {more} more" * (more > 0)


def _aligned(rows: Sequence[Sequence[Any]]) -> str:
    cells = [[shown(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
