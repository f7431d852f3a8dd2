"""The limiter before a forward position controller, such as a gripper's."""

from collections.abc import Sequence

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.guard.channel import Demand, envelope
from eyehand_core.robot import Robot
from eyehand_core.robot.state import TICK, JointSample

# Fingers that grip stand short of their command. Starting again from where they stand would
# loosen them, so the first command may be this many seconds of travel away.
FIRST_STEP = 0.15


class PositionChannel:
    """Moves each command toward its demand, within the joint's range and at its speed at most.

    A joint whose reference is lost keeps its last command, not its measured position, so that a
    gripper keeps hold of what it carries.
    """

    def __init__(self, robot: Robot, joints: Sequence[str]) -> None:
        self._limits = envelope(robot.limits[robot.indices(joints)])
        self._command: Array | None = None
        self.clamped = np.zeros(len(joints), dtype=bool)

    def step(self, sample: JointSample, demand: Demand) -> Array:
        """Return one position a joint."""
        limits = self._limits
        last, time = (
            (sample.position, FIRST_STEP) if self._command is None else (self._command, TICK)
        )
        wanted = np.where(demand.live, demand.position[0], last)
        stride = demand.speed_scale * limits.velocity * time
        command: Array = wanted.clip(last - stride, last + stride).clip(limits.lower, limits.upper)
        self.clamped = demand.live & (command != wanted)
        self._command = command
        return command

    def release(self) -> Array | None:
        """Leave no last word: the controller holds the last command by itself."""
        return None
