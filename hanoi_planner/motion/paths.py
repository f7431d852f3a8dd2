"""Where the tool goes: straight along the pegs, and round a blended corner between them."""

import math

import numpy as np
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array
from hanoi_planner.motion.arm import GraspingArm

STEP = 0.008  # m between postures: less than a finger and a peg are thick together
JOINT_STEP = 0.01  # rad
BLEND = 0.04  # m
TURN_RADIUS = 0.15  # m of path that a turn of one radian counts for
NEGLIGIBLE = 2e-4  # m
ON_AXIS = 0.002  # m; a descent makes up this much of sideways error on its way
_OUTLINE = np.linspace(0.0, 1.0, 200)


def at_height(pose: Array, height: float) -> Array:
    """Return a 4 x 4 pose moved straight up or down."""
    moved = pose.copy()
    moved[2, 3] = height
    return moved


def turn_between(start: Array, end: Array) -> Array:
    """Return the rotation vector, in the world, that takes one pose's axes to another's."""
    return np.asarray(Rotation.from_matrix(end[:3, :3] @ start[:3, :3].T).as_rotvec())


def tool_legs(start: Array, target: Array, travel_height: float, step: float = STEP) -> list[Array]:
    """Return the tool's poses (n, 4, 4) for each leg. The arm must settle between legs.

    The first leg rises to `travel_height` and crosses to above the target, turning only up there.
    The second is the descent. Either is left out if it has no length.
    """
    sideways = np.linalg.norm(target[:2, 3] - start[:2, 3])
    if sideways + TURN_RADIUS * np.linalg.norm(turn_between(start, target)) < ON_AXIS:
        stops = [start, target]
        travel_height = -math.inf
    else:
        stops = [start, at_height(target, max(travel_height, target[2, 3])), target]
    legs = [_leg(stops[0], stops[1], travel_height, step)]
    if len(stops) > 2:
        legs.append(_leg(stops[1], stops[2], -math.inf, step))
    return [leg for leg in legs if len(leg) > 1]


def _leg(start: Array, end: Array, travel_height: float, step: float) -> Array:
    """Return evenly spaced poses along a rise, a parabolic corner and a straight crossing."""
    origin, goal = start[:3, 3], end[:3, 3]
    share = _OUTLINE[:, None]
    if origin[2] < travel_height - ON_AXIS:
        clear = np.array([*origin[:2], travel_height])
        corner = clear + np.array([0, 0, min(BLEND, np.linalg.norm(goal - clear) / 3)])
        onward = corner + (goal - corner) * 0.5
        blend = (1 - share) ** 2 * clear + 2 * share * (1 - share) * corner + share**2 * onward
        points = np.vstack([origin, blend, onward + share[1:] * (goal - onward)])
        progress = np.append(0.0, np.linspace(0.0, 1.0, len(points) - 1))
        turned = progress**2 * (3 - 2 * progress)
    else:
        points, turned = origin + share * (goal - origin), _OUTLINE
    turn = turn_between(start, end)
    outline = np.column_stack([points, turned * TURN_RADIUS * np.linalg.norm(turn)])
    lengths = np.append(0.0, np.linalg.norm(np.diff(outline, axis=0), axis=1).cumsum())
    if lengths[-1] < NEGLIGIBLE:
        return start[None]
    stations = np.linspace(0.0, lengths[-1], 2 + math.ceil(lengths[-1] / step))
    poses = np.tile(np.eye(4), (len(stations), 1, 1))
    poses[:, :3, 3] = np.column_stack([np.interp(stations, lengths, axis) for axis in points.T])
    turns = Rotation.from_rotvec(np.outer(np.interp(stations, lengths, turned), turn))
    poses[:, :3, :3] = turns.as_matrix() @ start[:3, :3]
    return poses


def follow(arm: GraspingArm, poses: Array, start: Array) -> Array:
    """Return the postures (n, joint) that take the tool through the poses, from `start`."""
    postures = [start]
    shifts = np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1)
    turns = Rotation.from_matrix(poses[1:, :3, :3] @ poses[:-1, :3, :3].swapaxes(1, 2)).magnitude()
    for pose, step in zip(poses[1:], np.hypot(shifts, TURN_RADIUS * turns), strict=True):
        postures.append(arm.reach(pose, postures[-1], step))
    return np.array(postures)


def joint_line(start: Array, end: Array) -> Array:
    """Return postures (n, joint) along a straight line in joint space."""
    return np.linspace(start, end, 2 + math.ceil(np.abs(end - start).max() / JOINT_STEP))
