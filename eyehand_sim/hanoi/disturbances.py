"""Disturbances during a solve. Each happens once, at a moment that the seed picks."""

import itertools
from collections.abc import Callable, Iterator

import mujoco
import numpy as np

from eyehand_core.hanoi.profile import Gripper
from eyehand_core.hanoi.toy import PEGS
from eyehand_core.robot import Robot
from eyehand_sim.ball import Z
from eyehand_sim.hanoi.referee import HanoiReferee
from eyehand_sim.hanoi.scene import roughen_fingers

# The hand is at a disk, or has left it, with the tool point this far from the disk's centre.
AT_DISK_M = 0.012
LEFT_DISK_M = 0.03
SLIPPERY_FRICTION = 1e-4
# A disk slips no higher than this under the top of its peg, so that it stays on the peg.
SLIP_BELOW_TOP_M = 0.04
EARLIEST_SLIP_LIFT_M = 0.005
STALLED_FORCE_SHARE = 1e-6

Script = Iterator[None]
"""A generator that is advanced once a tick."""


def _until(condition: Callable[[], bool]) -> Script:
    while not condition():
        yield


class HanoiDisturbances:
    """Makes a `Script` for each disturbance, which acts once the robot has made `move` moves.

    `count` is how many disturbances have happened.
    """

    def __init__(
        self,
        robot: Robot,
        model: mujoco.MjModel,
        referee: HanoiReferee,
        move: int,
        random: np.random.Generator,
    ) -> None:
        self._robot = robot
        self._model = model
        self._referee = referee
        self._move = move
        self._random = random
        self.count = 0

    def missed_grasp(self) -> Script:
        """Stall the gripper's drive while the hand is at a disk."""
        yield from self._until_at_disk()
        drive = self._model.actuator(self._robot.section("gripper", Gripper).joint)
        strength = drive.forcerange.copy()
        drive.forcerange = strength * STALLED_FORCE_SHARE
        self.count += 1
        yield from _until(lambda: self._distances().min() > LEFT_DISK_M)
        drive.forcerange = strength

    def slip(self) -> Script:
        """Take the fingers' friction away, part of the way up the peg."""
        yield from self._until_at_disk()
        referee = self._referee
        disk = int(self._distances().argmin())
        low = referee.centres[disk, Z] + EARLIEST_SLIP_LIFT_M
        height = self._random.uniform(low, max(low, referee.toy.top - SLIP_BELOW_TOP_M))
        yield from _until(lambda: referee.centres[disk, Z] > height)
        roughen_fingers(self._robot, self._model, SLIPPERY_FRICTION)
        self.count += 1
        yield from _until(lambda: self._distances()[disk] > LEFT_DISK_M)
        roughen_fingers(self._robot, self._model)

    def moved_disk(self) -> Script:
        """Make a legal move of a resting disk, as the hand leaves a peg, full or empty."""
        while not self.count:
            yield from self._until_hand_leaves()
            stacks = self._resting_stacks()
            moves = [
                (stacks[source][-1], target)
                for source, target in itertools.permutations(PEGS, 2)
                if stacks[source] and stacks[source][-1] < min(stacks[target], default=np.inf)
            ]
            if moves:
                self._lay(*moves[self._random.integers(len(moves))])

    def taken_disk(self) -> Script:
        """Take a resting disk off the board, which the arm cannot put right."""
        while not self.count:
            yield from self._until_hand_leaves()
            tops = [stack[-1] for stack in self._resting_stacks().values() if stack]
            if tops:
                self._lay(tops[self._random.integers(len(tops))], None)

    def _lay(self, disk: int, peg: str | None) -> None:
        # The held disk has left its peg, and must not count toward the level of one laid there.
        referee = self._referee
        stack = referee.stacks[peg] if peg else []
        held = [other for other in stack if other in referee.loose]
        del stack[len(stack) - len(held) :]
        referee.lay(disk, peg, self._random)
        stack.extend(held)
        self.count += 1

    def _resting_stacks(self) -> dict[str, list[int]]:
        loose = self._referee.loose
        stacks = self._referee.stacks
        return {peg: [disk for disk in stacks[peg] if disk not in loose] for peg in PEGS}

    def _distances(self) -> np.ndarray:
        """Return the distance from the tool point to each disk's centre."""
        return np.asarray(np.linalg.norm(self._referee.centres - self._referee.tool, axis=1))

    def _until_hand_leaves(self) -> Script:
        """Wait until the hand rises above the pegs: with its disk, or at random after the move."""
        referee = self._referee
        yield from self._until_at_disk()
        if self._random.integers(2):
            moves = referee.moves
            yield from _until(lambda: referee.moves > moves)
        yield from _until(lambda: referee.tool[Z] > referee.toy.top + referee.toy.disk_thickness)

    def _until_at_disk(self) -> Script:
        """Wait for the chosen move, and for the open hand to come down on its disk."""
        referee = self._referee
        yield from _until(lambda: referee.moves >= self._move and referee.tool[Z] > referee.toy.top)
        yield from _until(lambda: self._distances().min() < AT_DISK_M)
