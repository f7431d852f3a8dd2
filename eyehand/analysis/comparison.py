"""What differs between two bags."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from eyehand.analysis.analysis import Analysis
from eyehand.analysis.findings import Findings, Table
from eyehand.analysis.overview import OCCASIONAL_TOPICS
from eyehand.analysis.traffic import FEWEST_INTERVALS
from eyehand.runs.result import DETAILS, without_details
from eyehand_core.settings import flatten

TALLIES = ("causes", "misses", "let_go")
"""Figures that hold counts by name, in which a name that is absent has a count of zero."""
LEAST_RATE_CHANGE = 0.1
"""As a share of the first bag's rate."""


class _Pair(NamedTuple):
    """One thing in both bags; None where a bag lacks it."""

    name: Any
    first: Any
    second: Any


def compare(first: Analysis, second: Analysis) -> Findings:
    """Return a table of all figures, and tables of the parameters, topics and shots that differ.

    Where nothing differs, or the bags cannot be compared, a note says so.
    """
    findings = Findings("Comparison")
    if first.facts["task"] != second.facts["task"]:
        findings.notes.append("The bags are of different tasks.")
    if first.facts["judged_by"] != second.facts["judged_by"]:
        findings.notes.append(
            "The bags were not judged alike, so their figures may differ for that."
        )
    for which, analysis in (("first", first), ("second", second)):
        if analysis.losses and analysis.referee:
            findings.notes.append(
                f"A part of the {which} bag is lost. Its figures are of the part that could be "
                f"read, except these of the whole run: {', '.join(analysis.referee)}."
            )
    _compare_figures(first, second, findings)
    _compare_parameters(first, second, findings)
    _compare_rates(first, second, findings)
    _compare_shots(first, second, findings)
    return findings


def _compare_figures(first: Analysis, second: Analysis, findings: Findings) -> None:
    pairs = _paired(_main_figures(first), _main_figures(second))
    for key, meaning in DETAILS.items():
        if first.figures.get(key) != second.figures.get(key):
            findings.notes.append(f"{meaning} differ: see `{key}` in the JSON.")
    # The task's own figures go before the tallies and each robot's, whose names have dots.
    pairs.sort(key=lambda pair: "." in pair.name)
    rows = [[*pair, _change(pair)] for pair in pairs]
    findings.tables.append(Table("comparison", ("figure", "first", "second", "change"), rows))


def _main_figures(analysis: Analysis) -> dict[str, Any]:
    return flatten(analysis.facts | without_details(analysis.figures))


def _compare_parameters(first: Analysis, second: Analysis, findings: Findings) -> None:
    # A replay has no simulator, whose parameters would bury those that were changed.
    nodes = [node for node in first.parameters if node in second.parameters]
    pairs = _paired(
        flatten({node: first.parameters[node] for node in nodes}),
        flatten({node: second.parameters[node] for node in nodes}),
    )
    # A replay names its own copy of the robot's profile.
    rows = [
        list(pair)
        for pair in pairs
        if pair.first != pair.second and not pair.name.endswith(".robot")
    ]
    findings.tables.append(Table("changed_parameters", ("parameter", "first", "second"), rows))
    if not pairs:
        findings.notes.append("No node has its parameters in both bags, so none are compared.")
    elif not rows:
        findings.notes.append("No parameter changed, of those nodes that both bags describe.")


def _compare_rates(first: Analysis, second: Analysis, findings: Findings) -> None:
    rows = []
    for pair in _paired(_rates(first), _rates(second)):
        before = pair.first or 0.0
        after = pair.second or 0.0
        if abs(after - before) > LEAST_RATE_CHANGE * before:
            rows.append(list(pair))
    findings.tables.append(Table("changed_rates", ("topic", "first_hz", "second_hz"), rows))
    if not rows:
        findings.notes.append(f"No topic's rate changed by more than {LEAST_RATE_CHANGE:.0%}.")


def _compare_shots(first: Analysis, second: Analysis, findings: Findings) -> None:
    if not (_shot_tables(first) and _shot_tables(second)):
        return
    pairs = _paired(_verdicts(first), _verdicts(second))
    in_both = [pair for pair in pairs if pair.first and pair.second]
    rows = [list(pair) for pair in in_both if pair.first != pair.second]
    findings.tables.append(Table("changed_shots", ("shot", "first", "second"), rows))
    if in_both and not rows:
        findings.notes.append("No shot that both bags hold changed its outcome or its cause.")
    if len(in_both) < len(pairs):
        findings.notes.append(f"Shots that only one bag holds: {len(pairs) - len(in_both)}.")


def _paired(first: Mapping[Any, Any], second: Mapping[Any, Any]) -> list[_Pair]:
    pairs = []
    for name in dict.fromkeys([*first, *second]):
        *groups, _ = str(name).split(".")
        absent = 0 if any(group in TALLIES for group in groups) else None
        pairs.append(_Pair(name, first.get(name, absent), second.get(name, absent)))
    return pairs


def _change(pair: _Pair) -> float | None:
    # By type, since a truth value is an instance of `int` too.
    are_numbers = type(pair.first) in (int, float) and type(pair.second) in (int, float)
    return pair.second - pair.first if are_numbers else None


def _rates(analysis: Analysis) -> dict[str, float | None]:
    """Return the rates of those topics that have a steady one."""
    return {
        row["topic"]: row["rate_hz"]
        for row in analysis.tables["topics"].records()
        if row["messages"] > FEWEST_INTERVALS and not row["topic"].endswith(OCCASIONAL_TOPICS)
    }


def _shot_tables(analysis: Analysis) -> list[Table]:
    """Return `shots`, or with several robots `<robot>_shots` for each."""
    return [table for name, table in analysis.tables.items() if name.endswith("shots")]


def _verdicts(analysis: Analysis) -> dict[int | str, str]:
    """Return each shot's cause, or else its outcome, by its number: `3`, or `near 3`."""
    verdicts = {}
    for table in _shot_tables(analysis):
        robot = table.name.removesuffix("shots").removesuffix("_")
        for row in table.records():
            shot = f"{robot} {row['shot']}" if robot else row["shot"]
            verdicts[shot] = row["cause"] or row["outcome"]
    return verdicts
