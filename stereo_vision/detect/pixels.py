"""Per-pixel evidence for a ball, and its centre to a fraction of a pixel.

Frames here are always (height, width, 3) in BGR.
"""

import math
from typing import Any

import numpy as np

from eyehand_core.arrays import Array, Frame
from eyehand_core.compiled import in_place, njit
from stereo_vision.detect.blobs import ANGLE, MAJOR, MINOR, U, V

# Where ball and background differ by less than this many grey levels, shape decides the cover.
FAINT_CONTRAST = 25.0
_LEAST_LIKENESS = 80  # of 256: the share of any darkening that counts as change
_COMPRESSED_ABOVE = 60  # grey levels of change, beyond which more counts half


@njit(cache=True)
def evidence_maps(frame: Frame, background: Frame, orange: bool) -> tuple[Frame, Frame]:
    """Return how much each pixel has changed, and how much it has the ball's colour.

    Darkening is mostly shadow, so it counts only as far as the pixel is still ball-coloured.
    Large changes are compressed, so that a ball half over a dark thing is still one even spot.
    """
    height, width = frame.shape[:2]
    change = np.empty((height, width), np.uint8)
    likeness = np.empty((height, width), np.uint8)
    for row in range(height):
        now = frame[row].ravel()
        before = background[row].ravel()
        for column in range(width):
            # Python's `int` would leave the values unsigned in Numba.
            blue: Any = np.int16(now[3 * column])
            green: Any = np.int16(now[3 * column + 1])
            red: Any = np.int16(now[3 * column + 2])
            to_blue: Any = np.int16(blue - before[3 * column])
            to_green: Any = np.int16(green - before[3 * column + 1])
            to_red: Any = np.int16(red - before[3 * column + 2])
            rise = max(to_blue, to_green, to_red)
            fall = min(to_blue, to_green, to_red)
            like = max(min(red, 2 * green) - blue, 0) if orange else min(blue, green, red)
            darkening = (-fall * max(like, _LEAST_LIKENESS)) >> 8
            tinting = (rise - fall) >> 1
            level = max(rise, darkening, tinting)
            change[row, column] = min(level, (level + _COMPRESSED_ABOVE) >> 1)
            likeness[row, column] = like
    return change, likeness


@njit(cache=True)
def bridge_gaps(change: Frame, likeness: Frame, reach: int) -> None:
    """Close the gaps in `change` of up to twice `reach` pixels, where they have the ball's colour.

    A white line hides the part of a white ball that crosses it, and cuts the change in two.
    """
    # To erode a map is to dilate its complement. OpenCV takes longer to set either up for a window.
    spread = _dilated(change, reach)
    for row in range(len(spread)):
        for column in range(spread.shape[1]):
            spread[row, column] = ~spread[row, column]
    spread = _dilated(spread, reach)
    for row in range(len(spread)):
        for column in range(spread.shape[1]):
            bridged = min(np.uint8(~spread[row, column]), likeness[row, column])
            change[row, column] = max(change[row, column], bridged)


@njit(cache=True)
def _dilated(image: Frame, reach: int) -> Frame:
    """Return the highest value within `reach` rows and columns of each pixel."""
    height, width = image.shape
    dilated = np.zeros((height, width), np.uint8)
    padded = np.empty(width + 2 * reach, np.uint8)
    for row in range(height):
        padded[:] = 0
        for near in range(max(row - reach, 0), min(row + reach + 1, height)):
            _raise_to(padded[reach : reach + width], image[near])
        for shift in range(2 * reach + 1):
            _raise_to(dilated[row], padded[shift : shift + width])
    return dilated


@in_place()
def _raise_to(levels: Frame, least: Frame) -> None:
    for index in range(len(levels)):
        levels[index] = max(levels[index], least[index])


@njit(cache=True)
def matte_centre(
    frame: Frame, background: Frame, ellipse: Array, bgr: tuple[float, float, float]
) -> tuple[float, float]:
    """Return the centroid of the share of each pixel that the ball covered.

    A pixel is `cover * ball + (1 - cover) * background`. Solving for the cover keeps the centre
    true where the ball crosses an edge or a line, which pulls a centroid of plain differences.
    """
    cos = math.cos(ellipse[ANGLE])
    sin = math.sin(ellipse[ANGLE])
    reach = 1.5 * ellipse[MAJOR] + 2.0
    height, width = frame.shape[:2]
    left = max(int(ellipse[U] - reach), 0)
    right = min(int(ellipse[U] + reach), width - 1)
    top = max(int(ellipse[V] - reach), 0)
    bottom = min(int(ellipse[V] + reach), height - 1)
    mass = 1e-9
    u_moment = 0.0
    v_moment = 0.0
    for row in range(top, bottom + 1):
        for column in range(left, right + 1):
            u = column - ellipse[U]
            v = row - ellipse[V]
            along = (cos * u + sin * v) / ellipse[MAJOR]
            across = (cos * v - sin * u) / ellipse[MINOR]
            outside = (math.hypot(along, across) - 1.0) * ellipse[MINOR]  # px
            if outside > 1.5 + 0.3 * ellipse[MINOR]:
                continue
            # Least squares over the channels, with the ellipse's own cover as a prior.
            seen = FAINT_CONTRAST**2 * min(max(0.5 - outside, 0.0), 1.0)
            full = FAINT_CONTRAST**2
            for channel in range(3):
                behind = float(background[row, column, channel])
                seen += (frame[row, column, channel] - behind) * (bgr[channel] - behind)
                full += (bgr[channel] - behind) ** 2
            cover = min(max((seen / full - 0.1) / 0.7, 0.0), 1.0)  # ignores noise and shading
            mass += cover
            u_moment += cover * u
            v_moment += cover * v
    return ellipse[U] + u_moment / mass, ellipse[V] + v_moment / mass
