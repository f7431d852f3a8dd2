"""ArUco markers, through OpenCV's interfaces both before and after 4.7."""

from functools import cache
from typing import Any

import cv2
import numpy as np

from eyehand_core.arrays import Array, Frame, Mask
from eyehand_core.errors import InputError, unknown_name
from eyehand_core.images import to_grey

_aruco: Any = cv2.aruco


def marker_count(dictionary: str) -> int:
    """Return how many markers a dictionary such as `4x4_50` holds."""
    return len(_codes(dictionary).bytesList)


def black_cells(dictionary: str, marker: int) -> Mask:
    """Return a marker with its border (rows from the top, columns), true where it is black."""
    draw = getattr(_aruco, "generateImageMarker", None) or _aruco.drawMarker
    codes = _codes(dictionary)
    return np.asarray(draw(codes, marker, codes.markerSize + 2) == 0)


def find_markers(frame: Frame, dictionary: str, **tuning: float) -> dict[int, Array]:
    """Return the corners (4, 2), clockwise from the top left, of each marker seen exactly once.

    `tuning` sets fields of OpenCV's `DetectorParameters`.
    """
    modern = hasattr(_aruco, "ArucoDetector")
    parameters = _aruco.DetectorParameters() if modern else _aruco.DetectorParameters_create()
    for name, value in tuning.items():
        setattr(parameters, name, value)
    grey = to_grey(frame)
    codes = _codes(dictionary)
    if modern:
        corners, ids, _ = _aruco.ArucoDetector(codes, parameters).detectMarkers(grey)
    else:
        corners, ids, _ = _aruco.detectMarkers(grey, codes, parameters=parameters)
    found = [] if ids is None else ids.ravel().tolist()
    return {
        marker: pixels.reshape(4, 2).astype(float)
        for marker, pixels in zip(found, corners, strict=True)
        if found.count(marker) == 1
    }


@cache
def _codes(dictionary: str) -> Any:
    constants = [name for name in dir(_aruco) if name.startswith("DICT_")]
    known = {name.removeprefix("DICT_").lower(): name for name in constants}
    if dictionary not in known:
        raise InputError(unknown_name("marker dictionary", dictionary, known))
    return _aruco.getPredefinedDictionary(getattr(_aruco, known[dictionary]))
