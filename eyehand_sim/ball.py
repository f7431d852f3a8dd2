"""The true ball's flight and impacts.

This is deliberately separate from the controllers' ball model, so that a mistake in one cannot
cancel out in the other. A ball's state is an array of nine, which the functions change in place:
position (m), velocity (m/s) and spin (rad/s).
"""

import math
from typing import NamedTuple

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.compiled import in_place, njit
from eyehand_sim.conditions import COEFFICIENT_ERROR, RESTITUTION_ERROR
from eyehand_sim.draws import Draws

Vector = tuple[float, float, float]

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


@in_place()
def _by_air(velocity: Vector, spin: Vector, air: Air) -> Vector:
    speed = math.sqrt(dot(velocity, velocity))
    cd = 0.55 - 0.012 * min(max(speed - 2.5, 0.0), 5.0) - 0.004 * min(max(speed - 7.5, 0.0), 5.0)
    if air.constant_cd:
        cd = air.constant_cd
    cm = max(0.09, 0.37 - 0.0008 * math.sqrt(dot(spin, spin)))
    lift = air.magnus * MAGNUS_FACTOR * cm
    drag = air.drag * DRAG_FACTOR_PER_M * cd * speed
    x, y, z = crossed(spin, velocity)
    vx, vy, vz = velocity
    return lift * x - drag * vx, lift * y - drag * vy, lift * z - drag * vz


@njit(cache=True)
def air_acceleration(velocity: Array, spin: Array, air: Air) -> Array:
    """Return the acceleration by drag and Magnus lift, m/s^2.

    The drag coefficient falls with speed and the lift coefficient with spin, piecewise linearly.
    """
    return np.array(_by_air(vector_at(velocity, 0), vector_at(spin, 0), air))


@in_place()
def fly(state: Array, duration: float, air: Air) -> None:
    """Integrate free flight over one short step (s), by the midpoint rule."""
    spin = vector_at(state, WX)
    vx, vy, vz = vector_at(state, VX)
    x, y, z = _by_air((vx, vy, vz), spin, air)
    half = 0.5 * duration
    midpoint_velocity = vx + half * x, vy + half * y, vz + half * (z - GRAVITY)
    x, y, z = _by_air(midpoint_velocity, spin, air)
    for axis, acceleration in enumerate((x, y, z - GRAVITY)):
        state[X + axis] += duration * midpoint_velocity[axis]
        state[VX + axis] += duration * acceleration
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


@in_place()
def vector_at(values: Array, first: int) -> Vector:
    """Return three values from `first` on."""
    return values[first], values[first + 1], values[first + 2]


@in_place()
def dot(first: Array | Vector, second: Array | Vector) -> float:
    """Return the scalar product of two 3-vectors."""
    return first[0] * second[0] + first[1] * second[1] + first[2] * second[2]


@in_place()
def crossed(first: Array | Vector, second: Array | Vector) -> Vector:
    """Return the vector product of two 3-vectors."""
    return (
        first[1] * second[2] - first[2] * second[1],
        first[2] * second[0] - first[0] * second[2],
        first[0] * second[1] - first[1] * second[0],
    )


@njit(cache=True)
def cross(first: Array, second: Array) -> Array:
    """Return `crossed` as an array."""
    return np.array(crossed(first, second))
