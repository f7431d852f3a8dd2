"""A ball's flight and impacts, as small compiled functions that other compiled code can call.

A *state* is nine numbers: position (m), velocity (m/s) and spin (rad/s), in a frame with z up.
`coefficients` is `BallModel.coefficients`, whose entries the constants below name.
"""

import math

import numpy as np
from numba import njit

from eyehand_core.arrays import Array

(
    GRAVITY,
    RADIUS,
    DRAG,
    MAGNUS,
    MAGNUS_FADE,
    SPIN_DECAY,
    TABLE_RESTITUTION,
    TABLE_RESTITUTION_SLOPE,
    TABLE_FRICTION,
    TABLE_GRIP,
    TABLE_HEIGHT,
    TABLE_HALF_LENGTH,
    TABLE_HALF_WIDTH,
) = range(13)

# A thin shell: the moment of inertia is 2/3 m r^2, and rolling takes 2/5 of the slip from the
# ball's velocity.
INERTIA_RATIO = 2.0 / 3.0
ROLLING_SHARE = INERTIA_RATIO / (1.0 + INERTIA_RATIO)

# The drag coefficient of a table-tennis ball at three speeds (m/s), constant outside them.
SLOW_SPEED, MEDIUM_SPEED, FAST_SPEED = 2.5, 7.5, 12.5
SLOW_DRAG, MEDIUM_DRAG, FAST_DRAG = 0.55, 0.49, 0.47

# Spin wears the Magnus coefficient down to no less than this share.
MAGNUS_FLOOR = 0.09 / 0.37

# A ball that meets the table slower than this (m/s) stays on it.
RESTING_SPEED = 0.05


@njit(cache=True)
def drag_factor(speed: float) -> float:
    """Drag at `speed` as a share of the drag at `MEDIUM_SPEED`."""
    if speed < MEDIUM_SPEED:
        share = min(1.0, (MEDIUM_SPEED - speed) / (MEDIUM_SPEED - SLOW_SPEED))
        return 1.0 + share * (SLOW_DRAG / MEDIUM_DRAG - 1.0)
    share = min(1.0, (speed - MEDIUM_SPEED) / (FAST_SPEED - MEDIUM_SPEED))
    return 1.0 + share * (FAST_DRAG / MEDIUM_DRAG - 1.0)


@njit(cache=True)
def acceleration(
    vx: float, vy: float, vz: float, wx: float, wy: float, wz: float, coefficients: Array
) -> tuple[float, float, float]:
    """Gravity, drag and lift (m/s^2) at velocity v and spin w: `g - kd |v| v + km (w x v)`."""
    speed = math.sqrt(vx * vx + vy * vy + vz * vz)
    spin = math.sqrt(wx * wx + wy * wy + wz * wz)
    drag = coefficients[DRAG] * drag_factor(speed) * speed
    magnus = coefficients[MAGNUS] * max(MAGNUS_FLOOR, 1.0 - coefficients[MAGNUS_FADE] * spin)
    return (
        magnus * (wy * vz - wz * vy) - drag * vx,
        magnus * (wz * vx - wx * vz) - drag * vy,
        magnus * (wx * vy - wy * vx) - drag * vz - coefficients[GRAVITY],
    )


@njit(cache=True)
def step(state: Array, duration: float, coefficients: Array) -> Array:
    """The state after `duration` seconds of free flight, which may be negative.

    One third-order Runge-Kutta step: steps of 20 ms err by under 0.1 mm in a second's flight.
    """
    vx, vy, vz = state[3], state[4], state[5]
    half = 0.5 * duration
    fade = math.exp(-coefficients[SPIN_DECAY] * half)
    wx, wy, wz = fade * state[6], fade * state[7], fade * state[8]
    first = acceleration(vx, vy, vz, wx, wy, wz, coefficients)
    middle = acceleration(
        vx + half * first[0], vy + half * first[1], vz + half * first[2], wx, wy, wz, coefficients
    )
    last = acceleration(
        vx + duration * (2.0 * middle[0] - first[0]),
        vy + duration * (2.0 * middle[1] - first[1]),
        vz + duration * (2.0 * middle[2] - first[2]),
        wx,
        wy,
        wz,
        coefficients,
    )
    after = np.empty(9)
    for axis in range(3):
        mean_velocity = state[3 + axis] + duration * (first[axis] + 2.0 * middle[axis]) / 6.0
        mean_acceleration = (first[axis] + 4.0 * middle[axis] + last[axis]) / 6.0
        after[axis] = state[axis] + duration * mean_velocity
        after[3 + axis] = state[3 + axis] + duration * mean_acceleration
        after[6 + axis] = state[6 + axis] * fade * fade
    return after


@njit(cache=True)
def impact(
    state: Array,
    normal: Array,
    surface_velocity: Array,
    restitution: float,
    restitution_slope: float,
    friction: float,
    grip: float,
    radius: float,
) -> Array:
    """The state just after the ball meets a moving surface; unchanged if they are parting.

    The ball slides throughout or ends up rolling, whichever takes the smaller impulse.

    Args:
        state: The ball at the instant of contact.
        normal: The surface's unit normal, towards the ball.
        surface_velocity: Of the surface's point of contact, in m/s.
        restitution: Normal restitution at zero approach speed.
        restitution_slope: Its loss for each m/s of approach speed.
        friction: Coulomb's coefficient.
        grip: Tangential restitution: 0 leaves the ball rolling, more reverses its slip.
        radius: The ball's, in m.
    """
    after = state.copy()
    approach = 0.0
    for axis in range(3):
        approach -= (state[3 + axis] - surface_velocity[axis]) * normal[axis]
    if approach <= 0.0:
        return after
    rebound = (1.0 + max(0.0, restitution - restitution_slope * approach)) * approach

    slip = np.empty(3)
    for axis in range(3):
        second, third = (axis + 1) % 3, (axis + 2) % 3
        rolling = state[6 + second] * normal[third] - state[6 + third] * normal[second]
        tangential = state[3 + axis] - surface_velocity[axis] + approach * normal[axis]
        slip[axis] = tangential - radius * rolling
    slip_speed = math.sqrt(slip[0] * slip[0] + slip[1] * slip[1] + slip[2] * slip[2])
    share = ROLLING_SHARE * (1.0 + grip)
    if friction * rebound < share * slip_speed:
        share = friction * rebound / slip_speed

    for axis in range(3):
        second, third = (axis + 1) % 3, (axis + 2) % 3
        turning = normal[second] * slip[third] - normal[third] * slip[second]
        after[3 + axis] += rebound * normal[axis] - share * slip[axis]
        after[6 + axis] += share * turning / (INERTIA_RATIO * radius)
    return after


@njit(cache=True)
def table_impact(state: Array, coefficients: Array) -> Array:
    """The state just after a bounce on the level table."""
    up = np.zeros(3)
    up[2] = 1.0
    return impact(
        state,
        up,
        np.zeros(3),
        coefficients[TABLE_RESTITUTION],
        coefficients[TABLE_RESTITUTION_SLOPE],
        coefficients[TABLE_FRICTION],
        coefficients[TABLE_GRIP],
        coefficients[RADIUS],
    )


@njit(cache=True)
def is_over_table(x: float, y: float, coefficients: Array) -> bool:
    """Whether a point lies over the table, which is centred on the frame's z axis."""
    return abs(x) <= coefficients[TABLE_HALF_LENGTH] and abs(y) <= coefficients[TABLE_HALF_WIDTH]


@njit(cache=True)
def time_to_table(state: Array, after: Array, duration: float, coefficients: Array) -> float:
    """When, in a free step from `state` to `after`, the ball meets the table; -1 if it does not.

    A falling ball that is less than its radius too deep meets it at once.
    """
    level = coefficients[TABLE_HEIGHT] + coefficients[RADIUS]
    height = state[2] - level
    if after[2] >= level or after[5] >= 0.0 or height < -coefficients[RADIUS]:
        return -1.0
    when = 0.0
    if height > 0.0 or state[5] > 0.0:
        fall = (state[5] - after[5]) / duration
        landing_speed = math.sqrt(max(0.0, state[5] * state[5] + 2.0 * fall * height))
        if state[5] < 0.0:
            when = min(duration, 2.0 * height / (landing_speed - state[5]))
        else:
            when = min(duration, (landing_speed + state[5]) / fall)
    if is_over_table(state[0] + when * state[3], state[1] + when * state[4], coefficients):
        return when
    return -1.0


@njit(cache=True)
def advance(state: Array, duration: float, coefficients: Array) -> tuple[Array, float]:
    """One forward `step` that bounces on the table: the state, and the bounce's time or -1."""
    after = step(state, duration, coefficients)
    when = time_to_table(state, after, duration, coefficients)
    if when < 0.0:
        return after, -1.0
    touching = step(state, when, coefficients)
    after = step(table_impact(touching, coefficients), duration - when, coefficients)
    level = coefficients[TABLE_HEIGHT] + coefficients[RADIUS]
    if after[2] < level and after[5] < RESTING_SPEED:
        after[2], after[5] = level, 0.0
        return after, -1.0
    return after, when
