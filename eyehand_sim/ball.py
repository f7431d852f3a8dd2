"""The true ball's flight and impacts, written apart from the controllers' model on purpose.

A state is nine numbers, changed in place: position (m), velocity (m/s) and spin (rad/s).
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from eyehand_core.arrays import Array

RADIUS = 0.02
BALL_MASS = 0.0027
GRAVITY = 9.81
SPIN_FADE = 0.03
COEFFICIENT_ERROR = 0.1
RESTITUTION_ERROR = 0.02


class Air(NamedTuple):
    """This seed's drag and lift, as factors on the published ones."""

    drag: float = 1.0
    magnus: float = 1.0

    @classmethod
    def drawn(cls, random: np.random.Generator) -> "Air":
        """Return air that is off by up to 10%."""
        return cls(*(1 + random.uniform(-COEFFICIENT_ERROR, COEFFICIENT_ERROR, 2)).tolist())


class TrueSurface(NamedTuple):
    """Restitution is `restitution - softening * approach speed`; `grip` is the tangential one."""

    restitution: float
    softening: float
    friction: float
    grip: float

    def drawn(self, random: np.random.Generator, error: float = RESTITUTION_ERROR) -> "TrueSurface":
        """Return this surface with its restitution off by up to `error`, and friction by 10%."""
        return self._replace(
            restitution=self.restitution + random.uniform(-error, error),
            friction=self.friction * (1 + random.uniform(-COEFFICIENT_ERROR, COEFFICIENT_ERROR)),
        )


@njit(cache=True)
def air_acceleration(velocity: Array, spin: Array, air: Air) -> Array:
    """Return drag and lift in m/s^2: `-0.280 Cd |v| v + 0.0149 Cm (w x v)`."""
    speed = math.sqrt(dot(velocity, velocity))
    cd = 0.55 - 0.012 * min(max(speed - 2.5, 0.0), 5.0) - 0.004 * min(max(speed - 7.5, 0.0), 5.0)
    cm = max(0.09, 0.37 - 0.0008 * math.sqrt(dot(spin, spin)))
    result = cross(spin, velocity)
    for i in range(3):
        result[i] = (
            air.magnus * 0.0149 * cm * result[i] - air.drag * 0.280 * cd * speed * velocity[i]
        )
    return result


@njit(cache=True)
def fly(state: Array, duration: float, air: Air) -> None:
    """Move on through the air for a millisecond or less, by the midpoint rule."""
    halfway = air_acceleration(state[3:6], state[6:], air)
    halfway[2] -= GRAVITY
    for i in range(3):
        halfway[i] = state[3 + i] + 0.5 * duration * halfway[i]
    acceleration = air_acceleration(halfway, state[6:], air)
    acceleration[2] -= GRAVITY
    for i in range(3):
        state[i] += duration * halfway[i]
        state[3 + i] += duration * acceleration[i]
        state[6 + i] *= 1.0 - SPIN_FADE * duration


@njit(cache=True)
def rebound(state: Array, normal: Array, surface_velocity: Array, surface: TrueSurface) -> float:
    """Apply an impact's impulse, and return the approach speed; none if that is not positive."""
    slip = cross(normal, state[6:])
    for i in range(3):
        slip[i] = state[3 + i] - surface_velocity[i] + RADIUS * slip[i]
    approach = -dot(slip, normal)
    if approach <= 0.0:
        return approach
    for i in range(3):
        slip[i] += approach * normal[i]
    kick = (1 + max(surface.restitution - surface.softening * approach, 0.0)) * approach
    sliding = surface.friction * kick / max(math.sqrt(dot(slip, slip)), 1e-12)
    share = min(0.4 * (1 + surface.grip), sliding)
    twist = cross(normal, slip)
    for i in range(3):
        state[3 + i] += kick * normal[i] - share * slip[i]
        state[6 + i] += 1.5 * share * twist[i] / RADIUS
    return approach


@njit(cache=True)
def dot(first: Array, second: Array) -> float:
    """Return the scalar product of two 3-vectors."""
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


@njit(cache=True)
def cross(first: Array, second: Array) -> Array:
    """Return the vector product of two 3-vectors."""
    result = np.empty(3)
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        result[i] = first[j] * second[k] - first[k] * second[j]
    return result
