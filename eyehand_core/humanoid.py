"""The `feet` and `body` sections of a humanoid's profile. Pairs are left, then right."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.settings import Fraction, Positive

SIDES = ("left", "right")
GRAVITY = 9.81


@dataclass(frozen=True)
class Feet:
    """The soles and what senses their load: `sensors` at the ankles, or `cells` underneath."""

    soles: tuple[str, str]
    """Links at the centre of each sole's underside, x forward and z up."""
    size: tuple[Positive, Positive]
    """A sole's length and width, m."""
    force_range: Positive
    """The reading at which a sensor or a cell saturates, N."""
    torque_range: Positive = 1000.0
    sensors: tuple[str, str] | None = None
    """Links in whose frames the force/torque sensors report."""
    cells: tuple[tuple[float, float], ...] = ()
    """Where the force sensors lie in a sole's frame, in the order of their readings."""
    sign: tuple[Literal[1, -1], Literal[1, -1]] = (1, 1)
    """1 for a sensor that reports the floor's push on the foot, -1 for the opposite."""

    def __post_init__(self) -> None:
        if (self.sensors is None) == (not self.cells):
            raise ValueError("give either sensors or cells")
        if self.cells and np.linalg.matrix_rank(self.cell_map) < 3:
            raise ValueError("cells: a sole needs three or more that are not in line")

    @property
    def corners(self) -> Array:
        """A sole's corners in its own frame, anticlockwise, shaped (4, 3)."""
        return np.array([[1, 1, 0], [-1, 1, 0], [-1, -1, 0], [1, -1, 0]]) * [*self.size, 0] / 2

    @property
    def cell_map(self) -> Array:
        """The matrix from a sole's cell readings to its force and torque."""
        return np.array([[0, 0, 1, y, -x, 0] for x, y in self.cells], dtype=float).T


@dataclass(frozen=True)
class BodyProfile:
    """The links that matter to balance, and how the body rings when nothing damps it."""

    imu: str
    chest: str
    head: str
    ringing: tuple[Positive, Positive]
    """Frequency of the free sway, forward and sideways, Hz."""
    damping: tuple[Fraction, Fraction]
    """Damping ratio of the free sway, forward and sideways."""
    free_arm: dict[str, tuple[float, float]] = field(default_factory=dict)
    """Joints that may swing for balance, each with the angles between which it hits nothing."""
