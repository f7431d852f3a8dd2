"""A robot's looks and its links' poses, from the URDF alone: a laptop has no Pinocchio."""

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

from eyehand.viewer.shapes import Colour, Solid, at
from eyehand_core.arrays import Array
from eyehand_core.robot import Robot
from eyehand_core.robot.urdf import Mimic, attribute

GREY = (0.7, 0.72, 0.75, 1.0)
MESH_FORMATS = (".stl", ".obj", ".ply", ".glb")
BONE_WIDTH = 0.05


class _Joint(NamedTuple):
    """The child's pose in the parent is `origin + a * first + b * second`.

    A turn by q has a = sin q and b = 1 - cos q; a slide has a = q.
    """

    parent: str
    child: str
    origin: Array
    first: Array
    second: Array | None
    drive: tuple[int, float, float] | None
    """The joint value's index, multiplier and offset."""

    def pose(self, positions: Array) -> Array:
        if not self.drive:
            return self.origin
        value = self.drive[1] * positions[self.drive[0]] + self.drive[2]
        if self.second is None:
            return self.origin + value * self.first
        return self.origin + math.sin(value) * self.first + (1 - math.cos(value)) * self.second


class Figure:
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
        while joint := above.get(link):
            joints.insert(0, joint)
            link = joint.parent
        return lambda q: reduce(np.dot, [joint.pose(q) for joint in joints], np.eye(4))

    def _bones(self, link: str) -> tuple[Solid, ...]:
        bones = [Solid("sphere", (1.3 * BONE_WIDTH,) * 3, GREY)]
        for end in (joint.origin[:3, 3] for joint in self._joints if joint.parent == link):
            if (length := float(np.linalg.norm(end))) > BONE_WIDTH / 2:
                pose = at(end / 2)
                pose[:3, :3] = Rotation.align_vectors([end], [[0, 0, 1]])[0].as_matrix()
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
            links.append(attribute(element, "child", "link"))
            yield _joint(element, link, links[-1], robot)


def _joint(element: Element, parent: str, child: str, robot: Robot) -> _Joint:
    name, origin, motion = element.attrib["name"], _origin(element), np.zeros((4, 4))
    if element.get("type") == "fixed":
        return _Joint(parent, child, origin, motion, None, None)
    source = robot.mimics.get(name) or Mimic(name, 1.0, 0.0)
    drive = robot.joints.index(source.leader), source.multiplier, source.offset
    axis = np.array(_numbers(attribute(element, "axis", "xyz", "1 0 0")))
    axis /= np.linalg.norm(axis) or 1.0
    if element.get("type") == "prismatic":
        motion[:3, 3] = axis
        return _Joint(parent, child, origin, origin @ motion, None, drive)
    motion[:3, :3] = np.cross(np.eye(3), axis)
    return _Joint(parent, child, origin, origin @ motion, origin @ motion @ motion, drive)


def _solids(link: Element, tag: str, colours: dict[str | None, Colour | None]) -> tuple[Solid, ...]:
    solids = []
    for part in link.findall(tag):
        material, pose = part.find("material"), _origin(part)
        given = None if material is None else _colour(material) or colours.get(material.get("name"))
        colour = given or GREY
        for shape in part.findall("geometry/*"):
            width = 2 * float(shape.get("radius", 0))
            if shape.tag == "box":
                solids.append(Solid("box", _numbers(shape.attrib["size"]), colour, pose))
            elif shape.tag == "sphere":
                solids.append(Solid("sphere", (width,) * 3, colour, pose))
            elif shape.tag == "cylinder":
                size = width, width, float(shape.attrib["length"])
                solids.append(Solid("cylinder", size, colour, pose))
            elif shape.tag == "mesh":
                scale, file = _numbers(shape.get("scale", "")), shape.get("filename", "")
                size = scale if len(scale) == 3 else (1.0, 1.0, 1.0)
                solids.append(Solid("mesh", size, colour, pose, file.removeprefix("file://")))
    return tuple(solids)


def _drawable(solid: Solid) -> bool:
    file = Path(solid.file)
    return solid.kind != "mesh" or (file.suffix.lower() in MESH_FORMATS and file.is_file())


def _origin(element: Element) -> Array:
    pose = at(_numbers(attribute(element, "origin", "xyz", "0 0 0")))
    angles = _numbers(attribute(element, "origin", "rpy", "0 0 0"))
    pose[:3, :3] = Rotation.from_euler("xyz", angles).as_matrix()
    return pose


def _colour(material: Element) -> Colour | None:
    rgba = _numbers(attribute(material, "color", "rgba"))
    return (rgba[0], rgba[1], rgba[2], rgba[3]) if len(rgba) == 4 else None


def _numbers(text: str) -> tuple[float, ...]:
    """Return nothing for a colour or a scale that is not numbers; the rest has been checked."""
    try:
        return tuple(map(float, text.split()))
    except ValueError:
        return ()
