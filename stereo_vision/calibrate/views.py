"""Views of the board: read from a folder, or picked from a live stream."""

from __future__ import annotations

import statistics
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from eyehand_core.arrays import Array, Frame
from eyehand_core.camera import CameraModel, camera_yaml
from eyehand_core.errors import InputError, Report
from eyehand_core.files import atomic_write, make_folder
from eyehand_core.geometry import pose_of, xyzw_of
from eyehand_core.images import list_images, read_image
from eyehand_core.tables import read_table, write_table
from stereo_vision.calibrate.board import BoardSighting, CalibrationBoard

POSE_COLUMNS = ("image", "x", "y", "z", "qx", "qy", "qz", "qw")
FARTHEST_LINK_M = 20.0  # more is in millimetres
STILL_SHIFT_PX = 1.0  # the most that a still board moves between two looks
NEW_VIEW_SHIFT = 0.04  # of the image's width, from every view already kept


@dataclass(frozen=True)
class Views:
    """One camera's image size, and what each image shows, by file name; None for no board."""

    width: int
    height: int
    images: dict[str, BoardSighting | None]

    @property
    def sightings(self) -> dict[str, BoardSighting]:
        """The images that show the board."""
        return {name: seen for name, seen in self.images.items() if seen is not None}


def read_views(source: Path, board: CalibrationBoard, report: Report) -> Views:
    """Find the board in one image or a folder of them. A bad image is reported and passed over."""
    images: dict[str, BoardSighting | None] = {}
    sizes = {}
    for path in list_images(source) if source.is_dir() else [source]:
        images[path.name] = None
        try:
            frame = read_image(path)
        except InputError as error:
            if path == source:
                raise
            report(f"{error}; skipped")
            continue
        images[path.name] = board.find(frame)
        if images[path.name] is None:
            report(f"{path}: the board is not in view; skipped")
        else:
            height, width = frame.shape[:2]
            sizes[path] = (width, height)
    if not sizes:
        raise InputError(
            f"{source}: no image shows a {board}; check --squares (it counts squares, not inner "
            "corners), --chessboard and --dictionary, or use a larger board"
        )
    usual = statistics.mode(sizes.values())
    for path, size in sizes.items():
        if size != usual:
            report("{}: {} x {}, but the others are {} x {}; skipped".format(path, *size, *usual))
            images[path.name] = None
    return Views(*usual, images)


def read_poses(path: Path) -> dict[str, Array]:
    """Read a link's 4 x 4 pose for each image, by the image's name without its suffix."""
    poses = {}
    for row in read_table(path, POSE_COLUMNS):
        numbers = np.array([row.number(column) for column in POSE_COLUMNS[1:]])
        position, xyzw = np.split(numbers, [3])
        name = Path(row.cells["image"]).stem
        if name in poses:
            raise InputError(f"{row.place}: a second pose for the image {name}")
        if np.abs(position).max() > FARTHEST_LINK_M:
            raise InputError(f"{row.place}: the position {position.tolist()} must be in metres")
        if abs(np.linalg.norm(xyzw) - 1.0) > 0.02:
            raise InputError(f"{row.place}: {xyzw.tolist()} is not a unit quaternion")
        poses[name] = pose_of(position, xyzw)
    return poses


class ViewFolder:
    """A new folder that fills with numbered images, `poses.csv` and `camera.yaml`."""

    def __init__(self, path: Path) -> None:
        if path.exists():
            raise InputError(
                f"{path} holds earlier views; calibrate from it without --live, or move it away"
            )
        self._path = path
        self._count = 0
        self._poses: list[list[object]] = []

    def add(self, frame: Frame, link_to_base: Array | None) -> None:
        """Save a view, and the link's pose in it if there is one."""
        make_folder(self._path)
        self._count += 1
        name = f"{self._count:03}.png"
        _, png = cv2.imencode(".png", frame)
        with atomic_write(self._path / name) as draft:
            draft.write_bytes(png.tobytes())
        if link_to_base is not None:
            self._poses.append([name, *link_to_base[:3, 3], *xyzw_of(link_to_base)])
            write_table(self._path / "poses.csv", POSE_COLUMNS, self._poses)

    def describe(self, camera: CameraModel) -> None:
        """Save the lens with which the views were taken."""
        with atomic_write(self._path / "camera.yaml") as draft:
            draft.write_text(camera_yaml(camera))


class ViewPicker:
    """Picks the moments at which the board is held still, somewhere new.

    A still board is sharp, and the same in cameras and joint encoders that are not synchronised.
    """

    def __init__(self) -> None:
        self._last: list[BoardSighting | None] = []
        self._kept: list[list[BoardSighting | None]] = []

    def wants(self, look: list[BoardSighting | None], width: int) -> bool:
        """Say whether to keep this look, which holds each camera's sighting."""
        last = self._last
        self._last = look
        if not any(look) or not last or max(_shifts(look, last)) > STILL_SHIFT_PX:
            return False
        if any(max(_shifts(look, kept)) < NEW_VIEW_SHIFT * width for kept in self._kept):
            return False
        self._kept.append(look)
        return True


def _shifts(look: list[BoardSighting | None], other: list[BoardSighting | None]) -> list[float]:
    """Return how far the corners moved in each camera that sees the board now."""
    shifts = []
    for now, before in zip(look, other, strict=True):
        if now and before:
            _, here, there = np.intersect1d(now.ids, before.ids, return_indices=True)
            moves = np.linalg.norm(now.pixels[here] - before.pixels[there], axis=1)
            shifts.append(float(moves.mean()) if len(moves) else np.inf)
        elif now:
            shifts.append(np.inf)
    return shifts
