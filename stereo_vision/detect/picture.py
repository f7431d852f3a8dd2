"""A decoded frame whose pixels become BGR only where they are looked at.

Converting a whole frame takes half as long as decoding it, and a ball covers very little of it.
"""

from functools import cached_property
from typing import cast

import av
import cv2
import numpy as np

from eyehand_core.arrays import Frame

PLANAR_FORMATS = ("yuv420p", "yuvj420p")  # as most videos decode; others are converted first
FULL_RANGE = 2  # FFmpeg's `color_range` of levels from 0 to 255

# ITU-R BT.601: blue, green and red from luma and from blue and red chroma.
_MIXING = np.array([[1.0, 1.772, 0.0], [1.0, -0.344, -0.714], [1.0, 0.0, 1.402]])
_VIDEO_MIXING = _MIXING * (255 / 219, 255 / 224, 255 / 224)
_FROM_FULL_LEVELS = np.column_stack([_MIXING, -_MIXING @ (0, 128, 128)])
_FROM_VIDEO_LEVELS = np.column_stack([_VIDEO_MIXING, -_VIDEO_MIXING @ (16, 128, 128)])


class Picture:
    """Slice it by rows and columns, as an image, to get those pixels in BGR."""

    def __init__(self, decoded: av.VideoFrame, quarter_turns: int = 0) -> None:
        """Take a frame that is to be turned counterclockwise."""
        self._decoded = decoded
        self._quarter_turns = quarter_turns
        size = decoded.height, decoded.width
        self.height, self.width = size[::-1] if quarter_turns % 2 else size

    def whole(self) -> Frame:
        """Return all of it in BGR."""
        image = self._decoded.to_ndarray(format="bgr24")
        return np.ascontiguousarray(np.rot90(image, self._quarter_turns))

    def thinned(self, stride: int) -> Frame:
        """Return one pixel in `stride`, along the rows and along the columns."""
        luma, *chromas = self._planes
        return self._bgr(luma[::stride, ::stride], chromas)

    def __getitem__(self, region: tuple[slice, slice]) -> Frame:
        rows, columns = region
        top, bottom, _ = rows.indices(self.height)
        left, right, _ = columns.indices(self.width)
        if top >= bottom or left >= right:
            return np.empty((0, 0, 3), np.uint8)
        # Four pixels share their chroma, so whole blocks of four are converted.
        blocks = np.s_[top // 2 : (bottom + 1) // 2, left // 2 : (right + 1) // 2]
        pixels = tuple(slice(2 * each.start, 2 * each.stop) for each in blocks)
        luma, *chromas = self._planes
        image = self._bgr(luma[pixels], [chroma[blocks] for chroma in chromas])
        return image[top % 2 :, left % 2 :][: bottom - top, : right - left]

    def _bgr(self, luma: Frame, chromas: list[Frame]) -> Frame:
        size = luma.shape[::-1]
        matched = [cv2.resize(each, size, interpolation=cv2.INTER_NEAREST) for each in chromas]
        is_full = self._planar.color_range == FULL_RANGE
        planes = cv2.merge([np.ascontiguousarray(luma), *matched])
        return np.asarray(
            cv2.transform(planes, _FROM_FULL_LEVELS if is_full else _FROM_VIDEO_LEVELS)
        )

    @cached_property
    def _planar(self) -> av.VideoFrame:
        decoded = self._decoded
        is_planar = decoded.format.name in PLANAR_FORMATS
        return decoded if is_planar else decoded.reformat(format=PLANAR_FORMATS[0])

    @cached_property
    def _planes(self) -> list[Frame]:
        """Luma, and blue and red chroma at half its size."""
        planes = []
        for plane in self._planar.planes:
            lines = np.frombuffer(cast(bytes, plane), np.uint8).reshape(
                plane.height, plane.line_size
            )
            planes.append(np.rot90(lines[:, : plane.width], self._quarter_turns))
        return planes
