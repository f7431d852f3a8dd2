"""Judges the Hanoi arm from true poses and contacts."""

import math

import mujoco
import numpy as np

from eyehand_core.arrays import Array, Indices
from eyehand_core.hanoi.profile import ArmProfile
from eyehand_core.hanoi.toy import PEGS, Toy
from eyehand_core.robot import Robot
from eyehand_sim.ball import Z
from eyehand_sim.hanoi.scene import disk_name, finger_links
from eyehand_sim.world import yawed

# A disk rests if it is slower than this, and this near to the height of a level.
RESTING_SPEED_M_S = 0.005
SEATED_WITHIN_M = 0.002
ON_PAD_WITHIN_M = 0.015
# A finger's contact is a grip if the disk is this near to the tool point, horizontally.
GRIPPED_WITHIN_M = 0.015
# A person lays a disk down this far from square.
LAYING_YAW_ERROR_RAD = 0.03
# Where a disk that is taken away goes, in the board's frame.
OFF_THE_BOARD = (0.0, 1.0, 0.0)


def fewest_moves(start: str, goal: str) -> int:
    """Return the length of the shortest solution. `start` has each disk's peg, smallest first."""
    if not start:
        return 0
    smaller = start[:-1]
    largest = start[-1]
    if largest == goal:
        return fewest_moves(smaller, goal)
    [spare] = set(PEGS) - {goal, largest}
    # Gather the smaller disks on the spare peg, move the largest, and move their tower onto it.
    return fewest_moves(smaller, spare) + (1 << len(smaller))


class HanoiReferee:
    """Counts moves, illegal moves (`fouls`) and collisions.

    `stacks` lists the disks on each peg as they last came to rest, bottom first. Disk 0 is the
    smallest.
    """

    def __init__(
        self, robot: Robot, toy: Toy, disks: int, model: mujoco.MjModel, data: mujoco.MjData
    ) -> None:
        self.toy = toy
        self._model = model
        self._data = data
        self.stacks: dict[str, list[int]] = {peg: [] for peg in PEGS}
        self.moves = 0
        self.collisions: list[str] = []
        self.fouls: list[str] = []
        self.rested_at = 0.0
        """When a disk last came to rest on another peg."""
        self.loose: set[int] = set()
        """The disks that are off their seats, moving or touched."""
        self._bodies = [model.body(disk_name(disk)).id for disk in range(disks)]
        self._board = data.body("board")
        self._tool = data.body(robot.section("arm", ArmProfile).tool)
        self._fingers = finger_links(robot, model)
        links = [model.body(link).id for link in robot.links]
        self._of_robot = np.isin(model.geom_bodyid, links)
        self._contacts: list[Indices] = []
        self._touching: set[tuple[int, int]] = set()
        self._translation_dofs = model.body_dofadr[self._bodies][:, None] + np.arange(3)

    @property
    def tool(self) -> Array:
        """The tool point in the board's frame."""
        return self._in_board(self._tool.xpos)

    @property
    def centres(self) -> Array:
        """The disks' centres in the board's frame."""
        return self._in_board(self._data.xpos[self._bodies])

    def peg_of(self, disk: int) -> str | None:
        """Return the peg on which a disk last rested."""
        return next((peg for peg, stack in self.stacks.items() if disk in stack), None)

    def seat(self, peg: str, level: int) -> Array:
        """Return the centre of a disk at a level, in the board's frame."""
        return self.toy.seat(peg, level) + np.array([0.0, 0.0, self.toy.disk_thickness / 2])

    def lay(self, disk: int, peg: str | None, random: np.random.Generator) -> None:
        """Put a disk on a peg as a person would, a little off centre; or on the table, far off."""
        source = self.peg_of(disk)
        if source:
            self.stacks[source].remove(disk)
        centre = np.array(OFF_THE_BOARD)
        if peg:
            offset = self.toy.play * math.sqrt(random.uniform())
            angle = random.uniform(0, math.tau)
            centre = self.seat(peg, len(self.stacks[peg]))
            centre[:2] += offset * math.cos(angle), offset * math.sin(angle)
            self.stacks[peg].append(disk)
        rotation = self._board.xmat.reshape(3, 3)
        yaw = math.atan2(rotation[1, 0], rotation[0, 0])
        yaw += random.uniform(-LAYING_YAW_ERROR_RAD, LAYING_YAW_ERROR_RAD)
        joint = self._data.joint(disk_name(disk))
        joint.qpos = [*(self._board.xpos + rotation @ centre), *yawed(yaw)]
        joint.qvel = 0.0

    def note_contacts(self) -> None:
        """Record the contacts, after each physics step: one may last less than a tick."""
        self._contacts.append(self._data.contact.geom.copy())

    def judge(self, time: float) -> None:
        """Count the tick's collisions, and the disks that have come to rest on another peg."""
        centres = self.centres
        touched = self._judge_contacts(time, centres)
        speeds = np.linalg.norm(self._data.qvel[self._translation_dofs], axis=1)
        self.loose = set()
        for disk, centre in enumerate(centres.tolist()):
            source = self.peg_of(disk)
            if source is None:
                continue
            still = speeds[disk] < RESTING_SPEED_M_S and disk not in touched
            peg = self._resting_place(disk, centre) if still else None
            if peg is None:
                self.loose.add(disk)
            elif peg != source:
                self._count_move(time, disk, source, peg)

    def is_solved(self, goal: str) -> bool:
        """Tell whether every disk rests on the goal peg, in order, by legal moves alone."""
        in_order = list(reversed(range(len(self._bodies))))
        return self.stacks[goal] == in_order and not self.loose and not self.fouls

    def _in_board(self, points: Array) -> Array:
        return np.asarray((points - self._board.xpos) @ self._board.xmat.reshape(3, 3))

    def _resting_place(self, disk: int, centre: list[float]) -> str | None:
        toy = self.toy
        within = toy.play + SEATED_WITHIN_M if toy.kind == "pegs" else ON_PAD_WITHIN_M
        for peg, stack in self.stacks.items():
            if math.dist(centre[:2], toy.places[peg]) < within:
                level = stack.index(disk) if disk in stack else len(stack)
                height = toy.underside(level) + toy.disk_thickness / 2
                return peg if abs(centre[Z] - height) < SEATED_WITHIN_M else None
        return None

    def _count_move(self, time: float, disk: int, source: str, target: str) -> None:
        if self.stacks[source][-1] != disk:
            self.fouls.append(f"disk {disk + 1} was taken from under another")
        if min(self.stacks[target], default=disk) < disk:
            self.fouls.append(f"disk {disk + 1} was put on a smaller one")
        self.stacks[source].remove(disk)
        self.stacks[target].append(disk)
        self.moves += 1
        self.rested_at = time

    def _judge_contacts(self, time: float, centres: Array) -> set[int]:
        """Count each new contact of the robot's that is no grip; return the disks it touches."""
        geom_pairs = np.concatenate(self._contacts)
        self._contacts = []
        involves_robot = self._of_robot[geom_pairs].any(axis=1)
        body_pairs = self._model.geom_bodyid[geom_pairs[involves_robot]]
        pairs = {(one, other) for one, other in np.sort(body_pairs, axis=1).tolist()}
        in_contact = set(body_pairs.ravel().tolist())
        touched = {disk for disk, body in enumerate(self._bodies) if body in in_contact}
        if touched:
            offsets = centres - self.tool
            nearest = int(np.linalg.norm(offsets, axis=1).argmin())
            if math.hypot(*offsets[nearest, :2]) < GRIPPED_WITHIN_M:
                pairs -= {(finger, self._bodies[nearest]) for finger in self._fingers}
        for pair in sorted(pairs - self._touching):
            one, other = (self._model.body(body).name for body in pair)
            self.collisions.append(f"{one} touched {other} at {time:.2f} s")
        self._touching = pairs
        return touched
