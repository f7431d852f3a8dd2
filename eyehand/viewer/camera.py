"""Where the camera starts: as near as it can be with the whole scene in the browser's window."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from eyehand.viewer.shapes import Picture, RigidBody
from eyehand_core.arrays import Array
from eyehand_core.registration import transform_points

FIELD_OF_VIEW = 0.9  # rad, vertical
_SHARE_FILLED = 0.88  # of the window's width or height
_UNIT_CUBE = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))


class CameraPose(NamedTuple):
    """Both points are in the scene's frame."""

    position: Array
    target: Array


def corners(picture: Picture) -> Array:
    """Return the corners (n, 3) of a box around each solid. A mesh counts as its origin."""
    points = [np.empty((0, 3))]
    for item in picture.values():
        if isinstance(item, RigidBody):
            for solid in item.solids:
                size = np.zeros(3) if solid.kind == "mesh" else np.array(solid.size)
                points.append(transform_points(item.pose @ solid.pose, _UNIT_CUBE * size))
    return np.vstack(points)


def fit_camera(points: Array, toward_camera: Array, aspect: float) -> CameraPose:
    """Return the nearest pose that shows all points (n, 3) from a direction, with z up.

    `aspect` is the window's width over its height.
    """
    target = (points.min(axis=0) + points.max(axis=0)) / 2
    backward = toward_camera / np.linalg.norm(toward_camera)
    right = np.cross([0.0, 0.0, 1.0], backward)
    right /= np.linalg.norm(right)
    up = np.cross(backward, right)
    offsets = points - target
    slope = _SHARE_FILLED * math.tan(FIELD_OF_VIEW / 2)
    depths_needed = np.maximum(abs(offsets @ right) / aspect, abs(offsets @ up)) / slope
    distance = np.max(depths_needed + offsets @ backward)
    return CameraPose(target + distance * backward, target)
