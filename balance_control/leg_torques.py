"""The floor's wrench on each sole from its leg's joint torques, for feet that have no sensors.

A leg's six joints bear its own links and the floor's wrench `f`, through the sole's Jacobian:

    torque = inverse dynamics - J' f
"""

import numpy as np
import pinocchio as pin

from balance_control.biped import Biped
from balance_control.estimator import Attitude
from eyehand_core.arrays import Array
from eyehand_core.humanoid import FORCE_Z
from eyehand_core.motors.profile import has_motors, rotor_inertias
from eyehand_core.robot.state import JointSample

# Accelerations are differences of noisy speeds, and are smoothed over this time.
ACCELERATION_TIME_S = 0.02
# A foot touches the floor above the first share of the weight, until it falls below the second.
TOUCH_SHARE = 0.09
RELEASE_SHARE = 0.04
# Damps the wrench along a leg that is so straight that its joints bear none of it, m.
LEAST_LEVER_M = 0.005


class LegTorques:
    """Call `wrenches` on every tick. The pelvis's linear acceleration is left out."""

    def __init__(self, biped: Biped, period: float) -> None:
        self._biped = biped
        self._period = period
        self._data = biped.model.createData()
        self._columns = biped.kinematics.columns[biped.legs]
        robot = biped.robot
        rotors = rotor_inertias(robot) if has_motors(robot) else np.zeros(len(robot.joints))
        self._rotors = rotors[biped.legs]
        self._imu_to_root = biped.kinematics.pose(robot.home, biped.body.imu)[:3, :3]
        self._damping = LEAST_LEVER_M**2 * np.eye(6)
        self._velocity: Array | None = None
        self._acceleration = np.zeros(biped.model.nv)
        self._touching = np.ones(2, dtype=bool)

    def wrenches(self, sample: JointSample, imu: Attitude | None) -> Array:
        """Return each sole's force and torque in its own frame; zero for one in the air."""
        assert sample.effort is not None
        biped = self._biped
        model = biped.model
        twist = np.zeros(6)
        root = biped.home_root.copy()
        if imu is not None:
            root.rotation = imu.rotation @ self._imu_to_root.T
            twist[3:] = self._imu_to_root @ imu.rate
        q = biped.configuration(root, sample.position)
        v = biped.velocity(twist, sample.velocity)
        if self._velocity is not None:
            latest = (v - self._velocity) / self._period
            self._acceleration += self._period / ACCELERATION_TIME_S * (latest - self._acceleration)
        self._velocity = v
        own = pin.rnea(model, self._data, q, v, self._acceleration)[self._columns]
        borne = own + self._rotors * self._acceleration[self._columns] - sample.effort[biped.legs]
        jacobians = np.array(
            [
                pin.computeFrameJacobian(model, self._data, q, sole)[:, columns]
                for sole, columns in zip(biped.soles, self._columns, strict=True)
            ]
        )
        squares = jacobians @ jacobians.transpose(0, 2, 1) + self._damping
        wrenches: Array = np.linalg.solve(squares, jacobians @ borne[:, :, None])[:, :, 0]
        thresholds = biped.weight * np.where(self._touching, RELEASE_SHARE, TOUCH_SHARE)
        self._touching = wrenches[:, FORCE_Z] > thresholds
        wrenches[wrenches[:, FORCE_Z] <= thresholds] = 0.0  # NaN stays, for the monitor to find.
        return wrenches
