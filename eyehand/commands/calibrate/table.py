"""`eyehand calibrate table`: a camera's pose in `world`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from eyehand.commands.calibrate import options
from eyehand.flights.inputs import check_output
from eyehand_core.errors import InputError

FARTHEST_BOARD_M = 10.0  # from the table's centre


def command(
    source: options.Source,
    at: Annotated[
        list[str],
        typer.Option(
            metavar="X,Y,YAW_DEG",
            help="The board's centre and heading in `world`; one for each image, in order.",
        ),
    ],
    out: options.PoseFile,
    camera: options.Camera = None,
    height: Annotated[
        float,
        typer.Option(
            min=0, max=2, help="The height of the board's face above the floor, in metres."
        ),
    ] = 0.76,
    frame: options.Frame = "hung_left_optical",
    live: options.Live = False,
    squares: options.Squares = options.SQUARES,
    square: options.Square = options.SQUARE,
    chessboard: options.Chessboard = False,
    dictionary: options.Dictionary = options.DICTIONARY,
) -> None:
    """Find a camera's pose over the table.

    It takes views of the board lying at measured places.
    """
    from eyehand_core.geometry import WORLD
    from stereo_vision.calibrate.placement import place_over_table

    board = options.make_board(squares, square, chessboard, dictionary)
    places = [_place(text) for text in at]
    check_output(out, camera)
    if not math.isfinite(height):
        raise InputError(f"--height {height}: give a number of metres")
    folder = options.record_one_camera(source, out, board, len(places)) if live else Path(source)
    lens, views = options.read_one_camera(folder, camera, board)
    placement = place_over_table(lens, views, board, places, height)
    if len(places) == 1:
        options.note("with one place, a wrong --at cannot show in the residual; three are safer")
    options.finish(placement, WORLD, frame, out)


def _place(text: str) -> tuple[float, float, float]:
    """Return the x and y (m) and the yaw (rad) that an `--at` gives."""
    try:
        x, y, yaw = map(float, text.replace(",", " ").split())
    except ValueError:
        raise InputError(f"--at {text}: give three numbers, such as -0.7,0.4,90") from None
    if not (math.hypot(x, y) < FARTHEST_BOARD_M and math.isfinite(yaw)):
        raise InputError(f"--at {text}: give metres from the table's centre, and degrees")
    return x, y, math.radians(yaw)
