"""Carries a Gaussian belief about a ball forward in time, through bounces on the table.

A belief's vector is the ball's state (9), the coefficients that are learned in play (5), and then
six mounting errors for each sensor. The functions here change `mean` and `covariance` in place.
"""

import math

import numpy as np
from numba import njit

from eyehand_core.arrays import Array
from eyehand_core.ball import physics
from eyehand_core.ball.model import LEARNED

BALL_SIZE = 9
CORE_SIZE = BALL_SIZE + len(LEARNED)
DRAG_INDEX, MAGNUS_INDEX, RESTITUTION_INDEX, FRICTION_INDEX, HEIGHT_INDEX = range(9, CORE_SIZE)

# The entries of `noise`: the random walks of velocity (m/s) and spin (rad/s) in a second; the
# scatter of the table's normal (rad); and what else a bounce adds to the velocity, as shares of the
# speed of rebound: at random, and always forward and to the left.
VELOCITY_WALK, SPIN_WALK, NORMAL_SCATTER, BOUNCE_NOISE, FORWARD_BIAS, LEFT_BIAS = range(6)

LONGEST_STEP = 0.0125  # s
SLOWEST_BOUNCE = 0.2  # m/s; a slower ball is settling on the table

# A bounce is linearised over the belief's own spread, which sees the kink between sliding and
# rolling. These bound the reach for each entry of the vector.
_WIDEST_PROBE = (0.003, 0.003, 0.003, 0.3, 0.3, 0.1, 80.0, 80.0, 80.0, 0.0, 0.0, 0.05, 0.1, 0.003)


@njit(cache=True)
def learned_coefficients(mean: Array, coefficients: Array) -> Array:
    """The model's `coefficients`, with the believed values of those that are learned."""
    learned = coefficients.copy()
    for index in range(len(LEARNED)):
        learned[LEARNED[index]] = mean[BALL_SIZE + index]
    return learned


@njit(cache=True, fastmath={"reassoc", "contract"})
def _transform(covariance: Array, change: Array) -> None:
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
            covariance[row, column] = covariance[column, row] = value


@njit(cache=True)
def _spread(
    mean: Array, covariance: Array, duration: float, coefficients: Array, noise: Array
) -> None:
    """The covariance after a short free flight from `mean`."""
    change = np.zeros((BALL_SIZE, CORE_SIZE))
    at, model, nudge = mean.copy(), coefficients.copy(), 1e-6
    base = physics.acceleration(at[3], at[4], at[5], at[6], at[7], at[8], model)
    for column in range(3, RESTITUTION_INDEX):
        at[column] += nudge
        model[physics.DRAG], model[physics.MAGNUS] = at[DRAG_INDEX], at[MAGNUS_INDEX]
        moved = physics.acceleration(at[3], at[4], at[5], at[6], at[7], at[8], model)
        at[column] = mean[column]
        for axis in range(3):
            change[3 + axis, column] = duration * (moved[axis] - base[axis]) / nudge
            change[axis, column] = 0.5 * duration * change[3 + axis, column]
    for axis in range(3):
        change[axis, 3 + axis] += duration
        change[6 + axis, 6 + axis] = -duration * coefficients[physics.SPIN_DECAY]
    _transform(covariance, change)
    walk = noise[VELOCITY_WALK] * noise[VELOCITY_WALK] * duration
    for axis in range(3):
        covariance[axis, axis] += walk * duration * duration / 3.0
        covariance[axis, 3 + axis] += walk * duration / 2.0
        covariance[3 + axis, axis] += walk * duration / 2.0
        covariance[3 + axis, 3 + axis] += walk
        covariance[6 + axis, 6 + axis] += noise[SPIN_WALK] * noise[SPIN_WALK] * duration


@njit(cache=True)
def rebound(mean: Array, tilt_x: float, tilt_y: float, coefficients: Array) -> Array:
    """The outgoing flight's state at the time of `mean`, which is falling and near the table.

    The table's normal leans by the two small tilts. Holding the time fixed makes this smooth in
    the ball's height, whichever side of the table it is on.
    """
    model = learned_coefficients(mean, coefficients)
    wait = (model[physics.TABLE_HEIGHT] + model[physics.RADIUS] - mean[2]) / mean[5]
    normal = np.empty(3)
    normal[0], normal[1] = tilt_x, tilt_y
    normal[2] = math.sqrt(1.0 - tilt_x * tilt_x - tilt_y * tilt_y)
    after = physics.impact(
        physics.step(mean, wait, model),
        normal,
        np.zeros(3),
        model[physics.TABLE_RESTITUTION],
        model[physics.TABLE_RESTITUTION_SLOPE],
        model[physics.TABLE_FRICTION],
        model[physics.TABLE_GRIP],
        model[physics.RADIUS],
    )
    return physics.step(after, -wait, model)


@njit(cache=True)
def add_kick(state: Array, forward: float, left: float, up: float) -> None:
    """Adds to a rebounding ball's velocity, along the shot's axes, shares of its upward speed."""
    scale = state[5] / (math.hypot(state[3], state[4]) + SLOWEST_BOUNCE)
    along_x, along_y = scale * state[3], scale * state[4]
    state[3] += forward * along_x - left * along_y
    state[4] += forward * along_y + left * along_x
    state[5] += up * state[5]


@njit(cache=True)
def _add_scatter(covariance: Array, moved: Array, centre: Array, weight: float) -> None:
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
    for column in range(CORE_SIZE):
        reach = 1e-6 + min(math.sqrt(3.0 * covariance[column, column]), _WIDEST_PROBE[column])
        probe[column] = mean[column] + reach
        above = rebound(probe, 0.0, 0.0, coefficients)
        probe[column] = mean[column] - reach
        below = rebound(probe, 0.0, 0.0, coefficients)
        probe[column] = mean[column]
        for row in range(BALL_SIZE):
            change[row, column] = (above[row] - below[row]) / (2.0 * reach) - (row == column)
            above[row] = 0.5 * (above[row] + below[row])
        _add_scatter(added, above, centre, 1.0 / 3.0)
    _add_scatter(added, rebound(mean, noise[NORMAL_SCATTER], 0.0, coefficients), centre, 1.0)
    _add_scatter(added, rebound(mean, 0.0, noise[NORMAL_SCATTER], coefficients), centre, 1.0)
    for axis in range(2):
        kick = noise[BOUNCE_NOISE] * centre[5]
        added[3 + axis, 3 + axis] += kick * kick
        added[6 + axis, 6 + axis] += kick * kick / coefficients[physics.RADIUS] ** 2
    add_kick(centre, noise[FORWARD_BIAS], noise[LEFT_BIAS], 0.0)
    _transform(covariance, change)
    for row in range(BALL_SIZE):
        for column in range(BALL_SIZE):
            covariance[row, column] += added[row, column]
    return centre


@njit(cache=True)
def _set_state(mean: Array, state: Array) -> None:
    for index in range(BALL_SIZE):
        mean[index] = state[index]


@njit(cache=True)
def propagate(
    mean: Array, covariance: Array, duration: float, coefficients: Array, noise: Array
) -> float:
    """Moves the belief `duration` seconds on. Returns the time to its last bounce, or -1."""
    model = learned_coefficients(mean, coefficients)
    steps = math.ceil(duration / LONGEST_STEP)
    bounced = -1.0
    for index in range(steps):
        left = duration / steps
        after = physics.step(mean, left, model)
        when = physics.time_to_table(mean, after, left, model)
        if when >= 0.0 and mean[5] < -SLOWEST_BOUNCE:
            bounced = index * left + when
            _spread(mean, covariance, when, model, noise)
            _set_state(mean, physics.step(mean, when, model))
            _set_state(mean, _bounce(mean, covariance, model, noise))
            left -= when
            after = physics.step(mean, left, model)
        elif when >= 0.0:
            after[2], after[5] = model[physics.TABLE_HEIGHT] + model[physics.RADIUS], 0.0
        _spread(mean, covariance, left, model, noise)
        _set_state(mean, after)
    return bounced


@njit(cache=True)
def forget(mean: Array, covariance: Array, duration: float, drift: Array) -> None:
    """Lets what was learned of the model and the sensors fade towards its prior.

    `drift` has three rows: each entry's prior mean, its prior variance, and its rate (1/s).
    """
    size = len(mean)
    kept = np.ones(size)
    for index in range(BALL_SIZE, size):
        kept[index] = math.exp(-duration * drift[2, index])
        mean[index] = drift[0, index] + kept[index] * (mean[index] - drift[0, index])
    for row in range(size):
        for column in range(size):
            covariance[row, column] *= kept[row] * kept[column]
        covariance[row, row] += (1.0 - kept[row] * kept[row]) * drift[1, row]
