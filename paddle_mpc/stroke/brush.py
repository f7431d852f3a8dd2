"""The impact law turned round: how the paddle must move across a ball to give it a spin.

A hit's impulse `J`, per unit of mass, changes the spin by `-(n x J) / (INERTIA_RATIO r)`. So the
spin about the paddle's normal `n` stays as it is, and only two parts of the spin can be asked for:
topspin and sidespin. The third, about the line of flight, follows from them.
"""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball.physics import (
    GRAVITY,
    INERTIA_RATIO,
    MAGNUS,
    RADIUS,
    ROLLING_SHARE,
    VX,
    VY,
    VZ,
    WX,
    WY,
    WZ,
)
from eyehand_core.compiled import njit
from eyehand_core.kinematics import Triple, cross, triple

# What stands for the spin of a flat hit in compiled code.
FLAT = np.empty(0)
# A face or an impulse that points less forward than this is taken to point that much.
LEAST_FORWARD_SHARE = 0.2
# A rough contact takes the lift to be this share of that at little spin.
ROUGH_LIFT_SHARE = 0.7


@njit(cache=True)
def spin_of_shot(ball: Array) -> tuple[float, float]:
    """Return a ball's topspin and sidespin: about the left of its heading, and about z."""
    heading = math.atan2(ball[VY], ball[VX])
    return math.cos(heading) * ball[WY] - math.sin(heading) * ball[WX], ball[WZ]


@njit(cache=True)
def spin_change(ball: Array, heading: float, spin: Array, across: Triple) -> Triple:
    """Return the change to this topspin and sidespin that is square to the unit vector `across`."""
    cosine = math.cos(heading)
    sine = math.sin(heading)
    wx, wy, wz = triple(ball, WX)
    x = -sine * spin[0] - wx
    y = cosine * spin[0] - wy
    z = spin[1] - wz
    forward = max(cosine * across[0] + sine * across[1], LEAST_FORWARD_SHARE)
    corkscrew = -(x * across[0] + y * across[1] + z * across[2]) / forward
    return x + corkscrew * cosine, y + corkscrew * sine, z


@njit(cache=True)
def brush_velocity(ball: Array, normal: Array, change: Triple, grip: float, radius: float) -> Array:
    """Return the paddle's velocity in its plane that changes the spin so, if the ball grips."""
    facing = triple(normal, 0)
    slip = cross(change, facing)
    rolling = cross(triple(ball, WX), facing)
    slip_per_spin = INERTIA_RATIO * radius / (ROLLING_SHARE * (1.0 + grip))
    along_normal = ball[VX] * facing[0] + ball[VY] * facing[1] + ball[VZ] * facing[2]
    velocity = np.empty(3)
    for axis in range(3):
        across = ball[VX + axis] - along_normal * facing[axis]
        velocity[axis] = across - radius * rolling[axis] - slip_per_spin * slip[axis]
    return velocity


@njit(cache=True)
def rough_brush(
    ball: Array, spin: Array, leaving: Triple, rubber: Array, coefficients: Array
) -> tuple[Array, Array]:
    """Return about the paddle's normal and velocity that send a ball off with a spin.

    `leaving` is the velocity that would take it to its target without the spin.
    """
    restitution, slope, friction, grip = rubber
    radius = coefficients[RADIUS]
    vx, vy, vz = leaving
    # The ball is thrown against the lift as `vz` throws it against gravity.
    lift = ROUGH_LIFT_SHARE * coefficients[MAGNUS] * max(vz, 0.0) / coefficients[GRAVITY]
    x = vx + lift * spin[1] * vy - ball[VX]
    y = vy - lift * spin[1] * vx - ball[VY]
    z = vz + lift * spin[0] * vx - ball[VZ]
    impulse = math.sqrt(x * x + y * y + z * z)
    along = (x / impulse, y / impulse, z / impulse)
    change = spin_change(ball, math.atan2(vy, vx), spin, along)
    # The normal leans from the impulse, by no more than the angle of friction.
    aside = cross(change, along)
    size = math.sqrt(aside[0] ** 2 + aside[1] ** 2 + aside[2] ** 2) + 1e-9
    sine = min(INERTIA_RATIO * radius * size / impulse, friction / math.hypot(1.0, friction))
    cosine = math.sqrt(1.0 - sine * sine)
    normal = np.empty(3)
    for axis in range(3):
        normal[axis] = cosine * along[axis] + sine * aside[axis] / size
    approach = cosine * impulse / (1.0 + restitution - slope * impulse / 2)
    speed = approach + ball[VX] * normal[0] + ball[VY] * normal[1] + ball[VZ] * normal[2]
    velocity = brush_velocity(ball, normal, change, grip, radius)
    for axis in range(3):
        velocity[axis] += speed * normal[axis]
    return normal, velocity
