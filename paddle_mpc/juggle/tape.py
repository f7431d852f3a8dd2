"""The sinusoidal pattern for covering a ball in reflective tape."""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.sheets import MARGIN, Sheet

FEWEST_SEGMENTS, MOST_SEGMENTS = 3, 360
POINTS_A_SIDE = 61
GAP = 0.004
"""Between copies, in metres."""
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
    if not 0.001 <= radius < math.inf:
        raise InputError(f"the radius is {1e3 * radius:g} mm; it must be 1 mm or more")
    if not FEWEST_SEGMENTS <= segments <= MOST_SEGMENTS:
        raise InputError(f"{segments} segments; use {FEWEST_SEGMENTS} to {MOST_SEGMENTS}")
    equator, meridian = 2.0 * math.pi * radius, math.pi * radius
    title = f"Tape for a ball of radius {1e3 * radius:g} mm, in {segments} segments"
    sheet = Sheet.fitting(title, equator, meridian, paper)
    outline = gore(radius, segments)
    for copy in range(min(int((sheet.room[1] + GAP + 1e-9) / (meridian + GAP)), MOST_COPIES)):
        middle = MARGIN + copy * (meridian + GAP) + 0.5 * meridian
        for segment in range(segments):
            centre = np.array([MARGIN + (segment + 0.5) * equator / segments, middle])
            sheet.polygon(centre + outline, fill=None)
    return sheet
