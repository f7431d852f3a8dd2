"""What the commands on recorded balls share: their input, output check and warnings."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eyehand_core.errors import InputError

if TYPE_CHECKING:
    from stereo_vision.predict.flights import Flight

TracksArgument = Annotated[
    Path,
    typer.Argument(
        metavar="TRACKS",
        help="A CSV of flight,t,x,y,z (s, m, z up), a motion-capture export, or a bag.",
    ),
]
ModelOption = Annotated[
    Path | None, typer.Option(help="A ball model from `eyehand fit`.  [default: the standard one]")
]
TopicOption = Annotated[
    str | None,
    typer.Option(help="A bag's topic of positions.  [default: its markers, or a stereo pair]"),
]


def warn(problem: str) -> None:
    """Say on standard error what was left out."""
    typer.echo(f"warning: {problem}", err=True)


def check_output(out: Path, *inputs: Path | None, option: str = "--out") -> None:
    """Refuse to write over an input."""
    from eyehand.bags.layout import is_bag

    if any(given and out.resolve() == given.resolve() for given in inputs):
        raise InputError(f"{option} {out} would overwrite the input")
    if out.is_file() and is_bag(out):
        raise InputError(f"{option} {out} would overwrite a part of a bag")


def load_flights(
    path: Path,
    topic: str | None = None,
    robot: str | None = None,
    driver: str | None = None,
    config: Path | None = None,
) -> "list[Flight]":
    """Return the usable flights of a file or a bag, and warn of the others."""
    from eyehand.flights.reading import read_flights

    return read_flights(path, topic=topic, robot=robot, driver=driver, config=config, report=warn)
