"""A video with the tracked flights and the calibrated table drawn in."""

import bisect
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from eyehand.bags.progress import job_progress
from eyehand.viewer.mp4 import writing_mp4
from eyehand_core.arrays import Array, Frame
from eyehand_core.ball import BallModel
from stereo_vision.detect.video_file import VideoFile
from stereo_vision.predict.flights import Flight
from stereo_vision.videos.camera import VideoCamera

TRAIL_BGRS = ((120, 255, 60), (0, 200, 255))  # for one flight and the next
TABLE_BGR = (255, 220, 0)
LINGERING_S = 0.25  # for which a flight's trail stays after its end
LINE_SHARE = 0.0012  # of the frame's longer side
_SUBPIXEL_BITS = 4
_EDGE_POINTS = 16  # since a lens bends straight lines


def write_drawn(
    video: VideoFile, camera: VideoCamera, flights: Sequence[Flight], model: BallModel, out: Path
) -> None:
    """Write the video again, at an even rate, with each flight's trail and number."""
    starts = [flight.times[0] for flight in flights]
    outline = camera.project(_table_outline(model))
    total = max(video.stated_frames, 1)
    with (
        writing_mp4(out, video.rate, video.size) as append,
        job_progress(f"drawing {out.name}") as show,
    ):
        for number, stamp, picture in video.frames(lambda _: None):
            image = picture.whole()
            time = camera.clock.offset + camera.clock.scale * stamp
            _draw_line(image, outline, TABLE_BGR)
            begun = bisect.bisect(starts, time + 0.5 * camera.period)
            for index in range(max(begun - len(TRAIL_BGRS), 0), begun):
                flight = flights[index]
                if time < flight.times[-1] + LINGERING_S:
                    trail = camera.project(
                        flight.positions[flight.times < time + 0.5 * camera.period]
                    )
                    _draw_trail(image, trail, flight.name, TRAIL_BGRS[index % len(TRAIL_BGRS)])
            append(image)
            show(min(number / total, 1.0))


def _table_outline(model: BallModel) -> Array:
    x = 0.5 * model.table_length
    y = 0.5 * model.table_width
    corners = np.array([(-x, -y), (x, -y), (x, y), (-x, y), (-x, -y)])
    edges = np.linspace(corners[:-1], corners[1:], _EDGE_POINTS, axis=1).reshape(-1, 2)
    return np.column_stack([edges, np.full(len(edges), model.table_height)])


def _draw_trail(image: Frame, pixels: Array, name: str, bgr: tuple[int, int, int]) -> None:
    if len(pixels):
        _draw_line(image, pixels, bgr)
        thickness = _thickness(image)
        u, v = np.clip(pixels[-1], 0, image.shape[1::-1]).astype(int).tolist()
        place = (u + 8 * thickness, v - 8 * thickness)
        font = cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(image, name, place, font, 0.45 * thickness, bgr, thickness, cv2.LINE_AA)


def _draw_line(image: Frame, pixels: Array, bgr: tuple[int, int, int]) -> None:
    farthest = 4 * max(image.shape)
    points = (np.clip(pixels, -farthest, farthest) * 2**_SUBPIXEL_BITS).astype(np.int32)
    cv2.polylines(image, [points], False, bgr, _thickness(image), cv2.LINE_AA, _SUBPIXEL_BITS)


def _thickness(image: Frame) -> int:
    return max(1, round(LINE_SHARE * max(image.shape)))
