"""What differs between two bags."""

from collections.abc import Mapping
from typing import Any

from eyehand.analysis.analysis import Analysis
from eyehand.analysis.findings import Findings, Table
from eyehand_core.settings import flatten

# Counts by name, in which a name that is absent has a count of zero.
TALLIES = ("causes", "misses")


def compare(first: Analysis, second: Analysis) -> Findings:
    """Return tables of the figures, and of the parameters, topics and shots that differ."""
    found = Findings("Comparison")
    if first.facts["task"] != second.facts["task"]:
        found.notes.append("The bags are of different tasks.")
    if first.facts["judged_by"] != second.facts["judged_by"]:
        found.notes.append("The bags were not judged alike, so their figures may differ for that.")
    figures = _paired(*(flatten(one.facts | one.figures) for one in (first, second)))
    rows = [[name, a, b, _change(a, b)] for name, a, b in figures]
    found.tables.append(Table("comparison", ("figure", "first", "second", "change"), rows))
    # A replay has no simulator, whose parameters would bury those that were changed.
    nodes = [node for node in first.parameters if node in second.parameters]
    parameters = _paired(*(flatten({n: a.parameters[n] for n in nodes}) for a in (first, second)))
    rows = [row for row in parameters if row[1] != row[2] and not row[0].endswith(".robot")]
    found.tables.append(Table("changed_parameters", ("parameter", "first", "second"), rows))
    rates = _paired(*(_column(one.tables["topics"], "rate_hz") for one in (first, second)))
    rows = [[name, a, b] for name, a, b in rates if abs((a or 0) - (b or 0)) > 0.1 * (a or 0)]
    found.tables.append(Table("changed_rates", ("topic", "first_hz", "second_hz"), rows))
    if "shots" in first.tables and "shots" in second.tables:
        shots = _paired(*(_verdicts(one.tables["shots"]) for one in (first, second)))
        rows = [row for row in shots if row[1] != row[2] and None not in row]
        found.tables.append(Table("changed_shots", ("shot", "first", "second"), rows))
    return found


def _paired(first: Mapping[Any, Any], second: Mapping[Any, Any]) -> list[list[Any]]:
    def absent(name: Any) -> int | None:
        return 0 if set(str(name).split(".")[:-1]) & set(TALLIES) else None

    names = dict.fromkeys([*first, *second])
    return [[n, first.get(n, absent(n)), second.get(n, absent(n))] for n in names]


def _change(first: Any, second: Any) -> float | None:
    return second - first if {type(first), type(second)} <= {int, float} else None


def _column(table: Table, name: str) -> dict[Any, Any]:
    return {row[0]: row[table.columns.index(name)] for row in table.rows}


def _verdicts(shots: Table) -> dict[Any, Any]:
    causes = _column(shots, "cause")
    return {shot: causes[shot] or outcome for shot, outcome in _column(shots, "outcome").items()}
