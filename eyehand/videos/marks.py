"""Where each video shows the table's corners and net: the file, and the page that makes it."""

import base64
import html
import itertools
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import cv2

from eyehand.analysis.report import page
from eyehand.analysis.text import printable
from eyehand.videos.sources import VideoSource
from eyehand_core.errors import InputError, unknown_name
from eyehand_core.files import MEGABYTE
from eyehand_core.tables import read_table
from stereo_vision.detect.background import median_background
from stereo_vision.detect.video_file import VideoFile
from stereo_vision.videos.table_calibration import CORNERS, NET_ENDS

COLUMNS = ("video", "mark", "u", "v")
# The page shows the median of these frames, in which no moving player hides a corner.
PICTURED_FRAMES = range(0, 241, 60)

Pixels = dict[str, tuple[float, float]]
"""By the mark's name."""


def read_marks(path: Path, sizes: Mapping[str, tuple[int, int]]) -> dict[str, Pixels]:
    """Return the marks of each camera, given its images' size. Other cameras' are passed over."""
    cameras = {name.casefold(): name for name in sizes}
    marks: dict[str, Pixels] = {name: {} for name in sizes}
    for row in read_table(path, COLUMNS, MEGABYTE):
        video = row.cells["video"].casefold()
        camera = cameras.get(video, cameras.get(Path(video).stem))
        if camera is None or not (row.cells["u"] or row.cells["v"]):
            continue
        mark = row.cells["mark"].lower().replace(" ", "").replace("_", "")
        if mark not in CORNERS + NET_ENDS:
            raise InputError(f"{row.place}: {unknown_name('mark', mark, CORNERS + NET_ENDS)}")
        if mark in marks[camera]:
            raise InputError(f"{row.place}: {camera} has {mark} twice")
        u = row.number("u")
        v = row.number("v")
        width, height = sizes[camera]
        if not (-1.0 <= u <= width and -1.0 <= v <= height):
            raise InputError(f"{row.place}: ({u:g}, {v:g}) is outside the {width} x {height} image")
        marks[camera][mark] = (u, v)
    return marks


def marking_page(sources: Sequence[VideoSource]) -> str:
    """Return a page on which the user clicks the marks, and saves them as a file."""
    body = [(files(__package__) / "marking.html").read_text("utf-8")]
    for source in sources:
        if source.video is None:
            raise InputError(f"{source.path}: there is no video to click on; give --marks")
        name = html.escape(printable(source.name))
        body.append(
            f'<section class="view" data-video="{name}"><h2>{name}</h2><p class="note"></p>'
            '<p><button class="skip">It is hidden</button> <button class="undo">Undo</button></p>'
            f'<img hidden alt="" src="{_picture(source.video)}"><canvas></canvas></section>'
        )
    return page("Mark the table", body, [(files(__package__) / "marking.js").read_text("utf-8")])


def _picture(video: VideoFile) -> str:
    frames = itertools.islice(video.frames(lambda _: None), PICTURED_FRAMES.stop)
    images = [frame.picture.whole() for frame in frames if frame.number in PICTURED_FRAMES]
    _, jpeg = cv2.imencode(".jpg", median_background(images or [video.first_picture().whole()]))
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg.tobytes()).decode()}"
