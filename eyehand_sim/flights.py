"""True flights over a bare table, for trying trackers and predictors without a robot."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from eyehand_core.arrays import Array
from eyehand_sim.ball import RADIUS, Air, TrueSurface, fly, rebound

STEP = 0.0005  # s
STANDARD_AIR = Air()
STANDARD_TABLE = TrueSurface(restitution=0.98, softening=0.02, friction=0.25, grip=0.0)
TABLE_HEIGHT = 0.76
NORMAL_SCATTER = np.radians(0.2)
MOST_BOUNCES = 32


@dataclass(frozen=True)
class Venue:
    """The air, and a table without edges."""

    air: Air = STANDARD_AIR
    table: TrueSurface = STANDARD_TABLE
    height: float = TABLE_HEIGHT

    @classmethod
    def drawn(cls, random: np.random.Generator) -> "Venue":
        """Return a venue whose coefficients are off as the standard conditions say."""
        return cls(Air.drawn(random), STANDARD_TABLE.drawn(random))

    def flight(self, start: Array, times: Array, random: np.random.Generator) -> Array:
        """Return the states (n, 9) at increasing `times`, of a ball in `start` at time zero."""
        normals = np.ones((MOST_BOUNCES, 3))
        normals[:, :2] = random.normal(0.0, NORMAL_SCATTER, (MOST_BOUNCES, 2))
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        states = np.empty((len(times), 9))
        state = np.array(start, dtype=float)
        _fly(state, times, self.air, self.table, self.height + RADIUS, normals, states)
        return states


@njit(cache=True)
def _fly(
    state: Array,
    times: Array,
    air: Air,
    table: TrueSurface,
    level: float,
    normals: Array,
    out: Array,
) -> None:
    now, bounces = 0.0, 0
    for sample in range(len(times)):
        while now < times[sample] - 1e-12:
            duration = min(STEP, times[sample] - now)
            lands = state[5] < 0.0 and state[2] + duration * state[5] <= level < state[2] + RADIUS
            if lands:
                duration = max(0.0, (level - state[2]) / state[5])
            fly(state, duration, air)
            now += duration
            if lands:
                rebound(state, normals[bounces % len(normals)], np.zeros(3), table)
                state[5] = max(state[5], 0.0)
                bounces += 1
        for index in range(9):
            out[sample, index] = state[index]
