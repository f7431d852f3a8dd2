"""`eyehand analyze`: what went on in a bag, and why."""

import gc
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eyehand.bags import options
from eyehand.flights.inputs import check_output
from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write

if TYPE_CHECKING:
    from eyehand.analysis.analysis import Analysis
    from eyehand.analysis.findings import Findings, Table

# Each message is many small objects, and by default the collector would chase them all the time.
YOUNG_OBJECTS = 200_000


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
    csv: Annotated[Path | None, typer.Option(help="A folder for each table as CSV.")] = None,
    robot: options.RobotOption = None,
    driver: options.DriverOption = None,
    config: options.ConfigOption = None,
) -> None:
    """Sum up a bag, name the cause of each miss, and write a report that works offline."""
    from eyehand.analysis.analysis import analyse
    from eyehand.analysis.comparison import compare
    from eyehand.analysis.report import render
    from eyehand.bags.progress import progress_bar
    from eyehand.bags.reader import Bag
    from eyehand.bags.setting import setting_of

    paths = [bag, other] if other else [bag]
    out = out or Path("_vs_".join(path.resolve().stem for path in paths) + ".report.html")
    _check_outputs(out, csv, config)
    gc.set_threshold(YOUNG_OBJECTS)
    analyses = []
    for path in paths:
        with Bag(path) as opened, progress_bar(path) as show:
            analyses.append(analyse(opened, setting_of(opened, robot, driver, config), show))
    comparison = compare(*analyses) if other else None
    with atomic_write(out) as draft:
        draft.write_text(render(analyses, comparison), "utf-8")
    if csv:
        _export(csv, analyses, comparison)
    typer.echo(_json(analyses, comparison, out) if as_json else _summary(analyses, comparison, out))


def _check_outputs(out: Path, csv: Path | None, config: Path | None) -> None:
    check_output(out, config)
    if out.is_dir() or not (out.parent.is_dir() and os.access(out.parent, os.W_OK)):
        raise InputError(f"cannot write {out}: give --out a file in a folder that is writable")
    if csv and not (csv.is_dir() or (csv.parent.is_dir() and not csv.exists())):
        raise InputError(f"--csv {csv}: give a folder, or a new name in one that exists")


def _export(folder: Path, analyses: "list[Analysis]", comparison: "Findings | None") -> None:
    from eyehand.analysis.text import as_csv

    groups: list[tuple[str, Iterable[Table]]] = [("", comparison.tables if comparison else [])]
    prefixes = ["first_", "second_"] if comparison else [""]
    groups += zip(prefixes, (one.tables.values() for one in analyses), strict=True)
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {folder}: {error.strerror}") from None
    for prefix, tables in groups:
        for table in tables:
            with atomic_write(folder / f"{prefix}{table.name}.csv") as draft:
                draft.write_text(as_csv(table), "utf-8", newline="")


def _json(analyses: "list[Analysis]", comparison: "Findings | None", out: Path) -> str:
    content: dict[str, Any] = analyses[0].as_json()
    if comparison:
        content = {"format": content["format"], "bags": [one.as_json() for one in analyses]}
        for table in comparison.tables:
            columns = table.columns[1:]
            content[table.name] = {r[0]: dict(zip(columns, r[1:], strict=True)) for r in table.rows}
    return json.dumps(content | {"report": str(out)})


def _summary(analyses: "list[Analysis]", comparison: "Findings | None", out: Path) -> str:
    from eyehand.analysis.text import comparison_summary, printable, summary

    if not comparison:
        return f"{summary(analyses[0])}\n\nreport: {out}"
    losses = [printable(f"lost from {one.path}: {x}") for one in analyses for x in one.losses]
    return "\n\n".join([comparison_summary(comparison), *losses, f"report: {out}"])
