"""`eyehand plot balance`."""

from pathlib import Path
from typing import Annotated

import typer

from eyehand.commands.run import options as running


def command(
    *,
    out: Annotated[Path, typer.Option(help="The folder for the three PNG files.")] = Path(),
    seed: running.SeedOption = 0,
) -> None:
    """Plot foot loads, sway and ZMP in a stroke and in two pushes."""
    from eyehand.analysis.balance_plots import draw

    for path in draw(out, seed):
        print(path)
