"""A ball's coming path and bounces, with their uncertainty."""

import math
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import physics
from eyehand_core.ball.physics import VX, VY, VZ, X, Y, Z
from eyehand_core.compiled import njit
from stereo_vision.predict.net import NO_NET, Net
from stereo_vision.track.belief import Belief
from stereo_vision.track.motion import BALL_SIZE, CORE_SIZE, HEIGHT_INDEX, propagate

EDGE_DEVIATIONS = 2.0  # of the landing place, by which a ball may miss the table and still bounce
WIDEST_EDGE_M = 0.25  # the most by which the table is widened for that
MOST_BOUNCES = 8  # that are listed; the path goes on
NET_DEVIATIONS = 2.5  # of its height, by which a ball must be too low to be stopped by the net
NET_RESTITUTION = 0.1
NET_SLIDE = 0.6  # the share of its speed along the net that a ball keeps: it leaves rolling
_SLOWEST_DESCENT_M_S = 1e-3

# The columns of `Path.bounces`.
BOUNCE_TIME = 0
BOUNCE_X = 1
BOUNCE_X_DEVIATION = 3
BOUNCE_POINT = slice(BOUNCE_X, BOUNCE_X + 2)
BOUNCE_DEVIATION = slice(BOUNCE_X_DEVIATION, BOUNCE_X_DEVIATION + 2)
BOUNCE_SIZE = 5


@dataclass(frozen=True, eq=False)
class Path:
    """Samples at a fixed step, of which the first is the belief that they were predicted from."""

    step: float
    """Between samples, in s."""
    states: Array
    """(n, 9): position (m), velocity (m/s) and spin (rad/s)."""
    deviations: Array
    """(n, 3): one standard deviation of x, y and z."""
    bounces: Array
    """(m, 5): seconds after the first sample, x, y, and one standard deviation of x and y."""


def predict_path(
    belief: Belief, horizon: float, step: float, floor: float = -math.inf, net: Net = NO_NET
) -> Path:
    """Continue a belief for `horizon` seconds, or until the ball's centre falls to `floor`.

    A ball that may yet catch the table's edge bounces, and one that may yet clear the net flies
    on: a player must be ready for both.
    """
    samples = 1 + math.ceil(horizon / step - 1e-9)
    states = np.empty((samples, BALL_SIZE))
    deviations = np.empty((samples, 3))
    bounces = np.empty((MOST_BOUNCES, BOUNCE_SIZE))
    samples, bounce_count = _fly(
        belief.mean[:CORE_SIZE].copy(),
        belief.covariance[:CORE_SIZE, :CORE_SIZE].copy(),
        belief.dynamics.coefficients,
        belief.dynamics.noise,
        step,
        floor,
        net.top,
        net.half_width,
        states,
        deviations,
        bounces,
    )
    return Path(step, states[:samples], deviations[:samples], bounces[:bounce_count])


@njit(cache=True)
def _fly(
    mean: Array,
    covariance: Array,
    coefficients: Array,
    noise: Array,
    step: float,
    floor: float,
    net_top: float,
    net_half_width: float,
    states: Array,
    deviations: Array,
    bounces: Array,
) -> tuple[int, int]:
    """Fill `states`, `deviations` and `bounces`; return the numbers of samples and of bounces."""
    bounce_count = 0
    landing_deviation = np.zeros(2)
    widened = coefficients.copy()
    for sample in range(len(states)):
        for index in range(BALL_SIZE):
            states[sample, index] = mean[index]
        for axis in range(3):
            deviations[sample, axis] = math.sqrt(covariance[axis, axis])
        if mean[Z] <= floor or sample == len(states) - 1:
            return sample + 1, bounce_count
        for axis in range(2):
            landing_deviation[axis] = _landing_deviation(mean, covariance, axis)
            margin = min(EDGE_DEVIATIONS * landing_deviation[axis], WIDEST_EDGE_M)
            half_size = physics.TABLE_HALF_LENGTH + axis
            widened[half_size] = coefficients[half_size] + margin
        when = propagate(mean, covariance, step, widened, noise)
        if when >= 0.0 and bounce_count < len(bounces):
            bounce = bounces[bounce_count]
            bounce[BOUNCE_TIME] = sample * step + when
            for axis in range(2):
                bounce[BOUNCE_X + axis] = states[sample, axis] + when * states[sample, VX + axis]
                bounce[BOUNCE_X_DEVIATION + axis] = landing_deviation[axis]
            bounce_count += 1
        side = math.copysign(coefficients[physics.RADIUS], states[sample, X])
        reaches_net = (states[sample, X] - side) * side >= 0.0 > (mean[X] - side) * side
        if reaches_net and abs(mean[Y]) < net_half_width:
            highest = mean[Z] + NET_DEVIATIONS * math.sqrt(covariance[Z, Z])
            if mean[HEIGHT_INDEX] < mean[Z] and highest < net_top:
                _stop_at_net(mean, covariance, side)
    return len(states), bounce_count


@njit(cache=True)
def _stop_at_net(mean: Array, covariance: Array, contact_x: float) -> None:
    """Put a ball that has just entered the net back before it, with most of its speed gone."""
    kept = np.ones(len(mean))
    kept[X] = kept[VX] = -NET_RESTITUTION
    kept[VY] = kept[VZ] = NET_SLIDE
    kept[physics.WX : physics.WZ + 1] = 0.0
    mean[X] -= contact_x
    for row in range(len(mean)):
        mean[row] *= kept[row]
        for column in range(len(mean)):
            covariance[row, column] *= kept[row] * kept[column]
    mean[X] += contact_x


@njit(cache=True)
def _landing_deviation(mean: Array, covariance: Array, axis: int) -> float:
    """Of where the ball lands, along x or y. An error in height moves it along the flight."""
    glide = mean[VX + axis] / min(mean[VZ], -_SLOWEST_DESCENT_M_S)
    from_height = glide * (glide * covariance[Z, Z] - 2.0 * covariance[axis, Z])
    return math.sqrt(max(0.0, covariance[axis, axis] + from_height))
