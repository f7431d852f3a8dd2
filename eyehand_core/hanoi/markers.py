"""ArUco markers of the 4 x 4 dictionary, through OpenCV before and after 4.7.

A marker's frame lies at its centre, with x to the right of the pattern, y up, and z out of it.
"""

from typing import Annotated, Any

import cv2
import msgspec
import numpy as np

from eyehand_core.arrays import Array, Mask
from eyehand_core.images import Frame, to_grey

MarkerId = Annotated[int, msgspec.Meta(ge=0, lt=50)]

CELLS = 6  # a side, with the black border
_aruco: Any = cv2.aruco


def marker_corners(size: float) -> Array:
    """Return the corners (4, 3) in the marker's frame, clockwise from the top left."""
    return size / 2 * np.array([[-1.0, 1, 0], [1, 1, 0], [1, -1, 0], [-1, -1, 0]])


def black_cells(marker: int) -> Mask:
    """Return the pattern (rows from the top, columns), true where it is black."""
    draw = getattr(_aruco, "generateImageMarker", None) or _aruco.drawMarker
    return np.asarray(draw(_dictionary(), marker, CELLS) == 0)


def find_markers(frame: Frame) -> dict[int, Array]:
    """Return the corner pixels (4, 2) of each marker that the frame shows exactly once."""
    modern = hasattr(_aruco, "ArucoDetector")
    parameters = _aruco.DetectorParameters() if modern else _aruco.DetectorParameters_create()
    parameters.cornerRefinementMethod = _aruco.CORNER_REFINE_SUBPIX
    parameters.adaptiveThreshWinSizeMin = parameters.adaptiveThreshWinSizeMax = 15
    parameters.adaptiveThreshConstant = 15
    grey = to_grey(frame)
    if modern:
        corners, ids, _ = _aruco.ArucoDetector(_dictionary(), parameters).detectMarkers(grey)
    else:
        corners, ids, _ = _aruco.detectMarkers(grey, _dictionary(), parameters=parameters)
    found = [] if ids is None else ids.ravel().tolist()
    return {
        marker: pixels.reshape(4, 2).astype(float)
        for marker, pixels in zip(found, corners, strict=True)
        if found.count(marker) == 1
    }


def _dictionary() -> Any:
    return _aruco.getPredefinedDictionary(_aruco.DICT_4X4_50)
