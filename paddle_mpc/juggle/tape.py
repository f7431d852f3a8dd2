"""The sinusoidal pattern for covering a ball in reflective tape."""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.sheets import MARGIN, Sheet

FEWEST_SEGMENTS = 3
MOST_SEGMENTS = 360
POINTS_A_SIDE = 61
SMALLEST_RADIUS_M = 0.001
# Between copies.
GAP_M = 0.004
MOST_COPIES = 12


def gore(radius: float, segments: int) -> Array:
    """Return one segment's outline (n, 2) about its centre, with the poles on the y axis.

    At the latitude `y / radius` it is as wide as its share of that parallel.
    """
    latitudes = np.linspace(-0.5 * math.pi, 0.5 * math.pi, POINTS_A_SIDE)
    side = radius * np.column_stack([math.pi / segments * np.cos(latitudes), latitudes])
    return np.vstack([side, -side[1:-1]])


def tape_sheet(radius: float, segments: int, paper: str) -> Sheet:
    """Return a page of patterns, one a ball, whose segments touch along the equator."""
    if not SMALLEST_RADIUS_M <= radius < math.inf:
        raise InputError(f"the radius is {1e3 * radius:g} mm; it must be 1 mm or more")
    if not FEWEST_SEGMENTS <= segments <= MOST_SEGMENTS:
        raise InputError(f"{segments} segments; use {FEWEST_SEGMENTS} to {MOST_SEGMENTS}")
    equator = 2.0 * math.pi * radius
    meridian = math.pi * radius
    title = f"Tape for a ball of radius {1e3 * radius:g} mm, in {segments} segments"
    sheet = Sheet.fitting(title, equator, meridian, paper)
    outline = gore(radius, segments)
    _, page_height = sheet.room
    copies_that_fit = int((page_height + GAP_M + 1e-9) / (meridian + GAP_M))
    for copy in range(min(copies_that_fit, MOST_COPIES)):
        middle = MARGIN + copy * (meridian + GAP_M) + 0.5 * meridian
        for segment in range(segments):
            centre = np.array([MARGIN + (segment + 0.5) * equator / segments, middle])
            sheet.polygon(centre + outline, fill=None)
    return sheet
