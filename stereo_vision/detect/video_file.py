"""A video's frames and their stamps, as phones and cameras save them."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, cast

import av
from av.container import InputContainer

from eyehand_core.errors import InputError, Report
from stereo_vision.detect.picture import Picture

MOST_FAILED_READS = 100  # in a row, before a damaged video is given up
_USUAL_RATE_HZ = 30.0  # for a video that states none


class VideoFrame(NamedTuple):
    """One picture of a video."""

    number: int
    """From 0."""
    stamp: float
    """Seconds of playback since the first frame. The intervals may vary."""
    picture: Picture


@dataclass(frozen=True)
class VideoFile:
    """A file that FFmpeg decodes. Whatever reads it raises `InputError` if it is no video."""

    path: Path
    upright: bool = True
    """Whether frames are turned as a player would show them, or left as the sensor took them."""

    @property
    def rate(self) -> float:
        """The frames a second at which it says that it plays."""
        with self._opened() as stream:
            return float(stream.average_rate or stream.guessed_rate or _USUAL_RATE_HZ)

    @property
    def stated_frames(self) -> int:
        """How many frames it says that it has, or that its duration would hold."""
        with self._opened() as stream:
            duration = (cast(InputContainer, stream.container).duration or 0) / av.time_base
            return stream.frames or round(duration * self.rate)

    @property
    def size(self) -> tuple[int, int]:
        """The width and the height of its frames."""
        picture = self.first_picture()
        return picture.width, picture.height

    def first_picture(self) -> Picture:
        """Return the first frame that decodes."""
        for frame in self.frames(lambda _: None):
            return frame.picture
        raise self._refusal()

    def frames(self, report: Report) -> Iterator[VideoFrame]:
        """Yield each frame that decodes, at the first one's size, and report the others."""
        period = 1.0 / self.rate
        last = -1  # The number of the last frame that decoded.
        stamp = -period
        with self._opened() as stream:
            start = float((stream.start_time or 0) * (stream.time_base or 0))
            for number, decoded in _numbered(stream):
                if last < 0:
                    size = decoded.width, decoded.height
                    quarter_turns = round(decoded.rotation / 90) if self.upright else 0
                if number > last + 1:
                    report(f"{self.path}: frames {last + 1} to {number - 1} are broken; skipped")
                # A raw stream has no stamps.
                stated = stamp if decoded.time is None else decoded.time - start
                stamp = stated if stated > stamp else stamp + period * (number - last)
                last = number
                is_resized = (decoded.width, decoded.height) != size
                picture = Picture(decoded.reformat(*size) if is_resized else decoded, quarter_turns)
                yield VideoFrame(number, stamp, picture)
            stated_frames = stream.frames
        if 0 <= last < stated_frames - 2:
            report(f"{self.path}: it states {stated_frames} frames, but ends after {last + 1}")

    @contextmanager
    def _opened(self) -> Iterator[av.VideoStream]:
        try:
            container = av.open(str(self.path.absolute()), metadata_errors="ignore")
        except av.FFmpegError:
            raise self._refusal() from None
        with closing(container):
            stream = container.streams.best("video")
            if not isinstance(stream, av.VideoStream) or stream.codec_context is None:
                raise self._refusal()
            stream.thread_type = "AUTO"
            yield stream

    def _refusal(self) -> InputError:
        return InputError(f"{self.path}: not a video that can be decoded")


def _numbered(stream: av.VideoStream) -> Iterator[tuple[int, av.VideoFrame]]:
    """Yield the frames that decode, each with its number. A broken packet takes a number too."""
    number = 0
    failures = 0  # In a row.
    for packet in _packets(stream):
        try:
            frames = stream.decode(packet)
        except av.FFmpegError:
            number += 1
            failures += 1
            if failures > MOST_FAILED_READS:
                return
            continue
        for frame in frames:
            yield number, frame
            number += 1
            failures = 0


def _packets(stream: av.VideoStream) -> Iterator[Any]:
    """Yield the packets as far as the file is whole. The last one flushes the decoder."""
    try:
        yield from cast(InputContainer, stream.container).demux(stream)
    except av.FFmpegError:
        yield None
