"""A ball's flight and impacts, as small compiled functions that other compiled code can call.

A *state* is nine numbers: position (m), velocity (m/s) and spin (rad/s), in a frame with z up.
`coefficients` is `BallModel.coefficients`, whose entries the constants below name.
"""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.compiled import njit

# The entries of a state.
X, Y, Z, VX, VY, VZ, WX, WY, WZ = range(9)
STATE_SIZE = 9

# The entries of `coefficients`. `BallModel` gives their meanings and units.
GRAVITY = 0
RADIUS = 1
DRAG = 2
MAGNUS = 3
MAGNUS_FADE = 4
SPIN_DECAY = 5
TABLE_RESTITUTION = 6
TABLE_RESTITUTION_SLOPE = 7
TABLE_FRICTION = 8
TABLE_GRIP = 9
TABLE_HEIGHT = 10
TABLE_HALF_LENGTH = 11
TABLE_HALF_WIDTH = 12
LIFT_SATURATION = 13
SPIN_DRAG = 14
AIR_CURVES = 15  # and all that follow, if the model has them: lift's factors and then drag's

# The grid of those factors has a row for each speed, and a column for each spin ratio from zero on.
# The spin ratio is the speed of the ball's surface over that of its flight.
SLOWEST_CURVE_M_S = 4.0
CURVE_SPEED_STEP_M_S = 3.0
CURVE_SPEEDS = 3
CURVE_RATIO_STEP = 0.1
CURVE_RATIOS = 15
CURVE_SIZE = CURVE_SPEEDS * CURVE_RATIOS

NO_TABLE = -1.0  # a half length that no point lies within
NO_BOUNCE = -1.0  # in place of the time of a bounce

# A thin shell: the moment of inertia is 2/3 m r^2, and rolling takes 2/5 of the slip from the
# ball's velocity.
INERTIA_RATIO = 2.0 / 3.0
ROLLING_SHARE = INERTIA_RATIO / (1.0 + INERTIA_RATIO)

# The drag coefficient of a table-tennis ball at three speeds (m/s), constant outside them.
SLOW_SPEED = 2.5
SLOW_DRAG = 0.55
MEDIUM_SPEED = 7.5
MEDIUM_DRAG = 0.49
FAST_SPEED = 12.5
FAST_DRAG = 0.47

# Spin wears the Magnus coefficient down to no less than this share.
MAGNUS_FLOOR = 0.09 / 0.37

# A ball that meets the table slower than this (m/s) stays on it.
RESTING_SPEED = 0.05


@njit(cache=True, inline="always")
def other_axes(axis: int) -> tuple[int, int]:
    """The next two axes in turn: `(a x b)[axis] = a[second] b[third] - a[third] b[second]`."""
    return (axis + 1) % 3, (axis + 2) % 3


@njit(cache=True)
def drag_factor(speed: float) -> float:
    """Drag at `speed` as a share of the drag at `MEDIUM_SPEED`."""
    if speed < MEDIUM_SPEED:
        share = min(1.0, (MEDIUM_SPEED - speed) / (MEDIUM_SPEED - SLOW_SPEED))
        return 1.0 + share * (SLOW_DRAG / MEDIUM_DRAG - 1.0)
    share = min(1.0, (speed - MEDIUM_SPEED) / (FAST_SPEED - MEDIUM_SPEED))
    return 1.0 + share * (FAST_DRAG / MEDIUM_DRAG - 1.0)


@njit(cache=True, inline="always")
def _air_factors(speed: float, spin_ratio: float, coefficients: Array) -> tuple[float, float]:
    """The factors on lift and on drag: bilinear on the curves' grid, and constant beyond it."""
    row = (speed - SLOWEST_CURVE_M_S) / CURVE_SPEED_STEP_M_S
    column = spin_ratio / CURVE_RATIO_STEP
    lift = 0.0
    drag = 0.0
    if not math.isfinite(row + column):  # NaN is no index.
        return lift, drag
    row = min(max(row, 0.0), CURVE_SPEEDS - 1.0)
    column = min(column, CURVE_RATIOS - 1.0)
    first_row = min(int(row), CURVE_SPEEDS - 2)
    first_column = min(int(column), CURVE_RATIOS - 2)
    for near_row in range(first_row, first_row + 2):
        for near_column in range(first_column, first_column + 2):
            weight = (1.0 - abs(row - near_row)) * (1.0 - abs(column - near_column))
            entry = AIR_CURVES + CURVE_RATIOS * near_row + near_column
            lift += weight * coefficients[entry]
            drag += weight * coefficients[entry + CURVE_SIZE]
    return lift, drag


@njit(cache=True)
def acceleration(
    vx: float, vy: float, vz: float, wx: float, wy: float, wz: float, coefficients: Array
) -> tuple[float, float, float]:
    """Gravity, drag and lift (m/s^2) at velocity v and spin w: `g - kd |v| v + km (w x v)`."""
    speed = math.sqrt(vx * vx + vy * vy + vz * vz)
    spin = math.sqrt(wx * wx + wy * wy + wz * wz)
    surface_speed = coefficients[RADIUS] * spin
    drag = coefficients[DRAG] * drag_factor(speed) * speed
    drag += coefficients[DRAG] * coefficients[SPIN_DRAG] * surface_speed
    magnus = coefficients[MAGNUS] * max(MAGNUS_FLOOR, 1.0 - coefficients[MAGNUS_FADE] * spin)
    if coefficients[LIFT_SATURATION] > 0.0 and speed > 0.0:
        saturation = coefficients[LIFT_SATURATION] * surface_speed / speed
        magnus /= math.sqrt(1.0 + saturation * saturation)
    if len(coefficients) > AIR_CURVES and speed > 0.0:
        on_lift, on_drag = _air_factors(speed, surface_speed / speed, coefficients)
        magnus *= on_lift
        drag *= on_drag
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
    vx = state[VX]
    vy = state[VY]
    vz = state[VZ]
    half = 0.5 * duration
    fade = math.exp(-coefficients[SPIN_DECAY] * half)
    wx = fade * state[WX]
    wy = fade * state[WY]
    wz = fade * state[WZ]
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
    after = np.empty(STATE_SIZE)
    for axis in range(3):
        mean_velocity = state[VX + axis] + duration * (first[axis] + 2.0 * middle[axis]) / 6.0
        mean_acceleration = (first[axis] + 4.0 * middle[axis] + last[axis]) / 6.0
        after[axis] = state[axis] + duration * mean_velocity
        after[VX + axis] = state[VX + axis] + duration * mean_acceleration
        after[WX + axis] = state[WX + axis] * fade * fade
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
        approach -= (state[VX + axis] - surface_velocity[axis]) * normal[axis]
    if approach <= 0.0:
        return after
    rebound = (1.0 + max(0.0, restitution - restitution_slope * approach)) * approach

    slip = np.empty(3)
    for axis in range(3):
        second, third = other_axes(axis)
        rolling = state[WX + second] * normal[third] - state[WX + third] * normal[second]
        tangential = state[VX + axis] - surface_velocity[axis] + approach * normal[axis]
        slip[axis] = tangential - radius * rolling
    slip_speed = math.sqrt(slip[0] * slip[0] + slip[1] * slip[1] + slip[2] * slip[2])
    # The share of the slip that friction takes from the velocity: less if the ball slides on.
    share = ROLLING_SHARE * (1.0 + grip)
    if friction * rebound < share * slip_speed:
        share = friction * rebound / slip_speed

    for axis in range(3):
        second, third = other_axes(axis)
        turning = normal[second] * slip[third] - normal[third] * slip[second]
        after[VX + axis] += rebound * normal[axis] - share * slip[axis]
        after[WX + axis] += share * turning / (INERTIA_RATIO * radius)
    return after


@njit(cache=True)
def table_impact(state: Array, coefficients: Array) -> Array:
    """The state just after a bounce on the level table."""
    up = np.zeros(3)
    up[Z] = 1.0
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
    """When, in a free step from `state` to `after`, the ball meets the table; or `NO_BOUNCE`.

    A falling ball that is less than its radius too deep meets it at once.
    """
    level = coefficients[TABLE_HEIGHT] + coefficients[RADIUS]
    height = state[Z] - level
    if after[Z] >= level or after[VZ] >= 0.0 or height < -coefficients[RADIUS]:
        return NO_BOUNCE
    when = 0.0
    if height > 0.0 or state[VZ] > 0.0:
        downward_acceleration = (state[VZ] - after[VZ]) / duration
        squared_speed = state[VZ] * state[VZ] + 2.0 * downward_acceleration * height
        landing_speed = math.sqrt(max(0.0, squared_speed))
        if state[VZ] < 0.0:
            when = min(duration, 2.0 * height / (landing_speed - state[VZ]))
        else:
            when = min(duration, (landing_speed + state[VZ]) / downward_acceleration)
    if is_over_table(state[X] + when * state[VX], state[Y] + when * state[VY], coefficients):
        return when
    return NO_BOUNCE


@njit(cache=True)
def advance(state: Array, duration: float, coefficients: Array) -> tuple[Array, float]:
    """A forward `step` that can bounce: the state, and the bounce's time or `NO_BOUNCE`."""
    after = step(state, duration, coefficients)
    when = time_to_table(state, after, duration, coefficients)
    if when < 0.0:
        return after, NO_BOUNCE
    touching = step(state, when, coefficients)
    after = step(table_impact(touching, coefficients), duration - when, coefficients)
    level = coefficients[TABLE_HEIGHT] + coefficients[RADIUS]
    if after[Z] < level and after[VZ] < RESTING_SPEED:
        after[Z] = level
        after[VZ] = 0.0
        return after, NO_BOUNCE
    return after, when
