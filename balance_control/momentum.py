"""The upper body's centre of mass and angular momentum along a stroke, compiled.

Links are given as they lie at home, in the stance frame, and angles count from home. Pinocchio does
the same work, and the tests compare with it, but its calls from Python would take most of a tick.
"""

from typing import NamedTuple

import numpy as np

from eyehand_core.arrays import Array, Indices
from eyehand_core.compiled import njit
from eyehand_core.kinematics import (
    ANGULAR,
    LINEAR,
    TRANSLATION,
    Triple,
    column_of,
    cross,
    forward_kinematics,
    identity_displacements,
    rotated,
    triple,
)


class Links(NamedTuple):
    """Rigid links, each after its parent, which may be the fixed `BASE`."""

    parents: Indices
    joints: Indices
    """Each link's column in the angles."""
    screws: Array
    masses: Array
    centres: Array
    inertias: Array
    """About the centres."""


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
    """Return, for each row of angles, the links' summed `mass * centre` and angular momentum.

    The angular momentum is about the frame's origin.
    """
    count = len(masses)
    link_angles = np.empty(count)
    displacements = identity_displacements(count)
    moved_screws = np.empty((count, 6))
    twists = np.zeros((count + 1, 6))  # The last is the base's.
    sums = np.zeros((len(angles), 6))
    for sample in range(len(angles)):
        for link in range(count):
            link_angles[link] = angles[sample, joints[link]]
        forward_kinematics(parents, screws, link_angles, displacements, moved_screws)
        for link in range(count):
            speed = speeds[sample, joints[link]]
            for row in range(6):
                twists[link, row] = twists[parents[link], row] + moved_screws[link, row] * speed
            moved = displacements[link]
            turning = triple(twists[link], ANGULAR)
            centre = _sum(rotated(moved, triple(centres[link], 0)), column_of(moved, TRANSLATION))
            velocity = _sum(cross(turning, centre), triple(twists[link], LINEAR))
            orbit = cross(centre, velocity)
            spin = rotated(moved, rotated(inertias[link], rotated(moved.T, turning)))
            for row in range(3):
                sums[sample, LINEAR + row] += masses[link] * centre[row]
                sums[sample, ANGULAR + row] += masses[link] * orbit[row] + spin[row]
    return sums


@njit(cache=True)
def _sum(a: Triple, b: Triple) -> Triple:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]
