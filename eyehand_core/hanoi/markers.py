"""The ArUco markers on the board and on the gripper.

A marker's frame lies at its centre, with x to the right of the pattern, y up, and z out of it.
"""

from typing import Annotated

import cv2
import numpy as np

from eyehand_core import aruco
from eyehand_core.arrays import Array, Frame, Mask
from eyehand_core.settings import within

DICTIONARY = "4x4_50"
MarkerId = Annotated[int, within(0, 49)]
# Along each side of a marker, with the black border.
CELLS = 6
# The side of the adaptive threshold's window. One size is enough, and quicker than OpenCV's three.
THRESHOLD_WINDOW_PX = 15
# In grey levels. At OpenCV's 7, noise gives thousands of contours.
LEAST_CONTRAST = 15


def marker_corners(size: float) -> Array:
    """Return the corners (4, 3) in the marker's frame, clockwise from the top left."""
    return size / 2 * np.array([[-1.0, 1, 0], [1, 1, 0], [1, -1, 0], [-1, -1, 0]])


def black_cells(marker: int) -> Mask:
    """Return the pattern (rows from the top, columns), true where it is black."""
    return aruco.black_cells(DICTIONARY, marker)


def find_markers(frame: Frame) -> dict[int, Array]:
    """Return the corner pixels (4, 2) of each marker that the frame shows exactly once."""
    return aruco.find_markers(
        frame,
        DICTIONARY,
        cornerRefinementMethod=cv2.aruco.CORNER_REFINE_SUBPIX,
        adaptiveThreshWinSizeMin=THRESHOLD_WINDOW_PX,
        adaptiveThreshWinSizeMax=THRESHOLD_WINDOW_PX,
        adaptiveThreshConstant=LEAST_CONTRAST,
    )
