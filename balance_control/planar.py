"""Poses on the floor. A point is the complex number x + iy, and a turn is a product."""

import cmath
import math
from typing import NamedTuple

from eyehand_core.arrays import Array


def wrap(angle: float) -> float:
    """Return the same direction between -pi and pi."""
    return math.remainder(angle, math.tau)


class Pose(NamedTuple):
    """A point and a heading, which is not wrapped, so that it changes smoothly."""

    point: complex = 0j
    yaw: float = 0.0

    @property
    def forward(self) -> complex:
        """The unit vector along the heading."""
        return cmath.rect(1.0, self.yaw)

    def then(self, offset: "Pose") -> "Pose":
        """Return the pose that lies at `offset` in this one's frame."""
        return Pose(self.point + self.forward * offset.point, self.yaw + offset.yaw)

    def to(self, other: "Pose") -> "Pose":
        """Return `other` in this pose's frame, by the shorter turn."""
        return Pose((other.point - self.point) / self.forward, wrap(other.yaw - self.yaw))


def clipped(point: complex, corner: complex) -> complex:
    """Return the nearest point of the rectangle about the origin that reaches to `corner`."""
    x = min(max(point.real, -corner.real), corner.real)
    y = min(max(point.imag, -corner.imag), corner.imag)
    return complex(x, y)


def shortened(vector: complex, most: float) -> complex:
    """Return a vector in the same direction that is no longer than `most`."""
    length = abs(vector)
    return vector if length <= most else vector * most / length


def footprint_of(transform: Array) -> Pose:
    """Return the place and the heading on the floor of a 4 x 4 transform."""
    (forward_x, _, _, x), (forward_y, _, _, y), *_ = transform.tolist()
    return Pose(complex(x, y), math.atan2(forward_y, forward_x))


def midway(one: Pose, other: Pose) -> Pose:
    """Return the pose between two."""
    return Pose((one.point + other.point) / 2, one.yaw + wrap(other.yaw - one.yaw) / 2)
