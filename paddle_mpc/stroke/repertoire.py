"""A posture for each face of the paddle at each point of a grid, found once at start-up.

It tells at a glance which points of a ball's path are in reach and at what cost, and starts the
inverse kinematics so near the answer that a step or two suffice.
"""

import heapq

import numpy as np

from eyehand_core.arrays import Array
from paddle_mpc.stroke.arm import PlayingArm

FOREHAND, BACKHAND = 1.0, -1.0
FACES = (FOREHAND, BACKHAND)
CELL = 0.08
# The grid's extent behind, right of and below the paddle at home, and its cells along each axis.
BEHIND = np.array([0.56, 1.2, 0.4])
SHAPE = (14, 31, 12)
# A typical hit faces a point this far ahead of the root link, tilted up by this much.
AHEAD, TILT = 3.0, 0.15
STEPS = 6

Cell = tuple[int, ...]


class Repertoire:
    """Spreads outward from the cheapest posture of each face, so that neighbours are alike."""

    def __init__(self, arm: PlayingArm) -> None:
        self._arm = arm
        home = arm.chain.locate(arm.chain.home)[0][:3, 3]
        self._origin = home - BEHIND
        self._postures = np.full((len(FACES), *SHAPE, len(arm.chain.home)), np.nan)
        centre = np.rint(BEHIND / CELL).astype(int)
        for face, postures in zip(FACES, self._postures, strict=True):
            # The forehand begins on the paddle's side of the body, and the backhand across it.
            aside = round(face * np.copysign(3, home[1]))
            self._spread(face, postures, tuple(centre + np.array([1, aside, 0])))

    def postures(self, points: Array) -> Array:
        """Return (face, point, joint) postures for points in the root frame; NaN out of reach."""
        cells = np.rint((points - self._origin) / CELL).astype(int)
        x, y, z = np.minimum(np.maximum(cells, 0), np.subtract(SHAPE, 1)).T
        return self._postures[:, x, y, z]

    def _spread(self, face: float, postures: Array, first: Cell) -> None:
        arm, tried = self._arm, {first}
        seed = arm.cheapest_posture(*self._goal(face, first), None)
        frontier = [] if seed is None else [(0.0, first, seed)]
        while frontier:
            _, cell, posture = heapq.heappop(frontier)
            postures[cell] = posture
            for neighbour in [other for other in _neighbours(cell) if other not in tried]:
                tried.add(neighbour)
                found = arm.posture(posture, *self._goal(face, neighbour), None, STEPS)
                if found is not None:
                    heapq.heappush(frontier, (arm.cost(found), neighbour, found))

    def _goal(self, face: float, cell: Cell) -> tuple[Array, Array]:
        point = self._origin + CELL * np.array(cell)
        normal = np.array([1.0, -point[1] / AHEAD, TILT])
        return point, face * normal / np.linalg.norm(normal)


def _neighbours(cell: Cell) -> list[Cell]:
    """Return the cells next to this one, but for the grid's rim, which stands for all beyond."""
    return [
        (*cell[:axis], cell[axis] + step, *cell[axis + 1 :])
        for axis in range(3)
        for step in (-1, 1)
        if 0 < cell[axis] + step < SHAPE[axis] - 1
    ]
