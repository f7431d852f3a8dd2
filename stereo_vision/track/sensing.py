"""What a camera or a marker system measures of a ball, and the Kalman correction that follows.

A sensor's six mounting errors in the belief are a shift of the sensor (m) and a small turn of it
(rad), both along the axes of the tracker's frame.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from eyehand_core.arrays import Array
from eyehand_core.ball import physics
from stereo_vision.track.motion import CORE_SIZE, HEIGHT_INDEX, SLOWEST_BOUNCE

SENSOR_SIZE = 6
NEAREST_DEPTH = 0.05  # m in front of a camera
WIDEST_BOUNCE_MARGIN = 0.01  # m

# Squared Mahalanobis distances: beyond the first a detection weighs less, beyond the second it
# is not the ball.
DOUBT = 12.0
GATE = 30.0


@dataclass(slots=True)
class SensorFrame:
    """What one sensor saw at one instant."""

    time: float
    sensor: int
    """Its place in the tracker's list of sensors."""
    sensor_to_world: Array
    """4 x 4; a camera's is of its optical frame."""
    detections: Array
    """Best first. A camera's are rays (n, 2), as x/z and y/z; markers are points (n, 3)."""
    noise: Array
    """One standard deviation of each of a detection's columns."""


@njit(cache=True)
def _expect(
    mean: Array, sensor: int, sensor_to_world: Array, lag: float, size: int
) -> tuple[Array, Array]:
    """The detection expected `lag` seconds ago, and its Jacobian. NaN behind a camera."""
    first = CORE_SIZE + SENSOR_SIZE * sensor
    offset = np.empty(3)
    for axis in range(3):
        position = mean[axis] - lag * mean[3 + axis]
        offset[axis] = position - sensor_to_world[axis, 3] - mean[first + axis]
    point, jacobian = np.zeros(3), np.zeros((3, len(mean)))
    for row in range(3):
        for axis in range(3):
            second, third = (axis + 1) % 3, (axis + 2) % 3
            along = sensor_to_world[axis, row]
            turning = (
                sensor_to_world[second, row] * offset[third]
                - sensor_to_world[third, row] * offset[second]
            )
            point[row] += along * offset[axis] + turning * mean[first + 3 + axis]
            jacobian[row, axis], jacobian[row, 3 + axis] = along, -lag * along
            jacobian[row, first + axis], jacobian[row, first + 3 + axis] = -along, turning
    if size == 2:
        depth = point[2] if point[2] > NEAREST_DEPTH else math.nan
        for row in range(2):
            point[row] /= depth
            for column in range(len(mean)):
                jacobian[row, column] -= point[row] * jacobian[2, column]
                jacobian[row, column] /= depth
    return point, jacobian


@njit(cache=True)
def _whiten(covariance: Array, jacobian: Array, noise: Array) -> tuple[Array, Array]:
    """The Cholesky factor L of the innovation's covariance, and `inv(L) H P`."""
    size, states = len(noise), len(covariance)
    gain, factor = np.zeros((size, states)), np.zeros((size, size))
    for row in range(size):
        for inner in range(states):
            if jacobian[row, inner] != 0.0:
                for column in range(states):
                    gain[row, column] += jacobian[row, inner] * covariance[inner, column]
        for other in range(row + 1):
            value = noise[row] * noise[row] if other == row else 0.0
            for inner in range(states):
                value += gain[row, inner] * jacobian[other, inner]
            for inner in range(other):
                value -= factor[row, inner] * factor[other, inner]
            factor[row, other] = math.sqrt(value) if other == row else value / factor[other, other]
        for column in range(states):
            for other in range(row):
                gain[row, column] -= factor[row, other] * gain[other, column]
            gain[row, column] /= factor[row, row]
    return factor, gain


@njit(cache=True)
def _innovate(detection: Array, expected: Array, factor: Array) -> tuple[Array, float, float]:
    """The whitened innovation, its squared length, and the log-determinant of its covariance."""
    innovation = np.empty(len(detection))
    distance = spread = 0.0
    for row in range(len(detection)):
        value = detection[row] - expected[row]
        for other in range(row):
            value -= factor[row, other] * innovation[other]
        innovation[row] = value / factor[row, row]
        distance += innovation[row] * innovation[row]
        spread += 2.0 * math.log(factor[row, row])
    return innovation, distance, spread


@njit(cache=True)
def compare(
    mean: Array,
    covariance: Array,
    sensor: int,
    sensor_to_world: Array,
    lag: float,
    detections: Array,
    noise: Array,
) -> Array:
    """For each detection, its squared Mahalanobis distance and its cost, -2 log likelihood."""
    expected, jacobian = _expect(mean, sensor, sensor_to_world, lag, len(noise))
    factor, _ = _whiten(covariance, jacobian, noise)
    fits = np.empty((len(detections), 2))
    for index in range(len(detections)):
        _, distance, spread = _innovate(detections[index], expected, factor)
        fits[index, 0], fits[index, 1] = distance, distance + spread
    return fits


@njit(cache=True)
def _is_bouncing(mean: Array, covariance: Array, lag: float, coefficients: Array) -> bool:
    """Whether it is open on which side of a bounce the ball was, `lag` seconds ago."""
    height = mean[2] - lag * mean[5] - mean[HEIGHT_INDEX] - coefficients[physics.RADIUS]
    deviation = math.sqrt(covariance[2, 2] + covariance[HEIGHT_INDEX, HEIGHT_INDEX])
    return (
        abs(height) < min(2.5 * deviation, WIDEST_BOUNCE_MARGIN)
        and abs(mean[5]) > 2.0 * SLOWEST_BOUNCE
        and physics.is_over_table(mean[0], mean[1], coefficients)
    )


@njit(cache=True)
def correct(
    mean: Array,
    covariance: Array,
    sensor: int,
    sensor_to_world: Array,
    lag: float,
    detection: Array,
    noise: Array,
    coefficients: Array,
) -> float:
    """Corrects the belief in place by one detection, and returns that detection's cost.

    A detection at the instant of a bounce is left out: on the wrong side it would pull backwards.
    """
    expected, jacobian = _expect(mean, sensor, sensor_to_world, lag, len(noise))
    factor, gain = _whiten(covariance, jacobian, noise)
    innovation, distance, spread = _innovate(detection, expected, factor)
    if not math.isfinite(distance):
        return math.inf
    if _is_bouncing(mean, covariance, lag, coefficients):
        return distance + spread
    weight = DOUBT / max(distance, DOUBT)
    for part in range(len(noise)):
        for row in range(len(mean)):
            mean[row] += weight * gain[part, row] * innovation[part]
            for column in range(len(mean)):
                covariance[row, column] -= weight * (gain[part, row] * gain[part, column])
    return distance + spread
