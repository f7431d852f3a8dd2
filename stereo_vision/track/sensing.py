"""What a camera or a marker system measures of a ball, and the Kalman correction that follows.

A sensor's six mounting errors in the belief are a shift of the sensor (m) and a small turn of it
(rad), both along the axes of the tracker's frame.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import physics
from eyehand_core.ball.physics import VX, VZ, X, Y, Z
from eyehand_core.compiled import njit
from stereo_vision.track.motion import CORE_SIZE, HEIGHT_INDEX, SLOWEST_BOUNCE_M_S

SENSOR_SIZE = 6
RAY_SIZE = 2
POINT_SIZE = 3
NOT_CARRIED = np.empty(0)
NEAREST_DEPTH_M = 0.05  # in front of a camera
# A ball within this many standard deviations of the table may be on either side of its bounce.
BOUNCE_MARGIN_DEVIATIONS = 2.5
WIDEST_BOUNCE_MARGIN_M = 0.01

# Squared Mahalanobis distances.
DOUBTFUL_DISTANCE = 12.0  # beyond it a detection weighs less
GATE = 30.0  # beyond it a detection is not the ball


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
    carrier: Array = field(default_factory=lambda: NOT_CARRIED)
    """For a camera on a robot: the point that this stands on, then the camera's angular velocity.

    Only a tracker that learns its rig needs it.
    """

    @property
    def holds_markers(self) -> bool:
        """Whether the detections are points, and not a camera's rays."""
        return len(self.noise) == POINT_SIZE

    @property
    def sensor_position(self) -> Array:
        """Where the sensor is, in the tracker's frame."""
        return self.sensor_to_world[:3, 3]

    def marker_position(self, index: int) -> Array:
        """Return one marker in the tracker's frame."""
        return self.sensor_to_world[:3, :3] @ self.detections[index] + self.sensor_position


@njit(cache=True)
def _expect(
    mean: Array, sensor: int, sensor_to_world: Array, lag: float, size: int
) -> tuple[Array, Array]:
    """The detection expected `lag` seconds ago, and its Jacobian. NaN behind a camera."""
    shift = CORE_SIZE + SENSOR_SIZE * sensor  # Where its mounting errors start in `mean`.
    turn = shift + 3
    offset = np.empty(3)
    for axis in range(3):
        position = mean[axis] - lag * mean[VX + axis]
        offset[axis] = position - sensor_to_world[axis, 3] - mean[shift + axis]
    point = np.zeros(3)  # In the sensor's frame.
    jacobian = np.zeros((3, len(mean)))
    for row in range(3):
        for axis in range(3):
            second, third = physics.other_axes(axis)
            along = sensor_to_world[axis, row]
            turning = (
                sensor_to_world[second, row] * offset[third]
                - sensor_to_world[third, row] * offset[second]
            )
            point[row] += along * offset[axis] + turning * mean[turn + axis]
            jacobian[row, axis] = along
            jacobian[row, VX + axis] = -lag * along
            jacobian[row, shift + axis] = -along
            jacobian[row, turn + axis] = turning
    if size == RAY_SIZE:
        depth = point[Z] if point[Z] > NEAREST_DEPTH_M else math.nan
        for row in range(RAY_SIZE):
            point[row] /= depth
            for column in range(len(mean)):
                jacobian[row, column] -= point[row] * jacobian[Z, column]
                jacobian[row, column] /= depth
    return point, jacobian


@njit(cache=True)
def _whiten(covariance: Array, jacobian: Array, noise: Array) -> tuple[Array, Array]:
    """The Cholesky factor L of the innovation's covariance, and `inv(L) H P`."""
    size = len(noise)
    states = len(covariance)
    gain = np.zeros((size, states))
    factor = np.zeros((size, size))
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
    distance = 0.0
    log_determinant = 0.0
    for row in range(len(detection)):
        value = detection[row] - expected[row]
        for other in range(row):
            value -= factor[row, other] * innovation[other]
        innovation[row] = value / factor[row, row]
        distance += innovation[row] * innovation[row]
        log_determinant += 2.0 * math.log(factor[row, row])
    return innovation, distance, log_determinant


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
    return fit_each(covariance, expected, jacobian, detections, noise)


@njit(cache=True)
def fit_each(
    covariance: Array, expected: Array, jacobian: Array, detections: Array, noise: Array
) -> Array:
    """As `compare`, given the expected detection and its Jacobian."""
    factor, _ = _whiten(covariance, jacobian, noise)
    fits = np.empty((len(detections), 2))
    for index in range(len(detections)):
        _, distance, log_determinant = _innovate(detections[index], expected, factor)
        fits[index] = (distance, distance + log_determinant)
    return fits


@njit(cache=True)
def _is_bouncing(mean: Array, covariance: Array, lag: float, coefficients: Array) -> bool:
    """Whether it is open on which side of a bounce the ball was, `lag` seconds ago."""
    height = mean[Z] - lag * mean[VZ] - mean[HEIGHT_INDEX] - coefficients[physics.RADIUS]
    deviation = math.sqrt(covariance[Z, Z] + covariance[HEIGHT_INDEX, HEIGHT_INDEX])
    return (
        abs(height) < min(BOUNCE_MARGIN_DEVIATIONS * deviation, WIDEST_BOUNCE_MARGIN_M)
        and abs(mean[VZ]) > 2.0 * SLOWEST_BOUNCE_M_S
        and physics.is_over_table(mean[X], mean[Y], coefficients)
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
    trust = 0.0 if _is_bouncing(mean, covariance, lag, coefficients) else 1.0
    return update(mean, covariance, expected, jacobian, detection, noise, trust)


@njit(cache=True)
def update(
    mean: Array,
    covariance: Array,
    expected: Array,
    jacobian: Array,
    detection: Array,
    noise: Array,
    trust: float,
) -> float:
    """Applies the share `trust` of a Kalman correction, and returns the detection's cost."""
    factor, gain = _whiten(covariance, jacobian, noise)
    innovation, distance, log_determinant = _innovate(detection, expected, factor)
    if not math.isfinite(distance):
        return math.inf
    weight = trust * DOUBTFUL_DISTANCE / max(distance, DOUBTFUL_DISTANCE)
    for part in range(len(noise)):
        for row in range(len(mean)):
            mean[row] += weight * gain[part, row] * innovation[part]
            for column in range(len(mean)):
                covariance[row, column] -= weight * (gain[part, row] * gain[part, column])
    return distance + log_determinant
