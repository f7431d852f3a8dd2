"""A posture for each face of the paddle at each point of a grid, found once and kept on disk.

It tells at a glance which points of a ball's path are in reach and at what cost, and starts the
inverse kinematics so near the answer that a step or two suffice.
"""

import hashlib
import heapq
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy.ndimage import distance_transform_edt, map_coordinates

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write
from eyehand_core.registration import invert, transform_points
from paddle_mpc.stroke.arm import STEPS_FROM_AFAR, PlayingArm

# The sign of the paddle's z along the normal of the face that hits.
FOREHAND = 1.0
BACKHAND = -1.0
FACES = (FOREHAND, BACKHAND)
# The side of a cell of the grid.
CELL_M = 0.08
# The grid's extent behind, right of and below the paddle at home.
BEHIND_M = np.array([0.56, 1.2, 0.4])
# Its cells along x, y and z.
SHAPE = (18, 31, 12)
# A typical hit faces a point on the table's centre line, this far ahead,
AHEAD_M = 3.0
# and is tilted up at this slope.
TILT = 0.15
# Each face is first solved one cell ahead of the paddle at home, and this many aside.
FIRST_CELLS_ASIDE = 3
# A face that is within this cosine of forward at home starts from there instead.
FACING_FORWARD = 0.9
# Steps of inverse kinematics from one cell's posture to its neighbour's.
STEPS = 6

Cell = tuple[int, ...]


class Repertoire:
    """Spreads outward from the cheapest posture of each face, so that neighbours are alike."""

    def __init__(self, arm: PlayingArm, root_to_world: Array | None = None) -> None:
        """Lay the grid along the axes of `world`, for a root link that is meant to be there."""
        self._arm = arm
        self._root_to_world = np.eye(4) if root_to_world is None else root_to_world
        self._world_to_root = invert(self._root_to_world)
        self._at_home = self._root_to_world @ arm.chain.locate(arm.chain.home)[0]
        self._origin = self._at_home[:3, 3] - BEHIND_M
        shape = (len(FACES), *SHAPE, len(arm.chain.home))
        path = self._cache_file()
        try:
            self._postures: Array = np.fromfile(path).reshape(shape)
        except (OSError, ValueError):
            self._postures = np.full(shape, np.nan)
            for face, postures in zip(FACES, self._postures, strict=True):
                self._spread(face, postures)
            with suppress(OSError, InputError):
                path.parent.mkdir(parents=True, exist_ok=True)
                with atomic_write(path) as draft:
                    self._postures.tofile(draft)

    def postures(self, points: Array) -> Array:
        """Return (face, point, joint) postures for points in the root frame; NaN out of reach."""
        cells = np.rint(self._in_cells(points)).astype(int)
        x, y, z = np.minimum(np.maximum(cells, 0), np.subtract(SHAPE, 1)).T
        return self._postures[:, x, y, z]

    def depths(self, points: Array) -> Array:
        """Return how far within reach points in the root frame lie, in m; negative beyond it."""
        return np.asarray(
            map_coordinates(self._depths, self._in_cells(points).T, order=1, mode="nearest")
        )

    @cached_property
    def _depths(self) -> Array:
        reached = ~np.isnan(self._postures[..., 0]).all(axis=0)
        return np.asarray(
            CELL_M * (distance_transform_edt(reached) - distance_transform_edt(~reached))
        )

    def _in_cells(self, points: Array) -> Array:
        return (transform_points(self._root_to_world, points) - self._origin) / CELL_M

    def _cache_file(self) -> Path:
        """Return a name that changes with the arm and with the code that finds its postures."""
        arm = self._arm
        arrays = [self._root_to_world, arm.chain.link_at_zero, arm.chain.home, arm.metric]
        arrays += [arm.limits.lower, arm.limits.upper]
        digest = hashlib.sha256()
        for array in (*arrays, *arm.clearance.arrays):
            digest.update(array.tobytes())
        for module in ("arm", "chain", "clearance", "programs", "repertoire"):
            digest.update(Path(__file__).with_stem(module).read_bytes())
        cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache").expanduser()
        return cache / "eyehand" / "repertoires" / digest.hexdigest()

    def _first(self, face: float) -> tuple[Cell, Array | None]:
        """Return the cell from which a face spreads, and its posture."""
        arm = self._arm
        centre = np.rint(BEHIND_M / CELL_M).astype(int)
        if face * self._at_home[0, 2] > FACING_FORWARD:
            cell = tuple(centre)
            return cell, arm.posture(arm.chain.home, *self._goal(face, cell), None, STEPS_FROM_AFAR)
        # The forehand begins on the paddle's side of the body, and the backhand across it.
        side = self._at_home[1, 3] - self._root_to_world[1, 3]
        cell = tuple(centre + np.array([1, round(face * np.copysign(FIRST_CELLS_ASIDE, side)), 0]))
        return cell, arm.cheapest_posture(*self._goal(face, cell), None)

    def _spread(self, face: float, postures: Array) -> None:
        """Fill one face's postures, always going on from the cheapest so far."""
        arm = self._arm
        first, seed = self._first(face)
        tried = {first}
        frontier = [] if seed is None else [(0.0, first, seed)]
        while frontier:
            _, cell, posture = heapq.heappop(frontier)
            postures[cell] = posture
            for neighbour in _neighbours(cell):
                if neighbour in tried:
                    continue
                tried.add(neighbour)
                found = arm.posture(posture, *self._goal(face, neighbour), None, STEPS)
                if found is not None:
                    heapq.heappush(frontier, (arm.cost(found), neighbour, found))

    def _goal(self, face: float, cell: Cell) -> tuple[Array, Array]:
        """Return the paddle's position and z axis in the root frame, for a cell's typical hit."""
        point = self._origin + CELL_M * np.array(cell)
        normal = np.array([1.0, -point[1] / AHEAD_M, TILT])
        facing = self._world_to_root[:3, :3] @ normal * face / np.linalg.norm(normal)
        return transform_points(self._world_to_root, point), facing


def _neighbours(cell: Cell) -> list[Cell]:
    """Return the cells next to this one. The grid's rim stays empty, and stands for all beyond."""
    return [
        (*cell[:axis], index, *cell[axis + 1 :])
        for axis in range(3)
        for index in (cell[axis] - 1, cell[axis] + 1)
        if 0 < index < SHAPE[axis] - 1
    ]
