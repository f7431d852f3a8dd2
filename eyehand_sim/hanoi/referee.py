"""Judges the Hanoi arm from true poses and contacts."""

import math

import mujoco
import numpy as np

from eyehand_core.arrays import Array, Indices
from eyehand_core.hanoi.profile import ArmProfile
from eyehand_core.hanoi.toy import PEGS, Toy
from eyehand_core.robot import Robot
from eyehand_sim.hanoi.scene import disk_name, finger_links, yawed

RESTING_SPEED = 0.005  # m/s
SEATED = 0.002  # m from the height of a level
ON_PAD = 0.015  # m from its centre
BETWEEN_FINGERS = 0.015  # m from the tool point, sideways


def fewest_moves(start: str, goal: str) -> int:
    """Return the length of the shortest solution from pegs given smallest disk first."""
    if not start:
        return 0
    if start[-1] == goal:
        return fewest_moves(start[:-1], goal)
    spare = "".join(PEGS).replace(goal, "").replace(start[-1], "")
    return fewest_moves(start[:-1], spare) + (1 << len(start) - 1)


class HanoiReferee:
    """Keeps `stacks`, the disks (from 0, bottom first) on each peg as they last came to rest."""

    def __init__(
        self, robot: Robot, toy: Toy, disks: int, model: mujoco.MjModel, data: mujoco.MjData
    ) -> None:
        self.toy, self._model, self._data = toy, model, data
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
        dofs = model.body_dofadr[self._bodies]
        self._speeds = dofs[:, None] + np.arange(3)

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
        if source := self.peg_of(disk):
            self.stacks[source].remove(disk)
        centre = np.array([0.0, 1.0, 0.0])
        if peg:
            offset, angle = self.toy.play * math.sqrt(random.uniform()), random.uniform(0, math.tau)
            centre = self.seat(peg, len(self.stacks[peg]))
            centre[:2] += offset * math.cos(angle), offset * math.sin(angle)
            self.stacks[peg].append(disk)
        rotation = self._board.xmat.reshape(3, 3)
        yaw = math.atan2(rotation[1, 0], rotation[0, 0]) + random.uniform(-0.03, 0.03)
        joint = self._data.joint(disk_name(disk))
        joint.qpos, joint.qvel = [*(self._board.xpos + rotation @ centre), *yawed(yaw)], 0.0

    def note_contacts(self) -> None:
        """Call after each physics step."""
        self._contacts.append(self._data.contact.geom.copy())

    def judge(self, time: float) -> None:
        """Call after each tick."""
        centres = self.centres
        touched = self._judge_contacts(time, centres)
        speeds = np.linalg.norm(self._data.qvel[self._speeds], axis=1)
        self.loose = set()
        for disk, centre in enumerate(centres.tolist()):
            if (source := self.peg_of(disk)) is None:
                continue
            still = speeds[disk] < RESTING_SPEED and disk not in touched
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
        within = toy.play + SEATED if toy.kind == "pegs" else ON_PAD
        for peg, stack in self.stacks.items():
            if math.dist(centre[:2], toy.places[peg]) < within:
                level = stack.index(disk) if disk in stack else len(stack)
                height = toy.underside(level) + toy.disk_thickness / 2
                return peg if abs(centre[2] - height) < SEATED else None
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
        geoms, self._contacts = np.concatenate(self._contacts), []
        bodies = self._model.geom_bodyid[geoms[self._of_robot[geoms].any(axis=1)]]
        pairs = {(one, other) for one, other in np.sort(bodies, axis=1).tolist()}
        touched = {self._bodies.index(b) for pair in pairs for b in pair if b in self._bodies}
        if touched:
            offsets = centres - self.tool
            nearest = int(np.linalg.norm(offsets, axis=1).argmin())
            if math.hypot(*offsets[nearest, :2]) < BETWEEN_FINGERS:
                pairs -= {(finger, self._bodies[nearest]) for finger in self._fingers}
        for pair in sorted(pairs - self._touching):
            one, other = (self._model.body(body).name for body in pair)
            self.collisions.append(f"{one} touched {other} at {time:.2f} s")
        self._touching = pairs
        return touched
