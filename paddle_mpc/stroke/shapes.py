"""A URDF's collision shapes as capsules that enclose them."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pinocchio as pin

from eyehand_core.arrays import Array
from eyehand_core.registration import invert, transform_points
from eyehand_core.robot.model import RobotModel
from eyehand_core.robot.shapes import collision_geometry
from paddle_mpc.stroke.chain import Chain


@dataclass(frozen=True)
class Capsule:
    """All points within `radius` of the segment between `ends`, in the frame of `link`."""

    link: str
    ends: Array
    radius: float

    def beads(self) -> list[Array]:
        """Return the centres of spheres of this radius, at most a radius apart, along its axis."""
        count = math.ceil(math.dist(*self.ends) / self.radius) + 1
        return list(np.linspace(self.ends[0], self.ends[1], count))


@dataclass(frozen=True)
class Block:
    """A box: the 4 x 4 pose of its centre, and the distances from there to its faces."""

    pose: Array
    half_size: Array


class Limbs:
    """The shapes that joints outside a chain move: a humanoid's legs, free arm and head."""

    def __init__(self, chain: Chain, shapes: Sequence[Capsule]) -> None:
        whole = chain.whole
        frames = [whole.model.frames[whole.frame(shape.link)] for shape in shapes]
        self.shapes = [i for i, frame in enumerate(frames) if frame.parentJoint in chain.held]
        """Their indices among `shapes`."""
        self._chain = chain
        self._data = whole.model.createData()
        self._carriers = [frames[i].parentJoint for i in self.shapes]
        ends = [[frames[i].placement.act(end) for end in shapes[i].ends] for i in self.shapes]
        self._ends_on_carriers = np.reshape(ends, (-1, 2, 3))

    def ends(self, positions: Array) -> Array:
        """Return their (shape, end, axis) points in the root frame, with the chain at zero."""
        whole = self._chain.whole
        others = positions.copy()
        others[self._chain.indices] = 0.0
        pin.forwardKinematics(whole.model, self._data, whole.configuration(others))
        placements = self._data.oMi
        poses = np.reshape([placements[joint].homogeneous for joint in self._carriers], (-1, 4, 4))
        return self._ends_on_carriers @ poses[:, :3, :3].transpose(0, 2, 1) + poses[:, None, :3, 3]


def capsules(whole: RobotModel) -> list[Capsule]:
    """Return a capsule for each collision shape of the robot."""
    found = []
    for shape in collision_geometry(whole).geometryObjects:
        link = whole.model.frames[shape.parentFrame]
        shape_to_link = link.placement.inverse() * shape.placement
        ends, radius = _enclose(shape.geometry)
        found.append(Capsule(link.name, np.array([shape_to_link.act(end) for end in ends]), radius))
    return found


def at_ends_of_travel(
    whole: RobotModel, shapes: Sequence[Capsule], travel: Mapping[str, tuple[float, float]]
) -> list[Capsule]:
    """Return copies of the shapes that some joints move, for each corner of those joints' travel.

    The copies are fixed to the link on which the first of the joints is mounted.
    """
    model = whole.model
    robot = whole.robot
    joints = {model.getJointId(name) for name in travel}
    copies = []
    for shape in shapes:
        movers = joints.intersection(
            model.supports[model.frames[whole.frame(shape.link)].parentJoint]
        )
        if not movers:
            continue
        hinge = model.frames[model.getFrameId(model.names[min(movers)], pin.FrameType.JOINT)]
        mount = model.frames[hinge.parentFrame].name
        for corner in itertools.product(*travel.values()):
            positions = robot.home.copy()
            positions[robot.indices(travel)] = corner
            to_mount = invert(whole.pose(positions, mount)) @ whole.pose(positions, shape.link)
            copies.append(Capsule(mount, transform_points(to_mount, shape.ends), shape.radius))
    return copies


def _enclose(geometry: Any) -> tuple[Array, float]:
    """Return the ends and the radius for a sphere, a cylinder, a capsule, a box or a mesh."""
    if hasattr(geometry, "radius"):
        half = getattr(geometry, "halfLength", 0.0)
        return np.array([[0.0, 0.0, -half], [0.0, 0.0, half]]), float(geometry.radius)
    if hasattr(geometry, "halfSide"):
        corners = np.array(np.meshgrid([-1, 1], [-1, 1], [-1, 1])).reshape(3, -1).T
        return enclose_points(corners * geometry.halfSide)
    return enclose_points(np.array(geometry.vertices()))


def enclose_points(points: Array) -> tuple[Array, float]:
    """Return the ends and radius of a capsule around the points, along their longest axis."""
    _, axes = np.linalg.eigh(np.cov(points.T))  # The longest comes last, as the local z.
    local = points @ axes
    middle = (local.min(axis=0) + local.max(axis=0)) / 2
    local -= middle
    x, y, z = local.T
    across = np.hypot(x, y)
    radius = float(across.max())
    cap_height = np.sqrt(radius**2 - across**2)
    ends = np.array([[0.0, 0.0, np.min(z + cap_height)], [0.0, 0.0, np.max(z - cap_height)]])
    return (ends + middle) @ axes.T, radius
