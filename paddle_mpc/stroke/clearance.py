"""How far an arm stays from its own body and from the table, for many postures at once.

The arm is spheres, the rest of the robot is capsules, and the table is a block down to the floor.
A stroke is checked at dozens of postures in each replan, so the distances are compiled.
"""

import math
from collections.abc import Sequence

import numpy as np
import pinocchio as pin
from numba import njit, uintp

from eyehand_core.arrays import Array, Indices
from eyehand_core.ball import BallModel
from eyehand_core.kinematics import (
    BASE,
    TRANSLATION,
    Triple,
    forward_kinematics,
    identity_displacements,
    triple,
)
from paddle_mpc.stroke.chain import Chain
from paddle_mpc.stroke.shapes import Capsule

# Shapes fewer than this many joints apart are kept apart by the joints' limits.
NEIGHBOURING_JOINTS = 3
# A pair that is tight even at home may close to this share of its gap there.
SHARE_OF_HOME_GAP = 0.5
# A pair this far apart at home is never checked.
FAR_M = 0.8
# The root link's pose and the table's corner when the table is left out.
UNMOVED = np.eye(4)
NO_TABLE = np.full(3, -np.inf)


class Clearance:
    """Gives each sphere of the arm its gap to the nearest obstacle, less `margin` (m).

    The arm is whatever the joints from `first_arm_joint` on move.
    """

    def __init__(
        self,
        chain: Chain,
        shapes: Sequence[Capsule],
        first_arm_joint: int,
        table: BallModel,
        margin: float,
    ) -> None:
        model = chain.model
        self._screws = pin.computeJointJacobians(model, chain.data, pin.neutral(model)).T.copy()
        self._parents = np.array(model.parents[1:], dtype=np.intp) - 1
        self.links: list[str] = []
        """The name of each sphere's link."""
        spheres: list[tuple[int, Array, float]] = []
        capsules: list[tuple[int, Array, float]] = []
        for shape in shapes:
            frame = model.frames[model.getFrameId(shape.link, pin.FrameType.BODY)]
            link_to_root = chain.data.oMi[frame.parentJoint] * frame.placement
            joint = frame.parentJoint - 1  # Pinocchio counts the base as joint 0.
            if joint >= first_arm_joint:
                for centre in shape.beads():
                    spheres.append((joint, link_to_root.act(centre), shape.radius))
                    self.links.append(shape.link)
            else:
                ends = np.array([link_to_root.act(end) for end in shape.ends])
                capsules.append((joint, ends, shape.radius))
        self._spheres = _as_arrays(spheres, points=1)
        self._capsules = _as_arrays(capsules, points=2)
        corner = [table.table_length / 2, table.table_width / 2, table.table_height]
        self._table_corner = np.array(corner) + margin
        self._pairs, self._margins = self._pair_up(chain.home, first_arm_joint, margin)

    def gaps(self, postures: Array, root_to_world: Array | None) -> Array:
        """Return (posture, sphere) gaps in m; negative is too near.

        Without `root_to_world` the table is left out.
        """
        return self._gaps(postures, root_to_world, self._pairs, self._margins)

    def _gaps(
        self, postures: Array, root_to_world: Array | None, pairs: Indices, margins: Array
    ) -> Array:
        return _gaps(
            np.ascontiguousarray(postures),
            UNMOVED if root_to_world is None else np.ascontiguousarray(root_to_world),
            self._parents,
            self._screws,
            self._spheres,
            self._capsules,
            pairs,
            margins,
            NO_TABLE if root_to_world is None else self._table_corner,
        )

    def _pair_up(self, home: Array, first_arm_joint: int, margin: float) -> tuple[Indices, Array]:
        """Return the (sphere, capsule) pairs to check, and the margin of each."""
        sphere_joints, _, _ = self._spheres
        capsule_joints, _, _ = self._capsules
        pairs = []
        margins = []
        for sphere, capsule in np.ndindex(len(sphere_joints), len(capsule_joints)):
            joints_from_body = sphere_joints[sphere] - first_arm_joint + 1
            alone = np.array([[sphere, capsule]])
            gap = self._gaps(home[None], None, alone, np.zeros(1))[0, sphere]
            if 0 < gap < FAR_M and joints_from_body >= NEIGHBOURING_JOINTS:
                pairs.append((sphere, capsule))
                margins.append(min(margin, SHARE_OF_HOME_GAP * gap))
        return np.array(pairs, dtype=np.intp).reshape(-1, 2), np.array(margins)


def _as_arrays(shapes: list[tuple[int, Array, float]], points: int) -> tuple[Indices, Array, Array]:
    """Return the shapes' joints, their points in the root frame at zero angles, and their radii."""
    return (
        np.array([joint for joint, _, _ in shapes], dtype=np.intp),
        np.reshape([place for _, place, _ in shapes], (-1, points, 3)),
        np.array([radius for _, _, radius in shapes]),
    )


@njit(cache=True)
def _gaps(
    postures: Array,
    root_to_world: Array,
    parents: Indices,
    screws: Array,
    spheres: tuple[Indices, Array, Array],
    capsules: tuple[Indices, Array, Array],
    pairs: Indices,
    margins: Array,
    table_corner: Array,
) -> Array:
    sphere_joints, centres_at_zero, sphere_radii = spheres
    capsule_joints, ends_at_zero, capsule_radii = capsules
    displacements = identity_displacements(len(parents))
    for row in range(3):
        for column in range(4):
            displacements[BASE, row, column] = root_to_world[row, column]
    corner = triple(table_corner, 0)
    moved_screws = np.empty_like(screws)
    centres = np.empty_like(centres_at_zero)
    ends = np.empty_like(ends_at_zero)
    gaps = np.empty((len(postures), len(centres)))
    for sample in range(len(postures)):
        forward_kinematics(parents, screws, postures[sample], displacements, moved_screws)
        for capsule in range(len(ends)):
            if sample == 0 or capsule_joints[capsule] != BASE:
                _displace(displacements, capsule_joints[capsule], ends_at_zero, capsule, ends)
        for sphere in range(len(centres)):
            _displace(displacements, sphere_joints[sphere], centres_at_zero, sphere, centres)
            distance = _to_table(_point(centres, sphere, 0), corner)
            gaps[sample, sphere] = distance - sphere_radii[sphere]
        for pair in range(len(pairs)):
            sphere = uintp(pairs[pair, 0])  # Unsigned, which spares a test at each use.
            capsule = uintp(pairs[pair, 1])
            centre = _point(centres, sphere, 0)
            distance = _to_segment(centre, _point(ends, capsule, 0), _point(ends, capsule, 1))
            gap = distance - sphere_radii[sphere] - capsule_radii[capsule] - margins[pair]
            gaps[sample, sphere] = min(gaps[sample, sphere], gap)
    return gaps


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


@njit(cache=True)
def _to_table(point: Triple, corner: Triple) -> float:
    """Return the signed distance to the block that has this upper corner."""
    x = abs(point[0]) - corner[0]
    y = abs(point[1]) - corner[1]
    z = point[2] - corner[2]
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
