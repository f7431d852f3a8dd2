"""What every balance law takes in and gives out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Protocol

import numpy as np

from balance_control.planar import Pose
from eyehand_core.arrays import Array, Indices
from eyehand_core.settings import within
from eyehand_core.trajectory import Spline

# A command is for the time this many ticks after the sample that it answers. A slow link adds to
# that, and the laws allow for no more than the second.
LEAD_TICKS = 2
LONGEST_LEAD_TICKS = 12

# Far wider than any robot needs, yet narrow enough that no law's arithmetic overflows.
Gain = Annotated[float, within(1e-4, 1e7, "SI units")]
SignedGain = Annotated[float, within(-1e3, 1e3, "SI units")]
Tolerance = Annotated[float, within(1e-4, 100, "SI units")]

Metres = Annotated[float, within(1e-4, 1, "m")]
Radians = Annotated[float, within(1e-4, 3.2, "rad")]
TimeConstant = Annotated[float, within(1e-4, 5, "s")]
Bandwidth = Annotated[float, within(0.01, 100, "rad/s")]
Share = Annotated[float, within(0.001, 1)]


@dataclass(frozen=True)
class Stance:
    """The measured state of a standing robot, in the stance frame."""

    time: float
    wrenches: Array
    """The floor's force and torque on each foot, in its sole's frame, shaped (2, 6)."""
    ground: Array
    """The floor's total force, and its torque about the origin."""
    centre_of_mass: Array
    """(x, y, z), m."""
    angular_momentum: Array
    """About the origin."""
    poses: Array = field(default_factory=lambda: np.zeros((3, 6)))
    """x, y, z, roll, pitch and yaw of each sole, and of the root link against its home attitude."""
    place: Pose = Pose()
    """Where the stance frame lies in `world`."""

    def footprint(self, foot: int) -> Pose:
        """Return where a sole is in `world`."""
        x, y, *_, yaw = self.poses[foot].tolist()
        return self.place.then(Pose(complex(x, y), yaw))

    def placed_at(self, place: Pose) -> "Stance":
        """Return the same stance elsewhere in `world`."""
        state = self.wrenches, self.ground, self.centre_of_mass, self.angular_momentum, self.poses
        return Stance(self.time, *state, place)

    @classmethod
    def blank(cls) -> "Stance":
        """Return a stance of zeros, with which a first call compiles a law's loops."""
        return cls(0.0, np.zeros((2, 6)), np.zeros(6), np.zeros(3), np.zeros(3))


@dataclass(frozen=True)
class PlannedMotion:
    """The planned motion of some joints, which ends at rest."""

    joints: Indices
    motion: Spline
    free_arm: bool = False
    """Whether it is the free arm's, as a toss is. The arm then does not swing for balance."""


class Law(Protocol):
    """A balance law, which starts at rest in the home pose."""

    def restart(self) -> None:
        """Forget everything, and stand at rest in the home pose."""

    def step(self, stance: Stance, strokes: Sequence[PlannedMotion]) -> Array:
        """Return all joints' positions and velocities, shaped (2, joint), for the lead's end.

        The motion until then is on its way to the servos already.
        """


def lead_ticks(command_delay: float, period: float) -> int:
    """Return how many ticks after a sample lies the first point that its answer can change."""
    return min(max(round(command_delay / period) + 1, LEAD_TICKS), LONGEST_LEAD_TICKS)


def at_rest(positions: Array) -> Array:
    """Return the positions and velocities, shaped (2, joint), of joints that stand still."""
    return np.array([positions, np.zeros_like(positions)])
