"""Compiled rotations and rigid transforms, for code that runs in every tick.

Pinocchio does the same work, and the tests compare with it, but each call from Python costs more
than all of the arithmetic. A pose is a 3 x 4 or 4 x 4 matrix, and may stand in for its rotation.
"""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from eyehand_core.kinematics import (
    ANGULAR,
    LINEAR,
    TRANSLATION,
    Triple,
    column_of,
    cross,
    rotated,
    triple,
)

# Below this, in rad, an angle and its sine are equal to rounding.
_TINY_ANGLE = 1e-8


@njit(cache=True)
def plus(a: Triple, b: Triple, scale: float = 1.0) -> Triple:
    """Return `a + scale * b`."""
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@njit(cache=True)
def scaled(vector: Triple, scale: float) -> Triple:
    """Return a multiple of a vector."""
    return scale * vector[0], scale * vector[1], scale * vector[2]


@njit(cache=True)
def put(values: Array, first: int, vector: Triple) -> None:
    """Write three values from `first` on."""
    values[first], values[first + 1], values[first + 2] = vector


@njit(cache=True)
def transformed(pose: Array, point: Triple) -> Triple:
    """Return a point of a pose's frame in its parent's."""
    return plus(rotated(pose, point), column_of(pose, TRANSLATION))


@njit(cache=True)
def velocity_at(twist: Array, point: Triple) -> Triple:
    """Return the velocity that a twist or a screw gives a point."""
    return plus(triple(twist, LINEAR), cross(triple(twist, ANGULAR), point))


@njit(cache=True)
def pose_from(rotation: Array, translation: Triple) -> Array:
    """Return a 4 x 4 pose."""
    pose = np.eye(4)
    for column in range(3):
        put(pose[:, column], 0, column_of(rotation, column))
    put(pose[:, TRANSLATION], 0, translation)
    return pose


@njit(cache=True)
def product(first: Array, second: Array) -> Array:
    """Return the product of two rotations."""
    rotation = np.empty((3, 3))
    for column in range(3):
        put(rotation[:, column], 0, rotated(first, column_of(second, column)))
    return rotation


@njit(cache=True)
def composed(first: Array, second: Array) -> Array:
    """Return the product of two poses."""
    return pose_from(product(first, second), transformed(first, column_of(second, TRANSLATION)))


@njit(cache=True)
def inverse(pose: Array) -> Array:
    """Return the inverse of a pose."""
    return pose_from(pose.T, scaled(rotated(pose.T, column_of(pose, TRANSLATION)), -1.0))


# With a signature it is compiled on import, and never in the middle of a motion.
@njit("(f8, f8, f8, f8)", cache=True, error_model="numpy")
def from_quaternion(x: float, y: float, z: float, w: float) -> Array:
    """Return the rotation of a quaternion of any length but zero."""
    vector = (x, y, z)
    scale = 2.0 / (x * x + y * y + z * z + w * w)
    rotation = np.eye(3)
    for column in range(3):
        axis = column_of(rotation, column)
        swept = cross(vector, axis)
        put(rotation[:, column], 0, plus(axis, plus(cross(vector, swept), swept, w), scale))
    return rotation


@njit(cache=True)
def exp3(turn: Triple) -> Array:
    """Return the rotation of a rotation vector."""
    angle = max(math.sqrt(turn[0] ** 2 + turn[1] ** 2 + turn[2] ** 2), _TINY_ANGLE)
    x, y, z = scaled(turn, math.sin(angle / 2) / angle)
    return from_quaternion(x, y, z, math.cos(angle / 2))


@njit(cache=True)
def log3(rotation: Array) -> Triple:
    """Return the rotation vector of a rotation by less than half a turn."""
    x = (rotation[2, 1] - rotation[1, 2]) / 2
    y = (rotation[0, 2] - rotation[2, 0]) / 2
    z = (rotation[1, 0] - rotation[0, 1]) / 2
    sine = max(math.sqrt(x * x + y * y + z * z), _TINY_ANGLE)
    cosine = (rotation[0, 0] + rotation[1, 1] + rotation[2, 2] - 1) / 2
    return scaled((x, y, z), math.atan2(sine, cosine) / sine)


@njit(cache=True)
def roll_pitch_yaw(rotation: Array) -> Triple:
    """Return a rotation's angles about the fixed x, y and z, in that order."""
    roll = math.atan2(rotation[2, 1], rotation[2, 2])
    pitch = math.atan2(-rotation[2, 0], math.hypot(rotation[2, 1], rotation[2, 2]))
    return roll, pitch, math.atan2(rotation[1, 0], rotation[0, 0])


@njit(cache=True)
def midway(first: Array, second: Array) -> Array:
    """Return the pose halfway along the screw motion from one to the other."""
    whole = composed(inverse(first), second)
    turn = scaled(log3(whole), 0.5)
    angle = max(math.sqrt(turn[0] ** 2 + turn[1] ** 2 + turn[2] ** 2), _TINY_ANGLE)
    # Two halves make the whole: (1 + R) half = shift, which Cayley's formula solves.
    shift = column_of(whole, TRANSLATION)
    half = scaled(plus(shift, cross(turn, shift), -math.tan(angle / 2) / angle), 0.5)
    return composed(first, pose_from(exp3(turn), half))


@njit("(f8[:, ::1], f8[:, ::1])", cache=True)
def xyz_and_xyzw(first: Array, second: Array) -> tuple[float, ...]:
    """Return the product of two poses as a position and a quaternion, by Shepperd's method."""
    pose = composed(first, second)
    quaternion = np.empty(4)
    trace = pose[0, 0] + (pose[1, 1] + pose[2, 2])
    if trace > 0.0:
        root = math.sqrt(trace + 1.0)
        quaternion[3] = 0.5 * root
        for i in range(3):
            j = (i + 1) % 3
            k = (i + 2) % 3
            quaternion[i] = (pose[k, j] - pose[j, k]) * (0.5 / root)
    else:
        i = 1 if pose[1, 1] > pose[0, 0] else 0
        i = 2 if pose[2, 2] > pose[i, i] else i
        j = (i + 1) % 3
        k = (i + 2) % 3
        root = math.sqrt(pose[i, i] - pose[j, j] - pose[k, k] + 1.0)
        quaternion[i] = 0.5 * root
        quaternion[j] = (pose[j, i] + pose[i, j]) * (0.5 / root)
        quaternion[k] = (pose[k, i] + pose[i, k]) * (0.5 / root)
        quaternion[3] = (pose[k, j] - pose[j, k]) * (0.5 / root)
    return (*column_of(pose, TRANSLATION), *triple(quaternion, 0), quaternion[3])


@njit("(UniTuple(f8, 7), UniTuple(f8, 7), f8)", cache=True, error_model="numpy")
def pose_between(start: tuple[float, ...], end: tuple[float, ...], share: float) -> Array:
    """Return the 4 x 4 pose a share of the way between two near ones, given as `xyz_and_xyzw` does.

    It holds NaN if the quaternion has no length.
    """
    # A quaternion and its negative are one rotation: take the nearer.
    agreement = start[3] * end[3] + start[4] * end[4] + start[5] * end[5] + start[6] * end[6]
    blend = np.empty(7)
    for index in range(7):
        other = -end[index] if index >= 3 and agreement < 0.0 else end[index]
        blend[index] = start[index] + share * (other - start[index])
    return pose_from(from_quaternion(blend[3], blend[4], blend[5], blend[6]), triple(blend, 0))
