"""Standing a humanoid in the room, on a pad under each sole."""

import math
from dataclasses import dataclass

import mujoco
import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.geometry import wxyz_of
from eyehand_core.humanoid import SIDES, BodyProfile, Feet
from eyehand_core.robot import Robot
from eyehand_core.robot.model import RobotModel
from eyehand_sim.draws import Draws
from eyehand_sim.humanoid.flex import Flex, add_flex_joints
from eyehand_sim.mujoco_robot import COLLISION_GROUP, exclude_contacts, joint_zeros, robot_spec
from eyehand_sim.world import FLOOR_FRICTION, WORLD_BODY, place

PAD_MASS_SHARE = 1e-3  # of the robot's mass
PAD_THICKNESS_M = 0.01
# A contact far stiffer than the flex, which also leaves friction next to no creep.
CONTACT = {"solref": [0.005, 1.0], "solimp": [0.98, 0.98, 0.001, 0.5, 2.0]}


@dataclass(frozen=True)
class Stand:
    """Where a robot stands: the point under its root link, and the geom under its soles."""

    position: tuple[float, float, float] = (0.0, 0.0, 0.0)
    yaw: float = 0.0
    ground: str = "floor"


ORIGIN = Stand()


def add_humanoid(
    room: mujoco.MjSpec,
    robot: Robot,
    random: np.random.Generator,
    stand: Stand = ORIGIN,
    prefix: str = "",
    draws: Draws | None = None,
) -> None:
    """Stand a robot in the room on two boxes, `left_pad` and `right_pad`, the size of its soles."""
    if not robot.profile.floating_base:
        raise InputError(f"{robot.path}: floating_base must be true for a humanoid")
    feet = robot.section("feet", Feet)
    draws = draws or Draws()
    spec = robot_spec(robot, random, draws)
    zeros = joint_zeros(spec, robot, draws)
    kinematics = RobotModel(robot)
    left, right = (kinematics.pose(robot.home - zeros, sole) for sole in feet.soles)
    root = spec.body(robot.root_link)
    floor_axes = _floor_axes(left, right) if zeros.any() else left[:3, :3]
    sole_normal = floor_axes[:, 2]
    root.pos = [0.0, 0.0, -sole_normal @ (left + right)[:3, 3] / 2]
    root.quat = wxyz_of(floor_axes.T)
    chest = robot.link(robot.section("body", BodyProfile).chest)
    _exclude_adjacent_links(spec, trunk={robot.root_link, chest})
    pad_mass = PAD_MASS_SHARE * sum(body.mass for body in spec.bodies)
    for side, sole in zip(SIDES, feet.soles, strict=True):
        pad = _add_pad(spec.body(sole), f"{side}_pad", feet, pad_mass)
        if robot.section("flex", Flex).ringing:
            add_flex_joints(pad, side, pad_mass)
    # The contact solver does not see implicit damping, whose error would make the feet creep.
    for option in (room.option, spec.option):
        option.integrator = mujoco.mjtIntegrator.mjINT_EULER
        option.disableflags |= mujoco.mjtDisableBit.mjDSBL_EULERDAMP
    place(room, spec, stand.position, stand.yaw, prefix)
    for side in SIDES:
        friction = [FLOOR_FRICTION, FLOOR_FRICTION, 0, 0, 0]
        pair = {"geomname1": stand.ground, "geomname2": f"{prefix}{side}_pad"}
        room.add_pair(**pair, condim=3, friction=friction, **CONTACT)


def _floor_axes(left: Array, right: Array) -> Array:
    """Return the axes of a floor through the centres of two soles that are not quite level."""
    across = (left - right)[:3, 3]
    forward = (left + right)[:3, 0] / np.linalg.norm((left + right)[:3, 0])
    up = np.cross(forward, across) / np.linalg.norm(np.cross(forward, across))
    return np.column_stack([forward, np.cross(up, forward), up])


def set_floor_friction(model: mujoco.MjModel, friction: float) -> None:
    """Set the friction between the soles and the floor, its tiles or a platform."""
    model.pair_friction[:, :2] = friction
    model.geom_friction[model.geom_bodyid == WORLD_BODY, 0] = friction
    model.geom_friction[model.pair_geom1, 0] = friction
    model.geom_friction[model.pair_geom2, 0] = friction


def _exclude_adjacent_links(spec: mujoco.MjSpec, trunk: set[str]) -> None:
    """Let a limb's neighbouring shapes overlap: there the joint's range is the stop."""
    solid = {body.name for body in spec.bodies if any(geom.contype for geom in body.geoms)}
    for name in sorted(solid - trunk):
        above = spec.body(name).parent
        while above.name not in solid | trunk:
            above = above.parent
        if above.name not in trunk:
            exclude_contacts(spec, [(above.name, name)])


def _add_pad(sole: mujoco.MjsBody, name: str, feet: Feet, mass: float) -> mujoco.MjsBody:
    """Add the box that meets the floor in place of the foot's own collision shapes."""
    foot = sole
    while not foot.joints:
        foot = foot.parent
    for geom in foot.find_all(mujoco.mjtObj.mjOBJ_GEOM):
        geom.contype = 0
        geom.conaffinity = 0
    foot.mass -= min(mass, foot.mass / 2)
    length, width = feet.size
    inertia = mass * np.square([width, length, math.hypot(length, width)]) / 12
    # A thin plate's inertia is on the edge of the triangle inequality, which MuJoCo checks.
    pad = sole.add_body(name=name, mass=mass, inertia=inertia * [1.01, 1.01, 1], ipos=[0, 0, 0])
    pad.explicitinertial = True
    pad.add_geom(
        name=name,
        type=mujoco.mjtGeom.mjGEOM_BOX,
        size=np.array([*feet.size, PAD_THICKNESS_M]) / 2,
        pos=[0, 0, PAD_THICKNESS_M / 2],
        contype=0,
        conaffinity=0,
        group=COLLISION_GROUP,
    )
    return pad
