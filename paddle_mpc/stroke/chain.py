"""The joints from the root link to one link, as a Pinocchio model with the others held at home."""

from collections.abc import Sequence

import numpy as np
import pinocchio as pin

from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from eyehand_core.errors import InputError
from eyehand_core.kinematics import (
    ANGULAR,
    BASE,
    LINEAR,
    TRANSLATION,
    column_of,
    forward_kinematics,
    identity_displacements,
    triple,
)
from eyehand_core.momentum import Links
from eyehand_core.robot.model import RobotModel
from eyehand_core.rotations import composed, put, velocity_at

# Margins and steps are given in radians. On a slide, a radian counts as this length.
SLIDE_M_PER_RAD = 0.25


def joints_moving(whole: RobotModel, link: str, among: Sequence[str]) -> tuple[str, ...]:
    """Return those of the joints that move `link`, from the root outward."""
    parent = whole.model.frames[whole.frame(link)].parentJoint
    names = [whole.model.names[joint] for joint in whole.model.supports[parent]]
    return tuple(name for name in names if name in among)


class Chain:
    """Kinematics of `link` in the root link's frame. Arrays are in the order of `joints`."""

    def __init__(self, whole: RobotModel, link: str, joints: Sequence[str]) -> None:
        robot = whole.robot
        if not joints:
            raise InputError(f"{robot.path}: none of the owner's joints moves {link}")
        self.whole = whole
        self.joints = tuple(joints)
        self.indices = robot.indices(joints)
        self.limits = robot.limits[self.indices]
        self.home = robot.home[self.indices]
        names = whole.model.names
        self.held = [index for index in range(1, len(names)) if names[index] not in joints]
        """The indices, in the whole model, of the joints that are held at home."""
        self.model = pin.buildReducedModel(whole.model, self.held, whole.configuration(robot.home))
        self.data = self.model.createData()
        self.frame = self.model.getFrameId(link, pin.FrameType.BODY)
        zero = pin.neutral(self.model)
        self.screws = pin.computeJointJacobians(self.model, self.data, zero).T.reshape(-1, 6).copy()
        """Each joint's screw at zero angles, as `eyehand_core.kinematics` takes them."""
        at_zero = pin.updateFramePlacement(self.model, self.data, self.frame)
        self.link_at_zero = np.ascontiguousarray(at_zero.homogeneous)
        self.per_radian = np.where(self.screws[:, ANGULAR:].any(axis=1), 1.0, SLIDE_M_PER_RAD)
        """1 for a hinge, and `SLIDE_M_PER_RAD` for a slide."""

    def links(self, origin: Array) -> Links:
        """Return the moving links at zero angles, in the root link's axes about an `origin`."""
        pin.forwardKinematics(self.model, self.data, pin.neutral(self.model))
        moving = range(1, self.model.njoints)
        bodies = [self.data.oMi[joint].act(self.model.inertias[joint]) for joint in moving]
        screws = self.screws.copy()
        screws[:, :ANGULAR] += np.cross(screws[:, ANGULAR:], origin)
        return Links(
            parents=np.arange(BASE, len(bodies) - 1),
            joints=np.arange(len(bodies)),
            screws=screws,
            masses=np.array([body.mass for body in bodies]),
            centres=np.array([body.lever - origin for body in bodies]),
            inertias=np.array([body.inertia for body in bodies]),
        )

    def locate(self, position: Array) -> tuple[Array, Array]:
        """Return the link's 4 x 4 pose, and its Jacobian: linear rows, then angular."""
        angles = np.array(position, float).reshape(len(self.joints))
        return locate_link(self.screws, self.link_at_zero, angles)


@njit("(f8[:, ::1], f8[:, ::1], f8[::1])", cache=True)
def locate_link(screws: Array, link_at_zero: Array, angles: Array) -> tuple[Array, Array]:
    """Do as `Chain.locate`, for compiled callers."""
    joints = len(screws)
    displacements = identity_displacements(joints)
    moved = np.empty((joints, 6))
    forward_kinematics(np.arange(BASE, joints - 1), screws, angles, displacements, moved)
    pose = composed(displacements[joints - 1], link_at_zero)
    jacobian = np.empty((6, joints))
    for joint, screw in enumerate(moved):
        put(jacobian[:, joint], LINEAR, velocity_at(screw, column_of(pose, TRANSLATION)))
        put(jacobian[:, joint], ANGULAR, triple(screw, ANGULAR))
    return pose, jacobian
