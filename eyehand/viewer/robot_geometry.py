"""A robot's shapes and its links' poses, from the URDF alone: a laptop has no Pinocchio."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import reduce
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from eyehand.viewer.shapes import Colour, Solid, at, between
from eyehand_core.arrays import Array
from eyehand_core.robot import Robot
from eyehand_core.robot.urdf import Mimic, attribute, numbers

GREY = (0.7, 0.72, 0.75, 1.0)
MESH_FORMATS = (".stl", ".obj", ".ply", ".glb")
BONE_WIDTH = 0.05  # m, of the rods that are drawn where a link's mesh is missing
_JOINT_BALL_WIDTH = 1.3 * BONE_WIDTH


class _Drive(NamedTuple):
    """A joint's value is `multiplier * positions[index] + offset`."""

    position_index: int
    multiplier: float
    offset: float


class _Joint(NamedTuple):
    """The child's pose in the parent, for the joint value q, by Rodrigues' formula.

    It is `origin + q * first_order` for a slide, and for a turn
    `origin + sin(q) * first_order + (1 - cos(q)) * second_order`.
    """

    parent: str
    child: str
    origin: Array
    first_order: Array
    second_order: Array | None = None
    drive: _Drive | None = None

    def pose(self, positions: Array) -> Array:
        if self.drive is None:
            return self.origin
        index, multiplier, offset = self.drive
        value = multiplier * positions[index] + offset
        if self.second_order is None:
            return self.origin + value * self.first_order
        turn = math.sin(value) * self.first_order + (1 - math.cos(value)) * self.second_order
        return self.origin + turn


class RobotGeometry:
    """`solids` holds each link's shapes. A link whose meshes cannot be had is drawn as bones."""

    def __init__(self, robot: Robot) -> None:
        root = ElementTree.fromstring(robot.urdf)
        self._root_link = robot.root_link
        self._joints = list(_outwards(root, robot))
        self.missing_meshes = 0
        colours = {entry.get("name"): _colour(entry) for entry in root.findall("material")}
        self.solids: dict[str, tuple[Solid, ...]] = {}
        for link in root.findall("link"):
            name = link.attrib["name"]
            solids = _solids(link, "visual", colours)
            if not all(map(_drawable, solids)):
                solids = _solids(link, "collision", colours)
                if not (solids and all(map(_drawable, solids))):
                    self.missing_meshes += 1
                    solids = self._bones(name)
            if solids:
                self.solids[name] = solids

    def poses(self, positions: Array, root_to_world: Array) -> dict[str, Array]:
        """Return every link's 4 x 4 pose for joint positions in the robot's order."""
        poses = {self._root_link: root_to_world}
        for joint in self._joints:
            poses[joint.child] = poses[joint.parent] @ joint.pose(positions)
        return poses

    def chain(self, link: str) -> Callable[[Array], Array]:
        """Return a function from joint positions to one link's pose in the root link."""
        above = {joint.child: joint for joint in self._joints}
        joints: list[_Joint] = []
        while link in above:
            joints.insert(0, above[link])
            link = above[link].parent

        def link_to_root(positions: Array) -> Array:
            return reduce(np.dot, [joint.pose(positions) for joint in joints], np.eye(4))

        return link_to_root

    def _bones(self, link: str) -> tuple[Solid, ...]:
        bones = [Solid("sphere", (_JOINT_BALL_WIDTH,) * 3, GREY)]
        for end in (joint.origin[:3, 3] for joint in self._joints if joint.parent == link):
            length = float(np.linalg.norm(end))
            if length > BONE_WIDTH / 2:
                pose = between(np.zeros(3), end)
                bones.append(Solid("cylinder", (BONE_WIDTH, BONE_WIDTH, length), GREY, pose))
        return tuple(bones)


def _outwards(root: Element, robot: Robot) -> Iterator[_Joint]:
    """Yield the joints, each after that of its parent link."""
    by_parent = defaultdict(list)
    for joint in root.findall("joint"):
        by_parent[attribute(joint, "parent", "link")].append(joint)
    links = [robot.root_link]
    for link in links:
        for element in by_parent[link]:
            child = attribute(element, "child", "link")
            links.append(child)
            yield _joint(element, link, child, robot)


def _joint(element: Element, parent: str, child: str, robot: Robot) -> _Joint:
    name = element.attrib["name"]
    origin = _origin(element)
    motion = np.zeros((4, 4))
    if element.get("type") == "fixed":
        return _Joint(parent, child, origin, motion)
    source = robot.mimics.get(name) or Mimic(name, 1.0, 0.0)
    drive = _Drive(robot.joints.index(source.leader), source.multiplier, source.offset)
    axis = np.array(numbers(attribute(element, "axis", "xyz", "1 0 0")))
    axis /= np.linalg.norm(axis) or 1.0
    if element.get("type") == "prismatic":
        motion[:3, 3] = axis
        return _Joint(parent, child, origin, origin @ motion, drive=drive)
    motion[:3, :3] = np.cross(np.eye(3), axis)
    return _Joint(parent, child, origin, origin @ motion, origin @ motion @ motion, drive)


def _solids(link: Element, tag: str, colours: dict[str | None, Colour | None]) -> tuple[Solid, ...]:
    solids = []
    for part in link.findall(tag):
        pose = _origin(part)
        colour: Colour = GREY
        material = part.find("material")
        if material is not None:
            colour = _colour(material) or colours.get(material.get("name")) or GREY
        for shape in part.findall("geometry/*"):
            width = 2 * float(shape.get("radius", 0))
            if shape.tag == "box":
                solids.append(Solid("box", numbers(shape.attrib["size"]), colour, pose))
            elif shape.tag == "sphere":
                solids.append(Solid("sphere", (width,) * 3, colour, pose))
            elif shape.tag == "cylinder":
                size = width, width, float(shape.attrib["length"])
                solids.append(Solid("cylinder", size, colour, pose))
            elif shape.tag == "mesh":
                file = shape.get("filename", "").removeprefix("file://")
                scale = numbers(shape.get("scale", ""))
                size = scale if len(scale) == 3 else (1.0, 1.0, 1.0)
                solids.append(Solid("mesh", size, colour, pose, file))
    return tuple(solids)


def _drawable(solid: Solid) -> bool:
    file = Path(solid.file)
    return solid.kind != "mesh" or (file.suffix.lower() in MESH_FORMATS and file.is_file())


def _origin(element: Element) -> Array:
    pose = at(numbers(attribute(element, "origin", "xyz", "0 0 0")))
    angles = numbers(attribute(element, "origin", "rpy", "0 0 0"))
    pose[:3, :3] = Rotation.from_euler("xyz", angles).as_matrix()
    return pose


def _colour(material: Element) -> Colour | None:
    rgba = numbers(attribute(material, "color", "rgba"))
    if len(rgba) != 4:
        return None
    red, green, blue, opacity = rgba
    return red, green, blue, opacity
