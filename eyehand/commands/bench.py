"""`eyehand bench`."""

import dataclasses
import importlib
import json
import pkgutil
from typing import Annotated

import typer
from rich.console import Console
from rich.table import Column, Table

import eyehand.benches
from eyehand.commands.run.options import JsonOption
from eyehand_core.errors import InputError, unknown_name

PARTS = {
    found.name.replace("_", "-"): found.name
    for found in pkgutil.iter_modules(eyehand.benches.__path__)
    if found.name != "timing"  # It holds what the parts share.
}


def command(
    parts: Annotated[
        list[str] | None, typer.Argument(help=f"Any of {', '.join(PARTS)}; all by default.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Time the control loops and the vision on this machine."""
    parts = [part.replace("_", "-") for part in parts or PARTS]
    for part in parts:
        if part not in PARTS:
            raise InputError(unknown_name("part", part, PARTS))
    # These need a DDS profile of their own, which must be the first that this process reads.
    ordered = sorted(parts, key=lambda part: part not in ("frames", "latency"))
    timings = [
        timing
        for part in ordered
        for timing in importlib.import_module(f"eyehand.benches.{PARTS[part]}").measure()
    ]
    if as_json:
        typer.echo(json.dumps({"timings": [dataclasses.asdict(timing) for timing in timings]}))
        return
    numbers = [Column(title, justify="right") for title in ("calls", "median ms", "p99 ms")]
    table = Table("work", *numbers, "", box=None)
    for row in timings:
        table.add_row(
            row.work, str(row.calls), f"{row.median_ms:.3f}", f"{row.p99_ms:.3f}", row.note
        )
    Console(markup=False).print(table)
