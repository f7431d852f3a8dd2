"""Where the tool goes: straight along the pegs, and round a blended corner between them."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array
from hanoi_planner.motion.arm import GraspingArm
from hanoi_planner.outcome import TaskError

# Between postures: less than a finger and a peg are thick together.
STEP_M = 0.008
# Between the postures of a line in joint space.
JOINT_STEP_RAD = 0.01
# How far above the travel height a corner's control point lies, at most.
BLEND_M = 0.04
# A turn of one radian counts as this much path.
TURN_RADIUS_M = 0.15
# A shorter leg than this is left out.
NEGLIGIBLE_M = 2e-4
# A descent makes up this much of sideways error on its way.
ON_AXIS_M = 0.002
# The shares of a segment at which it is drawn, before it is sampled evenly.
_OUTLINE = np.linspace(0.0, 1.0, 200)


def at_height(pose: Array, height: float) -> Array:
    """Return a 4 x 4 pose moved straight up or down."""
    moved = pose.copy()
    moved[2, 3] = height
    return moved


def turn_between(start: Array, end: Array) -> Array:
    """Return the rotation vector, in the world, that takes one pose's axes to another's."""
    return np.asarray(Rotation.from_matrix(end[:3, :3] @ start[:3, :3].T).as_rotvec())


def tool_legs(
    start: Array, target: Array, travel_height: float, step: float = STEP_M
) -> list[Array]:
    """Return the tool's poses (n, 4, 4) for each leg. The arm must settle between legs.

    The first leg rises to `travel_height` and crosses to above the target, turning only up there.
    The second is the descent. Either is left out if it has no length.
    """
    sideways = np.linalg.norm(target[:2, 3] - start[:2, 3])
    if sideways + TURN_RADIUS_M * np.linalg.norm(turn_between(start, target)) < ON_AXIS_M:
        legs = [_leg(start, target, -math.inf, step)]
    else:
        above = at_height(target, max(travel_height, target[2, 3]))
        legs = [_leg(start, above, travel_height, step), _leg(above, target, -math.inf, step)]
    return [leg for leg in legs if len(leg) > 1]


def _leg(start: Array, end: Array, travel_height: float, step: float) -> Array:
    """Return evenly spaced poses from `start` to `end`, rising first if below `travel_height`."""
    points, turned = _outline(start[:3, 3], end[:3, 3], travel_height)
    return poses_along(start, end, points, turned, step)


def poses_along(start: Array, end: Array, points: Array, turned: Array, step: float) -> Array:
    """Return evenly spaced poses through points, at each of which a share of the turn is done."""
    turn = turn_between(start, end)
    outline = np.column_stack([points, turned * TURN_RADIUS_M * np.linalg.norm(turn)])
    lengths = np.append(0.0, np.linalg.norm(np.diff(outline, axis=0), axis=1).cumsum())
    if lengths[-1] < NEGLIGIBLE_M:
        return start[None]
    stations = np.linspace(0.0, lengths[-1], 2 + math.ceil(lengths[-1] / step))
    poses = np.tile(np.eye(4), (len(stations), 1, 1))
    poses[:, :3, 3] = np.column_stack([np.interp(stations, lengths, axis) for axis in points.T])
    turns = Rotation.from_rotvec(np.outer(np.interp(stations, lengths, turned), turn))
    poses[:, :3, :3] = turns.as_matrix() @ start[:3, :3]
    return poses


def _outline(origin: Array, goal: Array, travel_height: float) -> tuple[Array, Array]:
    """Return points along a rise, a parabolic corner and a straight crossing.

    The second result is the share of the tool's turn that is done at each point.
    """
    share = _OUTLINE[:, None]
    if origin[2] >= travel_height - ON_AXIS_M:
        return origin + share * (goal - origin), _OUTLINE
    clear = np.array([*origin[:2], travel_height])
    corner = clear + np.array([0, 0, min(BLEND_M, np.linalg.norm(goal - clear) / 3)])
    onward = corner + (goal - corner) * 0.5
    bezier = parabola(clear, corner, onward, share)
    points = np.vstack([origin, bezier, onward + share[1:] * (goal - onward)])
    progress = np.append(0.0, np.linspace(0.0, 1.0, len(points) - 1))
    return points, eased(progress)


def parabola(start: Array, corner: Array, end: Array, shares: Array) -> Array:
    """Return the points at `shares` (n, 1) of the quadratic Bezier curve that rounds a corner."""
    return (1 - shares) ** 2 * start + 2 * shares * (1 - shares) * corner + shares**2 * end


def eased(progress: Array) -> Array:
    """Return a progress from 0 to 1 that starts and ends at rest."""
    return progress**2 * (3 - 2 * progress)


def last_posture(legs: list[Array], start: Array) -> Array:
    """Return where the arm is after some legs, of which there may be none."""
    return legs[-1][-1] if legs else start


def follow(arm: GraspingArm, poses: Array, start: Array) -> Array:
    """Return the postures (n, joint) that take the tool through the poses, from `start`."""
    postures = [start]
    shifts = np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1)
    turns = Rotation.from_matrix(poses[1:, :3, :3] @ poses[:-1, :3, :3].swapaxes(1, 2)).magnitude()
    for pose, step in zip(poses[1:], np.hypot(shifts, TURN_RADIUS_M * turns), strict=True):
        try:
            postures.append(arm.reach(pose, postures[-1], step))
        except TaskError as error:
            left = math.dist(pose[:3, 3], poses[-1, :3, 3])
            raise TaskError(
                error.reason, f"{error}, {1e3 * left:.0f} mm short of the goal"
            ) from None
    return np.array(postures)


def joint_line(start: Array, end: Array) -> Array:
    """Return postures (n, joint) along a straight line in joint space."""
    return np.linspace(start, end, 2 + math.ceil(np.abs(end - start).max() / JOINT_STEP_RAD))
