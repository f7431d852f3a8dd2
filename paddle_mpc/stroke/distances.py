"""The compiled distances behind `Clearance`: from spheres to capsules, boxes and the table.

Spheres and capsules are each given as their joints, their points at zero angles, and their radii.
"""

import math

import numpy as np
from numba import uintp

from eyehand_core.arrays import Array, Indices, Mask
from eyehand_core.compiled import in_place, njit
from eyehand_core.kinematics import (
    BASE,
    TRANSLATION,
    Triple,
    forward_kinematics,
    identity_displacements,
    triple,
)

# No gap is reported as wider than twice this.
FAR_M = 0.8
# The row of a box's 4 x 4 entry that holds its half sides. Those above it are its pose.
HALF_SIDES = 3


@njit(cache=True)
def sphere_gaps(
    postures: Array,
    root_to_world: Array,
    parents: Indices,
    screws: Array,
    spheres: tuple[Indices, Array, Array],
    capsules: tuple[Indices, Array, Array],
    pairs: Indices,
    margins: Array,
    table_corner: Array,
    posts: Array,
    boxes: Array,
    only: Mask,
) -> Array:
    """Do as `Clearance.gaps`. An `only` without rows asks for all."""
    _, centres_at_zero, _ = spheres
    capsule_joints, ends_at_zero, _ = capsules
    displacements = identity_displacements(len(parents))
    corner = triple(table_corner, 0)
    moved_screws = np.empty_like(screws)
    centres = np.empty_like(centres_at_zero)
    ends = np.empty_like(ends_at_zero)
    every_sphere = np.ones(len(centres), np.bool_)
    gaps = np.full((len(postures), len(centres)), np.inf)
    for sample in range(len(postures)):
        root_has_moved = sample < len(root_to_world)
        if root_has_moved:
            for row, column in np.ndindex(3, 4):
                displacements[BASE, row, column] = root_to_world[sample, row, column]
        forward_kinematics(parents, screws, postures[sample], displacements, moved_screws)
        wanted = only[sample] if len(only) else every_sphere
        _gaps_to_room(displacements, spheres, wanted, corner, posts, boxes, centres, gaps[sample])
        if not len(pairs):
            continue
        for capsule in range(len(ends)):
            if root_has_moved or capsule_joints[capsule] != BASE:
                _displace(displacements, capsule_joints[capsule], ends_at_zero, capsule, ends)
        _narrow_by_pairs(spheres, centres, capsules, ends, pairs, margins, wanted, gaps[sample])
    return gaps


@in_place()
def _gaps_to_room(
    displacements: Array,
    spheres: tuple[Indices, Array, Array],
    wanted: Mask,
    corner: Triple,
    posts: Array,
    boxes: Array,
    centres: Array,
    gaps: Array,
) -> None:
    """Fill the last two for the wanted spheres, in one posture."""
    joints, centres_at_zero, radii = spheres
    for sphere in range(len(centres)):
        if not wanted[sphere]:
            continue
        _displace(displacements, joints[sphere], centres_at_zero, sphere, centres)
        centre = _point(centres, sphere, 0)
        distance = _to_room(centre, corner, boxes)
        if len(posts) and joints[sphere] > 0:  # The first link only turns on the post.
            distance = min(distance, _to_box(_within(centre, displacements, BASE), posts, 0))
        gaps[sphere] = distance - radii[sphere]


@in_place()
def _narrow_by_pairs(
    spheres: tuple[Indices, Array, Array],
    centres: Array,
    capsules: tuple[Indices, Array, Array],
    ends: Array,
    pairs: Indices,
    margins: Array,
    wanted: Mask,
    gaps: Array,
) -> None:
    """Lower the wanted spheres' gaps to those from the robot's own capsules."""
    _, _, sphere_radii = spheres
    _, _, capsule_radii = capsules
    for pair in range(len(pairs)):
        sphere = uintp(pairs[pair, 0])  # Unsigned, which spares a test at each use.
        if not wanted[sphere]:
            continue
        capsule = uintp(pairs[pair, 1])
        centre = _point(centres, sphere, 0)
        distance = _to_segment(centre, _point(ends, capsule, 0), _point(ends, capsule, 1))
        gap = distance - sphere_radii[sphere] - capsule_radii[capsule] - margins[pair]
        gaps[sphere] = min(gaps[sphere], gap)


@njit(cache=True)
def pair_gaps(
    postures: Array,
    parents: Indices,
    screws: Array,
    spheres: tuple[Indices, Array, Array],
    capsules: tuple[Indices, Array, Array],
) -> tuple[Array, Array]:
    """Return the (sphere, capsule) gaps in the first posture, and the least in any."""
    sphere_joints, centres_at_zero, sphere_radii = spheres
    capsule_joints, ends_at_zero, capsule_radii = capsules
    displacements = identity_displacements(len(parents))
    moved_screws = np.empty_like(screws)
    centres = np.empty_like(centres_at_zero)
    ends = np.empty_like(ends_at_zero)
    first = np.empty((len(centres), len(ends)))
    least = np.full(first.shape, np.inf)
    for sample in range(len(postures)):
        forward_kinematics(parents, screws, postures[sample], displacements, moved_screws)
        for capsule in range(len(ends)):
            _displace(displacements, capsule_joints[capsule], ends_at_zero, capsule, ends)
        for sphere in range(len(centres)):
            _displace(displacements, sphere_joints[sphere], centres_at_zero, sphere, centres)
            centre = _point(centres, sphere, 0)
            for capsule in range(len(ends)):
                distance = _to_segment(centre, _point(ends, capsule, 0), _point(ends, capsule, 1))
                gap = distance - sphere_radii[sphere] - capsule_radii[capsule]
                least[sphere, capsule] = min(least[sphere, capsule], gap)
                if sample == 0:
                    first[sphere, capsule] = gap
    return first, least


@njit(cache=True, inline="always")
def _displace(displacements: Array, joint: int, points: Array, shape: int, moved: Array) -> None:
    """Write a shape's points, as its joint carries them, into `moved`."""
    for point in range(points.shape[1]):
        at_zero = _point(points, shape, point)
        for row in range(3):
            total = displacements[joint, row, TRANSLATION]
            for axis in range(3):
                total += displacements[joint, row, axis] * at_zero[axis]
            moved[shape, point, row] = total


@njit(cache=True, inline="always")
def _point(points: Array, shape: int, point: int) -> Triple:
    return points[shape, point, 0], points[shape, point, 1], points[shape, point, 2]


@njit(cache=True, inline="always")
def _within(point: Triple, poses: Array, index: int) -> Triple:
    """Return a point in the frame that has one of the poses."""
    x = point[0] - poses[index, 0, TRANSLATION]
    y = point[1] - poses[index, 1, TRANSLATION]
    z = point[2] - poses[index, 2, TRANSLATION]
    return (
        x * poses[index, 0, 0] + y * poses[index, 1, 0] + z * poses[index, 2, 0],
        x * poses[index, 0, 1] + y * poses[index, 1, 1] + z * poses[index, 2, 1],
        x * poses[index, 0, 2] + y * poses[index, 1, 2] + z * poses[index, 2, 2],
    )


@njit(cache=True, inline="always")
def _to_room(point: Triple, table_corner: Triple, boxes: Array) -> float:
    """Return the distance to the nearest of the table, the floor and the boxes."""
    x, y, z = point
    distance = _to_block(x, y, z, table_corner)
    if table_corner[2] > -math.inf:
        distance = min(distance, z)
    for box in range(len(boxes)):
        distance = min(distance, _to_box(point, boxes, box))
    return distance


@njit(cache=True, inline="always")
def _to_box(point: Triple, boxes: Array, box: int) -> float:
    x, y, z = _within(point, boxes, box)
    return _to_block(x, y, abs(z), _point(boxes, box, HALF_SIDES))


@njit(cache=True)
def _to_block(x: float, y: float, z: float, corner: Triple) -> float:
    """Return the signed distance to the block that has this upper corner, and no bottom."""
    x = abs(x) - corner[0]
    y = abs(y) - corner[1]
    z -= corner[2]
    outside = math.sqrt(max(x, 0.0) ** 2 + max(y, 0.0) ** 2 + max(z, 0.0) ** 2)
    inside = min(max(x, y, z), 0.0)
    return min(outside + inside, FAR_M * 2)


@njit(cache=True, error_model="numpy")
def _to_segment(point: Triple, start: Triple, end: Triple) -> float:
    along = 0.0
    length_squared = 1e-12  # A sphere is a capsule of no length.
    offset_squared = 0.0
    for axis in range(3):
        span = end[axis] - start[axis]
        offset = point[axis] - start[axis]
        along += span * offset
        length_squared += span * span
        offset_squared += offset * offset
    share = min(max(along / length_squared, 0.0), 1.0)
    return math.sqrt(max(offset_squared - share * (2.0 * along - share * length_squared), 0.0))
