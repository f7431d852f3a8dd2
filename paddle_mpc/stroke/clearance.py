"""How far an arm stays from itself, its body and its surroundings, for many postures at once.

The arm is spheres. They keep clear of capsules, which are all of the robot's shapes, and of boxes:
the table, which is a block down to the floor, the floor, a post, and any that the profile lists.
The legs and the free arm are where `take_pose` last put them.
A stroke is checked at dozens of postures in each replan, so the distances are compiled.
"""

import copy
import math
from collections.abc import Sequence

import numpy as np
import pinocchio as pin
from numba import uintp

from eyehand_core.arrays import Array, Indices
from eyehand_core.ball import BallModel
from eyehand_core.compiled import njit
from eyehand_core.kinematics import (
    BASE,
    TRANSLATION,
    Triple,
    forward_kinematics,
    identity_displacements,
    triple,
)
from paddle_mpc.stroke.chain import Chain
from paddle_mpc.stroke.shapes import Block, Capsule, Limbs

# Shapes fewer than this many joints apart are kept apart by the joints' limits,
NEIGHBOURING_JOINTS = 3
# but for an arm's that are two apart with this gap at home: an elbow may fold them together.
FOLDING_GAP_M = 0.08
# Two of the arm's own shapes that are this near at home are neighbours in all but name.
NESTED_GAP_M = 0.04
# A pair that is tight even at home may close to this share of its gap there.
SHARE_OF_HOME_GAP = 0.5
# A pair is checked if it comes this near in any of so many random postures.
MAY_MEET_M = 0.08
# The legs and the free arm may come this much nearer than they are at home.
LIMB_TRAVEL_M = 0.3
TRIAL_POSTURES = 2000
# What a refusal calls the shapes that the waist carries beside the arm.
CARRIED = "the free hand"
# Such a shape has this gap at home at least, or a robot that has crept could not play.
CARRIED_ROOM_M = 0.03
# No gap is reported as wider than twice this.
FAR_M = 0.8
# The root link's pose and the table's corner when the table is left out.
UNMOVED = np.eye(4)
NO_TABLE = np.full(3, -np.inf)
# The row of a box's 4 x 4 entry that holds its half sides. Those above it are its pose.
HALF_SIDES = 3

Pairs = tuple[Indices, Array]
"""The (sphere, capsule) pairs to check, and the margin of each."""
_NO_PAIRS: Pairs = np.zeros((0, 2), dtype=np.intp), np.zeros(0)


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
        *,
        post: Block | None = None,
        boxes: Sequence[Block] = (),
        carried: Sequence[Capsule] = (),
    ) -> None:
        """`post` is in the root link's frame, and `boxes` are in `world`.

        The shapes `carried` are on the waist. They keep clear of the boxes, as the arm does.
        """
        model = chain.model
        self.margin = margin
        self._screws = chain.screws
        self._parents = np.array(model.parents[1:], dtype=np.intp) - 1
        self.links: list[str] = []
        """The name of each sphere's link."""
        spheres: list[tuple[int, Array, float]] = []
        capsules: list[tuple[int, Array, float]] = []
        self._limbs = Limbs(chain, shapes)
        self._new_pose: Array | None = None
        """A pose that the limbs take when a gap is next asked for."""
        pin.forwardKinematics(model, chain.data, pin.neutral(model))
        for index, shape in enumerate([*shapes, *carried]):
            frame = model.frames[model.getFrameId(shape.link, pin.FrameType.BODY)]
            link_to_root = chain.data.oMi[frame.parentJoint] * frame.placement
            joint = frame.parentJoint - 1  # Pinocchio counts the base as joint 0.
            ends = np.array([link_to_root.act(end) for end in shape.ends])
            if index < len(shapes):
                capsules.append((joint, ends, shape.radius))
            if joint >= first_arm_joint or index >= len(shapes):
                for centre in shape.beads():
                    spheres.append((joint, link_to_root.act(centre), shape.radius))
                    self.links.append(shape.link if index < len(shapes) else CARRIED)
        self._spheres = _as_arrays(spheres, points=1)
        self._capsules = _as_arrays(capsules, points=2)
        corner = [table.table_length / 2, table.table_width / 2, table.table_height]
        self._table_corner = np.array(corner) + margin
        self._boxes = _as_entries(boxes, margin)
        self._post = _as_entries([post] if post else [], margin)
        self._pairs = self._pair_up(chain, first_arm_joint)

    @property
    def arrays(self) -> tuple[Array | Indices, ...]:
        """All that decides the gaps without `root_to_world`."""
        return (self._screws, *self._spheres, *self._capsules, *self._pairs, self._post)

    def take_pose(self, positions: Array) -> None:
        """Put the shapes that other joints carry where all of the robot's `positions` have them."""
        self._new_pose = positions

    def make_room_at_home(self, home: Array, root_to_world: Array) -> None:
        """Shrink any `carried` shape that is tight even at home. It would bar every stroke."""
        [gaps] = self.gaps(home[None], root_to_world, to_itself=False)
        _, _, radii = self._spheres
        carried = np.array([link == CARRIED for link in self.links])
        radii[carried] -= np.maximum(CARRIED_ROOM_M - gaps[carried], 0.0)

    def on_post(self, post: Block) -> "Clearance":
        """Return the clearance of the same arm on another post."""
        moved = copy.copy(self)
        moved._post = _as_entries([post], self.margin)
        return moved

    def gaps(
        self, postures: Array, root_to_world: Array | None, *, to_itself: bool = True
    ) -> Array:
        """Return (posture, sphere) gaps in m; negative is too near.

        Without `root_to_world` the table, the floor and the boxes are left out. It is one pose, or
        one for each posture.
        """
        if self._new_pose is not None:
            _, ends, _ = self._capsules
            ends[self._limbs.shapes] = self._limbs.ends(self._new_pose)
            self._new_pose = None
        pairs = self._pairs if to_itself else _NO_PAIRS
        placed = root_to_world is not None
        return _gaps(
            np.ascontiguousarray(postures),
            np.ascontiguousarray(root_to_world if placed else UNMOVED).reshape(-1, 4, 4),
            self._parents,
            self._screws,
            self._spheres,
            self._capsules,
            *pairs,
            self._table_corner if placed else NO_TABLE,
            self._post,
            self._boxes if placed else self._boxes[:0],
        )

    def _pair_up(self, chain: Chain, first_arm_joint: int) -> Pairs:
        """Return the pairs that are apart at home, and can meet."""
        lower = np.maximum(chain.limits.lower, chain.home - np.pi)
        upper = np.minimum(chain.limits.upper, chain.home + np.pi)
        postures = np.random.default_rng(0).uniform(lower, upper, (TRIAL_POSTURES, len(lower)))
        postures[0] = chain.home
        at_home, least = _pair_gaps(
            postures, self._parents, self._screws, self._spheres, self._capsules
        )
        sphere_joints, _, _ = self._spheres
        capsule_joints, _, _ = self._capsules
        joints_apart = sphere_joints[:, None] - np.maximum(capsule_joints, first_arm_joint - 1)
        of_arm = capsule_joints >= first_arm_joint
        folding = of_arm & (joints_apart == 2) & (at_home > FOLDING_GAP_M)
        distant = (joints_apart >= NEIGHBOURING_JOINTS) & (at_home > of_arm * NESTED_GAP_M)
        least[:, self._limbs.shapes] -= LIMB_TRAVEL_M
        checked = (distant | folding) & (least < MAY_MEET_M)
        margins = np.minimum(self.margin, SHARE_OF_HOME_GAP * at_home[checked])
        return np.ascontiguousarray(np.argwhere(checked)), margins


def _as_entries(boxes: Sequence[Block], margin: float) -> Array:
    entries = np.zeros((len(boxes), 4, 4))
    for entry, box in zip(entries, boxes, strict=True):
        entry[:] = box.pose
        entry[HALF_SIDES, :3] = box.half_size + margin
    return entries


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
    posts: Array,
    boxes: Array,
) -> Array:
    sphere_joints, centres_at_zero, sphere_radii = spheres
    capsule_joints, ends_at_zero, capsule_radii = capsules
    displacements = identity_displacements(len(parents))
    corner = triple(table_corner, 0)
    moved_screws = np.empty_like(screws)
    centres = np.empty_like(centres_at_zero)
    ends = np.empty_like(ends_at_zero)
    gaps = np.empty((len(postures), len(centres)))
    for sample in range(len(postures)):
        root_has_moved = sample < len(root_to_world)
        if root_has_moved:
            for row in range(3):
                for column in range(4):
                    displacements[BASE, row, column] = root_to_world[sample, row, column]
        forward_kinematics(parents, screws, postures[sample], displacements, moved_screws)
        for capsule in range(len(ends)):
            if root_has_moved or capsule_joints[capsule] != BASE:
                _displace(displacements, capsule_joints[capsule], ends_at_zero, capsule, ends)
        for sphere in range(len(centres)):
            _displace(displacements, sphere_joints[sphere], centres_at_zero, sphere, centres)
            centre = _point(centres, sphere, 0)
            distance = _to_room(centre, corner, boxes)
            if len(posts) and sphere_joints[sphere] > 0:  # The first link only turns on the post.
                distance = min(distance, _to_box(_within(centre, displacements, BASE), posts, 0))
            gaps[sample, sphere] = distance - sphere_radii[sphere]
        for pair in range(len(pairs)):
            sphere = uintp(pairs[pair, 0])  # Unsigned, which spares a test at each use.
            capsule = uintp(pairs[pair, 1])
            centre = _point(centres, sphere, 0)
            distance = _to_segment(centre, _point(ends, capsule, 0), _point(ends, capsule, 1))
            gap = distance - sphere_radii[sphere] - capsule_radii[capsule] - margins[pair]
            gaps[sample, sphere] = min(gaps[sample, sphere], gap)
    return gaps


@njit(cache=True)
def _pair_gaps(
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
