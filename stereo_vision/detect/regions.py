"""The parts of a fixed camera's frame in which anything has changed, and so a ball may be."""

import cv2
import numpy as np

from eyehand_core.arrays import Frame
from stereo_vision.detect.blobs import LEAST_CONTRAST

Region = tuple[slice, slice]
"""Rows and columns."""

# A multiple of every cell of the detector's pyramid, so that a region has the frame's own cells.
TILE_PX = 32
# Each region has a fixed cost. Past this many, one search of the whole frame is quicker.
MOST_REGIONS = 8
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def whole(frame: Frame) -> Region:
    """Return the region that is all of a frame."""
    height, width = frame.shape[:2]
    return slice(0, height), slice(0, width)


def changed_regions(frame: Frame, background: Frame) -> list[Region]:
    """Return a box around each group of changed tiles, with a tile to spare on every side."""
    changed = cv2.dilate(_changed_tiles(frame, background), _NEIGHBOURS)
    _, _, boxes, _ = cv2.connectedComponentsWithStats(changed)
    # The first box is of what has not changed.
    groups = (TILE_PX * boxes[1:, : cv2.CC_STAT_AREA]).tolist()
    if len(groups) > MOST_REGIONS:
        return [whole(frame)]
    return [
        (slice(top, top + height), slice(left, left + width)) for left, top, width, height in groups
    ]


def _changed_tiles(frame: Frame, background: Frame) -> Frame:
    """Return 1 for each tile that has changed. Taking 2 x 2 pixels together halves their noise."""
    height, width = frame.shape[:2]
    even = slice(0, height - height % 2), slice(0, width - width % 2)
    difference = cv2.absdiff(frame[even], background[even])
    halved = cv2.resize(difference, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
    side = TILE_PX // 2
    channels = halved.size // (len(halved) * (width // 2))
    lines = halved.reshape(len(halved), -1)
    bands = np.array([lines[top : top + side].max(axis=0) for top in range(0, len(lines), side)])
    tiles = np.maximum.reduceat(bands, np.arange(0, bands.shape[1], side * channels), axis=1)
    return np.asarray(tiles >= LEAST_CONTRAST, np.uint8)
