"""A robot's Pinocchio model, addressed by the robot's own joint order."""

from xml.etree import ElementTree

import numpy as np
import pinocchio as pin

from eyehand_core.arrays import Array
from eyehand_core.robot.description import Robot


class RobotModel:
    """Pinocchio's `model` and `data`, and the maps between their vectors and `robot.joints`.

    With `floating`, the root link hangs from a free joint; otherwise it is the origin.
    `columns[i]` is the column of joint i in Jacobians and velocities.
    """

    def __init__(self, robot: Robot, *, floating: bool = False) -> None:
        self.robot = robot
        root = (pin.JointModelFreeFlyer(),) if floating else ()
        self.model = pin.buildModelFromXML(_with_plain_angles(robot.urdf), *root)
        self.data = self.model.createData()
        names = (*robot.joints, *robot.mimics)
        joints = [self.model.joints[self.model.getJointId(name)] for name in names]
        self.columns = np.array([joint.idx_v for joint in joints[: len(robot.joints)]])
        self._slots = np.array([joint.idx_q for joint in joints])
        mimics = robot.mimics.values()
        self._leaders = robot.indices(mimic.leader for mimic in mimics)
        self._multipliers = np.array([mimic.multiplier for mimic in mimics])
        self._offsets = np.array([mimic.offset for mimic in mimics])
        self._neutral = pin.neutral(self.model)

    def frame(self, link: str) -> int:
        """Return the index of a link's frame."""
        return int(self.model.getFrameId(self.robot.link(link), pin.FrameType.BODY))

    def configuration(self, positions: Array) -> Array:
        """Return Pinocchio's `q`, with the root at the origin."""
        if len(self._leaders):
            followers = positions[self._leaders] * self._multipliers + self._offsets
            positions = np.concatenate([positions, followers])
        q: Array = self._neutral.copy()
        q[self._slots] = positions
        return q

    def pose(self, positions: Array, link: str) -> Array:
        """Return the 4 x 4 pose of a link in the root link's frame."""
        pin.forwardKinematics(self.model, self.data, self.configuration(positions))
        placement = pin.updateFramePlacement(self.model, self.data, self.frame(link))
        return np.array(placement.homogeneous)


def _with_plain_angles(urdf: str) -> str:
    """Make each continuous joint revolute, or Pinocchio would hold it as a cosine and a sine.

    Limits come from the `Robot`, never from Pinocchio.
    """
    root = ElementTree.fromstring(urdf)
    for joint in root.findall("joint[@type='continuous']"):
        joint.set("type", "revolute")
        if joint.find("limit") is None:
            ElementTree.SubElement(joint, "limit", effort="0", velocity="0")
    return ElementTree.tostring(root, encoding="unicode")
