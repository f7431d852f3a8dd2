"""Whether the joints move as they are commanded. A blocked joint or a deaf driver does not."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.compiled import in_place
from eyehand_core.guard.effort import Workspace
from eyehand_core.guard.settings import GuardSettings
from eyehand_core.robot import Robot
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.trajectory import Spline

WINDOW = 0.15
"""Seconds of commands that a measurement is compared with, beyond the driver's stated lag."""
CONFIRMING_TICKS = 4
"""A departure counts when it has lasted this long, which a knock or one bad sample does not."""
UNEXPLAINED_FORCE_SHARE = 1 / 3
"""Of the force limit. Friction, a ball's impact and an error in the mass stay well below it."""


class FollowingCheck(Protocol):
    """Built from `(robot, joints)` on arming, like a `Channel`."""

    def departure(
        self, sample: JointSample, command: Spline | Array, settings: GuardSettings
    ) -> str:
        """Take a tick's sample and the command that answers it. Name a joint that is astray."""


class TrajectoryFollowing:
    """A joint must be near one of the positions that it was recently commanded to pass.

    That holds for any lag up to the window's, and needs no model of the servo.
    """

    def __init__(self, robot: Robot, joints: Sequence[str]) -> None:
        del robot
        self._joints = joints
        self._set_points = np.zeros((0, len(joints)))
        """One row a tick, the newest first."""

    def departure(
        self, sample: JointSample, command: Spline | Array, settings: GuardSettings
    ) -> str:
        assert isinstance(command, Spline)
        ticks = round((WINDOW + settings.driver_lag) / TICK)
        older = self._set_points
        self._set_points = np.empty((min(len(older), ticks) + 1, len(self._joints)))
        joint, distance = _farthest_outside(sample.position, command.knots, older, self._set_points)
        if distance <= settings.following_tolerance:
            return ""
        return (
            f"{self._joints[joint]} does not follow its command: it is at "
            f"{sample.position[joint]:.3f}, and should be at {self._set_points[0, joint]:.3f}"
        )


@in_place("(f8[:], f8[:, :, :], f8[:, :], f8[:, :])")
def _farthest_outside(
    positions: Array, command: Array, older: Array, set_points: Array
) -> tuple[int, float]:
    """Return the joint that is farthest from the range of its set points, and how far that is.

    It first fills `set_points`, with the command's first position and the `older` ones.
    """
    for row, joint in np.ndindex(set_points.shape):
        set_points[row, joint] = older[row - 1, joint] if row else command[0, 0, joint]
    farthest = 0
    largest = -math.inf
    for joint, position in enumerate(positions):
        highest = -math.inf
        lowest = math.inf
        for set_point in set_points[:, joint]:
            highest = max(highest, set_point)
            lowest = min(lowest, set_point)
        distance = max(position - highest, lowest - position)
        if distance > largest:
            farthest = joint
            largest = distance
    return farthest, largest


class ForceFollowing:
    """The mean force over the window must match the change of momentum."""

    def __init__(self, robot: Robot, joints: Sequence[str]) -> None:
        self._joints = joints
        self._workspace = Workspace.of(robot, joints)
        self._samples: deque[JointSample] = deque(maxlen=round(WINDOW / TICK) + 1)
        self._forces: list[Array] = []
        """One a tick, the newest first."""

    def departure(
        self, sample: JointSample, command: Spline | Array, settings: GuardSettings
    ) -> str:
        assert not isinstance(command, Spline)
        ticks = round(WINDOW / TICK)
        # A force shows in the samples from the tick after the one in which it begins to act.
        delay = self._workspace.ticks_until_force_acts(settings.command_latency + TICK / 2)
        not_yet_felt = 1 + delay + round(settings.driver_lag / TICK)
        self._samples.append(sample)
        self._forces = [command, *self._forces[: not_yet_felt + ticks - 1]]
        if len(self._forces) < not_yet_felt + ticks:
            return ""
        first = self._samples[0]
        commanded = np.mean(self._forces[not_yet_felt:], axis=0)
        acceleration = (sample.velocity - first.velocity) / max(sample.time - first.time, WINDOW)
        felt = self._workspace.mass * acceleration
        unexplained = np.abs(commanded - felt)
        joint = int(unexplained.argmax())
        if unexplained[joint] <= UNEXPLAINED_FORCE_SHARE * self._workspace.force:
            return ""
        return (
            f"{self._joints[joint]} does not follow its command: it moves as under "
            f"{felt[joint]:.1f} N, and was sent {commanded[joint]:.1f} N"
        )
