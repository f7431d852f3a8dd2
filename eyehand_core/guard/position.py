"""The limiter before a forward position controller."""

from collections.abc import Sequence

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.guard.channel import Demand
from eyehand_core.robot import Robot
from eyehand_core.robot.state import JointSample


class PositionChannel:
    """Clamps each joint's position."""

    def __init__(self, robot: Robot, joints: Sequence[str]) -> None:
        self._limits = robot.limits[robot.indices(joints)]
        self.clamped = np.zeros(len(joints), dtype=bool)

    def step(self, sample: JointSample, demand: Demand) -> Array:
        """Return one position a joint."""
        wanted = np.where(demand.live, demand.position[0], sample.position)
        return np.clip(wanted, self._limits.lower, self._limits.upper)

    def release(self) -> Array | None:
        """Return the command to leave with the driver."""
        return None
