"""A ball's coming path and bounces, with their uncertainty."""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from eyehand_core.arrays import Array
from eyehand_core.ball import physics
from stereo_vision.track.belief import Belief
from stereo_vision.track.motion import BALL_SIZE, CORE_SIZE, propagate

EDGE_DEVIATIONS = 2.0  # of the landing place, by which a ball may miss the table and still bounce
WIDEST_EDGE = 0.25  # m
MOST_BOUNCES = 8  # that are listed; the path goes on


@dataclass(frozen=True, eq=False)
class Path:
    """Samples at a fixed step, of which the first is the belief that they were predicted from."""

    step: float
    states: Array
    """(n, 9): position, velocity and spin."""
    deviations: Array
    """(n, 3): one standard deviation of x, y and z."""
    bounces: Array
    """(m, 5): seconds after the first sample, x, y, and one standard deviation of x and y."""


def predict_path(belief: Belief, horizon: float, step: float, floor: float = -math.inf) -> Path:
    """Continue a belief for `horizon` seconds, or until the ball's centre falls to `floor`.

    A ball that may yet catch the table's edge bounces: a player must be ready for it.
    """
    samples = 1 + math.ceil(horizon / step - 1e-9)
    states, deviations = np.empty((samples, BALL_SIZE)), np.empty((samples, 3))
    bounces = np.empty((MOST_BOUNCES, 5))
    samples, bounce_count = _fly(
        belief.mean[:CORE_SIZE].copy(),
        belief.covariance[:CORE_SIZE, :CORE_SIZE].copy(),
        belief.dynamics.coefficients,
        belief.dynamics.noise,
        step,
        floor,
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
    states: Array,
    deviations: Array,
    bounces: Array,
) -> tuple[int, int]:
    """Fill `states`, `deviations` and `bounces`; return the numbers of samples and of bounces."""
    count = 0
    landing, widened = np.zeros(2), coefficients.copy()
    for sample in range(len(states)):
        for index in range(BALL_SIZE):
            states[sample, index] = mean[index]
        for axis in range(3):
            deviations[sample, axis] = math.sqrt(covariance[axis, axis])
        if mean[2] <= floor or sample == len(states) - 1:
            return sample + 1, count
        # An error in height moves the landing place along the flight.
        for axis in range(2):
            glide = mean[3 + axis] / min(mean[5], -1e-3)
            shift = glide * (glide * covariance[2, 2] - 2.0 * covariance[axis, 2])
            landing[axis] = math.sqrt(max(0.0, covariance[axis, axis] + shift))
            edge = physics.TABLE_HALF_LENGTH + axis
            widened[edge] = coefficients[edge] + min(EDGE_DEVIATIONS * landing[axis], WIDEST_EDGE)
        when = propagate(mean, covariance, step, widened, noise)
        if when >= 0.0 and count < len(bounces):
            bounces[count, 0] = sample * step + when
            for axis in range(2):
                bounces[count, 1 + axis] = states[sample, axis] + when * states[sample, 3 + axis]
                bounces[count, 3 + axis] = landing[axis]
            count += 1
    return len(states), count
