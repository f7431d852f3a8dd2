"""Ways round an obstacle: the tool steps aside or up, crosses there, and steps back.

The tool keeps the attitudes of the direct way, so a held disk stays level, and it never sinks
below the travel height. The candidates are a fixed list, shortest first, so a plan repeats.
"""

import itertools
from collections.abc import Iterator

import numpy as np

from eyehand_core.arrays import Array
from hanoi_planner.motion.paths import BLEND_M, ON_AXIS_M, at_height, eased, parabola, poses_along

# How far the tool steps off the direct way.
OFFSETS_M = (0.04, 0.08, 0.13, 0.2, 0.3)
# In which directions, about the direct way, from straight up.
BEARINGS_RAD = np.radians([0, 45, -45, 90, -90, 135, -135, 180])
# The shares of the direct way at which the tool is furthest off it. The second pair suits an
# obstacle midway; the first, one that is close to either end.
SPANS = ((0.0, 1.0), (0.35, 0.65))
CORNER_RADIUS_M = 0.06
_UP = np.array([0.0, 0.0, 1.0])
_CORNER_SHARES = np.linspace(0.0, 1.0, 20)[:, None]


def detours(start: Array, target: Array, travel_height: float, step: float) -> Iterator[Array]:
    """Yield the tool's poses (n, 4, 4) from `start` to above `target`, by one way after another."""
    above = at_height(target, max(travel_height, target[2, 3]))
    origin = start[:3, 3]
    risen = at_height(start, max(travel_height + BLEND_M, origin[2]))[:3, 3]
    across = above[:3, 3] - risen
    if np.hypot(*across[:2]) < ON_AXIS_M:
        return
    aside = np.cross(_UP, across) / np.hypot(*across[:2])
    for offset, bearing, span in itertools.product(OFFSETS_M, BEARINGS_RAD, SPANS):
        shift = offset * (np.cos(bearing) * _UP + np.sin(bearing) * aside)
        via = risen + np.outer(span, across) + shift
        via[:, 2] = np.maximum(via[:, 2], travel_height)
        points = _rounded(np.vstack([origin, risen, via, above[:3, 3]]))
        yield poses_along(start, above, points, _turned(points, travel_height), step)


def _rounded(corners: Array) -> Array:
    """Return points along a polygon whose corners are parabolas. The first corner is tight."""
    distinct = np.append(True, np.linalg.norm(np.diff(corners, axis=0), axis=1) > ON_AXIS_M)
    corners = corners[distinct]
    points = [corners[:1]]
    radius = BLEND_M
    for before, corner, after in zip(corners, corners[1:], corners[2:], strict=False):
        entry, leaving = (_toward(corner, end, radius) for end in (before, after))
        points.append(parabola(entry, corner, leaving, _CORNER_SHARES))
        radius = CORNER_RADIUS_M
    return np.vstack([*points, corners[-1:]])


def _toward(point: Array, end: Array, distance: float) -> Array:
    """Return the point so far toward another, or halfway if that is nearer."""
    return np.asarray(point + (end - point) * min(distance / np.linalg.norm(end - point), 0.5))


def _turned(points: Array, travel_height: float) -> Array:
    """Return the share of its turn that the tool has made at each point: none while it rises."""
    steps = np.linalg.norm(np.diff(points, axis=0), axis=1)
    steps[points[:-1, 2] < travel_height - ON_AXIS_M] = 0.0
    return eased(np.append(0.0, steps.cumsum()) / steps.sum())
