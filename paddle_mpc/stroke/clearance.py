"""How far an arm stays from itself, its body and its surroundings, for many postures at once.

The arm is spheres. They keep clear of capsules, which are all of the robot's shapes, and of boxes:
the table, which is a block down to the floor, the floor, a post, and any that the profile lists.
The legs and the free arm are where `take_pose` last put them.
A stroke is checked at dozens of postures in each replan, so the distances are compiled.
"""

import copy
from collections.abc import Sequence

import numpy as np
import pinocchio as pin

from eyehand_core.arrays import Array, Indices, Mask
from eyehand_core.ball import BallModel
from paddle_mpc.stroke.chain import Chain
from paddle_mpc.stroke.distances import HALF_SIDES, pair_gaps, sphere_gaps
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
# The root link's pose and the table's corner when the table is left out.
UNMOVED = np.eye(4)
NO_TABLE = np.full(3, -np.inf)

Pairs = tuple[Indices, Array]
"""The (sphere, capsule) pairs to check, and the margin of each."""
_NO_PAIRS: Pairs = np.zeros((0, 2), dtype=np.intp), np.zeros(0)
_ALL_GAPS = np.zeros((0, 0), dtype=bool)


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
        self,
        postures: Array,
        root_to_world: Array | None,
        *,
        to_itself: bool = True,
        only: Mask | None = None,
    ) -> Array:
        """Return (posture, sphere) gaps in m; negative is too near.

        Without `root_to_world` the table, the floor and the boxes are left out. It is one pose, or
        one for each posture. A gap that is not among `only` is left infinite, which saves time.
        """
        if self._new_pose is not None:
            _, ends, _ = self._capsules
            ends[self._limbs.shapes] = self._limbs.ends(self._new_pose)
            self._new_pose = None
        pairs = self._pairs if to_itself else _NO_PAIRS
        placed = root_to_world is not None
        return sphere_gaps(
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
            _ALL_GAPS if only is None else only,
        )

    def _pair_up(self, chain: Chain, first_arm_joint: int) -> Pairs:
        """Return the pairs that are apart at home, and can meet."""
        lower = np.maximum(chain.limits.lower, chain.home - np.pi)
        upper = np.minimum(chain.limits.upper, chain.home + np.pi)
        postures = np.random.default_rng(0).uniform(lower, upper, (TRIAL_POSTURES, len(lower)))
        postures[0] = chain.home
        at_home, least = pair_gaps(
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
