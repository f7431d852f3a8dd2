"""A robot's collision shapes, for Coal. A mesh counts as its convex hull, as it does in MuJoCo."""

import itertools
import re
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import coal
import numpy as np
import pinocchio as pin

from eyehand_core.arrays import Array, Indices
from eyehand_core.errors import InputError
from eyehand_core.robot.contacts import ContactRules
from eyehand_core.robot.model import RobotModel
from eyehand_core.robot.urdf import LONGEST_LINK_M, numbers

# How many points stand for the rim of a round shape.
RIM_POINTS = 16
COLLADA_UNIT = re.compile(rb"""<unit\s[^>]*meter=["'](\d*\.?\d+(?:[eE][-+]?\d+)?)["']""")


def read_mesh(file: Path) -> tuple[Array, Indices]:
    """Return the vertices and triangles of an STL, OBJ, COLLADA, PLY or glTF file."""
    unit = _unit_of(file)
    try:
        mesh = coal.MeshLoader().load(str(file))
    except (ValueError, RuntimeError):
        raise InputError(f"{file}: not a mesh that can be read") from None
    triangles = map(mesh.tri_indices, range(mesh.num_tris))
    return unit * mesh.vertices(), np.array([[each[0], each[1], each[2]] for each in triangles])


def collision_geometry(kinematics: RobotModel) -> Any:
    """Return Pinocchio's model of a robot's collision shapes."""
    robot = kinematics.robot
    root = ElementTree.fromstring(robot.urdf)
    try:
        for mesh in root.findall("link/collision/geometry/mesh"):
            unit = _unit_of(Path(mesh.attrib["filename"].removeprefix("file://")))
            scale = numbers(mesh.get("scale", "1 1 1"))
            mesh.set("scale", " ".join(str(unit * factor) for factor in scale))
        text = ElementTree.tostring(root, encoding="unicode")
        return pin.buildGeomFromUrdfString(kinematics.model, text, pin.COLLISION)
    except ValueError as error:
        raise InputError(f"{robot.path}: {' '.join(str(error).split())}") from None


def _unit_of(file: Path) -> float:
    """Return a mesh's unit in metres. A COLLADA file states one, which Coal passes over."""
    if not file.is_file():
        raise InputError(f"the collision mesh {file} is missing")
    stated = file.suffix.lower() == ".dae" and COLLADA_UNIT.search(file.read_bytes())
    return float(stated[1]) if stated else 1.0


class RobotShapes:
    """Pinocchio's `geometry` of a robot, in which each shape is named after its link."""

    def __init__(self, kinematics: RobotModel) -> None:
        self._kinematics = kinematics
        self.geometry = collision_geometry(kinematics)
        for part in self.geometry.geometryObjects:
            part.name = kinematics.model.frames[part.parentFrame].name
            if isinstance(part.geometry, coal.BVHModelBase):
                part.geometry.buildConvexHull(False, "Qt")
                part.geometry = part.geometry.convex
            size = np.ptp(_outline(part.geometry), axis=0).max()
            if size > LONGEST_LINK_M:
                raise InputError(
                    f"{kinematics.robot.path}: a shape of {part.name} is {size:.0f} m across; "
                    'a mesh in millimetres needs scale="0.001 0.001 0.001"'
                )
        self.rules = ContactRules(kinematics.robot.urdf)
        names = [part.name for part in self.geometry.geometryObjects]
        self._pairs = [
            (one, other)
            for one, other in itertools.combinations(range(len(names)), 2)
            if not self.rules.may_touch(names[one], names[other])
        ]

    def placements(self, positions: Array) -> list[Any]:
        """Return each shape's placement in the root link's frame."""
        kinematics = self._kinematics
        placed = self.geometry.createData()
        q = kinematics.configuration(positions)
        pin.updateGeometryPlacements(kinematics.model, kinematics.data, self.geometry, placed, q)
        return [placement.copy() for placement in placed.oMg]

    def gaps(self, positions: Array) -> dict[tuple[int, int], float]:
        """Return the distance within each pair of shapes that must not touch; negative inside."""
        parts = list(self.geometry.geometryObjects)
        placed = self.placements(positions)
        request = coal.DistanceRequest()
        return {
            (one, other): coal.distance(
                parts[one].geometry,
                placed[one],
                parts[other].geometry,
                placed[other],
                request,
                coal.DistanceResult(),
            )
            for one, other in self._pairs
        }

    def link_gaps(self, positions: Array) -> dict[tuple[str, str], float]:
        """Return the same for each pair of links."""
        names = [part.name for part in self.geometry.geometryObjects]
        least: dict[tuple[str, str], float] = {}
        for (one, other), gap in self.gaps(positions).items():
            pair = names[one], names[other]
            least[pair] = min(gap, least.get(pair, np.inf))
        return least

    def outlines(self, positions: Array) -> list[tuple[str, Array]]:
        """Return each shape's link, and points (n, 3) in the root's frame whose hull it is."""
        placed = zip(self.geometry.geometryObjects, self.placements(positions), strict=True)
        return [
            (part.name, _outline(part.geometry) @ pose.rotation.T + pose.translation)
            for part, pose in placed
        ]


def _outline(shape: Any) -> Array:
    if isinstance(shape, coal.Box):
        return np.asarray(np.array(list(itertools.product((-1, 1), repeat=3))) * shape.halfSide)
    if isinstance(shape, coal.ConvexBase):
        return np.array(shape.points())
    angles = np.linspace(0.0, 2 * np.pi, RIM_POINTS, endpoint=False)
    rim = shape.radius * np.column_stack([np.cos(angles), np.sin(angles), np.zeros(RIM_POINTS)])
    up = np.array([0.0, 0.0, 1.0])
    if not isinstance(shape, coal.Cylinder):
        latitudes = np.linspace(-np.pi / 2, np.pi / 2, RIM_POINTS // 2 + 1)
        rim = np.vstack(
            [rim * np.cos(each) + up * shape.radius * np.sin(each) for each in latitudes]
        )
    half_length = getattr(shape, "halfLength", 0.0)
    return np.vstack([rim - half_length * up, rim + half_length * up])
