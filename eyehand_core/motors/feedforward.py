"""The torques that a commanded motion needs, so that soft motors follow it."""

import numpy as np
import pinocchio as pin

from eyehand_core.arrays import Array
from eyehand_core.humanoid import GRAVITY, LEFT, Feet
from eyehand_core.motors.profile import MotorProfile, rotor_inertias
from eyehand_core.robot import Robot
from eyehand_core.robot.model import RobotModel


class FeedForward:
    """Inverse dynamics about a pelvis that stands still and upright.

    A leg's load depends on the floor, of which a driver knows nothing. So the legs get their own
    links' weight and `standing`, and the walking controller allows for the rest.
    """

    def __init__(self, robot: Robot) -> None:
        self._kinematics = RobotModel(robot)
        model = self._kinematics.model
        columns = self._kinematics.columns
        soles = robot.section("feet", Feet).soles
        upward = self._kinematics.pose(robot.home, soles[LEFT])[:3, 2]
        model.gravity.linear = -GRAVITY * upward
        model.armature[columns] = rotor_inertias(robot)
        for link, mass in robot.section("motors", MotorProfile).payloads.items():
            frame = model.frames[self._kinematics.frame(link)]
            payload = pin.Inertia(mass, frame.placement.translation, np.zeros((3, 3)))
            model.inertias[frame.parentJoint] += payload
        self.standing = standing_torques(robot)
        """What the joints bear of the floor's push, with the robot at rest at home."""
        in_legs = [
            model.supports[model.frames[self._kinematics.frame(s)].parentJoint] for s in soles
        ]
        self._free = np.ones(len(columns))
        self._free[robot.indices(model.names[j] for leg in in_legs for j in list(leg)[1:])] = 0.0
        self._rates = np.zeros((2, model.nv))

    def torques(self, state: Array) -> Array:
        """Return the torques for the joints' positions, velocities and accelerations."""
        kinematics = self._kinematics
        self._rates[:, kinematics.columns] = self._free * state[1:]
        q = kinematics.configuration(state[0])
        needed = pin.rnea(kinematics.model, kinematics.data, q, *self._rates)
        torques: Array = needed[kinematics.columns] + self.standing
        return torques


def standing_torques(robot: Robot) -> Array:
    """Return the joints' torques against half of the weight at the centre of each sole, at home."""
    kinematics = RobotModel(robot, floating=True)
    model = kinematics.model
    q = kinematics.configuration(robot.home)
    push = np.array([0.0, 0.0, pin.computeTotalMass(model) * GRAVITY / 2, 0.0, 0.0, 0.0])
    torques = np.zeros(model.nv)
    for sole in robot.section("feet", Feet).soles:
        jacobian = pin.computeFrameJacobian(model, kinematics.data, q, kinematics.frame(sole))
        torques -= push @ jacobian
    return torques[kinematics.columns]
