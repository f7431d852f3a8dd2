"""A humanoid's kinematics and momentum while it stands on both feet.

The stance frame lies on the floor midway between the soles, x forward and z up.
"""

import numpy as np
import pinocchio as pin

from eyehand_core.arrays import Array, Indices
from eyehand_core.errors import InputError
from eyehand_core.humanoid import GRAVITY, Body, Feet
from eyehand_core.robot import Robot
from eyehand_core.robot.model import RobotModel

OWNER = "balance_controller"
LEG_JOINTS = 6
LEVEL_TOLERANCE = 0.003  # m and rad
# Below this singular value of a leg's Jacobian, in leg lengths, joint speeds stop growing.
SINGULAR = 0.004


class Biped:
    """Joint vectors are in the robot's order. `legs[foot]` indexes them, from the hip down."""

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self.feet = robot.section("feet", Feet)
        self.body = robot.section("body", Body)
        self.kinematics = RobotModel(robot, floating=True)
        self.model, self.data = self.kinematics.model, self.kinematics.data
        self.soles = [self.kinematics.frame(link) for link in self.feet.soles]
        self.mass = float(pin.computeTotalMass(self.model))
        self.weight = self.mass * GRAVITY
        self.legs = np.array([self._leg(link) for link in self.feet.soles])
        self._leg_columns = self.kinematics.columns[self.legs]
        soles_in_root = [pin.SE3(self.kinematics.pose(robot.home, s)) for s in self.feet.soles]
        self.home_root = pin.SE3.Interpolate(*soles_in_root, 0.5).inverse()
        self.home_soles = [self.home_root * sole for sole in soles_in_root]
        self.height = float(self.home_root.translation[2])
        self._damping = SINGULAR**2 * np.diag([self.height**2] * 3 + [1.0] * 3)
        self._check_home()

    def _leg(self, sole: str) -> Indices:
        last = self.model.frames[self.kinematics.frame(sole)].parentJoint
        names = [self.model.names[joint] for joint in list(self.model.supports[last])[2:]]
        if len(names) != LEG_JOINTS:
            raise InputError(
                f"{self.robot.path}: feet: {len(names)} joints lead from "
                f"{self.robot.root_link!r} to {sole!r}; a leg needs {LEG_JOINTS}"
            )
        if strays := [name for name in names if name not in self.robot.owned_by(OWNER)]:
            raise InputError(f"{self.robot.path}: owners: {OWNER} must own {strays[0]!r}")
        return self.robot.indices(names)

    def _check_home(self) -> None:
        left = self.home_soles[0]
        if left.translation[1] <= 0:
            raise InputError(f"{self.robot.path}: feet: soles must name the left one first")
        if np.abs([left.translation[2], *left.rotation[2, :2]]).max() > LEVEL_TOLERANCE:
            raise InputError(f"{self.robot.path}: home: the soles do not lie in one plane")

    def configuration(self, root: pin.SE3, positions: Array) -> Array:
        """Return Pinocchio's `q` for a pose of the root link."""
        q = self.kinematics.configuration(positions)
        q[:7] = pin.SE3ToXYZQUAT(root)
        return q

    def velocity(self, root_twist: Array, velocities: Array) -> Array:
        """Return Pinocchio's `v` for a twist of the root link in its own frame."""
        v = np.zeros(self.model.nv)
        v[:6] = root_twist
        v[self.kinematics.columns] = velocities
        return v

    def momentum(self, q: Array, v: Array) -> tuple[Array, Array]:
        """Return the centre of mass, and the linear and the angular momentum about the origin."""
        momentum = pin.computeCentroidalMomentum(self.model, self.data, q, v).vector.copy()
        centre = self.data.com[0].copy()
        momentum[3:] += pin.skew(centre) @ momentum[:3]
        return centre, momentum

    def leg_inverses(self, positions: Array) -> tuple[list[pin.SE3], Array]:
        """Return each sole's pose in the root link, and the map from its twist to joint speeds.

        The twist is in the sole's frame. The inverse is damped, so a straight knee is harmless.
        """
        pin.computeJointJacobians(self.model, self.data, self.kinematics.configuration(positions))
        poses = [pin.updateFramePlacement(self.model, self.data, sole) for sole in self.soles]
        jacobians = np.array(
            [
                pin.getFrameJacobian(self.model, self.data, sole, pin.LOCAL)[:, columns]
                for sole, columns in zip(self.soles, self._leg_columns, strict=True)
            ]
        )
        squares = jacobians @ jacobians.transpose(0, 2, 1) + self._damping
        return poses, np.linalg.solve(squares, jacobians).transpose(0, 2, 1)

    def place_root(self, root: pin.SE3, twist: Array, motion: Array) -> None:
        """Set the legs in `motion` (positions, velocities) for a pose and twist of the root link.

        The soles stay at their home places. This is one Newton step from the positions given.
        """
        poses, inverses = self.leg_inverses(motion[0])
        opposite = pin.Motion(-twist)
        for leg, pose, home, inverse in zip(
            self.legs, poses, self.home_soles, inverses, strict=True
        ):
            motion[0, leg] += inverse @ pin.log6(pose.actInv(root.actInv(home))).vector
            motion[1, leg] = inverse @ pose.actInv(opposite).vector

    def tipping_inertia(self) -> Array:
        """Return the home pose's inertia about the floor, tipping forward and sideways, kg m²."""
        q = self.configuration(self.home_root, self.robot.home)
        pin.ccrba(self.model, self.data, q, np.zeros(self.model.nv))
        about_origin = pin.SE3(np.eye(3), self.data.com[0]).act(self.data.Ig).matrix()
        return np.array([about_origin[4, 4], about_origin[3, 3]])

    def home_centre_of_mass(self) -> Array:
        """Return the centre of mass of the home pose."""
        q = self.configuration(self.home_root, self.robot.home)
        return np.array(pin.centerOfMass(self.model, self.data, q))

    def sway_stiffness(self) -> Array:
        """Return the stiffness against tipping that the profile's ringing implies, Nm/rad."""
        squared = (2 * np.pi * np.array(self.body.ringing)) ** 2
        return self.tipping_inertia() * squared + self.weight * float(self.home_centre_of_mass()[2])
