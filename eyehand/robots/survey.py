"""Measuring a robot: its joints' places, its shapes, and postures that meet a goal."""

from collections.abc import Callable, Collection, Iterable, Sequence

import numpy as np
import pinocchio as pin
from scipy.optimize import least_squares

from eyehand_core.arrays import Array
from eyehand_core.robot import Robot
from eyehand_core.robot.contacts import NESTED_JOINTS
from eyehand_core.robot.model import RobotModel
from eyehand_core.robot.shapes import RobotShapes
from eyehand_core.robot.tree import LinkTree
from eyehand_core.robot.urdf import attribute, numbers

UP = np.array([0.0, 0.0, 1.0])
# A posture keeps this far from the joints' limits, or this share of a short range.
LIMIT_ROOM_RAD = 0.15
LIMIT_ROOM_SHARE = 0.1
MOST_EVALUATIONS = 60


class RobotSurvey:
    """Poses and points are in the root link's frame. `positions` are in the robot's order."""

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self.tree = LinkTree(robot.urdf)
        self.kinematics = RobotModel(robot)
        self.shapes = RobotShapes(self.kinematics)
        self.zero = np.zeros(len(robot.joints))
        self._floating = RobotModel(robot, floating=True)  # in which the root's mass counts
        self.mass = float(pin.computeTotalMass(self._floating.model))

    def pose(self, positions: Array, link: str) -> Array:
        """Return a link's 4 x 4 pose."""
        return self.kinematics.pose(positions, link)

    def origin(self, positions: Array, joint: str) -> Array:
        """Return where a joint is."""
        return self.pose(positions, self.tree.child_of(joint))[:3, 3]

    def axis(self, positions: Array, joint: str) -> Array:
        """Return the direction about which a joint turns, or along which it slides."""
        link = self.tree.child_of(joint)
        local = np.array(numbers(attribute(self.tree.joint_above[link], "axis", "xyz", "1 0 0")))
        return np.asarray(self.pose(positions, link)[:3, :3] @ local / np.linalg.norm(local))

    def slides(self, joint: str) -> bool:
        """Tell whether a joint is prismatic."""
        return self.tree.joint_above[self.tree.child_of(joint)].get("type") == "prismatic"

    def centre_of_mass(self, positions: Array, joint: str = "") -> Array:
        """Return the centre of mass of the robot, or of all that a joint moves."""
        model = self._floating.model
        data = self._floating.data
        pin.centerOfMass(model, data, self._floating.configuration(positions), True)
        index = model.getJointId(joint) if joint else 0
        return np.array(data.oMi[index].act(data.com[index]))

    def carried_mass(self, joint: str) -> float:
        """Return the mass that a joint moves."""
        model = self._floating.model
        return sum(model.inertias[each].mass for each in model.subtrees[model.getJointId(joint)])

    def points(self, positions: Array, links: Collection[str]) -> Array:
        """Return points (n, 3) that outline some links' collision shapes, if they have any."""
        outlines = [points for link, points in self.shapes.outlines(positions) if link in links]
        return np.vstack([np.zeros((0, 3)), *outlines])

    def tips(self) -> list[str]:
        """Return the top link of each body that carries no other."""
        tree = self.tree
        moved = list(filter(tree.moves, self.robot.links))
        carriers = {tree.body(tree.parent(link)) for link in moved}
        return [link for link in moved if link not in carriers]

    def far_gaps(self, positions: Array) -> dict[tuple[str, str], float]:
        """Return the gaps between links that are too many joints apart to nest."""
        gaps = self.shapes.link_gaps(positions).items()
        return {pair: gap for pair, gap in gaps if self.tree.joints_between(*pair) > NESTED_JOINTS}

    def clearance(self, positions: Array, links: Iterable[str]) -> float:
        """Return the least of those gaps that one of the links has."""
        moved = set(links)
        gaps = self.far_gaps(positions).items()
        return min((gap for pair, gap in gaps if moved.intersection(pair)), default=np.inf)

    def roomy_range(self, joints: Sequence[str]) -> tuple[Array, Array]:
        """Return the joints' lower and upper limits, drawn in a little, and within a turn."""
        limits = self.robot.limits[self.robot.indices(joints)]
        room = np.minimum(LIMIT_ROOM_RAD, LIMIT_ROOM_SHARE * (limits.upper - limits.lower))
        lower = np.maximum(limits.lower + room, np.minimum(-np.pi, limits.upper - 2 * np.pi))
        return lower, np.minimum(limits.upper - room, np.maximum(np.pi, lower + 2 * np.pi))

    def solve(self, start: Array, joints: Sequence[str], errors: Callable[[Array], Array]) -> Array:
        """Return the positions near `start` with the least squared errors, moving only `joints`."""
        indices = self.robot.indices(joints)
        lower, upper = self.roomy_range(joints)

        def with_joints(values: Array) -> Array:
            positions = start.copy()
            positions[indices] = values
            return positions

        fit = least_squares(
            lambda values: errors(with_joints(values)),
            np.clip(start[indices], lower, upper),
            bounds=(lower, upper),
            max_nfev=MOST_EVALUATIONS,
        )
        return with_joints(fit.x)


def pose_from_axes(origin: Array, x: Array, z: Array) -> Array:
    """Return the 4 x 4 pose with this z axis, and with its x axis as near to `x` as can be."""
    z = unit(z)
    y = unit(np.cross(z, x))
    pose = np.eye(4)
    pose[:3] = np.column_stack([np.cross(y, z), y, z, origin])
    return pose


def turn_error(pose: Array, wanted: Array) -> Array:
    """Return the rotation vector from the axes that are wanted to a pose's."""
    return np.asarray(pin.log3(pose[:3, :3] @ wanted[:3, :3].T))


def unit(vector: Array) -> Array:
    """Return a vector's direction; nothing for a vector of no length."""
    return np.asarray(vector / (np.linalg.norm(vector) or 1.0))
