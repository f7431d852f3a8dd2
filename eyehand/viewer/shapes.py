"""What a picture is made of. The browser and RViz each draw these their own way."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array

Colour = tuple[float, float, float, float]
"""Red, green, blue and opacity, from 0 to 1."""


def at(position: ArrayLike, yaw: float = 0.0) -> Array:
    """Return the 4 x 4 pose at a position, turned about z."""
    cos = np.cos(yaw)
    sin = np.sin(yaw)
    pose = np.eye(4)
    pose[:2, :2] = (cos, -sin), (sin, cos)
    pose[:3, 3] = position
    return pose


def between(start: Array, end: Array) -> Array:
    """Return the 4 x 4 pose midway between two points, with its z axis along the line."""
    rotation, _ = Rotation.align_vectors([end - start], [[0.0, 0.0, 1.0]])
    pose = at((start + end) / 2)
    pose[:3, :3] = rotation.as_matrix()
    return pose


@dataclass(frozen=True, eq=False)
class Solid:
    """A shape about the origin of `pose`. A cylinder's axis is z."""

    kind: Literal["box", "sphere", "cylinder", "mesh"]
    size: tuple[float, ...]
    """The extent along x, y and z; for a mesh, its scale."""
    colour: Colour
    pose: Array = field(default_factory=lambda: np.eye(4))
    file: str = ""


class RigidBody(NamedTuple):
    """Solids that move as one. They are drawn anew only when `solids` is another object."""

    pose: Array
    solids: tuple[Solid, ...]


class Line(NamedTuple):
    """A path through points, shaped (n, 3)."""

    points: Array
    colour: Colour
    width: float


Picture = dict[str, RigidBody | Line]
"""All that is to be seen at one instant, in the scene's frame, by names that last."""


def ball(diameter: float, colour: Colour) -> tuple[Solid]:
    """Return a sphere."""
    return (Solid("sphere", (diameter,) * 3, colour),)


def spot(diameter: float, colour: Colour, height: float = 0.002) -> tuple[Solid]:
    """Return a disc that lies on the plane z = 0."""
    return (Solid("cylinder", (diameter, diameter, height), colour, at((0, 0, height / 2))),)
