"""How far an arm stays from its own body and from the table, for many postures at once.

The arm is spheres, the rest of the robot is capsules, and the table is a block down to the floor.
A stroke is checked at dozens of postures in each replan, so the chain's forward kinematics is
compiled here from Pinocchio's placements.
"""

import math
from collections.abc import Sequence

import numpy as np
import pinocchio as pin
from numba import njit

from eyehand_core.arrays import Array, Indices
from eyehand_core.ball import BallModel
from eyehand_core.settings import Vector3
from paddle_mpc.stroke.chain import Chain
from paddle_mpc.stroke.shapes import Capsule

# Shapes this few joints apart are neighbours, kept apart by the joints' limits.
NEIGHBOURS = 3
# A pair that is tight even at home may close to this share of its gap there.
SHARE_OF_HOME_GAP = 0.5
FAR = 0.8
UNMOVED, NO_TABLE = np.eye(4), np.full(3, -np.inf)


class Clearance:
    """Gives each sphere of the arm its gap to the nearest obstacle, less `margin`.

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
        self._placements = np.array([place.homogeneous for place in model.jointPlacements])
        self._axes = pin.computeJointJacobians(model, chain.data, pin.neutral(model))[3:].T.copy()
        for joint in range(model.nq):
            self._axes[joint] = chain.data.oMi[joint + 1].rotation.T @ self._axes[joint]
        spheres, segments = [], []
        for shape in shapes:
            frame = model.frames[model.getFrameId(shape.link, pin.FrameType.BODY)]
            if frame.parentJoint > first_arm_joint:
                centres = [frame.placement.act(bead) for bead in shape.beads()]
                spheres += [[frame.parentJoint, *centre, shape.radius] for centre in centres]
            else:
                ends = np.ravel([frame.placement.act(end) for end in shape.ends])
                segments.append([frame.parentJoint, *ends, shape.radius])
        self._spheres, self._segments = np.array(spheres), np.reshape(segments, (-1, 8))
        self._table = np.array(
            [
                table.table_length / 2 + margin,
                table.table_width / 2 + margin,
                table.table_height + margin,
            ]
        )
        self._pairs, self._margins = self._pair_up(chain.home, first_arm_joint, margin)

    def gaps(self, postures: Array, root_to_world: Array | None) -> Array:
        """Return (posture, sphere) gaps; negative is too near. No pose leaves out the table."""
        return self._gaps(postures, root_to_world, self._pairs, self._margins)

    def _gaps(self, postures: Array, pose: Array | None, pairs: Indices, margins: Array) -> Array:
        placements = self._placements.copy()
        placements[0] = UNMOVED if pose is None else pose
        table = NO_TABLE if pose is None else self._table
        shapes = self._spheres, self._segments, pairs, margins, table
        return _gaps(np.ascontiguousarray(postures), placements, self._axes, *shapes)

    def _pair_up(self, home: Array, first_arm_joint: int, margin: float) -> tuple[Indices, Array]:
        pairs, margins = [], []
        for sphere, segment in np.ndindex(len(self._spheres), len(self._segments)):
            pair = np.array([[sphere, segment]])
            gap = self._gaps(home[None], None, pair, np.zeros(1))[0, sphere]
            if 0 < gap < FAR and self._spheres[sphere, 0] - first_arm_joint >= NEIGHBOURS:
                pairs.append(pair[0])
                margins.append(min(margin, SHARE_OF_HOME_GAP * gap))
        return np.array(pairs, dtype=np.intp).reshape(-1, 2), np.array(margins)


@njit(cache=True)
def _gaps(
    postures: Array,
    placements: Array,
    axes: Array,
    spheres: Array,
    segments: Array,
    pairs: Indices,
    margins: Array,
    table: Array,
) -> Array:
    gaps = np.empty((len(postures), len(spheres)))
    poses = placements.copy()
    centres = np.empty((len(spheres), 3))
    starts, spans = np.empty((len(segments), 3)), np.empty((len(segments), 3))
    for sample in range(len(postures)):
        _forward(postures[sample], placements, axes, poses)
        for i in range(len(segments)):
            for row in range(3):
                starts[i, row] = _placed(poses, row, segments, i, 1)
                spans[i, row] = _placed(poses, row, segments, i, 4) - starts[i, row]
        for i in range(len(spheres)):
            for row in range(3):
                centres[i, row] = _placed(poses, row, spheres, i, 1)
            gaps[sample, i] = _to_table(centres, i, table) - spheres[i, 4]
        for k in range(len(pairs)):
            i, j = pairs[k, 0], pairs[k, 1]
            x, y, z = centres[i, 0], centres[i, 1], centres[i, 2]
            offset = x - starts[j, 0], y - starts[j, 1], z - starts[j, 2]
            apart = _to_segment(offset, (spans[j, 0], spans[j, 1], spans[j, 2]))
            gap = apart - spheres[i, 4] - segments[j, 7] - margins[k]
            gaps[sample, i] = min(gaps[sample, i], gap)
    return gaps


@njit(cache=True)
def _forward(posture: Array, placements: Array, axes: Array, poses: Array) -> None:
    """Fill `poses[1:]`, turning each row of a joint's frame by Rodrigues' formula."""
    for joint in range(len(posture)):
        cosine, sine = math.cos(posture[joint]), math.sin(posture[joint])
        x, y, z = axes[joint, 0], axes[joint, 1], axes[joint, 2]
        for row in range(3):
            for column in range(4):
                total = 0.0
                for k in range(4):
                    total += poses[joint, row, k] * placements[joint + 1, k, column]
                poses[joint + 1, row, column] = total
            a, b, c = poses[joint + 1, row, 0], poses[joint + 1, row, 1], poses[joint + 1, row, 2]
            along = (1.0 - cosine) * (a * x + b * y + c * z)
            poses[joint + 1, row, 0] = cosine * a + sine * (b * z - c * y) + along * x
            poses[joint + 1, row, 1] = cosine * b + sine * (c * x - a * z) + along * y
            poses[joint + 1, row, 2] = cosine * c + sine * (a * y - b * x) + along * z


@njit(cache=True)
def _placed(poses: Array, row: int, shapes: Array, i: int, first: int) -> float:
    """Return one coordinate of the point at `shapes[i, first:]`, on joint `shapes[i, 0]`."""
    joint = int(shapes[i, 0])
    total = poses[joint, row, 3]
    for k in range(3):
        total += poses[joint, row, k] * shapes[i, first + k]
    return total


@njit(cache=True)
def _to_table(centres: Array, i: int, table: Array) -> float:
    x, y, z = abs(centres[i, 0]) - table[0], abs(centres[i, 1]) - table[1], centres[i, 2] - table[2]
    outside = math.sqrt(max(x, 0.0) ** 2 + max(y, 0.0) ** 2 + max(z, 0.0) ** 2)
    return min(outside + min(max(x, y, z), 0.0), FAR * 2)


@njit(cache=True, error_model="numpy")
def _to_segment(offset: Vector3, span: Vector3) -> float:
    """Return how far a point is from a segment, both given from the segment's start."""
    along = span[0] * offset[0] + span[1] * offset[1] + span[2] * offset[2]
    length = 1e-12 + span[0] ** 2 + span[1] ** 2 + span[2] ** 2
    distance = offset[0] ** 2 + offset[1] ** 2 + offset[2] ** 2
    share = min(max(along / length, 0.0), 1.0)
    return math.sqrt(max(distance - share * (2.0 * along - share * length), 0.0))
