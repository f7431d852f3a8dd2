"""One camera's record of the ball: a video, or the file that `eyehand detect` made of it."""

import array
import re
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from eyehand.bags.progress import job_progress
from eyehand_core.errors import InputError, Report
from eyehand_core.tables import read_table
from stereo_vision.detect.detector import Detector
from stereo_vision.detect.recordings import detect_moving
from stereo_vision.detect.video_file import VideoFile
from stereo_vision.videos.camera import VideoCamera
from stereo_vision.videos.candidates import VideoCandidates

MOST_VIDEOS = 16
TABLE_SUFFIXES = (".csv", ".tsv", ".txt")
VIDEO_SUFFIXES = (".mp4", ".mov", ".m4v", ".mkv", ".avi", ".webm", ".mts")
RATES_HZ = (10.0, 2000.0)
FASTEST_GUESSED_HZ = 250.0
UNSTAMPED_RATE_HZ = 30.0  # at which frames with no stamps are taken to play
CINEMA_RATE_HZ = 24.0
SLOWDOWNS = (1.0, 2.0, 4.0, 8.0)
CINEMA_SLOWDOWNS = (1.0, 5.0, 10.0)
WHOLE_SLOWDOWN_TOLERANCE = 0.03
LARGEST_FRAME_NUMBER = 10**9
_LAST_NUMBER = re.compile(r"(\d+)(?:\.0*|\D*)$")


@dataclass(frozen=True)
class VideoSource:
    """A file that the user named. The camera is named after it."""

    path: Path
    video: VideoFile | None
    """The file itself or, for a table of candidates, a video of the same name beside it."""
    rate: float | None = None
    """The frames a second at which it was taken, if the user said."""

    @property
    def name(self) -> str:
        """Of the camera."""
        return self.path.stem

    @property
    def is_table(self) -> bool:
        """Whether it holds candidates, and not frames."""
        return self.path.suffix.lower() in TABLE_SUFFIXES


def video_sources(paths: Sequence[Path], rates: Sequence[float] | None) -> list[VideoSource]:
    """Check the command line's videos and rates."""
    if not 2 <= len(paths) <= MOST_VIDEOS:
        raise InputError(f"give 2 to {MOST_VIDEOS} videos of the same play, not {len(paths)}")
    if rates and len(rates) not in (1, len(paths)):
        raise InputError(
            f"--rate is given {len(rates)} times: give it once, or once for each video"
        )
    for rate in rates or ():
        if not RATES_HZ[0] <= rate <= RATES_HZ[1]:
            raise InputError(
                f"--rate {rate:g}: give {RATES_HZ[0]:g} to {RATES_HZ[1]:g} frames a second"
            )
    sources: list[VideoSource] = []
    for number, path in enumerate(paths):
        if not path.is_file():
            raise InputError(f"{path}: no such file")
        if any(path.stem.casefold() == other.name.casefold() for other in sources):
            raise InputError(f"two videos are named {path.stem!r}: name each after its camera")
        source = VideoSource(path, VideoFile(path), rates[number % len(rates)] if rates else None)
        sources.append(replace(source, video=_video_beside(path)) if source.is_table else source)
    return sources


def _video_beside(table: Path) -> VideoFile | None:
    for path in sorted(table.parent.iterdir()):
        if path.stem == table.stem and path.suffix.lower() in VIDEO_SUFFIXES:
            return VideoFile(path)
    return None


def read_candidates(
    sources: Sequence[VideoSource], detector: Detector, report: Report
) -> list[VideoCandidates]:
    """Search the videos side by side, with a progress bar, and read the tables."""
    totals = [
        0 if each.is_table or not each.video else each.video.stated_frames for each in sources
    ]
    done = [0] * len(sources)
    abandoned = threading.Event()

    def read(number: int, show: Callable[[float], None]) -> VideoCandidates:
        def count(frame: int) -> bool:
            done[number] = frame
            show(min(1.0, sum(done) / max(sum(totals), 1)))
            return not abandoned.is_set()

        source = sources[number]
        if source.video and not source.is_table:
            return _candidates(source, _searched(source.video, detector, report, count))
        return _candidates(source, _listed(source, detector.least_score, report))

    with job_progress("finding the ball") as show, ThreadPoolExecutor(len(sources)) as pool:
        try:
            return list(pool.map(read, range(len(sources)), [show] * len(sources)))
        finally:
            abandoned.set()


def clock_lines(cameras: Sequence[VideoCamera]) -> str:
    """Return a line for each camera on what was found of its clock."""
    lines = []
    for camera in cameras:
        slowdown = 1.0 / camera.clock.scale
        slow_motion = (
            f", slowed {slowdown:.0f} times" if camera.seen.is_stamped and slowdown > 1.5 else ""
        )
        lines.append(
            f"{camera.name:<13} starts at {camera.clock.offset:.4f} s, "
            f"{1.0 / camera.period:.2f} frames a second{slow_motion}"
        )
    return "\n".join(lines)


_Row = tuple[int, float, float, float, float]
"""A candidate's frame, stamp (NaN if it is not known), u, v and score."""


def _searched(
    video: VideoFile, detector: Detector, report: Report, goes_on: Callable[[int], bool]
) -> Iterator[_Row]:
    for frame, found in detect_moving(video, detector, report):
        if not goes_on(frame.number):
            return
        for each in found:
            yield frame.number, frame.stamp, each.u, each.v, each.score


def _listed(source: VideoSource, least_score: float, report: Report) -> Iterator[_Row]:
    """Yield a table's rows. Their stamps are its column `t`, or else those of its video."""
    stamps: dict[int, float] | None = None
    for row in read_table(source.path, ("image", "u", "v", "score")):
        number = _LAST_NUMBER.search(row.cells["image"][-40:])
        if not number or int(number[1]) > LARGEST_FRAME_NUMBER:
            raise InputError(
                f"{row.place}: image is {row.cells['image'][:40]!r}, not a frame's number"
            )
        frame = int(number[1])
        stamp = np.nan
        if "t" in row.cells:
            stamp = row.number("t")
        elif source.video:
            stamps = stamps or {each.number: each.stamp for each in source.video.frames(report)}
            if frame not in stamps:
                raise InputError(f"{row.place}: {source.video.path} has no frame {frame}")
            stamp = stamps[frame]
        if row.number("score") >= least_score:
            yield frame, stamp, row.number("u"), row.number("v"), row.number("score")


def _candidates(source: VideoSource, rows: Iterable[_Row]) -> VideoCandidates:
    numbers = array.array("d")
    for row in rows:
        numbers.extend(row)
    table = np.reshape(numbers, (-1, 5))
    frames, stamps, u, v, scores = table[np.lexsort((-table[:, -1], table[:, 0]))].T
    if len(np.unique(frames)) < 2:
        raise InputError(
            f"{source.path}: no moving ball is found in it; see --ball-color and --radius"
        )
    is_stamped = not np.isnan(stamps).any()
    stamps = stamps if is_stamped else frames / UNSTAMPED_RATE_HZ
    if not np.array_equal(np.sign(np.diff(stamps)), np.sign(np.diff(frames))):
        raise InputError(
            f"{source.path}: t must rise from frame to frame, and be the same within one"
        )
    seen = VideoCandidates(frames.astype(np.intp), stamps, np.column_stack([u, v]), scores)
    if not source.rate and seen.period > 1.0 / RATES_HZ[0]:
        raise InputError(
            f"{source.path}: a frame every {seen.period:.3g} s is too slow; give --rate"
        )
    return replace(seen, slowdowns=_slowdowns(seen.period, source.rate), is_stamped=is_stamped)


def _slowdowns(period: float, rate: float | None) -> tuple[float, ...]:
    """Return by how much a video with this period between its stamps may have been slowed."""
    if rate:
        slowdown = rate * period
        is_whole = abs(slowdown - round(slowdown)) < WHOLE_SLOWDOWN_TOLERANCE * slowdown
        return (float(round(slowdown)) if is_whole else slowdown,)
    usual = CINEMA_SLOWDOWNS if round(1.0 / period) == CINEMA_RATE_HZ else SLOWDOWNS
    return tuple(each for each in usual if each == 1.0 or each / period < FASTEST_GUESSED_HZ)
