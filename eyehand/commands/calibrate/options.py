"""What the calibration commands share: the board's options, live capture and the report."""

from __future__ import annotations

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write

if TYPE_CHECKING:
    from eyehand_core.camera import CameraModel
    from stereo_vision.calibrate.board import CalibrationBoard
    from stereo_vision.calibrate.placement import Placement
    from stereo_vision.calibrate.views import Views

# The default board, which `eyehand template board` prints on A4.
SQUARES = (7, 5)
SQUARE = 0.035  # m
DICTIONARY = "4x4_250"

Squares = Annotated[
    tuple[int, int],
    typer.Option(metavar="COLUMNS ROWS", help="The board's squares (not its inner corners)."),
]
Square = Annotated[float, typer.Option(help="A square's side as printed, in metres.")]
Chessboard = Annotated[
    bool, typer.Option("--chessboard", help="Use a plain chessboard, with no markers.")
]
Dictionary = Annotated[str, typer.Option(help="The ArUco dictionary of a ChArUco board.")]
Source = Annotated[str, typer.Argument(help="A folder of images or, with --live, an image topic.")]
Live = Annotated[bool, typer.Option("--live", help="Take the views from topics, and save them.")]
ViewCount = Annotated[int, typer.Option(min=1, max=200, help="How many views --live takes.")]
Camera = Annotated[
    Path | None, typer.Option(help="The camera's YAML. With --live, `camera_info` by default.")
]
Frame = Annotated[str, typer.Option(help="The name of the camera's optical frame.")]
PoseFile = Annotated[Path, typer.Option(help="The YAML file for the camera's pose.")]


def make_board(
    squares: tuple[int, int], square: float, chessboard: bool, dictionary: str
) -> CalibrationBoard:
    """Return the board that the options describe."""
    from stereo_vision.calibrate.board import CalibrationBoard

    columns, rows = squares
    markers = None if chessboard else dictionary.lower().removeprefix("dict_")
    return CalibrationBoard(columns, rows, square, markers)


def note(text: str) -> None:
    """Tell the user of progress, or of a view that was passed over."""
    print(text, file=sys.stderr)


def record_one_camera(
    topic: str, out: Path, board: CalibrationBoard, count: int, link: tuple[str, str] | None = None
) -> Path:
    """Save live views in a new folder beside `out`, and return it."""
    from stereo_vision.nodes.board_watcher import record_views

    folder = out.with_name(f"{out.stem}_views")
    record_views({topic: folder}, board, count, note, link)
    return folder


def read_one_camera(
    source: Path, camera: Path | None, board: CalibrationBoard
) -> tuple[CameraModel, Views]:
    """Return the lens and the views. Live capture leaves a `camera.yaml` among the images."""
    from eyehand_core.camera import load_camera
    from stereo_vision.calibrate.views import read_views

    saved = source / "camera.yaml"
    if camera is None and not saved.exists():
        raise InputError("give --camera, the YAML file that `eyehand calibrate stereo` wrote")
    return load_camera(camera or saved), read_views(source, board, note)


def finish(placement: Placement, parent: str, child: str, out: Path) -> None:
    """Write a camera's pose, and say how good it is and how to use it."""
    from stereo_vision.calibrate.results import publisher_command, transform_yaml

    pose = placement.camera_to_parent
    with atomic_write(out) as draft:
        draft.write_text(transform_yaml(pose, parent, child, placement.residuals))
    print(
        f"{child} is at {pose[:3, 3].round(4).tolist()} m in {parent}\n"
        f"residual: {placement.residuals}\n"
        f"one standard deviation from image noise: {1e3 * placement.position_deviation:.1f} mm, "
        f"{math.degrees(placement.rotation_deviation):.3f} deg\n"
        f"wrote {out}; launch with calibration:={out.parent}, or publish it yourself:\n"
        f"  {publisher_command(pose, parent, child)}"
    )
