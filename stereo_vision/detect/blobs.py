"""Compact bright spots in a one-channel map: where they may be, and their fitted ellipses.

A ball is a disc and its smear nearly an ellipse. Each fit samples a fixed pattern in the
ellipse's own coordinates, so it costs the same for a ball of 3 pixels and one of 60.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from eyehand_core.arrays import Array
from eyehand_core.images import Frame

REACH = 3  # cells from a seed to the surroundings that it must stand above
ITERATIONS = 12
LONGEST_SMEAR = 8.0  # length over width
THINNEST = 0.9  # px of semi-axis


def _rings(radii: list[float], spokes: int) -> Array:
    """Return points (x, y, radius) on circles, each circle turned half a spoke from the last."""
    turns = [(np.arange(spokes) + 0.5 * index) / spokes for index in range(len(radii))]
    angle, radius = 2 * np.pi * np.concatenate(turns), np.repeat(radii, spokes)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), radius])


CORE = _rings([0.15, 0.4, 0.6], 6)
SURROUNDINGS = _rings([1.6, 2.1], 16)
_AREA = _rings([0.1, 0.3, 0.5, 0.7, 0.9, 1.1, 1.3, 1.5], 16)


@njit(cache=True)
def find_seeds(cells: Frame, least_contrast: float) -> NDArray[np.int32]:
    """Return (column, row, contrast) of the local maxima that do not lie on a line or a plateau.

    The contrast is the least, over four directions, of the drop to the lower side.
    """
    height, width = cells.shape
    seeds = np.empty((height * width // 4 + height + width, 3), np.int32)
    count = 0
    for row in range(1, height - 1):
        for column in range(1, width - 1):
            peak = cells[row, column]
            if peak < least_contrast or not _is_peak(cells, row, column):
                continue
            level = 0
            for down, right in ((0, REACH), (REACH, 0), (2, 2), (2, -2)):
                one = cells[min(row + down, height - 1), min(max(column + right, 0), width - 1)]
                other = cells[max(row - down, 0), min(max(column - right, 0), width - 1)]
                level = max(level, int(min(one, other)))
            if int(peak) - level >= least_contrast:
                seeds[count, 0], seeds[count, 1], seeds[count, 2] = column, row, int(peak) - level
                count += 1
    return seeds[:count]


@njit(cache=True)
def _is_peak(cells: Frame, row: int, column: int) -> bool:
    peak = cells[row, column]
    if peak <= cells[row, column - 1] or peak < cells[row, column + 1]:
        return False
    for beside in range(column - 1, column + 2):
        if peak <= cells[row - 1, beside] or peak < cells[row + 1, beside]:
            return False
    return True


@njit(cache=True)
def sample(image: Frame, ellipse: Array, pattern: Array) -> Array:
    """Return the interpolated values at a pattern laid over (u, v, major, minor, angle)."""
    cos, sin = math.cos(ellipse[4]), math.sin(ellipse[4])
    values = np.empty(len(pattern))
    for index in range(len(pattern)):
        along, across = ellipse[2] * pattern[index, 0], ellipse[3] * pattern[index, 1]
        u = min(max(ellipse[0] + cos * along - sin * across, 0.0), image.shape[1] - 1.001)
        v = min(max(ellipse[1] + sin * along + cos * across, 0.0), image.shape[0] - 1.001)
        column, row = int(u), int(v)
        right, down = u - column, v - row
        upper = (1 - right) * image[row, column] + right * image[row, column + 1]
        lower = (1 - right) * image[row + 1, column] + right * image[row + 1, column + 1]
        values[index] = (1 - down) * upper + down * lower
    return values


@njit(cache=True)
def quantile(values: Array, share: float) -> float:
    """Return the value that this share of a short array lies below. Sorts it in place."""
    for end in range(1, len(values)):  # NumPy's sorts take seconds to compile
        value, place = values[end], end
        while place > 0 and values[place - 1] > value:
            values[place] = values[place - 1]
            place -= 1
        values[place] = value
    return float(values[int(share * (len(values) - 1) + 0.5)])


@njit(cache=True)
def fit_ellipse(image: Frame, ellipse: Array, largest: float) -> tuple[float, float, float]:
    """Move `ellipse` (u, v, major, minor, angle) in place onto the spot under it.

    Each step takes the moments of what is brighter than halfway between the core and the
    surroundings. On a limb or a line the ellipse keeps growing, and the fit fails.

    Returns:
        The spot's contrast in grey levels, which is 0 on failure; the share of its area that
        disagrees with the ellipse; and how far its brightest surroundings rise toward the core.
    """
    for _ in range(ITERATIONS):
        around = sample(image, ellipse, SURROUNDINGS)
        floor = quantile(around, 0.5)
        contrast = quantile(sample(image, ellipse, CORE), 0.6) - floor
        if contrast < 4.0:
            break
        cover = sample(image, ellipse, _AREA)
        for index in range(len(cover)):
            cover[index] = min(max(0.5 + 2.5 * ((cover[index] - floor) / contrast - 0.5), 0.0), 1.0)
        moved = _match_moments(ellipse, cover)
        if ellipse[3] > largest or ellipse[2] > LONGEST_SMEAR * ellipse[3]:
            break
        if moved < 0.04:
            return contrast, _misfit(cover), (quantile(around, 0.92) - floor) / contrast
    return 0.0, 1.0, 1.0


@njit(cache=True)
def _match_moments(ellipse: Array, cover: Array) -> float:
    """Give the ellipse the moments of `cover`, and return its change as a share of its size."""
    mass, x, y, xx, xy, yy = 1e-9, 0.0, 0.0, 0.0, 0.0, 0.0
    for index in range(len(cover)):
        weight = cover[index] * _AREA[index, 2] * min(1.0, 2.5 * (1.6 - _AREA[index, 2]))
        along, across = ellipse[2] * _AREA[index, 0], ellipse[3] * _AREA[index, 1]
        mass += weight
        x += weight * along
        y += weight * across
        xx += weight * along * along
        xy += weight * along * across
        yy += weight * across * across
    x, y = x / mass, y / mass
    xx, xy, yy = xx / mass - x * x, xy / mass - x * y, yy / mass - y * y
    spread = math.hypot(0.5 * (xx - yy), xy)
    major = 2.0 * math.sqrt(max(0.5 * (xx + yy) + spread, 0.25 * THINNEST**2))
    minor = 2.0 * math.sqrt(max(0.5 * (xx + yy) - spread, 0.25 * THINNEST**2))
    moved = max(abs(major / ellipse[2] - 1), abs(minor / ellipse[3] - 1))
    moved = max(moved, math.hypot(x / major, y / minor))
    cos, sin = math.cos(ellipse[4]), math.sin(ellipse[4])
    ellipse[0] += cos * x - sin * y
    ellipse[1] += sin * x + cos * y
    ellipse[2], ellipse[3] = major, minor
    ellipse[4] += 0.5 * math.atan2(2.0 * xy, xx - yy)
    return float(moved)


@njit(cache=True)
def _misfit(cover: Array) -> float:
    """Return the area that is missing inside the ellipse or present outside, over its own."""
    wrong, area = 0.0, 0.0
    for index in range(len(cover)):
        radius = _AREA[index, 2]
        area += radius if radius < 1.0 else 0.0
        if radius < 0.8:
            wrong += radius * (1.0 - cover[index])
        elif radius > 1.2:
            wrong += radius * cover[index]
    return wrong / area


@njit(cache=True)
def describe(
    frame: Frame, background: Frame, change: Frame, ellipse: Array
) -> tuple[tuple[float, float, float], float, float, float, float]:
    """Return the `Spot` fields bgr, roughness, brightening, change and change_around."""
    bgr = np.empty(3)
    roughness, brightening = 0.0, -255.0
    for channel in range(3):
        core = sample(frame[:, :, channel], ellipse, CORE)
        behind = sample(background[:, :, channel], ellipse, CORE)
        bgr[channel] = quantile(core, 0.5)
        roughness += (quantile(core, 0.85) - quantile(core, 0.15)) / 3.0
        brightening = max(brightening, bgr[channel] - quantile(behind, 0.5))
    inside = quantile(sample(change, ellipse, CORE), 0.5)
    around = quantile(sample(change, ellipse, SURROUNDINGS), 0.75)
    return (bgr[0], bgr[1], bgr[2]), roughness, brightening, inside, around
