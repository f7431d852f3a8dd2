"""Compiled forward kinematics and damped inverse kinematics, for loops that run in every tick.

Pinocchio does the same work, and the tests compare with it, but a call from Python for each of
dozens of postures would take most of a tick.

Forward kinematics is a product of exponentials. Everything is given in one frame, as it lies in a
reference posture, and joint angles count from that posture. A link's *displacement* is the 3 x 4
transform that carries it from there to where it is now. A *screw* or a *twist* has six values: the
velocity of the point at the frame's origin, and then the angular velocity.
"""

import math

import numpy as np

from eyehand_core.arrays import Array, Indices
from eyehand_core.compiled import in_place, njit

Triple = tuple[float, float, float]

# The parent of a link that hangs from the base. It is also the base's index in the displacements.
BASE = -1
# Where the parts of a screw or a twist begin.
LINEAR = 0
ANGULAR = 3
# The column of a displacement or a pose that holds its translation.
TRANSLATION = 3


@njit(cache=True)
def cross(a: Triple, b: Triple) -> Triple:
    """Return the cross product."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@njit(cache=True)
def triple(values: Array, first: int) -> Triple:
    """Return three values from `first` on, as a tuple, which Numba need not allocate."""
    return values[first], values[first + 1], values[first + 2]


@njit(cache=True)
def rotated(matrix: Array, vector: Triple) -> Triple:
    """Return a vector multiplied by the upper left 3 x 3 block of a matrix."""
    x, y, z = vector
    return (
        matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z,
        matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z,
        matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z,
    )


@njit(cache=True)
def column_of(pose: Array, column: int) -> Triple:
    """Return an axis of a pose, or its `TRANSLATION`."""
    return pose[0, column], pose[1, column], pose[2, column]


@njit(cache=True)
def identity_displacements(links: int) -> Array:
    """Return the displacements of so many links and then the base, in the reference posture."""
    displacements = np.zeros((links + 1, 3, 4))
    for link in range(links + 1):
        for axis in range(3):
            displacements[link, axis, axis] = 1.0
    return displacements


@in_place()
def forward_kinematics(
    parents: Indices, screws: Array, angles: Array, displacements: Array, moved_screws: Array
) -> None:
    """Write each link's displacement, and its joint's screw as it lies now, into the last two.

    Each link has one joint, revolute (rad) or prismatic (m), and comes after its parent.
    `displacements[BASE]` is an input. The rows of `moved_screws` are the Jacobian's columns.
    """
    for link in range(len(parents)):
        parent = parents[link] if parents[link] != BASE else len(displacements) - 1
        for row in range(3):
            linear = 0.0
            angular = 0.0
            for column in range(3):
                linear += displacements[parent, row, column] * screws[link, LINEAR + column]
                angular += displacements[parent, row, column] * screws[link, ANGULAR + column]
            moved_screws[link, LINEAR + row] = linear
            moved_screws[link, ANGULAR + row] = angular
        axis = _triple_of_row(moved_screws, link, ANGULAR)
        offset = cross(_column_of_link(displacements, parent, TRANSLATION), axis)
        for row in range(3):
            moved_screws[link, LINEAR + row] += offset[row]

        # Rodrigues' formula, on each column. A prismatic joint's screw has no angular part.
        prismatic = abs(axis[0]) + abs(axis[1]) + abs(axis[2]) < 0.5
        sine = angles[link] if prismatic else math.sin(angles[link])
        versine = 1 - math.cos(angles[link])
        for column in range(4):
            before = _column_of_link(displacements, parent, column)
            velocity = cross(axis, before)
            if column == TRANSLATION:
                x, y, z = _triple_of_row(moved_screws, link, LINEAR)
                velocity = (velocity[0] + x, velocity[1] + y, velocity[2] + z)
            inward = cross(axis, velocity)
            for row in range(3):
                change = sine * velocity[row] + versine * inward[row]
                displacements[link, row, column] = before[row] + change


@njit(cache=True, inline="always")
def _triple_of_row(matrix: Array, row: int, first: int) -> Triple:
    return matrix[row, first], matrix[row, first + 1], matrix[row, first + 2]


@njit(cache=True, inline="always")
def _column_of_link(poses: Array, link: int, column: int) -> Triple:
    return poses[link, 0, column], poses[link, 1, column], poses[link, 2, column]


@njit(cache=True)
def damped_least_squares(jacobian: Array, goals: Array, damping: Array) -> Array:
    """Return `J' (J J' + diag(damping))^-1 goal` for each row of `goals`, a row each.

    That is the least joint motion that gives a task's motion, and it stays bounded at a
    singularity. `damping` has a positive value for each row of the Jacobian, in its unit squared.
    """
    tasks, joints = jacobian.shape
    system = np.zeros((tasks, tasks + len(goals)))
    for row in range(tasks):
        system[row, row] = damping[row]
        for other in range(tasks):
            for joint in range(joints):
                system[row, other] += jacobian[row, joint] * jacobian[other, joint]
        for goal in range(len(goals)):
            system[row, tasks + goal] = goals[goal, row]
    eliminate(system)
    motions = np.zeros((len(goals), joints))
    for goal in range(len(goals)):
        for joint in range(joints):
            for row in range(tasks):
                term = jacobian[row, joint] * system[row, tasks + goal]
                motions[goal, joint] += term / system[row, row]
    return motions


@njit(cache=True)
def eliminate(system: Array) -> None:
    """Make a positive definite system's matrix diagonal, by Gauss-Jordan elimination."""
    for pivot in range(len(system)):
        for row in range(len(system)):
            if row != pivot:
                factor = system[row, pivot] / system[pivot, pivot]
                for column in range(system.shape[1]):
                    system[row, column] -= factor * system[pivot, column]


@njit(cache=True)
def inverse_kinematics_step(
    screws: Array, angles: Array, target: Array, twist: Array, damping: Array
) -> Array:
    """Return two rows for a serial chain: a damped Newton step, and joint speeds.

    The step leads toward the displacement `target` of the last link, and the speeds give `twist`.
    """
    joints = len(angles)
    displacements = identity_displacements(joints)
    moved_screws = np.empty((joints, 6))
    parents = np.arange(BASE, joints - 1)
    forward_kinematics(parents, screws, angles, displacements, moved_screws)
    end = displacements[joints - 1]

    goals = np.zeros((2, 6))
    error = goals[0]
    for axis in range(3):
        turn = cross(column_of(end, axis), column_of(target, axis))
        for row in range(3):
            error[ANGULAR + row] += turn[row] / 2
    swept = cross(triple(error, ANGULAR), column_of(end, TRANSLATION))
    for row in range(3):
        error[LINEAR + row] = target[row, TRANSLATION] - end[row, TRANSLATION] - swept[row]
    for row in range(6):
        goals[1, row] = twist[row]
    return damped_least_squares(moved_screws.T, goals, damping)
