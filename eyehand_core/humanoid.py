"""The `feet` and `body` sections of a humanoid's profile. Pairs are left, then right."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.settings import within

SIDES = ("left", "right")
LEFT, RIGHT = range(2)
# Among a leg's six joints, from the pelvis down: the hip's last, the knee, and the ankle's first.
HIP = 2
KNEE = 3
ANKLE = 4
GRAVITY = 9.81  # m/s^2
# A wrench is a force (N) and then a torque (Nm).
FORCE_X, FORCE_Y, FORCE_Z, TORQUE_X, TORQUE_Y, TORQUE_Z = range(6)
FORCE = slice(0, 3)
TORQUE = slice(3, 6)
# The part of a wrench that pressure under a flat sole can make: the load, and its two moments.
PRESSURE = slice(FORCE_Z, TORQUE_Z)
# An IMU's reading is an orientation (x, y, z, w) and then an angular velocity (rad/s).
IMU_XYZW = slice(0, 4)
IMU_RATE = slice(4, 7)

# Soles that flex share the sideways stiffness between roll and lift so that, as one foot lifts off,
# the other's centre of pressure is this share of the way to its edge.
ROLL_REACH_SHARE = 0.8

SwayFrequency = Annotated[float, within(0.1, 30, "Hz")]
DampingRatio = Annotated[float, within(0.001, 1)]
_SoleSize = Annotated[float, within(0.01, 0.6, "m")]
_CellPlace = Annotated[float, within(-0.4, 0.4, "m")]
_JointAngle = Annotated[float, within(-6.3, 6.3, "rad")]


@dataclass(frozen=True)
class Feet:
    """The soles and what senses their load: `sensors`, `cells` or `joint_torques`."""

    soles: tuple[str, str]
    """Links at the centre of each sole's underside, x forward and z up."""
    size: tuple[_SoleSize, _SoleSize]
    """A sole's length and width."""
    force_range: Annotated[float, within(5, 50_000, "N")]
    """The force at which a sensor or a cell saturates."""
    torque_range: Annotated[float, within(0.1, 5000, "Nm")] = 1000.0
    """The torque at which a sensor saturates."""
    sensors: tuple[str, str] | None = None
    """Links in whose frames the force/torque sensors report."""
    cells: tuple[tuple[_CellPlace, _CellPlace], ...] = ()
    """Where the force sensors lie in a sole's frame, in the order of their readings."""
    sign: tuple[Literal[1, -1], Literal[1, -1]] = (1, 1)
    """1 for a sensor that reports the floor's push on the foot, -1 for the opposite."""
    joint_torques: bool = False
    """Whether the feet have no sensors, and their load follows from the legs' joint torques."""

    def __post_init__(self) -> None:
        if sum(map(bool, (self.sensors, self.cells, self.joint_torques))) != 1:
            raise ValueError("give either sensors or cells, or set joint_torques")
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
    """The link in whose frame the IMU reports."""
    chest: str
    """The link that carries the arms and the neck."""
    head: str
    """The link that carries the head's cameras."""
    ringing: tuple[SwayFrequency, SwayFrequency]
    """Frequency of the free sway, forward and sideways."""
    damping: tuple[DampingRatio, DampingRatio]
    """Damping ratio of the free sway, forward and sideways."""
    free_arm: dict[str, tuple[_JointAngle, _JointAngle]] = field(default_factory=dict)
    """Joints that may swing for balance, each with the angles between which it hits nothing."""


def rolling_share(feet: Feet, half_stance: float) -> float:
    """Return the share of the stiffness against sideways tipping that the soles' roll gives."""
    _, width = feet.size
    return ROLL_REACH_SHARE * width / (width + 2 * half_stance)
