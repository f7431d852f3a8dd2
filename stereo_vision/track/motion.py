"""Carries a Gaussian belief about a ball forward in time, through bounces on the table.

A belief's vector is the ball's state (9), the coefficients that are learned in play (5), and then
six mounting errors for each sensor. The functions here change `mean` and `covariance` in place.
"""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import physics
from eyehand_core.ball.model import LEARNED
from eyehand_core.ball.physics import VX, VY, VZ, WX, X, Y, Z
from eyehand_core.compiled import in_place, njit
from eyehand_core.kinematics import Triple, triple

# The entries of a belief's vector that follow the ball's state, in the order of `LEARNED`.
BALL_SIZE = physics.STATE_SIZE
DRAG_INDEX = BALL_SIZE
MAGNUS_INDEX = BALL_SIZE + 1
RESTITUTION_INDEX = BALL_SIZE + 2
FRICTION_INDEX = BALL_SIZE + 3
HEIGHT_INDEX = BALL_SIZE + 4
CORE_SIZE = BALL_SIZE + len(LEARNED)

# The entries of `noise`. The last three are shares of the speed of rebound.
VELOCITY_WALK = 0  # m/s in a second of flight
SPIN_WALK = 1  # rad/s in a second of flight
NORMAL_SCATTER = 2  # rad, of the table's normal
BOUNCE_NOISE = 3  # what a bounce adds along the table at random
FORWARD_BIAS = 4  # what it always adds forward
LEFT_BIAS = 5  # what it always adds to the left

# The rows of `drift`, which has a column for each entry of the vector.
PRIOR_MEAN = 0
PRIOR_VARIANCE = 1
FADING_RATE = 2  # 1/s

LONGEST_STEP_S = 0.0125
SLOWEST_BOUNCE_M_S = 0.2  # a slower ball is settling on the table
_FINITE_DIFFERENCE = 1e-6

# A bounce is linearised over the belief's own spread, which sees the kink between sliding and
# rolling. These bound the reach for each entry of the vector.
_WIDEST_PROBE = (
    *(0.003, 0.003, 0.003),  # position
    *(0.3, 0.3, 0.1),  # velocity
    *(80.0, 80.0, 80.0),  # spin
    *(0.0, 0.0, 0.05, 0.1, 0.003),  # drag, Magnus, restitution, friction, table height
)


@njit(cache=True)
def learned_coefficients(mean: Array, coefficients: Array) -> Array:
    """The model's `coefficients`, with the believed values of those that are learned."""
    learned = coefficients.copy()
    for index in range(len(LEARNED)):
        learned[LEARNED[index]] = mean[BALL_SIZE + index]
    return learned


@njit(cache=True, fastmath={"reassoc", "contract"})
def transform(covariance: Array, change: Array) -> None:
    """`P = F P F'`, where F is the identity plus `change` (9 x 14) in its top left corner."""
    size = len(covariance)
    rows = np.zeros((BALL_SIZE, size))
    for row in range(BALL_SIZE):
        for inner in range(CORE_SIZE):
            weight = change[row, inner] + (row == inner)
            if weight != 0.0:
                for column in range(size):
                    rows[row, column] += weight * covariance[inner, column]
    for row in range(BALL_SIZE):
        for column in range(row, size):
            value = rows[row, column]
            if column < BALL_SIZE:
                for inner in range(CORE_SIZE):
                    value += rows[row, inner] * change[column, inner]
            covariance[row, column] = value
            covariance[column, row] = value


@in_place()
def _acceleration_slopes(mean: Array, model: Array) -> tuple[Triple, ...]:
    """The acceleration's derivatives by all that it depends on: `mean[VX : MAGNUS_INDEX + 1]`."""
    vx, vy, vz = triple(mean, VX)
    wx, wy, wz = triple(mean, WX)
    step = _FINITE_DIFFERENCE
    base = physics.acceleration(vx, vy, vz, wx, wy, wz, model)
    model[physics.DRAG] += step
    with_more_drag = physics.acceleration(vx, vy, vz, wx, wy, wz, model)
    model[physics.DRAG] = mean[DRAG_INDEX]
    model[physics.MAGNUS] += step
    with_more_lift = physics.acceleration(vx, vy, vz, wx, wy, wz, model)
    model[physics.MAGNUS] = mean[MAGNUS_INDEX]
    return (
        _slope(physics.acceleration(vx + step, vy, vz, wx, wy, wz, model), base),
        _slope(physics.acceleration(vx, vy + step, vz, wx, wy, wz, model), base),
        _slope(physics.acceleration(vx, vy, vz + step, wx, wy, wz, model), base),
        _slope(physics.acceleration(vx, vy, vz, wx + step, wy, wz, model), base),
        _slope(physics.acceleration(vx, vy, vz, wx, wy + step, wz, model), base),
        _slope(physics.acceleration(vx, vy, vz, wx, wy, wz + step, model), base),
        _slope(with_more_drag, base),
        _slope(with_more_lift, base),
    )


@njit(cache=True, inline="always")
def _slope(moved: Triple, base: Triple) -> Triple:
    scale = 1.0 / _FINITE_DIFFERENCE
    return scale * (moved[0] - base[0]), scale * (moved[1] - base[1]), scale * (moved[2] - base[2])


@in_place(fastmath={"reassoc", "contract"})
def _fly_columns(
    errors: Array, count: int, slopes: tuple[Triple, ...], duration: float, spin_kept: float
) -> None:
    """Takes a matrix's first columns, each an error of the vector, through a short free flight."""
    for column in range(count):
        x = y = z = 0.0
        for entry in range(len(slopes)):
            error = duration * errors[VX + entry, column]
            x += slopes[entry][X] * error
            y += slopes[entry][Y] * error
            z += slopes[entry][Z] * error
        for axis, gained in enumerate((x, y, z)):
            errors[axis, column] += duration * (errors[VX + axis, column] + 0.5 * gained)
            errors[VX + axis, column] += gained
            errors[WX + axis, column] *= spin_kept


@in_place()
def _propagate_covariance(
    mean: Array, covariance: Array, duration: float, coefficients: Array, noise: Array
) -> None:
    """Takes the covariance through a short free flight from `mean`, with its learned model."""
    slopes = _acceleration_slopes(mean, coefficients)
    spin_kept = 1.0 - duration * coefficients[physics.SPIN_DECAY]
    _fly_columns(covariance, len(covariance), slopes, duration, spin_kept)
    _fly_columns(covariance.T, BALL_SIZE, slopes, duration, spin_kept)
    for row in range(BALL_SIZE):
        for column in range(row + 1, len(covariance)):
            covariance[column, row] = covariance[row, column]
    walk = noise[VELOCITY_WALK] * noise[VELOCITY_WALK] * duration
    for axis in range(3):
        covariance[axis, axis] += walk * duration * duration / 3.0
        covariance[axis, VX + axis] += walk * duration / 2.0
        covariance[VX + axis, axis] += walk * duration / 2.0
        covariance[VX + axis, VX + axis] += walk
        covariance[WX + axis, WX + axis] += noise[SPIN_WALK] * noise[SPIN_WALK] * duration


@njit(cache=True)
def rebound(mean: Array, tilt_x: float, tilt_y: float, coefficients: Array) -> Array:
    """The outgoing flight's state at the time of `mean`, which is falling and near the table.

    The table's normal leans by the two small tilts. Holding the time fixed makes this smooth in
    the ball's height, whichever side of the table it is on.
    """
    model = learned_coefficients(mean, coefficients)
    until_contact = (model[physics.TABLE_HEIGHT] + model[physics.RADIUS] - mean[Z]) / mean[VZ]
    normal = np.empty(3)
    normal[X] = tilt_x
    normal[Y] = tilt_y
    normal[Z] = math.sqrt(1.0 - tilt_x * tilt_x - tilt_y * tilt_y)
    after = physics.impact(
        physics.step(mean, until_contact, model),
        normal,
        np.zeros(3),
        model[physics.TABLE_RESTITUTION],
        model[physics.TABLE_RESTITUTION_SLOPE],
        model[physics.TABLE_FRICTION],
        model[physics.TABLE_GRIP],
        model[physics.RADIUS],
    )
    return physics.step(after, -until_contact, model)


@njit(cache=True)
def add_kick(state: Array, forward: float, left: float, up: float) -> None:
    """Adds to a rebounding ball's velocity, along the shot's axes, shares of its upward speed."""
    scale = state[VZ] / (math.hypot(state[VX], state[VY]) + SLOWEST_BOUNCE_M_S)
    along_x = scale * state[VX]
    along_y = scale * state[VY]
    state[VX] += forward * along_x - left * along_y
    state[VY] += forward * along_y + left * along_x
    state[VZ] += up * state[VZ]


@in_place()
def _add_scatter(covariance: Array, moved: Array, centre: Array, weight: float) -> None:
    """Adds the weighted outer product of `moved - centre`."""
    for row in range(BALL_SIZE):
        for column in range(BALL_SIZE):
            product = (moved[row] - centre[row]) * (moved[column] - centre[column])
            covariance[row, column] += weight * product


@njit(cache=True)
def _bounce(mean: Array, covariance: Array, coefficients: Array, noise: Array) -> Array:
    """Takes the covariance through a bounce by central differences, and returns the new state."""
    centre = rebound(mean, 0.0, 0.0, coefficients)
    change = np.zeros((BALL_SIZE, CORE_SIZE))
    added = np.zeros((BALL_SIZE, BALL_SIZE))
    probe = mean.copy()
    midpoint = np.empty(BALL_SIZE)
    for column in range(CORE_SIZE):
        sigma_point = math.sqrt(3.0 * covariance[column, column])
        reach = _FINITE_DIFFERENCE + min(sigma_point, _WIDEST_PROBE[column])
        probe[column] = mean[column] + reach
        above = rebound(probe, 0.0, 0.0, coefficients)
        probe[column] = mean[column] - reach
        below = rebound(probe, 0.0, 0.0, coefficients)
        probe[column] = mean[column]
        for row in range(BALL_SIZE):
            change[row, column] = (above[row] - below[row]) / (2.0 * reach) - (row == column)
            midpoint[row] = 0.5 * (above[row] + below[row])
        # What the straight line misses of the law's curve counts as noise.
        _add_scatter(added, midpoint, centre, 1.0 / 3.0)
    _add_scatter(added, rebound(mean, noise[NORMAL_SCATTER], 0.0, coefficients), centre, 1.0)
    _add_scatter(added, rebound(mean, 0.0, noise[NORMAL_SCATTER], coefficients), centre, 1.0)
    for axis in range(2):
        kick = noise[BOUNCE_NOISE] * centre[VZ]
        added[VX + axis, VX + axis] += kick * kick
        added[WX + axis, WX + axis] += kick * kick / coefficients[physics.RADIUS] ** 2
    add_kick(centre, noise[FORWARD_BIAS], noise[LEFT_BIAS], 0.0)
    transform(covariance, change)
    for row in range(BALL_SIZE):
        for column in range(BALL_SIZE):
            covariance[row, column] += added[row, column]
    return centre


@in_place()
def _set_state(mean: Array, state: Array) -> None:
    for index in range(BALL_SIZE):
        mean[index] = state[index]


@njit(cache=True)
def propagate(
    mean: Array, covariance: Array, duration: float, coefficients: Array, noise: Array
) -> float:
    """Moves the belief `duration` seconds on. Returns its last bounce's time, or `NO_BOUNCE`."""
    model = learned_coefficients(mean, coefficients)
    steps = math.ceil(duration / LONGEST_STEP_S)
    bounce_time = physics.NO_BOUNCE
    for index in range(steps):
        remaining = duration / steps
        after = physics.step(mean, remaining, model)
        when = physics.time_to_table(mean, after, remaining, model)
        if when >= 0.0 and mean[VZ] < -SLOWEST_BOUNCE_M_S:
            bounce_time = index * remaining + when
            _propagate_covariance(mean, covariance, when, model, noise)
            _set_state(mean, physics.step(mean, when, model))
            _set_state(mean, _bounce(mean, covariance, model, noise))
            remaining -= when
            after = physics.step(mean, remaining, model)
        elif when >= 0.0:
            after[Z] = model[physics.TABLE_HEIGHT] + model[physics.RADIUS]
            after[VZ] = 0.0
        _propagate_covariance(mean, covariance, remaining, model, noise)
        _set_state(mean, after)
    return bounce_time


@njit(cache=True)
def forget(mean: Array, covariance: Array, duration: float, drift: Array) -> None:
    """Lets what was learned of the model and the sensors fade towards its prior."""
    size = len(mean)
    kept = np.ones(size)
    for index in range(BALL_SIZE, size):
        kept[index] = math.exp(-duration * drift[FADING_RATE, index])
        prior_mean = drift[PRIOR_MEAN, index]
        mean[index] = prior_mean + kept[index] * (mean[index] - prior_mean)
    for row in range(size):
        for column in range(size):
            covariance[row, column] *= kept[row] * kept[column]
        covariance[row, row] += (1.0 - kept[row] * kept[row]) * drift[PRIOR_VARIANCE, row]
