import resource
from contextlib import contextmanager

import cv2
import numpy as np
import pytest

from eyehand.viewer.video import HEIGHT, WIDTH, writing_mp4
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
    with writing_mp4(path, 25.0) as append:
        for seed in range(frames):
            append(np.random.default_rng(seed).integers(256, size=(HEIGHT, WIDTH, 3), dtype="u1"))


def test_a_video_that_does_not_fit_on_the_disk_leaves_the_old_one(tmp_path):
    path = tmp_path / "run.mp4"
    write_noise(path, 2)

    with pytest.raises(InputError, match="File too large"), files_limited_to(path.stat().st_size):
        write_noise(path, 5)

    assert list(tmp_path.iterdir()) == [path]
    assert cv2.VideoCapture(str(path)).get(cv2.CAP_PROP_FRAME_COUNT) == 2
