"""The true ball's flight and impacts.

This is deliberately separate from the controllers' ball model, so that a mistake in one cannot
cancel out in the other. A ball's state is an array of nine, which the functions change in place:
position (m), velocity (m/s) and spin (rad/s).
"""

import math
from typing import NamedTuple

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from eyehand_sim.conditions import COEFFICIENT_ERROR, RESTITUTION_ERROR
from eyehand_sim.draws import Draws

POSITION = slice(0, 3)
VELOCITY = slice(3, 6)
SPIN = slice(6, 9)
X, Y, Z, VX, VY, VZ, WX, WY, WZ = range(9)
STATE_SIZE = 9

RADIUS = 0.02  # m
BALL_MASS = 0.0027  # kg
GRAVITY = 9.81  # m/s^2
SPIN_FADE = 0.03  # the share of its spin that a flying ball loses in a second
# Air density * cross-section / (2 * mass).
DRAG_FACTOR_PER_M = 0.280
# Air density * volume / mass.
MAGNUS_FACTOR = 0.0149
# A thin shell's moment of inertia is 2/3 m r^2, from which these two follow.
ROLLING_IMPULSE_PER_SLIP = 0.4
SPIN_PER_IMPULSE = 1.5
# The drag coefficient of which the conditions' `drag` is a multiple.
CONSTANT_CD = 0.5


class Air(NamedTuple):
    """This seed's drag and lift, as factors on the published ones.

    With `constant_cd`, `drag` multiplies that coefficient, and not the one that falls with speed.
    """

    drag: float = 1.0
    magnus: float = 1.0
    constant_cd: float = 0.0

    @classmethod
    def drawn(cls, random: np.random.Generator, draws: Draws | None = None) -> "Air":
        """Draw the conditions' factors, or else ones within `COEFFICIENT_ERROR` of 1."""
        draws = draws or Draws()
        drag, magnus = (1 + random.uniform(-COEFFICIENT_ERROR, COEFFICIENT_ERROR, 2)).tolist()
        constant_cd = CONSTANT_CD if draws.conditions.drag else 0.0
        return cls(draws.value("drag", drag), draws.value("magnus", magnus), constant_cd)


class TrueSurface(NamedTuple):
    """How a surface returns the ball.

    Attributes:
        restitution: The normal coefficient of restitution of a very slow impact.
        softening: How much the restitution falls with the speed of approach, s/m.
        friction: The coefficient of sliding friction.
        grip: The tangential coefficient of restitution, of a ball that does not slide.
    """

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
    """Return the acceleration by drag and Magnus lift, m/s^2.

    The drag coefficient falls with speed and the lift coefficient with spin, piecewise linearly.
    """
    speed = math.sqrt(dot(velocity, velocity))
    cd = 0.55 - 0.012 * min(max(speed - 2.5, 0.0), 5.0) - 0.004 * min(max(speed - 7.5, 0.0), 5.0)
    if air.constant_cd:
        cd = air.constant_cd
    cm = max(0.09, 0.37 - 0.0008 * math.sqrt(dot(spin, spin)))
    lift = air.magnus * MAGNUS_FACTOR * cm
    drag = air.drag * DRAG_FACTOR_PER_M * cd * speed
    acceleration = cross(spin, velocity)
    for axis in range(3):
        acceleration[axis] = lift * acceleration[axis] - drag * velocity[axis]
    return acceleration


@njit(cache=True)
def fly(state: Array, duration: float, air: Air) -> None:
    """Integrate free flight over one short step (s), by the midpoint rule."""
    midpoint_velocity = air_acceleration(state[VELOCITY], state[SPIN], air)
    midpoint_velocity[Z] -= GRAVITY
    for axis in range(3):
        midpoint_velocity[axis] = state[VX + axis] + 0.5 * duration * midpoint_velocity[axis]
    acceleration = air_acceleration(midpoint_velocity, state[SPIN], air)
    acceleration[Z] -= GRAVITY
    for axis in range(3):
        state[X + axis] += duration * midpoint_velocity[axis]
        state[VX + axis] += duration * acceleration[axis]
        state[WX + axis] *= 1.0 - SPIN_FADE * duration


@njit(cache=True)
def rebound(state: Array, normal: Array, surface_velocity: Array, surface: TrueSurface) -> float:
    """Apply an impact's impulse and return the speed of approach, m/s.

    A ball that is not approaching the surface is left unchanged. Impulses are per unit of mass.
    """
    slip = cross(normal, state[SPIN])
    for axis in range(3):
        slip[axis] = state[VX + axis] - surface_velocity[axis] + RADIUS * slip[axis]
    approach = -dot(slip, normal)
    if approach <= 0.0:
        return approach
    for axis in range(3):
        slip[axis] += approach * normal[axis]
    restitution = max(surface.restitution - surface.softening * approach, 0.0)
    normal_impulse = (1 + restitution) * approach
    # The friction impulse, as a share of the slip: the ball slides throughout, or it grips.
    sliding = surface.friction * normal_impulse / max(math.sqrt(dot(slip, slip)), 1e-12)
    share = min(ROLLING_IMPULSE_PER_SLIP * (1 + surface.grip), sliding)
    torque_axis = cross(normal, slip)
    for axis in range(3):
        state[VX + axis] += normal_impulse * normal[axis] - share * slip[axis]
        state[WX + axis] += SPIN_PER_IMPULSE * share * torque_axis[axis] / RADIUS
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
        j = (i + 1) % 3
        k = (i + 2) % 3
        result[i] = first[j] * second[k] - first[k] * second[j]
    return result
