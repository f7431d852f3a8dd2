"""What every balance law reads and gives."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Protocol

import msgspec
import numpy as np

from balance_control.planar import Pose
from eyehand_core.arrays import Array, Indices
from eyehand_core.trajectory import Spline

# Far wider than any robot needs, yet narrow enough that no law's arithmetic overflows.
Gain = Annotated[float, msgspec.Meta(ge=1e-4, le=1e7)]
SignedGain = Annotated[float, msgspec.Meta(ge=-1e3, le=1e3)]
Tolerance = Annotated[float, msgspec.Meta(ge=1e-4, le=100)]


@dataclass(frozen=True)
class Stance:
    """The measured state of a standing robot, in the stance frame."""

    time: float
    wrenches: Array
    """The floor's force and torque on each foot, in its sole's frame, shaped (2, 6)."""
    ground: Array
    """The floor's total force, and its torque about the origin."""
    centre_of_mass: Array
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
        """Return all joints' positions and velocities, shaped (2, joint), for two ticks ahead.

        The next tick's motion is on its way to the servos already.
        """
