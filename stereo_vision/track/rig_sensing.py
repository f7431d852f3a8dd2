"""What a camera measures of a ball when the whole rig's errors are part of the belief.

After the mounting errors of `sensing`, such a belief holds `CAMERA_SIZE` lasting errors for each
camera, and last the `STANCE_SIZE` errors of the pose of the robot that carries the moving ones.
"""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import physics
from eyehand_core.ball.physics import VX, VZ, X, Y, Z
from eyehand_core.compiled import njit
from stereo_vision.track.motion import (
    CORE_SIZE,
    HEIGHT_INDEX,
    SLOWEST_BOUNCE_M_S,
    learned_coefficients,
)
from stereo_vision.track.sensing import NEAREST_DEPTH_M, RAY_SIZE, SENSOR_SIZE

# A camera's errors. The shift (m) and the turn (rad) are along the axes of its optical frame.
SHIFT = 0
TURN = 3
FOCAL = 6  # the share by which the focal length exceeds the stated one
STAMP = 7  # the seconds by which a frame's stamp is later than its exposure
CAMERA_SIZE = 8
# The robot's errors are a `SHIFT`, and a `TURN` about the pivot, along the tracker's axes.
STANCE_SIZE = 6

# The parts of `SensorFrame.carrier`.
PIVOT = 0
TURNING = 3

# A ball that is this near the table, or seems this far under it, may be either side of a bounce.
BOUNCE_ABOVE_M = 0.006
BOUNCE_BELOW_M = 0.3


@njit(cache=True)
def camera_start(size: int, sensor: int) -> int:
    """Where a camera's lasting errors start in a belief's vector of this size."""
    cameras = (size - CORE_SIZE - STANCE_SIZE) // (SENSOR_SIZE + CAMERA_SIZE)
    return CORE_SIZE + SENSOR_SIZE * cameras + CAMERA_SIZE * sensor


@njit(cache=True)
def _cross(first: Array, second: Array) -> Array:
    product = np.empty(3)
    for axis in range(3):
        one, other = physics.other_axes(axis)
        product[axis] = first[one] * second[other] - first[other] * second[one]
    return product


@njit(cache=True)
def _rotate(turn: Array, vector: Array) -> None:
    """Turns a vector in place by a small rotation vector, to second order."""
    once = _cross(turn, vector)
    twice = _cross(turn, once)
    for axis in range(3):
        vector[axis] += once[axis] + 0.5 * twice[axis]


@njit(cache=True)
def believed_axes(mean: Array, sensor: int, sensor_to_world: Array, carrier: Array) -> Array:
    """The rows are the camera's x, y and z axes and its position, with all errors allowed for."""
    passing = CORE_SIZE + SENSOR_SIZE * sensor
    own = camera_start(len(mean), sensor)
    axes = np.empty((4, 3))
    turn = np.empty(3)
    for axis in range(3):
        axes[3, axis] = sensor_to_world[axis, 3] + mean[passing + SHIFT + axis]
        turn[axis] = mean[passing + TURN + axis]
        for column in range(3):
            axes[column, axis] = sensor_to_world[axis, column]
            axes[3, axis] += sensor_to_world[axis, column] * mean[own + SHIFT + column]
            turn[axis] += sensor_to_world[axis, column] * mean[own + TURN + column]
        if len(carrier):
            turn[axis] -= mean[own + STAMP] * carrier[TURNING + axis]
            axes[3, axis] -= carrier[PIVOT + axis]
    for row in range(3):
        _rotate(turn, axes[row])
    if len(carrier):
        stance = len(mean) - STANCE_SIZE
        for row in range(4):
            _rotate(mean[stance + TURN :], axes[row])
        for axis in range(3):
            axes[3, axis] += carrier[PIVOT + axis] + mean[stance + SHIFT + axis]
    return axes


@njit(cache=True)
def _age(mean: Array, sensor: int, lag: float) -> float:
    """How long ago a frame was exposed that is stamped `lag` seconds ago."""
    return float(lag + mean[camera_start(len(mean), sensor) + STAMP])


@njit(cache=True)
def is_at_bounce(mean: Array, sensor: int, lag: float, coefficients: Array) -> bool:
    """Whether a bounce may lie between the belief's time and a frame's exposure."""
    ball = physics.step(mean, -_age(mean, sensor, lag), coefficients)
    height = ball[Z] - mean[HEIGHT_INDEX] - coefficients[physics.RADIUS]
    return (
        -BOUNCE_BELOW_M < height < BOUNCE_ABOVE_M
        and abs(mean[VZ]) > 2.0 * SLOWEST_BOUNCE_M_S
        and physics.is_over_table(ball[X], ball[Y], coefficients)
    )


@njit(cache=True)
def expect(
    mean: Array,
    sensor: int,
    sensor_to_world: Array,
    carrier: Array,
    lag: float,
    coefficients: Array,
) -> tuple[Array, Array]:
    """The ray expected in a frame stamped `lag` s ago, and its Jacobian. NaN behind the camera."""
    passing = CORE_SIZE + SENSOR_SIZE * sensor
    own = camera_start(len(mean), sensor)
    stance = len(mean) - STANCE_SIZE
    age = _age(mean, sensor, lag)
    ball = physics.step(mean, -age, learned_coefficients(mean, coefficients))
    axes = believed_axes(mean, sensor, sensor_to_world, carrier)
    offset = np.empty(3)
    lever = np.zeros(3)
    point = np.zeros(3)  # In the camera's frame.
    for axis in range(3):
        offset[axis] = ball[axis] - axes[3, axis]
        if len(carrier):
            lever[axis] = ball[axis] - carrier[PIVOT + axis] - mean[stance + SHIFT + axis]
        for row in range(3):
            point[row] += axes[row, axis] * offset[axis]

    jacobian = np.zeros((3, len(mean)))
    for row in range(3):
        second, third = physics.other_axes(row)
        jacobian[row, own + SHIFT + row] = -1.0
        jacobian[row, own + TURN + second] = -point[third]
        jacobian[row, own + TURN + third] = point[second]
        about_camera = _cross(axes[row], offset)
        about_pivot = _cross(axes[row], lever)
        for axis in range(3):
            along = axes[row, axis]
            jacobian[row, axis] = along
            jacobian[row, VX + axis] = -age * along
            jacobian[row, passing + SHIFT + axis] = -along
            jacobian[row, passing + TURN + axis] = about_camera[axis]
            jacobian[row, own + STAMP] -= along * ball[VX + axis]
            if len(carrier):
                jacobian[row, own + STAMP] -= about_camera[axis] * carrier[TURNING + axis]
                jacobian[row, stance + SHIFT + axis] = -along
                jacobian[row, stance + TURN + axis] = about_pivot[axis]

    depth = point[Z] if point[Z] > NEAREST_DEPTH_M else math.nan
    zoom = 1.0 + mean[own + FOCAL]
    for row in range(RAY_SIZE):
        slope = point[row] / depth
        for column in range(len(mean)):
            jacobian[row, column] -= slope * jacobian[Z, column]
            jacobian[row, column] *= zoom / depth
        jacobian[row, own + FOCAL] = slope
        point[row] = zoom * slope
    return point, jacobian
