"""A compiled MuJoCo model as an SDF world.

Each child of the world becomes a model, and each body that can move a link, with the bodies that
are fixed to it merged in. Springs, dampers and drives are left to `drives.py`.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import mujoco
import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.geometry import WORLD
from eyehand_core.robot.state import TICK
from eyehand_sim.ball import BALL_MASS, GRAVITY, TrueSurface
from eyehand_sim.gazebo.ball import INERTIA_KG_M2
from eyehand_sim.gazebo.collisions import collision_masks
from eyehand_sim.gazebo.shapes import add, add_pose, looks, shape
from eyehand_sim.world import STEP, WORLD_BODY

FREE = mujoco.mjtJoint.mjJNT_FREE
SLIDE = mujoco.mjtJoint.mjJNT_SLIDE
# MuJoCo draws the geoms of this group and of those before it.
LAST_DRAWN_GROUP = 2
# DART needs every link to have some mass and some inertia.
LEAST_MASS_KG = 1e-5
LEAST_INERTIA_KG_M2 = 1e-9
# Ogre's ambient and direct light that give a level face its own colour, as MuJoCo's lights do.
AMBIENT = 1.0
SUN = 0.6


@dataclass
class Bounces:
    """What MuJoCo's model does not say: which mocap bodies are balls, and what they bounce from."""

    balls: list[int] = field(default_factory=list)
    surfaces: dict[int, TrueSurface] = field(default_factory=dict)
    """By geom, the balls' too. DART multiplies two restitutions, and takes the lesser friction."""


def system(name: str) -> dict[str, str]:
    """Return the attributes of the `plugin` that loads a stock system, such as `user-commands`."""
    kind = "ForceTorque" if name == "forcetorque" else name.title().replace("-", "")
    return {"filename": f"gz-sim-{name}-system", "name": f"gz::sim::systems::{kind}"}


def new_world(*systems: str, real_time_factor: float = 0.0) -> Element:
    """Return a lit world with DART at 1 ms, and only the named systems besides."""
    world = add(Element("sdf"), "world", name="eyehand")
    pace = {"max_step_size": STEP, "real_time_factor": real_time_factor}
    add(world, "physics", pace, name="dart", type="dart")
    add(world, "gravity", [0, 0, -GRAVITY])
    add(world, "gz:policies", {"include_server_config_plugins": False})
    for name in ("physics", *systems):
        add(world, "plugin", **system(name))
    scene = {"ambient": [AMBIENT] * 3 + [1], "background": [0.02, 0.025, 0.03, 1], "shadows": False}
    add(world, "scene", scene)
    light = {"diffuse": [SUN] * 3 + [1], "specular": [0, 0, 0, 1], "direction": [0.2, 0.3, -1]}
    add(world, "light", light, name="sun", type="directional")
    return world


def add_rendering(world: Element) -> None:
    """Add the system that serves cameras."""
    add(world, "plugin", {"render_engine": "ogre2"}, **system("sensors"))


def add_static(world: Element, name: str) -> Element:
    """Add a static model, and return its only link."""
    return add(add(world, "model", {"static": True}, name=name), "link", name=name)


def to_text(content: Element) -> str:
    """Return the SDF file of a world or a model, with a line for each part of a link or joint."""
    root = Element("sdf", {"version": "1.9", "xmlns:gz": "http://gazebosim.org/schema"})
    root.append(content)
    ElementTree.indent(root)
    for part in (*root.iterfind(".//link/*"), *root.iterfind(".//joint/*")):
        for element in part.iter():
            element.text = element.text and element.text.strip()
            element.tail = element.tail if element is part else None
    return ElementTree.tostring(root, encoding="unicode") + "\n"


class SdfWriter:
    """Writes a model's bodies, with every joint at zero. Meshes and textures go into `folder`."""

    def __init__(self, model: mujoco.MjModel, folder: Path, bounces: Bounces | None = None) -> None:
        self.model = model
        self._folder = folder
        self._bounces = bounces or Bounces()
        self._data = mujoco.MjData(model)
        mujoco.mj_kinematics(model, self._data)
        self.soles = find_soles(model)
        """Each is a link of its own, with a force-torque sensor."""
        self.link_of = np.arange(model.nbody)
        """For each body, the one into whose link it is merged."""
        for body, parent in enumerate(model.body_parentid):
            if parent != WORLD_BODY and not model.body_jntnum[body] and body not in self.soles:
                self.link_of[body] = self.link_of[parent]
        self.links: list[int] = np.unique(self.link_of).tolist()
        """The bodies that become links; the world is the first."""
        self._masks = collision_masks(model, self._bounces.surfaces)

    def name(self, body: int) -> str:
        """Return the name of a body's link, and of its model if it heads one."""
        return "room" if body == WORLD_BODY else self.model.body(body).name or f"body_{body}"

    def add_physical(self, world: Element, root: int, *, drawn: bool = False) -> Element:
        """Add the model of a child of the world, or of the world's own geoms."""
        model = self.model
        links = [link for link in self.links if model.body_rootid[link] == root]
        element = add(world, "model", name=self.name(root))
        static = not model.body_jntnum[links].any() and root not in self._bounces.balls
        add(element, "static", static)
        add_pose(element, self.pose(root))
        for body in links:
            link = self._add_link(element, self.name(body), body)
            if not static:
                self._add_inertial(link, body)
            if drawn:
                self.add_visuals(link, body)
            if body != root:
                self._add_joints(element, body)
            elif len(links) > 1 and not model.body_jntnum[root]:
                _add_joint(element, "mount", "fixed", WORLD, self.name(root))
                # A base that is bolted down gets no collision shapes.
                continue
            colliding = self._add_skin(element, body) if body in self.soles else link
            self._add_collisions(colliding, body)
        return element

    def add_visuals(self, link: Element, body: int) -> None:
        """Add what is drawn of a link."""
        for geom, pose in self._geoms(body):
            if self.model.geom_group[geom] <= LAST_DRAWN_GROUP:
                content = looks(self.model, geom, self._folder)
                # A sticker is drawn as the top face of its box.
                if "pbr" in content["material"]:
                    pose[:3, 3] += pose[:3, 2] * self.model.geom_size[geom, 2]
                add_pose(add(link, "visual", content, name=f"visual_{geom}"), pose)

    def pose(self, body: int, within: int = WORLD_BODY) -> Array:
        """Return a body's 4 x 4 pose in another's frame."""
        data = self._data
        return self._relative(data.xpos[body], data.xmat[body], within)

    def _relative(self, position: Array, rotation: Array, body: int) -> Array:
        axes = self._data.xmat[body].reshape(3, 3)
        pose = np.eye(4)
        pose[:3, :3] = axes.T @ rotation.reshape(3, 3)
        pose[:3, 3] = (position - self._data.xpos[body]) @ axes
        return pose

    def _geoms(self, link: int) -> Iterator[tuple[int, Array]]:
        data = self._data
        for geom in np.flatnonzero(self.link_of[self.model.geom_bodyid] == link).tolist():
            yield geom, self._relative(data.geom_xpos[geom], data.geom_xmat[geom], link)

    def _add_link(self, element: Element, name: str, body: int) -> Element:
        link = add(element, "link", name=name)
        add_pose(link, self.pose(body, self.model.body_rootid[body]))
        if self.model.body_gravcomp[body]:
            add(link, "gravity", False)
        return link

    def _add_bare_link(self, element: Element, name: str, body: int) -> Element:
        link = self._add_link(element, name, body)
        _add_inertial(link, 0.0, np.zeros(3), np.zeros((3, 3)))
        return link

    def _add_inertial(self, link: Element, body: int) -> None:
        if body in self._bounces.balls:
            _add_inertial(link, BALL_MASS, np.zeros(3), INERTIA_KG_M2 * np.eye(3))
            return
        data = self._data
        parts = np.flatnonzero(self.link_of == body)
        masses = self.model.body_mass[parts]
        poses = np.array([self._relative(data.xipos[p], data.ximat[p], body) for p in parts])
        centre = masses @ poses[:, :3, 3] / max(masses.sum(), LEAST_MASS_KG)
        inertia = np.zeros((3, 3))
        for mass, moments, pose in zip(masses, self.model.body_inertia[parts], poses, strict=True):
            axes = pose[:3, :3]
            lever = pose[:3, 3] - centre
            inertia += axes * moments @ axes.T
            inertia += mass * (lever @ lever * np.eye(3) - np.outer(lever, lever))
        _add_inertial(link, masses.sum(), centre, inertia)

    def _add_joints(self, element: Element, body: int) -> None:
        """Join a link to its parent. Between a body's several joints stand links of no weight."""
        model = self.model
        parent = self.name(self.link_of[model.body_parentid[body]])
        joints = model.body_jntadr[body] + np.arange(model.body_jntnum[body])
        if not len(joints):
            _add_joint(element, f"{self.name(body)}_joint", "fixed", parent, self.name(body))
        for joint in joints:
            child = self.name(body)
            if joint != joints[-1]:
                child = f"{model.joint(joint).name}_link"
                self._add_bare_link(element, child, body)
            kind = "prismatic" if model.jnt_type[joint] == SLIDE else "revolute"
            added = _add_joint(element, joint_name(model, joint), kind, parent, child)
            add(added, "pose", [*model.jnt_pos[joint], 0, 0, 0])
            friction = model.dof_frictionloss[model.jnt_dofadr[joint]]
            axis = add(added, "axis", {"xyz": model.jnt_axis[joint]})
            add(axis, "dynamics", {"friction": friction})
            if model.jnt_limited[joint]:
                lower, upper = model.jnt_range[joint]
                add(axis, "limit", {"lower": lower, "upper": upper})
            parent = child

    def _add_skin(self, element: Element, sole: int) -> Element:
        """Add a link of no weight under a sole, so that its joint feels the ground alone."""
        name = f"{self.name(sole)}_skin"
        skin = self._add_bare_link(element, name, sole)
        joint = _add_joint(element, f"{name}_joint", "fixed", self.name(sole), name)
        sensor = {"topic": self.name(sole), "update_rate": 1 / TICK, "always_on": True}
        sensor["force_torque"] = {"frame": "child", "measure_direction": "child_to_parent"}
        add(joint, "sensor", sensor, name="ground", type="force_torque")
        return skin

    def _add_collisions(self, link: Element, body: int) -> None:
        for geom, pose in self._geoms(body):
            if self._masks[geom]:
                sliding, _, _ = self.model.geom_friction[geom]
                plain = TrueSurface(restitution=0.0, softening=0.0, friction=sliding, grip=0.0)
                restitution, _, friction, _ = self._bounces.surfaces.get(geom, plain)
                surface = {
                    "friction": {"ode": {"mu": friction, "mu2": friction}},
                    "bounce": {"restitution_coefficient": restitution},
                    "contact": {"collide_bitmask": self._masks[geom]},
                }
                content = {"geometry": shape(self.model, geom, self._folder), "surface": surface}
                add_pose(add(link, "collision", content, name=f"collision_{geom}"), pose)


def find_soles(model: mujoco.MjModel) -> list[int]:
    """Return the moving bodies that meet the ground in an explicit contact pair."""
    paired = np.unique(model.geom_bodyid[np.append(model.pair_geom1, model.pair_geom2)])
    return [body for body in paired.tolist() if model.body_weldid[body]]


def joint_name(model: mujoco.MjModel, joint: int) -> str:
    """Return a joint's name in SDF, where it may not be that of a link."""
    name = model.joint(joint).name
    taken = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_BODY, name) >= 0
    return f"{name}_joint" if taken else name


def _add_joint(element: Element, name: str, kind: str, parent: str, child: str) -> Element:
    return add(element, "joint", {"parent": parent, "child": child}, name=name, type=kind)


def _add_inertial(link: Element, mass: float, centre: Array, inertia: Array) -> None:
    inertia = inertia + LEAST_INERTIA_KG_M2 * np.eye(3)
    entries = itertools.combinations_with_replacement(range(3), 2)
    moments = {f"i{'xyz'[row]}{'xyz'[column]}": inertia[row, column] for row, column in entries}
    content = {"pose": [*centre, 0, 0, 0], "mass": max(mass, LEAST_MASS_KG), "inertia": moments}
    add(link, "inertial", content)
