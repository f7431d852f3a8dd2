"""Videos as cameras save them, against OpenCV's reading of the same files."""

import av
import cv2
import numpy as np
import pytest

from eyehand_core.errors import InputError
from stereo_vision.detect.video_file import VideoFile

FRAMES = 12


def film(path, codec="libx264", pixels="yuv420p", degrees=0):
    corners = np.random.default_rng(0).integers(0, 256, (2, 3, 3), np.uint8)
    image = cv2.resize(corners, (162, 90))
    with av.open(str(path), "w") as file:
        stream = file.add_stream(codec, 25)
        stream.width, stream.height, stream.pix_fmt = 162, 90, pixels
        if degrees:
            stream.set_display_rotation(degrees)
        for _ in range(FRAMES):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(image, "bgr24")))
        file.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("plain.mp4", {}),
        ("left.mov", {"degrees": 90}),
        ("right.mp4", {"degrees": -90}),
        ("upside_down.mp4", {"degrees": 180}),
        ("ten_bits.mkv", {"pixels": "yuv420p10le"}),
        ("webcam.avi", {"codec": "mjpeg", "pixels": "yuvj422p"}),
        ("full_range.avi", {"codec": "mjpeg", "pixels": "yuvj420p"}),
        ("grey.mkv", {"codec": "ffv1", "pixels": "gray"}),
        ("camcorder.ts", {}),
        ("raw.h264", {}),
    ],
)
def test_every_part_of_a_picture_is_as_a_player_shows_it(tmp_path, name, options):
    path = film(tmp_path / name, **options)
    _, shown = cv2.VideoCapture(str(path)).read()
    frames = list(VideoFile(path).frames(pytest.fail))
    assert [each.stamp for each in frames] == pytest.approx(np.arange(FRAMES) / 25)
    picture = frames[0].picture
    for ours, theirs in (
        (picture.whole(), shown),
        (picture[7:40, 11:500], shown[7:40, 11:500]),
        (picture.thinned(3), shown[::3, ::3]),
    ):
        assert ours.shape == theirs.shape
        assert cv2.absdiff(ours, theirs).mean() < 3.0
    assert VideoFile(path, upright=False).size == (162, 90)


def test_a_video_that_is_cut_short_is_read_as_far_as_it_goes(tmp_path):
    path = film(tmp_path / "a.avi", "mjpeg", "yuvj420p")
    whole = path.read_bytes()
    path.write_bytes(whole[: len(whole) * 2 // 3])
    notes = []
    assert 0 < len(list(VideoFile(path).frames(notes.append))) < FRAMES
    assert f"states {FRAMES} frames" in notes[-1]


@pytest.mark.parametrize("content", [b"", b"image,u,v\n", bytes(5000)])
def test_what_is_no_video_is_refused(tmp_path, content):
    (tmp_path / "a.mp4").write_bytes(content)
    with pytest.raises(InputError, match="not a video"):
        VideoFile(tmp_path / "a.mp4").first_picture()
