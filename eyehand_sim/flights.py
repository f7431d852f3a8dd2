"""True flights over a bare table, for trying trackers and predictors without a robot."""

from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from eyehand_sim.ball import RADIUS, STATE_SIZE, VZ, Air, TrueSurface, Z, fly, rebound

STEP_S = 0.0005
STANDARD_AIR = Air()
STANDARD_TABLE = TrueSurface(restitution=0.98, softening=0.02, friction=0.25, grip=0.0)
TABLE_HEIGHT_M = 0.76
# The standard deviation of the table's normal from one bounce to the next.
NORMAL_SCATTER_RAD = np.radians(0.2)
# Normals are drawn for this many bounces, and then reused.
MOST_BOUNCES = 32


@dataclass(frozen=True)
class Venue:
    """The air, and a table without edges."""

    air: Air = STANDARD_AIR
    table: TrueSurface = STANDARD_TABLE
    height: float = TABLE_HEIGHT_M

    @classmethod
    def drawn(cls, random: np.random.Generator) -> "Venue":
        """Return a venue whose coefficients are off as the standard conditions say."""
        return cls(Air.drawn(random), STANDARD_TABLE.drawn(random))

    def flight(self, start: Array, times: Array, random: np.random.Generator) -> Array:
        """Return the states (n, 9) at increasing `times`, of a ball in `start` at time zero."""
        normals = np.ones((MOST_BOUNCES, 3))
        normals[:, :2] = random.normal(0.0, NORMAL_SCATTER_RAD, (MOST_BOUNCES, 2))
        normals /= np.linalg.norm(normals, axis=1, keepdims=True)
        states = np.empty((len(times), STATE_SIZE))
        state = np.array(start, dtype=float)
        _fly(state, times, self.air, self.table, self.height + RADIUS, normals, states)
        return states


@njit(cache=True)
def _fly(
    state: Array,
    times: Array,
    air: Air,
    table: TrueSurface,
    contact_height: float,
    normals: Array,
    states: Array,
) -> None:
    """Fill `states`. A step that would pass through the table is cut short at the contact."""
    now = 0.0
    bounces = 0
    for sample in range(len(times)):
        while now < times[sample] - 1e-12:
            duration = min(STEP_S, times[sample] - now)
            next_height = state[Z] + duration * state[VZ]
            lands = state[VZ] < 0.0 and next_height <= contact_height < state[Z] + RADIUS
            if lands:
                duration = max(0.0, (contact_height - state[Z]) / state[VZ])
            fly(state, duration, air)
            now += duration
            if lands:
                rebound(state, normals[bounces % len(normals)], np.zeros(3), table)
                state[VZ] = max(state[VZ], 0.0)
                bounces += 1
        for index in range(STATE_SIZE):
            states[sample, index] = state[index]
