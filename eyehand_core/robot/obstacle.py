"""A box that a robot's profile lists for its arm to keep clear of."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.geometry import pose_of_rpy
from eyehand_core.settings import within

_Coordinate = Annotated[float, within(-10.0, 10.0, "m")]
_Side = Annotated[float, within(1e-5, 10.0, "m")]


@dataclass(frozen=True)
class Obstacle:
    """An upright box. The section that lists it says in which frame."""

    centre: tuple[_Coordinate, _Coordinate, _Coordinate]
    """Where its centre is."""
    size: tuple[_Side, _Side, _Side]
    """Its sides, along its own x, y and z."""
    yaw: Annotated[float, within(-6.3, 6.3, "rad")] = 0.0
    """Its turn about the vertical."""

    @property
    def pose(self) -> Array:
        """Of its centre, 4 x 4."""
        return pose_of_rpy(self.centre, (0.0, 0.0, self.yaw))

    @property
    def half_size(self) -> Array:
        """From its centre to its faces."""
        return np.array(self.size) / 2
