"""The centre of mass and the momentum of a tree of links, compiled.

Links are given as they lie at home, in one frame, and angles count from home. Pinocchio does the
same work, and the tests compare with it, but its calls from Python would take most of a tick.
"""

from typing import NamedTuple

import numpy as np

from eyehand_core.arrays import Array, Indices
from eyehand_core.compiled import in_place, njit
from eyehand_core.kinematics import (
    ANGULAR,
    LINEAR,
    Triple,
    cross,
    forward_kinematics,
    identity_displacements,
    rotated,
    triple,
)
from eyehand_core.rotations import plus, put, transformed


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
    link_speeds = np.empty(count)
    displacements = identity_displacements(count)
    moved_screws = np.empty((count, 6))
    twists = np.zeros((count + 1, 6))
    sums = np.zeros((len(angles), 6))
    for sample in range(len(angles)):
        for link in range(count):
            link_angles[link] = angles[sample, joints[link]]
            link_speeds[link] = speeds[sample, joints[link]]
        forward_kinematics(parents, screws, link_angles, displacements, moved_screws)
        forward_twists(parents, moved_screws, link_speeds, twists)
        weighted, _, angular = summed_moments(displacements, twists, masses, centres, inertias)
        put(sums[sample], LINEAR, weighted)
        put(sums[sample], ANGULAR, angular)
    return sums


@in_place(fastmath=True)
def forward_twists(parents: Indices, moved_screws: Array, speeds: Array, twists: Array) -> None:
    """Write each link's twist. `twists[BASE]` is an input."""
    for link, parent in enumerate(parents):
        for row in range(6):
            twists[link, row] = twists[parent, row] + moved_screws[link, row] * speeds[link]


@in_place(fastmath=True)
def summed_moments(
    displacements: Array, twists: Array, masses: Array, centres: Array, inertias: Array
) -> tuple[Triple, Triple, Triple]:
    """Return the sums of `mass * centre`, of the momenta, and of their moments about the origin."""
    weighted = linear = angular = (0.0, 0.0, 0.0)
    for link, mass in enumerate(masses):
        moved = displacements[link]
        turning = triple(twists[link], ANGULAR)
        centre = transformed(moved, triple(centres[link], 0))
        velocity = plus(cross(turning, centre), triple(twists[link], LINEAR))
        spin = rotated(moved, rotated(inertias[link], rotated(moved.T, turning)))
        weighted = plus(weighted, centre, mass)
        linear = plus(linear, velocity, mass)
        angular = plus(angular, plus(spin, cross(centre, velocity), mass))
    return weighted, linear, angular
