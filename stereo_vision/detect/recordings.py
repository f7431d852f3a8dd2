"""The detector on a video, or on a folder of stills that may lie far apart in time."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from eyehand_core.arrays import Frame
from eyehand_core.errors import InputError, Report
from eyehand_core.images import list_images, read_image
from stereo_vision.detect.background import RunningBackground, match_exposure, median_background
from stereo_vision.detect.detector import Candidate, Detector
from stereo_vision.detect.moving import MovingBallSearch
from stereo_vision.detect.video_file import VideoFile, VideoFrame

BACKGROUND_SAMPLES = 25
VIDEO_LEAD_IN = 250  # frames from which a video's first background is learnt
SAME_SCENE = 0.4  # the share of two thumbnails that must agree
SCENES_COMPARED = 50  # the latest; bounds the time for a folder of unrelated pictures
_THUMBNAIL = (48, 32)  # px
_AGREEMENT = 14  # grey levels within which two thumbnails' pixels agree


@dataclass(frozen=True)
class _Scene:
    """Stills from one camera position."""

    shape: tuple[int, ...]
    thumbnail: Frame
    paths: list[Path]


def detect_in_folder(
    folder: Path, detector: Detector, background: Frame | None, report: Report
) -> Iterator[tuple[str, list[Candidate]]]:
    """Yield each image's name and candidates. A broken image is reported and passed over.

    With no `background`, the stills are sorted into scenes and each scene's median is used.
    """
    scenes = _scenes(list_images(folder), report)
    if not scenes:
        raise InputError(f"{folder}: none of its images can be read")
    if background is not None and all(scene.shape != background.shape for scene in scenes):
        raise InputError(_mismatch(scenes[0].paths[0], scenes[0].shape, background))
    for scene in scenes:
        if background is not None and scene.shape != background.shape:
            for path in scene.paths:
                report(f"{_mismatch(path, scene.shape, background)}; skipped")
            continue
        known = _scene_background(scene, report) if background is None else background
        for path in scene.paths:
            frame = read_image(path)
            behind = None if known is None else match_exposure(known, frame)
            yield path.name, detector.detect(frame, behind)


def detect_in_video(
    path: Path, detector: Detector, background: Frame | None, report: Report
) -> Iterator[tuple[str, list[Candidate]]]:
    """Yield each frame's number, from 0, and its candidates."""
    video = VideoFile(path)
    lead_in = itertools.islice(video.frames(lambda _: None), VIDEO_LEAD_IN)
    samples = _evenly_spaced(frame.picture.whole() for frame in lead_in)
    if not samples:
        raise InputError(f"{path}: not a video that can be decoded")
    if background is not None and background.shape != samples[0].shape:
        raise InputError(_mismatch(path, samples[0].shape, background))
    if background is None and len(samples) == 1:
        report(f"{path}: one frame gives no background")
        yield "0", detector.detect(samples[0], None)
        return
    running = RunningBackground(
        _learn_background(samples) if background is None else background, 0.0
    )
    for number, time, picture in video.frames(report):
        frame = picture.whole()
        yield str(number), detector.detect(frame, match_exposure(running.image, frame))
        running.update(frame, time)


def detect_moving(
    video: VideoFile, detector: Detector, report: Report
) -> Iterator[tuple[VideoFrame, list[Candidate]]]:
    """Yield each frame with its candidates, which are sought only where something small moves."""
    search = MovingBallSearch(detector, video.first_picture())
    for frame in video.frames(report):
        yield frame, search.search(frame.picture, frame.stamp)


def _scene_background(scene: _Scene, report: Report) -> Frame | None:
    if len(scene.paths) == 1:
        report(f"{scene.paths[0]}: no other image shows this scene, so it has no background")
        return None
    stride = math.ceil(len(scene.paths) / BACKGROUND_SAMPLES)
    return _learn_background([read_image(path) for path in scene.paths[::stride]])


def _evenly_spaced(frames: Iterator[Frame]) -> list[Frame]:
    """Keep evenly spaced frames of a stream whose length is not known."""
    kept: list[Frame] = []
    stride = 1
    for number, frame in enumerate(frames):
        if number % stride == 0:
            kept.append(frame)
        if len(kept) > BACKGROUND_SAMPLES:
            kept = kept[::2]
            stride *= 2
    return kept


def _learn_background(frames: list[Frame]) -> Frame:
    for index in range(1, len(frames)):
        frames[index] = match_exposure(frames[index], frames[0])
    return median_background(frames)


def _mismatch(path: Path, shape: tuple[int, ...], background: Frame) -> str:
    return f"{path} is {_size_text(shape)}, but the background is {_size_text(background.shape)}"


def _size_text(shape: tuple[int, ...]) -> str:
    height, width, *channels = shape
    return f"{width} x {height} in {'colour' if channels else 'grey'}"


def _scenes(paths: list[Path], report: Report) -> list[_Scene]:
    """Group the stills that can be read by the camera position from which they were taken."""
    scenes: list[_Scene] = []
    for path in paths:
        try:
            frame = read_image(path)
        except InputError as error:
            report(f"{error}; skipped")
            continue
        thumbnail = np.asarray(cv2.resize(frame, _THUMBNAIL, interpolation=cv2.INTER_AREA))
        same_size = [scene for scene in scenes[-SCENES_COMPARED:] if scene.shape == frame.shape]
        shares = [_agreement(scene.thumbnail, thumbnail) for scene in same_size]
        if max(shares, default=0.0) >= SAME_SCENE:
            same_size[int(np.argmax(shares))].paths.append(path)
        else:
            scenes.append(_Scene(frame.shape, thumbnail, [path]))
    return scenes


def _agreement(one: Frame, other: Frame) -> float:
    """Return the share of two thumbnails' pixels that agree, at equal exposure."""
    gain = np.median((other + 1.0) / (one + 1.0))
    difference = np.atleast_3d(np.abs(gain * one - other)).max(axis=2)
    return float(np.mean(difference < _AGREEMENT))
