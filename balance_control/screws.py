"""The two kinematic loops that run on every tick, as products of exponentials.

Everything is given as it lies at home in one frame, and angles count from home. A screw or a twist
is the velocity of the point at that frame's origin, and then the angular velocity. Pinocchio does
the same work, and the tests hold these loops to it; its calls from Python take most of a tick.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from eyehand_core.arrays import Array, Indices

Triple = tuple[float, float, float]


class Links(NamedTuple):
    """Rigid links, each after its parent. A parent of -1 is the fixed base."""

    parents: Indices
    joints: Indices
    """Each link's column in the angles."""
    screws: Array
    masses: Array
    centres: Array
    inertias: Array
    """About the centres."""


@njit(cache=True)
def cross(a: Triple, b: Triple) -> Triple:
    """Return the cross product."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@njit(cache=True)
def triple(values: Array, first: int) -> Triple:
    """Return three values from `first` on."""
    return values[first], values[first + 1], values[first + 2]


@njit(cache=True)
def _turn(matrix: Array, v: Triple) -> Triple:
    return (
        matrix[0, 0] * v[0] + matrix[0, 1] * v[1] + matrix[0, 2] * v[2],
        matrix[1, 0] * v[0] + matrix[1, 1] * v[1] + matrix[1, 2] * v[2],
        matrix[2, 0] * v[0] + matrix[2, 1] * v[1] + matrix[2, 2] * v[2],
    )


@njit(cache=True)
def _move(pose: Array, screw: Array, angle: float, moved: Array) -> None:
    """Write the screw as `pose` carries it into `moved`, and then move `pose` along it."""
    axis = _turn(pose, triple(screw, 3))
    slide = _turn(pose, triple(screw, 0))
    offset = cross((pose[0, 3], pose[1, 3], pose[2, 3]), axis)
    for row in range(3):
        moved[row] = slide[row] + offset[row]
        moved[3 + row] = axis[row]
    sliding = abs(axis[0]) + abs(axis[1]) + abs(axis[2]) < 0.5
    sine = angle if sliding else math.sin(angle)
    versine = 1 - math.cos(angle)
    for column in range(4):
        x, y, z = cross(axis, (pose[0, column], pose[1, column], pose[2, column]))
        once = (x + moved[0], y + moved[1], z + moved[2]) if column == 3 else (x, y, z)
        twice = cross(axis, once)
        for row in range(3):
            pose[row, column] += sine * once[row] + versine * twice[row]


@njit(cache=True)
def _identities(count: int) -> Array:
    poses = np.zeros((count, 3, 4))
    for index in range(count):
        poses[index, 0, 0] = 1.0
        poses[index, 1, 1] = 1.0
        poses[index, 2, 2] = 1.0
    return poses


@njit(cache=True, fastmath=True)
def moments(
    parents: Indices,
    joints: Indices,
    screws: Array,
    masses: Array,
    centres: Array,
    inertias: Array,
    angles: Array,
    speeds: Array,
) -> Array:
    """Return, for each row of angles, the links' summed `mass * centre` and angular momentum."""
    count = len(masses)
    poses = _identities(count + 1)
    twists = np.zeros((count + 1, 6))
    screw = np.zeros(6)
    sums = np.zeros((len(angles), 6))
    for sample in range(len(angles)):
        for link in range(count):
            parent = parents[link]
            joint = joints[link]
            pose = poses[link]
            twist = twists[link]
            for row in range(3):
                for column in range(4):
                    pose[row, column] = poses[parent, row, column]
            _move(pose, screws[link], angles[sample, joint], screw)
            for row in range(6):
                twist[row] = twists[parent, row] + screw[row] * speeds[sample, joint]
            x, y, z = _turn(pose, triple(centres[link], 0))
            centre = (x + pose[0, 3], y + pose[1, 3], z + pose[2, 3])
            turning = triple(twist, 3)
            x, y, z = cross(turning, centre)
            orbit = cross(centre, (x + twist[0], y + twist[1], z + twist[2]))
            spin = _turn(pose, _turn(inertias[link], _turn(pose.T, turning)))
            for row in range(3):
                sums[sample, row] += masses[link] * centre[row]
                sums[sample, 3 + row] += masses[link] * orbit[row] + spin[row]
    return sums


@njit(cache=True)
def reach(screws: Array, angles: Array, target: Array, twist: Array, damping: Array) -> Array:
    """Return a chain's Newton step toward a displacement of its end, and its speeds for a twist.

    Both come from `J' (J J' + diag(damping))^-1`, which stays bounded at a singularity.
    """
    count = len(angles)
    pose = _identities(1)[0]
    columns = np.zeros((count, 6))
    for joint in range(count):
        _move(pose, screws[joint], angles[joint], columns[joint])
    system = np.zeros((6, 8))
    for axis in range(3):
        now = pose[0, axis], pose[1, axis], pose[2, axis]
        turn = cross(now, (target[0, axis], target[1, axis], target[2, axis]))
        for row in range(3):
            system[3 + row, 6] += turn[row] / 2
    swept = cross((system[3, 6], system[4, 6], system[5, 6]), (pose[0, 3], pose[1, 3], pose[2, 3]))
    for row in range(3):
        system[row, 6] = target[row, 3] - pose[row, 3] - swept[row]
    for row in range(6):
        system[row, row] = damping[row]
        system[row, 7] = twist[row]
        for other in range(6):
            for joint in range(count):
                system[row, other] += columns[joint, row] * columns[joint, other]
    eliminate(system)
    rates = np.zeros((2, count))
    for joint in range(count):
        for row in range(6):
            rates[0, joint] += columns[joint, row] * system[row, 6] / system[row, row]
            rates[1, joint] += columns[joint, row] * system[row, 7] / system[row, row]
    return rates


@njit(cache=True)
def eliminate(system: Array) -> None:
    """Make a positive definite system's matrix diagonal, by Gauss-Jordan elimination."""
    for pivot in range(len(system)):
        for row in range(len(system)):
            factor = system[row, pivot] / system[pivot, pivot] if row != pivot else 0.0
            for column in range(system.shape[1]):
                system[row, column] -= factor * system[pivot, column]
