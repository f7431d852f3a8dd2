"""`eyehand calibrate stereo`: both lenses of a pair, and the pose between them."""

from pathlib import Path
from typing import Annotated

import typer

from eyehand.commands.calibrate import options


def command(
    left: options.Source,
    right: options.Source,
    out: Annotated[Path, typer.Option(help="The folder for left.yaml and right.yaml.")],
    frames: Annotated[
        tuple[str, str], typer.Option(metavar="LEFT RIGHT", help="The optical frames' names.")
    ] = ("hung_left_optical", "hung_right_optical"),
    live: options.Live = False,
    views: options.ViewCount = 30,
    squares: options.Squares = options.SQUARES,
    square: options.Square = options.SQUARE,
    chessboard: options.Chessboard = False,
    dictionary: options.Dictionary = options.DICTIONARY,
    fisheye: Annotated[
        bool, typer.Option("--fisheye", help="Fit the equidistant model, for very wide lenses.")
    ] = False,
) -> None:
    """Calibrate a stereo pair. Images of the same name must show the same moment."""
    from eyehand_core.camera import stereo_baseline
    from eyehand_core.errors import InputError
    from stereo_vision.calibrate.results import publisher_command, save_stereo
    from stereo_vision.calibrate.stereo import calibrate_stereo
    from stereo_vision.calibrate.views import read_views

    board = options.make_board(squares, square, chessboard, dictionary)
    if left == right:
        raise InputError(f"left and right are both {left}, which gives no baseline")
    left_folder = out / "left_views" if live else Path(left)
    right_folder = out / "right_views" if live else Path(right)
    if live:
        from stereo_vision.nodes.board_watcher import record_views

        record_views({left: left_folder, right: right_folder}, board, views, options.note)
    left_views = read_views(left_folder, board, options.note)
    right_views = read_views(right_folder, board, options.note)
    result = calibrate_stereo(left_views, right_views, board, options.note, fisheye)
    save_stereo(result, out, frames)
    for camera in (result.left, result.right):
        fx, fy, cx, cy = camera.pinhole
        print(f"{camera.name}: fx {fx:.1f}, fy {fy:.1f}, cx {cx:.1f}, cy {cy:.1f}")
    print(
        f"baseline: {stereo_baseline(result.left, result.right):.4f} m, if a square is "
        f"{1e3 * square:g} mm; check it with a tape\n"
        f"residual: {result.residuals}\n"
        f"one standard deviation of the focal lengths: {result.focal_deviation:.2%}\n"
        f"wrote left.yaml, right.yaml and right_in_left.yaml in {out}; to publish the last:\n"
        f"  {publisher_command(result.right_to_left, *frames)}"
    )
