"""From one tick's joints, attitude and foot wrenches to a humanoid's poses and momentum, compiled.

First everything is found against the root link, which is held still at the origin. The soles then
place the stance frame, and the IMU levels it.
"""

import math
from typing import Any, NamedTuple

import numpy as np
import pinocchio as pin

from balance_control.axes import ROLL, X
from balance_control.biped import Biped
from eyehand_core.arrays import Array, Indices, Mask
from eyehand_core.compiled import njit
from eyehand_core.humanoid import FORCE_Z, LEFT, RIGHT
from eyehand_core.kinematics import (
    ANGULAR,
    BASE,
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
from eyehand_core.momentum import forward_twists, summed_moments
from eyehand_core.rotations import (
    composed,
    exp3,
    inverse,
    midway,
    plus,
    pose_from,
    product,
    put,
    roll_pitch_yaw,
    scaled,
    transformed,
    velocity_at,
)

# The frames that are followed, after the soles `LEFT` and `RIGHT`.
ROOT = 2
HEAD = 3
IMU = 4
# Pinocchio's joints 0 and 1 are the universe and the floating base.
_ROOT_JOINT = 1


class Skeleton(NamedTuple):
    """A robot's links as they lie at home, in the root link's frame. The root link comes last."""

    parents: Indices
    leaders: Indices
    """The robot's joint that moves each link."""
    gearing: Array
    """Each link's angle for a unit of its leader's: 1 but for a mimic joint."""
    home: Array
    screws: Array
    masses: Array
    centres: Array
    inertias: Array
    carriers: Indices
    """The link to which each followed frame is fixed."""
    frames: Array
    in_stance: Array
    """The poses of the soles and the root link in the stance frame."""

    @classmethod
    def of(cls, biped: Biped) -> "Skeleton":
        """Read it off a robot's model."""
        model = biped.model
        data = biped.data
        robot = biped.robot
        jacobian = pin.computeJointJacobians(
            model, data, biped.kinematics.configuration(robot.home)
        )
        pin.updateFramePlacements(model, data)
        joints = range(_ROOT_JOINT + 1, model.njoints)
        link_of = {joint: link for link, joint in enumerate(joints)} | {_ROOT_JOINT: BASE}
        names = [model.names[joint] for joint in joints]
        mimics = [robot.mimics.get(name) for name in names]
        bodies = [data.oMi[joint].act(model.inertias[joint]) for joint in link_of]
        links = (*biped.feet.soles, robot.root_link, biped.body.head, biped.body.imu)
        frames = [biped.kinematics.frame(link) for link in links]
        return cls(
            parents=np.array([link_of[model.parents[joint]] for joint in joints]),
            leaders=robot.indices(
                mimic.leader if mimic else name for name, mimic in zip(names, mimics, strict=True)
            ),
            gearing=np.array([mimic.multiplier if mimic else 1.0 for mimic in mimics]),
            home=np.array(robot.home),
            screws=jacobian.T[[model.idx_vs[joint] for joint in joints]],
            masses=np.array([body.mass for body in bodies]),
            centres=np.array([body.lever for body in bodies]),
            inertias=np.array([body.inertia for body in bodies]),
            carriers=np.array([link_of[model.frames[frame].parentJoint] for frame in frames]),
            frames=np.array([data.oMf[frame].homogeneous for frame in frames]),
            in_stance=np.array([pose.homogeneous for pose in (*biped.home_soles, biped.home_root)]),
        )


@njit(cache=True, error_model="numpy")
def estimate_stance(
    skeleton_fields: tuple[Any, ...],
    to_sole: Array,
    least_load: float,
    joints: tuple[Array, Array],
    imu: tuple[Array, Array],
    feet: Array,
    results: tuple[Any, ...],
) -> float:
    """Fill the `results`, which are parts of a `StanceEstimate`, and return its IMU heading.

    `joints` holds the positions and the velocities, and `imu` the attitude and its rates.
    """
    skeleton = Skeleton(*skeleton_fields)
    wrenches, loaded, ground, poses, frames, root_twist, centre, momentum = results
    wrenches[:] = 0.0
    for foot in (LEFT, RIGHT):
        for row, column in np.ndindex(to_sole.shape[1:]):
            wrenches[foot, row] += to_sole[foot, row, column] * feet[foot, column]
        loaded[foot] = wrenches[foot, FORCE_Z] > least_load
    heading = _place_body(skeleton, joints, loaded, imu, frames, root_twist, centre, momentum)
    _describe_stance(frames, skeleton.in_stance[ROOT], wrenches, ground, poses)
    return heading


@njit(cache=True, error_model="numpy")
def _place_body(
    skeleton: Skeleton,
    joints: tuple[Array, Array],
    loaded: Mask,
    imu: tuple[Array, Array],
    frames: Array,
    root_twist: Array,
    centre: Array,
    momentum: Array,
) -> float:
    """Fill the last four, and return the stance frame's yaw as the IMU sees it.

    With an attitude of zeros, the soles are taken to lie flat. `root_twist` is in the root link's
    frame, and the rest in the stance frame.
    """
    positions, velocities = joints
    attitude, rate = imu
    links = len(skeleton.parents)
    angles = np.empty(links)
    speeds = np.empty(links)
    for link, leader in enumerate(skeleton.leaders):
        angles[link] = skeleton.gearing[link] * (positions[leader] - skeleton.home[leader])
        speeds[link] = skeleton.gearing[link] * velocities[leader]
    displacements = identity_displacements(links)
    screws = np.empty((links, 6))
    twists = np.zeros((links + 1, 6))
    forward_kinematics(skeleton.parents, skeleton.screws, angles, displacements, screws)
    forward_twists(skeleton.parents, screws, speeds, twists)
    in_root = [
        composed(displacements[link], skeleton.frames[frame])
        for frame, link in enumerate(skeleton.carriers)
    ]

    floor, floor_velocity, floor_turning = _floor(skeleton, in_root, twists, loaded)
    rotation = inverse(floor)[:3, :3].copy()
    turning = scaled(floor_turning, -1.0)
    heading = math.nan
    if attitude.any():
        root_to_world = product(attitude, inverse(in_root[IMU]))
        by_joints = triple(twists[skeleton.carriers[IMU]], ANGULAR)
        turning = plus(rotated(in_root[IMU], triple(rate, 0)), by_joints, -1.0)
        x, y, _ = rotated(root_to_world, column_of(floor, X))
        heading = math.atan2(y, x)
        rotation = product(exp3((0.0, 0.0, -heading)), root_to_world)
    origin = column_of(floor, TRANSLATION)
    root = pose_from(rotation, scaled(rotated(rotation, origin), -1.0))
    for frame in range(len(frames)):
        placed = composed(root, in_root[frame])
        for row, column in np.ndindex(placed.shape):
            frames[frame, row, column] = placed[row, column]

    for twist in (root_twist, twists[BASE]):
        put(twist, LINEAR, plus(cross(origin, turning), floor_velocity, -1.0))
        put(twist, ANGULAR, turning)
    forward_twists(skeleton.parents, screws, speeds, twists)
    weighted, linear, angular = summed_moments(
        displacements, twists, skeleton.masses, skeleton.centres, skeleton.inertias
    )
    put(centre, 0, transformed(root, scaled(weighted, 1 / skeleton.masses.sum())))
    momentum[:] = 0.0
    _add_wrench(momentum, root, linear, angular)
    return heading


@njit(cache=True, error_model="numpy")
def _describe_stance(
    frames: Array, home_root: Array, wrenches: Array, ground: Array, poses: Array
) -> None:
    """Fill a `Stance`'s `ground` and `poses`."""
    ground[:] = 0.0
    for foot in (LEFT, RIGHT):
        force = triple(wrenches[foot], LINEAR)
        _add_wrench(ground, frames[foot], force, triple(wrenches[foot], ANGULAR))
        put(poses[foot], ROLL, roll_pitch_yaw(frames[foot]))
    put(poses[ROOT], ROLL, roll_pitch_yaw(product(frames[ROOT], inverse(home_root))))
    for frame in (LEFT, RIGHT, ROOT):
        put(poses[frame], X, column_of(frames[frame], TRANSLATION))


@njit(cache=True, error_model="numpy")
def _floor(
    skeleton: Skeleton, in_root: list[Array], twists: Array, loaded: Mask
) -> tuple[Array, Triple, Triple]:
    """Return the stance frame's pose, velocity and angular velocity against the root link.

    A foot that alone bears load carries the frame.
    """
    if loaded[LEFT] != loaded[RIGHT]:
        foot = RIGHT if loaded[RIGHT] else LEFT
        floor = composed(in_root[foot], inverse(skeleton.in_stance[foot]))
        twist = twists[skeleton.carriers[foot]]
        return floor, velocity_at(twist, column_of(floor, TRANSLATION)), triple(twist, ANGULAR)
    velocity = turning = (0.0, 0.0, 0.0)
    for foot in (LEFT, RIGHT):
        twist = twists[skeleton.carriers[foot]]
        velocity = plus(velocity, velocity_at(twist, column_of(in_root[foot], TRANSLATION)), 0.5)
        turning = plus(turning, triple(twist, ANGULAR), 0.5)
    return midway(in_root[LEFT], in_root[RIGHT]), velocity, turning


@njit(cache=True)
def _add_wrench(total: Array, pose: Array, force: Triple, torque: Triple) -> None:
    """Add a wrench, or a momentum, that is given in the frame `pose`."""
    force = rotated(pose, force)
    torque = plus(rotated(pose, torque), cross(column_of(pose, TRANSLATION), force))
    put(total, LINEAR, plus(triple(total, LINEAR), force))
    put(total, ANGULAR, plus(triple(total, ANGULAR), torque))
