"""What a fixed camera sees when nothing is in the way."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np
from numba import types

from eyehand_core.arrays import Frame
from eyehand_core.compiled import in_place

if TYPE_CHECKING:  # A robot's detector decodes no videos.
    from stereo_vision.detect.picture import Picture

BANDS = 24  # a frame updates one band of rows, so that no frame costs much
LEARNING_RATE = 40.0  # grey levels a second
LARGEST_STEP = 6  # grey levels; a passing ball leaves no more trace than this
_GAIN_SAMPLES = 48  # rows from which a change of exposure is measured
_NEGLIGIBLE_GAIN = 0.015


def median_background(frames: Sequence[Frame]) -> Frame:
    """Return each pixel's median. Of two middle values it takes the darker, as balls are bright."""
    middle = (len(frames) - 1) // 2
    background = np.empty_like(frames[0])
    for row in range(len(background)):
        background[row] = np.sort([frame[row] for frame in frames], axis=0, kind="stable")[middle]
    return background


def match_exposure(background: Frame, frame: Frame) -> Frame:
    """Return the background at the frame's exposure and white balance."""
    stride = max(len(frame) // _GAIN_SAMPLES, 1)
    ratios = (frame[::stride, ::stride] + 1.0) / (background[::stride, ::stride] + 1.0)
    gains = np.atleast_1d(np.median(ratios, axis=(0, 1)))
    if np.abs(gains - 1.0).max() < _NEGLIGIBLE_GAIN:
        return background
    return np.asarray(cv2.transform(background, np.diag(gains)))


class RunningBackground:
    """A running median: each pixel creeps toward what the camera shows."""

    def __init__(self, first: Frame, time: float) -> None:
        self.image = first.copy()
        self._band = 0
        self._updated_at = [time] * BANDS

    def update(self, frame: Frame | Picture, time: float) -> None:
        """Learn from a frame taken at `time`, in seconds."""
        step = min(int(LEARNING_RATE * abs(time - self._updated_at[self._band])), LARGEST_STEP)
        if step < 1:
            return
        height = math.ceil(len(self.image) / BANDS)
        rows = slice(self._band * height, (self._band + 1) * height)
        known = self.image[rows]
        if known.size:
            _creep(known.ravel(), frame[rows, :].reshape(known.shape).ravel(), step)
        self._updated_at[self._band] = time
        self._band = (self._band + 1) % BANDS


@in_place((types.uint8[::1], types.Array(types.uint8, 1, "C", readonly=True), types.int16))
def _creep(known: Frame, seen: Frame, step: int) -> None:
    """Move each known level toward the one that is seen, by `step` at most."""
    for index in range(len(known)):
        known[index] = min(max(seen[index], known[index] - step), known[index] + step)
