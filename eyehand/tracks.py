"""What `eyehand fit` and `eyehand predict` share: their input, and their warnings."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eyehand_core.errors import InputError

if TYPE_CHECKING:
    from stereo_vision.predict.flights import Flight

TracksArgument = Annotated[
    Path, typer.Argument(metavar="TRACKS", help="A CSV file with flight,t,x,y,z (s, m, z up).")
]


def warn(problem: str) -> None:
    """Say on standard error what was left out."""
    typer.echo(f"warning: {problem}", err=True)


def check_output(out: Path, *inputs: Path | None) -> None:
    """Refuse to write over an input."""
    if any(given and out.resolve() == given.resolve() for given in inputs):
        raise InputError(f"--out {out} would overwrite the input")


def load_flights(path: Path) -> "list[Flight]":
    """Return the usable flights, and warn of the others."""
    from stereo_vision.predict.flights import read_flights

    return read_flights(path, warn)
