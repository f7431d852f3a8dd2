"""A humanoid's kinematics and momentum while it stands on both feet.

The stance frame lies on the floor midway between the soles, x forward and z up.
"""

import numpy as np
import pinocchio as pin

from balance_control.screws import Links, reach
from eyehand_core.arrays import Array, Indices
from eyehand_core.errors import InputError
from eyehand_core.humanoid import GRAVITY, BodyProfile, Feet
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
        self.body = robot.section("body", BodyProfile)
        self.kinematics = RobotModel(robot, floating=True)
        self.model, self.data = self.kinematics.model, self.kinematics.data
        self.soles = [self.kinematics.frame(link) for link in self.feet.soles]
        self.mass = float(pin.computeTotalMass(self.model))
        self.weight = self.mass * GRAVITY
        self.legs = np.array([self._leg(link) for link in self.feet.soles])
        soles_in_root = [pin.SE3(self.kinematics.pose(robot.home, s)) for s in self.feet.soles]
        self.home_root = pin.SE3.Interpolate(*soles_in_root, 0.5).inverse()
        self.home_soles = [self.home_root * sole for sole in soles_in_root]
        self.height = float(self.home_root.translation[2])
        home = self.configuration(self.home_root, robot.home)
        self.screws = pin.computeJointJacobians(self.model, self.data, home).T[
            self.kinematics.columns
        ]
        """Each joint's screw in the stance frame, at home."""
        self._leg_screws, self._leg_homes = self.screws[self.legs], robot.home[self.legs]
        self._damping = SINGULAR**2 * np.array([self.height**2] * 3 + [1.0] * 3)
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

    def reach(self, foot: int, positions: Array, target: Array, twist: Array) -> Array:
        """Return a leg's Newton step toward `target`, and its joint speeds for `twist`.

        Both are the sole's against the root link, with the root link at home in the stance frame:
        `target` is a 3 x 4 displacement from home. A straight knee gives no large speeds.
        """
        leg = self.legs[foot]
        angles = positions[leg] - self._leg_homes[foot]
        return reach(self._leg_screws[foot], angles, target, twist, self._damping)

    def upper_links(self) -> Links:
        """Return the links that are not of the legs. A mimic joint is taken to stand still."""
        model, data = self.model, self.data
        pin.forwardKinematics(model, data, self.configuration(self.home_root, self.robot.home))
        driven = {
            int(model.getJointId(name)): index
            for index, name in enumerate(self.robot.joints)
            if index not in self.legs
        }
        moving = sorted(driven)
        bodies = [pin.Inertia.Zero() for _ in moving]
        for joint in range(2, model.njoints):
            if carriers := [moving.index(j) for j in model.supports[joint] if j in driven]:
                bodies[carriers[-1]] += data.oMi[joint].act(model.inertias[joint])
        above = [
            [moving.index(j) for j in model.supports[joint] if j in driven] for joint in moving
        ]
        joints = np.array([driven[joint] for joint in moving], dtype=np.intp)
        return Links(
            parents=np.array([[-1, *chain][-2] for chain in above], dtype=np.intp),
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
        return np.array([about_origin[4, 4], about_origin[3, 3]])

    def home_centre_of_mass(self) -> Array:
        """Return the centre of mass of the home pose."""
        q = self.configuration(self.home_root, self.robot.home)
        return np.array(pin.centerOfMass(self.model, self.data, q))

    def sway_stiffness(self) -> Array:
        """Return the stiffness against tipping that the profile's ringing implies, Nm/rad."""
        squared = (2 * np.pi * np.array(self.body.ringing)) ** 2
        return self.tipping_inertia() * squared + self.weight * float(self.home_centre_of_mass()[2])
