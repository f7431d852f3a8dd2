"""A ball's coming path and bounces, with their uncertainty."""

import math
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import physics
from eyehand_core.ball.physics import VX, VZ, Z
from eyehand_core.compiled import njit
from stereo_vision.predict.net import NO_NET, Net, rebound_from_net, time_to_net
from stereo_vision.track.belief import Belief
from stereo_vision.track.motion import BALL_SIZE, CORE_SIZE, propagate

EDGE_DEVIATIONS = 2.0  # of the landing place, by which a ball may miss the table and still bounce
WIDEST_EDGE_M = 0.25  # the most by which the table is widened for that
MOST_BOUNCES = 8  # that are listed; the path goes on
HOPEFUL_LUCK = 2.5  # deviations of its height, by which a ball may be too low and clear the net
NET_TOP_DEVIATION_M = 0.003  # a net sags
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
    touches_net: bool = False
    """Whether the net stops or deflects the ball on the way."""


def predict_path(
    belief: Belief,
    horizon: float,
    step: float,
    floor: float = -math.inf,
    net: Net = NO_NET,
    luck: float = HOPEFUL_LUCK,
) -> Path:
    """Continue a belief for `horizon` seconds, or until the ball's centre falls to `floor`.

    A ball that may yet catch the table's edge bounces, and one that may yet clear the net flies
    on: a player must be ready for both. `luck` is by how many standard deviations the ball is taken
    to be higher at the net than is believed.
    """
    samples = 1 + math.ceil(horizon / step - 1e-9)
    states = np.empty((samples, BALL_SIZE))
    deviations = np.empty((samples, 3))
    bounces = np.empty((MOST_BOUNCES, BOUNCE_SIZE))
    samples, bounce_count, touches_net = _fly(
        belief.mean[:CORE_SIZE].copy(),
        belief.covariance[:CORE_SIZE, :CORE_SIZE].copy(),
        belief.dynamics.coefficients,
        belief.dynamics.noise,
        step,
        floor,
        net.top,
        net.half_width,
        luck,
        states,
        deviations,
        bounces,
    )
    return Path(step, states[:samples], deviations[:samples], bounces[:bounce_count], touches_net)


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
    luck: float,
    states: Array,
    deviations: Array,
    bounces: Array,
) -> tuple[int, int, bool]:
    """Fill the last three; return the numbers of samples and bounces, and `Path.touches_net`."""
    bounce_count = 0
    touches_net = False
    top = net_top
    radius = coefficients[physics.RADIUS]
    landing_deviation = np.zeros(2)
    widened = coefficients.copy()
    for sample in range(len(states)):
        for index in range(BALL_SIZE):
            states[sample, index] = mean[index]
        for axis in range(3):
            deviations[sample, axis] = math.sqrt(covariance[axis, axis])
        if mean[Z] <= floor or sample == len(states) - 1:
            return sample + 1, bounce_count, touches_net
        for axis in range(2):
            landing_deviation[axis] = _landing_deviation(mean, covariance, axis)
            margin = min(EDGE_DEVIATIONS * landing_deviation[axis], WIDEST_EDGE_M)
            half_size = physics.TABLE_HALF_LENGTH + axis
            widened[half_size] = coefficients[half_size] + margin
        # The net's top is settled at the first touch, which makes the ball's height less sure.
        if not touches_net:
            top = net_top - luck * math.sqrt(covariance[Z, Z] + NET_TOP_DEVIATION_M**2)
        touch = time_to_net(mean, top, net_half_width, radius)
        if 0.0 <= touch < step:
            touches_net = True
            when = _propagate_off_net(mean, covariance, touch, step, top, widened, noise)
        else:
            when = propagate(mean, covariance, step, widened, noise)
        if when >= 0.0 and bounce_count < len(bounces):
            bounce = bounces[bounce_count]
            bounce[BOUNCE_TIME] = sample * step + when
            for axis in range(2):
                bounce[BOUNCE_X + axis] = states[sample, axis] + when * states[sample, VX + axis]
                bounce[BOUNCE_X_DEVIATION + axis] = landing_deviation[axis]
            bounce_count += 1
    return len(states), bounce_count, touches_net


@njit(cache=True)
def _propagate_off_net(
    mean: Array,
    covariance: Array,
    touch: float,
    duration: float,
    top: float,
    coefficients: Array,
    noise: Array,
) -> float:
    """`propagate`, for a ball that touches a net of the height `top` at the time `touch`."""
    before = propagate(mean, covariance, touch, coefficients, noise)
    rebound_from_net(mean, covariance, top, coefficients[physics.RADIUS])
    after = propagate(mean, covariance, duration - touch, coefficients, noise)
    return touch + after if after >= 0.0 else before


@njit(cache=True)
def _landing_deviation(mean: Array, covariance: Array, axis: int) -> float:
    """Of where the ball lands, along x or y. An error in height moves it along the flight."""
    glide = mean[VX + axis] / min(mean[VZ], -_SLOWEST_DESCENT_M_S)
    from_height = glide * (glide * covariance[Z, Z] - 2.0 * covariance[axis, Z])
    return math.sqrt(max(0.0, covariance[axis, axis] + from_height))
