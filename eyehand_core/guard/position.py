"""The limiter before a forward position controller, such as a gripper's."""

from collections.abc import Sequence

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.guard.channel import Demand, envelope
from eyehand_core.robot import Robot
from eyehand_core.robot.state import TICK, JointSample

FIRST_STEP = 0.15
"""Seconds of travel by which the first command may differ from the measured position.

Fingers that grip stand short of their command, so starting where they stand would loosen them.
"""
IN_PLACE = 0.01
"""A demand within this share of the range from the measured position asks for no motion."""


class PositionChannel:
    """Moves each command toward its demand, within the joint's range and at its speed at most.

    A joint whose reference is lost keeps its last command, not its measured position, so that a
    gripper keeps hold of what it carries. It still does when a restarted owner, which knows
    nothing of the grip, asks it to stay where it is.
    """

    def __init__(self, robot: Robot, joints: Sequence[str]) -> None:
        self._limits = envelope(robot.limits[robot.indices(joints)])
        self._in_place = IN_PLACE * (self._limits.upper - self._limits.lower)
        self._command: Array | None = None
        self._kept = np.zeros(len(joints), dtype=bool)
        self.clamped = np.zeros(len(joints), dtype=bool)

    def step(self, sample: JointSample, demand: Demand) -> Array:
        """Return one position a joint."""
        limits = self._limits
        last = sample.position if self._command is None else self._command
        time = FIRST_STEP if self._command is None else TICK
        in_place = np.abs(demand.position[0] - sample.position) < self._in_place
        self._kept = ~demand.live | (self._kept & in_place)
        wanted = np.where(self._kept, last, demand.position[0])
        stride = demand.speed_scale * limits.velocity * time
        command: Array = wanted.clip(last - stride, last + stride).clip(limits.lower, limits.upper)
        self.clamped = demand.live & (command != wanted)
        self._command = command
        return command

    def release(self) -> Array | None:
        """Leave no last word: the controller holds the last command by itself."""
        return None
