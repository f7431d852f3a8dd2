"""Compact bright spots in a one-channel map: where they may be, and their fitted ellipses.

A ball is a disc and its smear nearly an ellipse. Each fit samples a fixed pattern in the
ellipse's own coordinates, so it costs the same for a ball of 3 pixels and one of 60.
"""

import math

import numpy as np

from eyehand_core.arrays import Array, Frame
from eyehand_core.compiled import njit

# The entries of an ellipse: its centre and semi-axes in pixels, and the major axis's angle.
U, V, MAJOR, MINOR, ANGLE = range(5)
# The columns of a sampling pattern, in units of the ellipse's semi-axes.
_ALONG, _ACROSS, _RADIUS = range(3)

LEAST_CONTRAST = 10  # grey levels
SEED_REACH = 3  # cells from a seed to the surroundings that it must stand above
ITERATIONS = 12  # of an ellipse's fit, at most
SETTLED_CHANGE = 0.04  # of an ellipse's size in one iteration, at which its fit ends
FAINTEST_SPOT = 4.0  # grey levels of contrast, below which a fit is given up
LONGEST_SMEAR = 8.0  # length over width
THINNEST_SEMI_AXIS_PX = 0.9


def _rings(radii: list[float], spokes: int) -> Array:
    """Return points (x, y, radius) on circles, each circle turned half a spoke from the last."""
    turns = [(np.arange(spokes) + 0.5 * index) / spokes for index in range(len(radii))]
    angle = 2 * np.pi * np.concatenate(turns)
    radius = np.repeat(radii, spokes)
    return np.column_stack([radius * np.cos(angle), radius * np.sin(angle), radius])


CORE = _rings([0.15, 0.4, 0.6], 6)
SURROUNDINGS = _rings([1.6, 2.1], 16)
_RIM = _rings([1.45], 16)
# Just inside, just outside and well outside the long sides, which motion does not blur.
_FLANKS = np.array(
    [(x, side * y, 0.0) for x in (-0.25, 0.25) for side in (-1, 1) for y in (0.65, 1.3, 2.0)]
)
_AREA = _rings([0.1, 0.3, 0.5, 0.7, 0.9, 1.1, 1.3, 1.5], 16)


@njit(cache=True)
def find_seeds(cells: Frame, cell: int, change: Frame) -> list[tuple[float, int, int]]:
    """Return (contrast, u, v) of the changed local maxima that lie on no line and no plateau.

    `cells` is a map shrunk by the factor `cell`. The contrast is the least, over four directions,
    of the drop to the lower side.
    """
    height, width = cells.shape
    seeds = []
    for row in range(1, height - 1):
        for column in range(1, width - 1):
            peak = cells[row, column]
            if change[cell * row, cell * column] <= LEAST_CONTRAST or not (
                peak > max(cells[row, column - 1], cells[row - 1, column - 1])
                and peak > max(cells[row - 1, column], cells[row - 1, column + 1])
                and peak >= max(cells[row, column + 1], cells[row + 1, column + 1])
                and peak >= max(cells[row + 1, column], cells[row + 1, column - 1])
            ):
                continue
            level = 0
            for down, right in ((0, SEED_REACH), (SEED_REACH, 0), (2, 2), (2, -2)):
                one = cells[min(row + down, height - 1), min(max(column + right, 0), width - 1)]
                other = cells[max(row - down, 0), min(max(column - right, 0), width - 1)]
                level = max(level, int(min(one, other)))
            if float(peak) - level >= LEAST_CONTRAST:
                seeds.append((float(peak) - level, cell * column, cell * row))
    return seeds


@njit(cache=True)
def sample(image: Frame, ellipse: Array, pattern: Array) -> Array:
    """Return the interpolated values at a pattern laid over (u, v, major, minor, angle)."""
    cos = math.cos(ellipse[ANGLE])
    sin = math.sin(ellipse[ANGLE])
    values = np.empty(len(pattern))
    for index in range(len(pattern)):
        along = ellipse[MAJOR] * pattern[index, _ALONG]
        across = ellipse[MINOR] * pattern[index, _ACROSS]
        u = min(max(ellipse[U] + cos * along - sin * across, 0.0), image.shape[1] - 1.001)
        v = min(max(ellipse[V] + sin * along + cos * across, 0.0), image.shape[0] - 1.001)
        column = int(u)
        row = int(v)
        right = u - column
        down = v - row
        upper = (1 - right) * image[row, column] + right * image[row, column + 1]
        lower = (1 - right) * image[row + 1, column] + right * image[row + 1, column + 1]
        values[index] = (1 - down) * upper + down * lower
    return values


@njit(cache=True)
def quantile(values: Array, share: float) -> float:
    """Return the value that this share of a short array lies below. Sorts it in place."""
    for end in range(1, len(values)):  # NumPy's sorts take seconds to compile
        value = values[end]
        place = end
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
        if contrast < FAINTEST_SPOT:
            break
        cover = sample(image, ellipse, _AREA)
        for index in range(len(cover)):
            level = (cover[index] - floor) / contrast
            cover[index] = min(max(0.5 + 2.5 * (level - 0.5), 0.0), 1.0)  # A soft threshold.
        moved = _match_moments(ellipse, cover)
        if ellipse[MINOR] > largest or ellipse[MAJOR] > LONGEST_SMEAR * ellipse[MINOR]:
            break
        if moved < SETTLED_CHANGE:
            return contrast, _misfit(cover), (quantile(around, 0.92) - floor) / contrast
    return 0.0, 1.0, 1.0


@njit(cache=True)
def _match_moments(ellipse: Array, cover: Array) -> float:
    """Give the ellipse the moments of `cover`, and return its change as a share of its size."""
    mass = 1e-9
    x = y = 0.0  # First and second moments, along and across the present ellipse.
    xx = xy = yy = 0.0
    for index in range(len(cover)):
        radius = _AREA[index, _RADIUS]
        # A sample stands for an area that grows with its radius. The outermost fade out.
        weight = cover[index] * radius * min(1.0, 2.5 * (1.6 - radius))
        along = ellipse[MAJOR] * _AREA[index, _ALONG]
        across = ellipse[MINOR] * _AREA[index, _ACROSS]
        mass += weight
        x += weight * along
        y += weight * across
        xx += weight * along * along
        xy += weight * along * across
        yy += weight * across * across
    x /= mass
    y /= mass
    xx = xx / mass - x * x
    xy = xy / mass - x * y
    yy = yy / mass - y * y
    spread = math.hypot(0.5 * (xx - yy), xy)
    major = 2.0 * math.sqrt(max(0.5 * (xx + yy) + spread, 0.25 * THINNEST_SEMI_AXIS_PX**2))
    minor = 2.0 * math.sqrt(max(0.5 * (xx + yy) - spread, 0.25 * THINNEST_SEMI_AXIS_PX**2))
    moved = max(abs(major / ellipse[MAJOR] - 1), abs(minor / ellipse[MINOR] - 1))
    moved = max(moved, math.hypot(x / major, y / minor))
    cos = math.cos(ellipse[ANGLE])
    sin = math.sin(ellipse[ANGLE])
    ellipse[U] += cos * x - sin * y
    ellipse[V] += sin * x + cos * y
    ellipse[MAJOR] = major
    ellipse[MINOR] = minor
    ellipse[ANGLE] += 0.5 * math.atan2(2.0 * xy, xx - yy)
    return float(moved)


@njit(cache=True)
def _misfit(cover: Array) -> float:
    """Return the area that is missing inside the ellipse or present outside, over its own."""
    wrong = 0.0
    area = 0.0
    for index in range(len(cover)):
        radius = _AREA[index, _RADIUS]
        area += radius if radius < 1.0 else 0.0
        if radius < 0.8:
            wrong += radius * (1.0 - cover[index])
        elif radius > 1.2:
            wrong += radius * cover[index]
    return wrong / area


@njit(cache=True)
def _flank_drops(plane: Frame, ellipse: Array, core_level: float) -> tuple[float, float]:
    """Return the summed fall in brightness right at the long sides, and from core to outside."""
    flanks = sample(plane, ellipse, _FLANKS)
    edge_drop = 0.0
    whole_drop = 0.0
    for inside in range(0, len(flanks), 3):
        edge_drop += flanks[inside] - flanks[inside + 1]
        whole_drop += core_level - flanks[inside + 2]
    return edge_drop, whole_drop


@njit(cache=True)
def describe(
    frame: Frame, background: Frame, change: Frame, ellipse: Array
) -> tuple[tuple[float, float, float], float, float, float, float, float, float]:
    """Return the fields of a `Spot` from `bgr` on."""
    bgr = np.empty(3)
    steps = np.zeros(len(_RIM))  # From the core to each point of the rim, in the clearest channel.
    roughness = 0.0
    brightening = -255.0
    widest_drop = 0.0
    sharpness = 0.0
    for channel in range(3):
        plane = frame[:, :, channel]
        core = sample(plane, ellipse, CORE)
        rim = sample(plane, ellipse, _RIM)
        bgr[channel] = quantile(core, 0.5)
        roughness += (quantile(core, 0.85) - quantile(core, 0.15)) / 3.0
        behind = quantile(sample(background[:, :, channel], ellipse, CORE), 0.5)
        brightening = max(brightening, bgr[channel] - behind)
        for index in range(len(rim)):
            drop = bgr[channel] - rim[index]
            steps[index] = max(steps[index], drop, -0.5 * drop)
        edge_drop, whole_drop = _flank_drops(plane, ellipse, quantile(core, 0.8))
        if whole_drop > widest_drop:
            widest_drop = whole_drop
            sharpness = edge_drop / whole_drop
    inside = quantile(sample(change, ellipse, CORE), 0.5)
    around = quantile(sample(change, ellipse, SURROUNDINGS), 0.75)
    outline = quantile(steps, 0.13)
    return (bgr[0], bgr[1], bgr[2]), roughness, outline, sharpness, brightening, inside, around
