"""A humanoid's kinematics and momentum while it stands on both feet.

The stance frame lies on the floor midway between the soles, x forward and z up.
"""

import numpy as np
import pinocchio as pin

from balance_control.axes import PITCH, ROLL, Y, Z
from eyehand_core.arrays import Array, Indices
from eyehand_core.errors import InputError
from eyehand_core.humanoid import GRAVITY, LEFT, BodyProfile, Feet
from eyehand_core.kinematics import ANGULAR, BASE, inverse_kinematics_step
from eyehand_core.momentum import Links
from eyehand_core.robot import Robot
from eyehand_core.robot.model import RobotModel

OWNER = "balance_controller"
LEG_JOINTS = 6
# At home, the soles must lie this near to one plane, in m and rad.
LEVEL_TOLERANCE = 0.003
# Below this singular value of a leg's Jacobian, in leg lengths, joint speeds stop growing.
LEAST_SINGULAR_VALUE = 0.004
# Pinocchio's joints 0 and 1 are the universe and the floating base.
_FIRST_JOINT = 2
# How many values of Pinocchio's `q`, and of its `v`, belong to the floating base.
ROOT_NQ = 7
ROOT_NV = 6


class Biped:
    """Joint vectors are in the robot's order. `legs[foot]` indexes them, from the hip down."""

    def __init__(self, robot: Robot, body: BodyProfile | None = None) -> None:
        """`body` replaces the profile's section, as after a calibration."""
        self.robot = robot
        self.feet = robot.section("feet", Feet)
        self.body = body or robot.section("body", BodyProfile)
        self.kinematics = RobotModel(robot, floating=True)
        self.model = self.kinematics.model
        self.data = self.kinematics.data
        self.soles = [self.kinematics.frame(link) for link in self.feet.soles]
        self.mass = float(pin.computeTotalMass(self.model))
        self.weight = self.mass * GRAVITY
        self.legs = np.array([self._leg(link) for link in self.feet.soles])
        soles_in_root = [pin.SE3(self.kinematics.pose(robot.home, s)) for s in self.feet.soles]
        self.home_root = pin.SE3.Interpolate(*soles_in_root, 0.5).inverse()
        self.home_soles = [self.home_root * sole for sole in soles_in_root]
        self.height = float(self.home_root.translation[Z])
        """The root link's height at home, m."""
        self.half_stance = float(self.home_soles[LEFT].translation[Y])
        """Half the distance between the soles' centres at home, m."""
        home = self.configuration(self.home_root, robot.home)
        jacobian = pin.computeJointJacobians(self.model, self.data, home)
        self.screws = jacobian.T[self.kinematics.columns]
        """Each joint's screw in the stance frame, at home."""
        self.leg_screws = self.screws[self.legs]
        self._leg_homes = robot.home[self.legs]
        self.damping = LEAST_SINGULAR_VALUE**2 * np.array([self.height**2] * 3 + [1.0] * 3)
        """Of a leg's inverse kinematics."""
        self._check_home()

    def _leg(self, sole: str) -> Indices:
        last = self.model.frames[self.kinematics.frame(sole)].parentJoint
        names = [
            self.model.names[joint] for joint in list(self.model.supports[last])[_FIRST_JOINT:]
        ]
        if len(names) != LEG_JOINTS:
            raise InputError(
                f"{self.robot.path}: feet: {len(names)} joints lead from "
                f"{self.robot.root_link!r} to {sole!r}; a leg needs {LEG_JOINTS}"
            )
        for name in names:
            if name not in self.robot.owned_by(OWNER):
                raise InputError(f"{self.robot.path}: owners: {OWNER} must own {name!r}")
        return self.robot.indices(names)

    def _check_home(self) -> None:
        left = self.home_soles[LEFT]
        if self.half_stance <= 0:
            raise InputError(f"{self.robot.path}: feet: soles must name the left one first")
        tilt_x, tilt_y, _ = left.rotation[Z]
        if np.abs([left.translation[Z], tilt_x, tilt_y]).max() > LEVEL_TOLERANCE:
            raise InputError(f"{self.robot.path}: home: the soles do not lie in one plane")

    def configuration(self, root: pin.SE3, positions: Array) -> Array:
        """Return Pinocchio's `q` for a pose of the root link."""
        q = self.kinematics.configuration(positions)
        q[:ROOT_NQ] = pin.SE3ToXYZQUAT(root)
        return q

    def velocity(self, root_twist: Array, velocities: Array) -> Array:
        """Return Pinocchio's `v` for a twist of the root link in its own frame."""
        v = np.zeros(self.model.nv)
        v[:ROOT_NV] = root_twist
        v[self.kinematics.columns] = velocities
        return v

    def momentum(self, q: Array, v: Array) -> tuple[Array, Array]:
        """Return the centre of mass, and the linear and the angular momentum about the origin."""
        momentum = pin.computeCentroidalMomentum(self.model, self.data, q, v).vector.copy()
        centre = self.data.com[0].copy()
        linear = momentum[:ANGULAR]
        momentum[ANGULAR:] += pin.skew(centre) @ linear
        return centre, momentum

    def reach(self, foot: int, positions: Array, target: Array, twist: Array) -> Array:
        """Return a leg's Newton step toward `target`, and its joint speeds for `twist`.

        Both are the sole's against the root link, with the root link at home in the stance frame:
        `target` is a 3 x 4 displacement from home. A straight knee gives no large speeds.
        """
        leg = self.legs[foot]
        angles = positions[leg] - self._leg_homes[foot]
        return inverse_kinematics_step(self.leg_screws[foot], angles, target, twist, self.damping)

    def upper_links(self) -> Links:
        """Return the links that are not of the legs. A mimic joint is taken to stand still."""
        model = self.model
        data = self.data
        pin.forwardKinematics(model, data, self.configuration(self.home_root, self.robot.home))
        driven = {
            int(model.getJointId(name)): index
            for index, name in enumerate(self.robot.joints)
            if index not in self.legs
        }
        moving = sorted(driven)

        def carrier(joint: int) -> int:
            """Return the link of the nearest driven joint at or above one of Pinocchio's."""
            above = [each for each in model.supports[joint] if each in driven]
            return moving.index(above[-1]) if above else BASE

        bodies = [pin.Inertia.Zero() for _ in moving]
        for joint in range(_FIRST_JOINT, model.njoints):
            if carrier(joint) != BASE:
                bodies[carrier(joint)] += data.oMi[joint].act(model.inertias[joint])
        joints = np.array([driven[joint] for joint in moving], dtype=np.intp)
        return Links(
            parents=np.array([carrier(model.parents[joint]) for joint in moving], dtype=np.intp),
            joints=joints,
            screws=self.screws[joints],
            masses=np.array([body.mass for body in bodies]),
            centres=np.array([body.lever for body in bodies]).reshape(-1, 3),
            inertias=np.array([body.inertia for body in bodies]).reshape(-1, 3, 3),
        )

    def tipping_inertia(self) -> Array:
        """Return the home pose's inertia about the floor, tipping forward and sideways, kg m²."""
        q = self.configuration(self.home_root, self.robot.home)
        pin.ccrba(self.model, self.data, q, np.zeros(self.model.nv))
        about_origin = pin.SE3(np.eye(3), self.data.com[0]).act(self.data.Ig).matrix()
        return np.array([about_origin[PITCH, PITCH], about_origin[ROLL, ROLL]])

    def home_centre_of_mass(self) -> Array:
        """Return the centre of mass of the home pose."""
        q = self.configuration(self.home_root, self.robot.home)
        return np.array(pin.centerOfMass(self.model, self.data, q))

    def sway_stiffness(self) -> Array:
        """Return the stiffness against tipping that the profile's ringing implies, Nm/rad."""
        squared = (2 * np.pi * np.array(self.body.ringing)) ** 2
        return self.tipping_inertia() * squared + self.weight * float(self.home_centre_of_mass()[Z])
