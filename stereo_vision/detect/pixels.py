"""Per-pixel evidence for a ball, and its centre to a fraction of a pixel.

Frames here are always (height, width, 3) in BGR.
"""

import math
from typing import Any

import numpy as np
from numba import njit

from eyehand_core.arrays import Array
from eyehand_core.images import Frame

#: Where ball and background differ by less than this many grey levels, shape decides the cover.
CAMOUFLAGE = 25.0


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
        now, before = frame[row].ravel(), background[row].ravel()
        for column in range(width):
            # Python's `int` would leave the values unsigned in Numba.
            blue: Any = np.int16(now[3 * column])
            green: Any = np.int16(now[3 * column + 1])
            red: Any = np.int16(now[3 * column + 2])
            to_blue: Any = np.int16(blue - before[3 * column])
            to_green: Any = np.int16(green - before[3 * column + 1])
            to_red: Any = np.int16(red - before[3 * column + 2])
            rise, fall = max(to_blue, to_green, to_red), min(to_blue, to_green, to_red)
            like = max(min(red, 2 * green) - blue, 0) if orange else min(blue, green, red)
            level = max(rise, (-fall * max(like, 80)) >> 8, (rise - fall) >> 1)
            change[row, column] = min(level, (level + 60) >> 1)
            likeness[row, column] = like
    return change, likeness


@njit(cache=True)
def matte_centre(
    frame: Frame, background: Frame, ellipse: Array, bgr: tuple[float, float, float]
) -> tuple[float, float]:
    """Return the centroid of the share of each pixel that the ball covered.

    A pixel is `cover * ball + (1 - cover) * background`. Solving for the cover keeps the centre
    true where the ball crosses an edge or a line, which pulls a centroid of plain differences.
    """
    cos, sin = math.cos(ellipse[4]), math.sin(ellipse[4])
    reach = 1.5 * ellipse[2] + 2.0
    left, right = max(int(ellipse[0] - reach), 0), min(int(ellipse[0] + reach), frame.shape[1] - 1)
    top, bottom = max(int(ellipse[1] - reach), 0), min(int(ellipse[1] + reach), frame.shape[0] - 1)
    mass, u_moment, v_moment = 1e-9, 0.0, 0.0
    for row in range(top, bottom + 1):
        for column in range(left, right + 1):
            u, v = column - ellipse[0], row - ellipse[1]
            radius = math.hypot((cos * u + sin * v) / ellipse[2], (cos * v - sin * u) / ellipse[3])
            outside = (radius - 1.0) * ellipse[3]  # px
            if outside > 1.5 + 0.3 * ellipse[3]:
                continue
            seen, full = CAMOUFLAGE**2 * min(max(0.5 - outside, 0.0), 1.0), CAMOUFLAGE**2
            for channel in range(3):
                behind = float(background[row, column, channel])
                seen += (frame[row, column, channel] - behind) * (bgr[channel] - behind)
                full += (bgr[channel] - behind) ** 2
            cover = min(max((seen / full - 0.1) / 0.7, 0.0), 1.0)  # ignores noise and shading
            mass += cover
            u_moment += cover * u
            v_moment += cover * v
    return ellipse[0] + u_moment / mass, ellipse[1] + v_moment / mass
