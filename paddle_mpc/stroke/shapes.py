"""A URDF's collision shapes as capsules that enclose them."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.robot.model import RobotModel
from eyehand_core.robot.shapes import collision_geometry


@dataclass(frozen=True)
class Capsule:
    """All points within `radius` of the segment between `ends`, in the frame of `link`."""

    link: str
    ends: Array
    radius: float

    def beads(self) -> list[Array]:
        """Return the centres of spheres of this radius, at most a radius apart, along its axis."""
        count = math.ceil(math.dist(*self.ends) / self.radius) + 1
        return list(np.linspace(self.ends[0], self.ends[1], count))


@dataclass(frozen=True)
class Block:
    """A box: the 4 x 4 pose of its centre, and the distances from there to its faces."""

    pose: Array
    half_size: Array


def capsules(whole: RobotModel) -> list[Capsule]:
    """Return a capsule for each collision shape of the robot."""
    found = []
    for shape in collision_geometry(whole).geometryObjects:
        link = whole.model.frames[shape.parentFrame]
        shape_to_link = link.placement.inverse() * shape.placement
        ends, radius = _enclose(shape.geometry)
        found.append(Capsule(link.name, np.array([shape_to_link.act(end) for end in ends]), radius))
    return found


def _enclose(geometry: Any) -> tuple[Array, float]:
    """Return the ends and the radius for a sphere, a cylinder, a capsule, a box or a mesh."""
    if hasattr(geometry, "radius"):
        half = getattr(geometry, "halfLength", 0.0)
        return np.array([[0.0, 0.0, -half], [0.0, 0.0, half]]), float(geometry.radius)
    if hasattr(geometry, "halfSide"):
        corners = np.array(np.meshgrid([-1, 1], [-1, 1], [-1, 1])).reshape(3, -1).T
        return enclose_points(corners * geometry.halfSide)
    return enclose_points(np.array(geometry.vertices()))


def enclose_points(points: Array) -> tuple[Array, float]:
    """Return the ends and radius of a capsule around the points, along their longest axis."""
    _, axes = np.linalg.eigh(np.cov(points.T))  # The longest comes last, as the local z.
    local = points @ axes
    middle = (local.min(axis=0) + local.max(axis=0)) / 2
    local -= middle
    x, y, z = local.T
    across = np.hypot(x, y)
    radius = float(across.max())
    cap_height = np.sqrt(radius**2 - across**2)
    ends = np.array([[0.0, 0.0, np.min(z + cap_height)], [0.0, 0.0, np.max(z - cap_height)]])
    return (ends + middle) @ axes.T, radius
