"""A robot's Pinocchio model, addressed by the robot's own joint order."""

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
        self.model = pin.buildModelFromXML(robot.urdf, *root)
        self.data = self.model.createData()
        names = (*robot.joints, *robot.mimics)
        joints = [self.model.joints[self.model.getJointId(name)] for name in names]
        self.columns = np.array([joint.idx_v for joint in joints[: len(robot.joints)]])
        self._slots = np.array([joint.idx_q for joint in joints])
        self._continuous = np.flatnonzero([joint.nq == 2 for joint in joints])
        mimics = robot.mimics.values()
        self._leaders = robot.indices(mimic.leader for mimic in mimics)
        self._multipliers = np.array([mimic.multiplier for mimic in mimics])
        self._offsets = np.array([mimic.offset for mimic in mimics])
        self._neutral = pin.neutral(self.model)

    def frame(self, link: str) -> int:
        """Return the index of a link's frame."""
        return int(self.model.getFrameId(self.robot.link(link), pin.FrameType.BODY))

    def configuration(self, positions: Array) -> Array:
        """Return Pinocchio's `q`, with a continuous joint as cosine and sine, and the root at 0."""
        if len(self._leaders):
            followers = positions[self._leaders] * self._multipliers + self._offsets
            positions = np.concatenate([positions, followers])
        q: Array = self._neutral.copy()
        q[self._slots] = positions
        if len(self._continuous):
            angles, slots = positions[self._continuous], self._slots[self._continuous]
            q[slots], q[slots + 1] = np.cos(angles), np.sin(angles)
        return q

    def pose(self, positions: Array, link: str) -> Array:
        """Return the 4 x 4 pose of a link in the root link's frame."""
        pin.forwardKinematics(self.model, self.data, self.configuration(positions))
        placement = pin.updateFramePlacement(self.model, self.data, self.frame(link))
        return np.array(placement.homogeneous)
