"""A robot's URDF as a MuJoCo specification, with this seed's masses and encoders' zeros."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.robot import Robot
from eyehand_core.robot.contacts import NESTED_GAP_M, ContactRules
from eyehand_core.settings import within
from eyehand_sim.draws import Draws
from eyehand_sim.meshes import load_other_meshes, mujoco_reads

VISUAL_GROUP = 1
COLLISION_GROUP = 3  # not drawn
# MuJoCo's time constant (s) and damping ratio of the constraint that couples a mimic joint.
MIMIC_SOLREF = (0.004, 1.0)


@dataclass(frozen=True)
class SimulationProfile:
    """A profile's `simulation` section: the drives, which a URDF does not describe."""

    armature: dict[str, Annotated[float, within(0, 100, "kg m^2 or kg")]] = field(
        default_factory=dict
    )
    """Each motor's inertia, reflected to its joint."""
    friction: dict[str, Annotated[float, within(0, 200, "Nm or N")]] = field(default_factory=dict)
    """Each joint's dry friction."""
    bandwidth_hz: Annotated[float, within(0.5, 25, "Hz")] = 25.0
    """The natural frequency of the position servos."""
    damping_ratio: Annotated[float, within(0.05, 10)] = 0.71
    """The damping ratio of the position servos."""
    gravity_compensation: bool = False
    """Whether the drives carry the links' weight, as a torque-controlled arm's do."""


def robot_spec(
    robot: Robot, random: np.random.Generator, draws: Draws | None = None
) -> mujoco.MjSpec:
    """Return the robot, with a body named after each link and an actuator after each joint.

    The root has a free joint, `root`, if the profile says that the base floats. A joint's position
    in MuJoCo is what its encoder reads.
    """
    draws = draws or Draws()
    drives = robot.section("simulation", SimulationProfile)
    try:
        spec = mujoco.MjSpec.from_string(_mujoco_urdf(robot))
        load_other_meshes(spec)
        _exclude_meant_contacts(spec, robot)
    except InputError as error:
        raise InputError(f"{robot.path}: {error}") from None
    except ValueError as error:
        raise InputError(f"{robot.path}: MuJoCo refuses the URDF: {one_line(error)}") from None
    for geom in spec.geoms:
        geom.group = COLLISION_GROUP if geom.contype else VISUAL_GROUP
    mass_errors = draws.values("link_mass", [body.name for body in spec.bodies], random)
    for body, error_factor in zip(spec.bodies, 1 + mass_errors, strict=True):
        body.mass *= error_factor
        body.inertia *= error_factor
        body.fullinertia *= error_factor
        body.gravcomp = float(drives.gravity_compensation)
    if robot.profile.floating_base:
        spec.body(robot.root_link).add_freejoint(name="root")
    for name, zero in zip(robot.joints, joint_zeros(spec, robot, draws), strict=True):
        if zero:
            joint = spec.joint(name)
            displace(joint.parent, np.zeros(3), -zero * joint.axis / np.linalg.norm(joint.axis))
    _add_drives(spec, robot, drives)
    return spec


def joint_zeros(spec: mujoco.MjSpec, robot: Robot, draws: Draws) -> Array:
    """Return what each joint's encoder reads beyond its true position. A slide's is right."""
    hinge = mujoco.mjtJoint.mjJNT_HINGE
    revolute = [name for name in robot.joints if spec.joint(name).type == hinge]
    zeros = dict(zip(revolute, draws.values("joint_zero", revolute), strict=True))
    return np.array([zeros.get(name, 0.0) for name in robot.joints])


def displace(body: mujoco.MjsBody, shift: Array, turn: Array) -> None:
    """Move a body on its parent by a translation and a rotation vector, both in its own axes."""
    attitude = Rotation.from_quat(np.roll(body.quat, -1))
    body.pos = body.pos + attitude.apply(shift)
    body.quat = np.roll((attitude * Rotation.from_rotvec(turn)).as_quat(), 1)


def _add_drives(spec: mujoco.MjSpec, robot: Robot, drives: SimulationProfile) -> None:
    """Give each joint its motor, and couple each mimic joint to its leader."""
    armature = robot.per_joint(drives.armature, 0.0, "simulation.armature")
    friction = robot.per_joint(drives.friction, 0.0, "simulation.friction")
    for index, name in enumerate(robot.joints):
        joint = spec.joint(name)
        effort = robot.limits.effort[index]
        joint.armature = armature[index]
        joint.frictionloss += friction[index]
        joint.actfrclimited = mujoco.mjtLimited.mjLIMITED_FALSE
        spec.add_actuator(
            name=name,
            target=name,
            trntype=mujoco.mjtTrn.mjTRN_JOINT,
            biastype=mujoco.mjtBias.mjBIAS_AFFINE,
            forcelimited=mujoco.mjtLimited.mjLIMITED_TRUE,
            forcerange=[-effort, effort],
        )
    coupled = {equality.name1 for equality in spec.equalities}
    for name, mimic in robot.mimics.items():
        spec.joint(name).armature = armature[robot.joints.index(mimic.leader)]
        if name not in coupled:
            coupling = spec.add_equality(type=mujoco.mjtEq.mjEQ_JOINT, name1=name)
            coupling.name2 = mimic.leader
            coupling.solref = MIMIC_SOLREF
            polynomial = [mimic.offset, mimic.multiplier, 0, 0, 0]
            coupling.data[: len(polynomial)] = polynomial


def exclude_contacts(spec: mujoco.MjSpec, pairs: Iterable[Iterable[str]]) -> None:
    """Let the links of each pair pass through each other. A pair may have been excluded before."""
    known = {frozenset((each.bodyname1, each.bodyname2)) for each in spec.excludes}
    for one, other in sorted(map(sorted, set(map(frozenset, pairs)) - known)):
        spec.add_exclude(bodyname1=one, bodyname2=other)


def _exclude_meant_contacts(spec: mujoco.MjSpec, robot: Robot) -> None:
    """Let those links overlap that may touch, that nest, or that are the bars of a linkage."""
    rules = ContactRules(robot.urdf)
    solid = [body.name for body in spec.bodies if any(geom.contype for geom in body.geoms)]
    pairs = itertools.combinations(solid, 2)
    exclude_contacts(spec, (pair for pair in pairs if rules.may_touch(*pair)))
    # A URDF cannot state the pins that close a linkage. Two plain fingers still meet.
    for leader in sorted({mimic.leader for mimic in robot.mimics.values()}):
        followers = [name for name, mimic in robot.mimics.items() if mimic.leader == leader]
        if len(followers) > 1:
            bars = [spec.joint(name).parent.name for name in (leader, *followers)]
            exclude_contacts(spec, itertools.combinations(bars, 2))
    near = _near_at_home(spec, robot)
    exclude_contacts(spec, (pair for pair, gap in near if rules.are_nested(*pair, gap)))


def _near_at_home(spec: mujoco.MjSpec, robot: Robot) -> list[tuple[tuple[str, str], float]]:
    """Return the pairs of links that touch at home, or nearly, each with its gap."""
    trial = spec.copy()
    for geom in trial.geoms:
        geom.margin = NESTED_GAP_M
    model = trial.compile()
    data = mujoco.MjData(model)
    home = dict(zip(robot.joints, robot.home, strict=True))
    for name, mimic in robot.mimics.items():
        home[name] = mimic.position(home[mimic.leader])
    for name, position in home.items():
        data.joint(name).qpos = position
    mujoco.mj_kinematics(model, data)
    mujoco.mj_collision(model, data)
    bodies = model.geom_bodyid[data.contact.geom].tolist()
    pairs = [(model.body(one).name, model.body(other).name) for one, other in bodies]
    return list(zip(pairs, data.contact.dist.tolist(), strict=True))


def one_line(error: Exception) -> str:
    """Return MuJoCo's message without its line breaks."""
    return " ".join(str(error).removeprefix("Error: ").split())


def _mujoco_urdf(robot: Robot) -> str:
    """Return the robot's URDF, edited so that MuJoCo reads it and keeps every link and visual."""
    root = ElementTree.fromstring(robot.urdf)
    for mesh in root.iter("mesh"):
        mesh.set("filename", mesh.get("filename", "").removeprefix("file://"))
    for link in root.findall("link"):
        _replace_unreadable_visuals(link)
        # URDF lets shapes share a name, and MuJoCo does not.
        for shape in link.findall("visual") + link.findall("collision"):
            shape.attrib.pop("name", None)
    for stated in root.findall("mujoco"):
        root.remove(stated)
    options = {"discardvisual": "false", "fusestatic": "false", "strippath": "false"}
    SubElement(SubElement(root, "mujoco"), "compiler", options, inertiafromgeom="false")
    return ElementTree.tostring(root, encoding="unicode")


def _replace_unreadable_visuals(link: Element) -> None:
    """Draw a link's collision shapes where MuJoCo cannot read its visual meshes."""
    meshes = [mesh.get("filename", "") for mesh in link.findall("visual/geometry/mesh")]
    if all(mujoco_reads(Path(mesh)) for mesh in meshes):
        return
    for visual in link.findall("visual"):
        link.remove(visual)
    for collision in link.findall("collision"):
        SubElement(link, "visual").extend(collision)
