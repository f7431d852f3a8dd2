"""A posture for each face of the paddle at each point of a grid, found once at start-up.

It tells at a glance which points of a ball's path are in reach and at what cost, and starts the
inverse kinematics so near the answer that a step or two suffice.
"""

import heapq

import numpy as np

from eyehand_core.arrays import Array
from paddle_mpc.stroke.arm import PlayingArm

# The sign of the paddle's z along the normal of the face that hits.
FOREHAND = 1.0
BACKHAND = -1.0
FACES = (FOREHAND, BACKHAND)
# The side of a cell of the grid.
CELL_M = 0.08
# The grid's extent behind, right of and below the paddle at home.
BEHIND_M = np.array([0.56, 1.2, 0.4])
# Its cells along x, y and z.
SHAPE = (14, 31, 12)
# A typical hit faces a point this far ahead of the root link,
AHEAD_M = 3.0
# and is tilted up at this slope.
TILT = 0.15
# Each face is first solved one cell ahead of the paddle at home, and this many aside.
FIRST_CELLS_ASIDE = 3
# Steps of inverse kinematics from one cell's posture to its neighbour's.
STEPS = 6

Cell = tuple[int, ...]


class Repertoire:
    """Spreads outward from the cheapest posture of each face, so that neighbours are alike."""

    def __init__(self, arm: PlayingArm) -> None:
        self._arm = arm
        home = arm.chain.locate(arm.chain.home)[0][:3, 3]
        self._origin = home - BEHIND_M
        self._postures = np.full((len(FACES), *SHAPE, len(arm.chain.home)), np.nan)
        centre = np.rint(BEHIND_M / CELL_M).astype(int)
        for face, postures in zip(FACES, self._postures, strict=True):
            # The forehand begins on the paddle's side of the body, and the backhand across it.
            aside = round(face * np.copysign(FIRST_CELLS_ASIDE, home[1]))
            self._spread(face, postures, tuple(centre + np.array([1, aside, 0])))

    def postures(self, points: Array) -> Array:
        """Return (face, point, joint) postures for points in the root frame; NaN out of reach."""
        cells = np.rint((points - self._origin) / CELL_M).astype(int)
        x, y, z = np.minimum(np.maximum(cells, 0), np.subtract(SHAPE, 1)).T
        return self._postures[:, x, y, z]

    def _spread(self, face: float, postures: Array, first: Cell) -> None:
        """Fill one face's postures, always going on from the cheapest so far."""
        arm = self._arm
        tried = {first}
        seed = arm.cheapest_posture(*self._goal(face, first), None)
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
        """Return the paddle's position and z axis for a typical hit in a cell."""
        point = self._origin + CELL_M * np.array(cell)
        normal = np.array([1.0, -point[1] / AHEAD_M, TILT])
        return point, face * normal / np.linalg.norm(normal)


def _neighbours(cell: Cell) -> list[Cell]:
    """Return the cells next to this one. The grid's rim stays empty, and stands for all beyond."""
    return [
        (*cell[:axis], index, *cell[axis + 1 :])
        for axis in range(3)
        for index in (cell[axis] - 1, cell[axis] + 1)
        if 0 < index < SHAPE[axis] - 1
    ]
