"""`eyehand calibrate robot`: a camera's pose beside a robot, or on one of its links."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from eyehand.commands.calibrate import options
from eyehand.flights.inputs import check_output


class Mount(StrEnum):
    """Where the camera is."""

    FIXED = "fixed"
    LINK = "link"


def command(
    source: options.Source,
    out: options.PoseFile,
    link: Annotated[str, typer.Option(help="The link that moves between the views.")],
    mount: Annotated[
        Mount,
        typer.Option(
            case_sensitive=False,
            help="fixed: the link carries the board. link: it carries the camera.",
        ),
    ] = Mount.FIXED,
    base: Annotated[str, typer.Option(help="The frame of the link's poses.")] = "world",
    poses: Annotated[
        Path | None,
        typer.Option(help="A CSV of image,x,y,z,qx,qy,qz,qw; by default SOURCE/poses.csv."),
    ] = None,
    camera: options.Camera = None,
    frame: options.Frame = "hung_left_optical",
    live: options.Live = False,
    views: options.ViewCount = 15,
    squares: options.Squares = options.SQUARES,
    square: options.Square = options.SQUARE,
    chessboard: options.Chessboard = False,
    dictionary: options.Dictionary = options.DICTIONARY,
) -> None:
    """Find a camera's pose relative to a robot.

    It takes views of the board at several poses of a link.
    """
    from stereo_vision.calibrate.placement import place_on_robot
    from stereo_vision.calibrate.views import read_poses

    board = options.make_board(squares, square, chessboard, dictionary)
    check_output(out, camera, poses)
    folder = Path(source)
    if live:
        folder = options.record_one_camera(source, out, board, views, (link, base))
    links_to_base = read_poses(poses or folder / "poses.csv")
    lens, seen = options.read_one_camera(folder, camera, board)
    on_link = mount is Mount.LINK
    placement = place_on_robot(lens, seen, board, links_to_base, on_link, options.note)
    options.finish(placement, link if on_link else base, frame, out)
