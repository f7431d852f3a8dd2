"""`eyehand analyze`: what went on in a bag, and why."""

import gc
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eyehand.bags import options
from eyehand.flights.inputs import check_output
from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write

if TYPE_CHECKING:
    from eyehand.analysis.analysis import Analysis
    from eyehand.analysis.findings import Findings

YOUNG_OBJECTS = 200_000
"""The garbage collector's threshold. Each message is many small objects, which it would chase."""


def command(
    bag: options.BagArgument,
    other: Annotated[
        Path | None, typer.Argument(metavar="[OTHER]", help="A second bag, to compare with it.")
    ] = None,
    *,
    out: Annotated[
        Path | None, typer.Option(help="The report to write.  [default: BAG.report.html, here]")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    csv: Annotated[
        Path | None, typer.Option(help="A folder in which to write every table as CSV.")
    ] = None,
    robot: options.RobotOption = None,
    driver: options.DriverOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Sum up a bag, and write a report on it.

    The report is one HTML file that works offline. It names the cause of each miss.
    """
    from eyehand.analysis.analysis import analyse_bag
    from eyehand.analysis.comparison import compare
    from eyehand.analysis.report import render
    from eyehand.bags.progress import progress_bar

    paths = [bag, other] if other else [bag]
    out = out or Path("_vs_".join(path.resolve().stem for path in paths) + ".report.html")
    _check_outputs(out, csv, config)
    gc.set_threshold(YOUNG_OBJECTS)
    analyses = []
    for path in paths:
        with progress_bar(path) as show_progress:
            analyses.append(analyse_bag(path, robot, driver, config, show_progress))
    comparison = compare(*analyses) if other else None
    if csv:
        _export(csv, analyses, comparison)
    with atomic_write(out) as draft:
        draft.write_text(render(analyses, comparison), "utf-8")
    describe = _json if as_json else _summary
    typer.echo(describe(analyses, comparison, out))


def _check_outputs(out: Path, csv: Path | None, config: Path | None) -> None:
    check_output(out, config)
    can_write = os.access(out if out.exists() else out.parent, os.W_OK)
    if out.is_dir() or not out.parent.is_dir() or not can_write:
        raise InputError(f"cannot write {out}: give --out a file in a folder that is writable")
    if csv and not csv.is_dir() and (csv.exists() or not csv.parent.is_dir()):
        raise InputError(f"--csv {csv}: give a folder, or a new name in one that exists")


def _export(folder: Path, analyses: "list[Analysis]", comparison: "Findings | None") -> None:
    from eyehand.analysis.export import tables_by_file, write_tables
    from eyehand.analysis.text import shown

    others = write_tables(folder, tables_by_file(analyses, comparison))
    if others:
        names = shown(", ".join(others))
        typer.echo(f"note: {folder} also holds files that are not of this run: {names}", err=True)


def _json(analyses: "list[Analysis]", comparison: "Findings | None", out: Path) -> str:
    from eyehand.analysis.analysis import FORMAT

    content: dict[str, Any]
    if comparison:
        content = {"format": FORMAT, "bags": [analysis.as_json() for analysis in analyses]}
        content |= {table.name: table.by_first_column() for table in comparison.tables}
        content["notes"] = comparison.notes
    else:
        (analysis,) = analyses
        content = analysis.as_json()
    return json.dumps(content | {"report": str(out)})


def _summary(analyses: "list[Analysis]", comparison: "Findings | None", out: Path) -> str:
    from eyehand.analysis.text import comparison_summary, printable, summary

    parts = [comparison_summary(comparison)] if comparison else list(map(summary, analyses))
    if comparison:
        for analysis in analyses:
            parts += [printable(f"lost from {analysis.path}: {loss}") for loss in analysis.losses]
    return "\n\n".join([*parts, f"report: {out}"])
