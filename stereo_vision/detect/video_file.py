"""A video's frames and their stamps, as phones and cameras save them."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from eyehand_core.errors import InputError, Report
from eyehand_core.images import Frame

MOST_FAILED_READS = 100  # in a row, before a damaged video is given up
_USUAL_RATE_HZ = 30.0  # for a video that states none


class VideoFrame(NamedTuple):
    """One picture of a video."""

    number: int
    """From 0."""
    stamp: float
    """Seconds of playback since the first frame. The intervals may vary."""
    image: Frame


@dataclass(frozen=True)
class VideoFile:
    """A file that OpenCV decodes."""

    path: Path
    upright: bool = True
    """Whether frames are turned as a player would show them, or left as the sensor took them."""

    @property
    def rate(self) -> float:
        """The frames a second at which it says that it plays."""
        with self._opened() as video:
            rate = video.get(cv2.CAP_PROP_FPS)
        return rate if rate > 0.0 else _USUAL_RATE_HZ

    @property
    def stated_frames(self) -> int:
        """How many frames it says that it has."""
        with self._opened() as video:
            return int(video.get(cv2.CAP_PROP_FRAME_COUNT))

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height of its frames."""
        height, width = self.first_image().shape[:2]
        return width, height

    def first_image(self) -> Frame:
        """Return the first frame that decodes."""
        for frame in self.frames(lambda _: None):
            return frame.image
        raise InputError(f"{self.path}: not a video that can be decoded")

    def frames(self, report: Report) -> Iterator[VideoFrame]:
        """Yield each frame that decodes, and report the others."""
        period = 1.0 / self.rate
        last = -1  # The number of the last frame that decoded.
        stamp = -period
        with self._opened() as video:
            for number in itertools.count():
                decoded, image = video.read()
                if decoded:
                    if number > last + 1:
                        report(
                            f"{self.path}: frames {last + 1} to {number - 1} are broken; skipped"
                        )
                    stated = 1e-3 * video.get(cv2.CAP_PROP_POS_MSEC)
                    # A raw stream has no stamps.
                    stamp = stated if stated > stamp else stamp + period * (number - last)
                    last = number
                    yield VideoFrame(number, stamp, np.asarray(image))
                elif number > last + MOST_FAILED_READS:
                    break
            stated_frames = int(video.get(cv2.CAP_PROP_FRAME_COUNT))
        if 0 <= last < stated_frames - 2:
            report(f"{self.path}: it states {stated_frames} frames, but ends after {last + 1}")

    @contextmanager
    def _opened(self) -> Iterator[cv2.VideoCapture]:
        video = cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_FFMPEG)
        try:
            video.set(cv2.CAP_PROP_ORIENTATION_AUTO, float(self.upright))
            yield video
        finally:
            video.release()
