import resource
from contextlib import contextmanager

import av
import cv2
import numpy as np
import pytest
from eyehand_msgs.msg import ShotReport
from geometry_msgs.msg import Point

from eyehand.viewer.mp4 import writing_mp4
from eyehand.viewer.video_marks import VideoMarks
from eyehand.viewer.video_style import video_style
from eyehand_core.errors import InputError


@contextmanager
def files_limited_to(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def write_noise(path, frames):
    with writing_mp4(path, 25.0, (161, 121)) as append:
        for seed in range(frames):
            append(np.random.default_rng(seed).integers(256, size=(121, 161, 3), dtype="u1"))


def test_a_video_that_does_not_fit_on_the_disk_leaves_the_old_one(tmp_path):
    path = tmp_path / "run.mp4"
    write_noise(path, 2)

    with pytest.raises(InputError, match="File too large"), files_limited_to(path.stat().st_size):
        write_noise(path, 5)

    assert list(tmp_path.iterdir()) == [path]
    assert cv2.VideoCapture(str(path)).get(cv2.CAP_PROP_FRAME_COUNT) == 2


def test_a_video_is_h264_as_browsers_take_it(tmp_path):
    path = tmp_path / "run.mp4"
    write_noise(path, 3)
    with av.open(str(path)) as file:
        [stream] = file.streams
        assert (stream.codec_context.name, stream.format.name) == ("h264", "yuv420p")
        assert (stream.width, stream.height, stream.frames) == (160, 120, 3)
    assert path.read_bytes().index(b"moov") < path.read_bytes().index(b"mdat")


@pytest.mark.parametrize(
    ("size", "slow_motion", "video", "cause"),
    [
        ("1080p", 1.0, True, "--video-size is '1080p'"),
        ("19200x1080", 1.0, True, "to 3840 pixels"),
        ("960x540", 0.25, True, "--slow-motion is 0.25"),
        ("960x540", float("nan"), True, "--slow-motion is nan"),
        ("1920X1080", 1.0, False, "belong to --video"),
    ],
)
def test_a_style_that_cannot_be_is_refused(size, slow_motion, video, cause):
    with pytest.raises(InputError, match=cause):
        video_style(size, "task", slow_motion, video=video)


def test_an_outcome_is_shown_for_a_moment():
    marks = VideoMarks()
    assert (marks.outcome(0.0), marks.lines(0.0)) == ("", [])
    returned = ShotReport(target=Point(x=0.8), landing=Point(x=0.83, y=0.04))
    marks.note(1.0, "/truth/shots", returned)
    assert marks.outcome(1.5) == "returned, 5 cm from the target"
    [ring] = marks.lines(1.5)
    assert ring.points[:-1].mean(axis=0) == pytest.approx([0.83, 0.04, 0.0])
    marks.note(2.0, "/truth/shots", ShotReport(outcome=ShotReport.MISSED, reason="in the net"))
    assert (marks.outcome(2.1), marks.lines(2.1)) == ("missed: in the net", [])
    assert marks.outcome(3.0) == ""
