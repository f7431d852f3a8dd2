"""What the commands on videos share."""

import os
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from eyehand_core.errors import InputError


class Color(StrEnum):
    """The colours in which balls are made."""

    WHITE = "white"
    ORANGE = "orange"


VideosArgument = Annotated[
    list[Path],
    typer.Argument(
        metavar="VIDEO VIDEO...",
        help="Videos from fixed cameras, or the CSV files that `detect` made of them.",
    ),
]
ColorOption = Annotated[Color, typer.Option(case_sensitive=False, help="The ball's colour.")]
RadiusOption = Annotated[
    tuple[float, float] | None,
    typer.Option(metavar="LEAST LARGEST", help="The ball's radius in pixels."),
]
RateOption = Annotated[
    list[float] | None,
    typer.Option(
        metavar="HZ",
        help="The frames a second at which the videos were taken: once for all, or once for each."
        "  [default: from their stamps and the ball's fall]",
    ),
]


def check_radius(radius: tuple[float, float] | None) -> None:
    """Refuse a `--radius` that no ball has."""
    if radius and not 1.0 <= radius[0] <= radius[1] <= 500.0:
        raise InputError(f"--radius {radius[0]:g} {radius[1]:g}: give 1 to 500 px, least first")


def silence_decoders() -> None:
    """Their complaints would repeat ours, many times over. Call it before OpenCV is imported."""
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
