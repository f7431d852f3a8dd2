"""Soles and soft motors give way under their load, so their set points lead by as much.

A spring and a damper make `k e + d e'` of an offset `e`. So `e` follows the wanted load over `k`
with the time constant `d / k`.
"""

import cmath
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from balance_control.axes import POSITION, SOLES, VELOCITY, XY, YAW, X, Y, Z
from balance_control.biped import ROOT_NV, Biped
from eyehand_core.arrays import Array
from eyehand_core.kinematics import ANGULAR
from eyehand_core.motors.feedforward import standing_torques
from eyehand_core.motors.profile import motor_gains, rotor_inertias

# `d / k` of a sole that flexes.
SOLE_LAG_S = 0.02
# Bounds the joints' accelerations at a straight knee, m.
LEAST_LEVER_M = 0.02


class LegDemand(NamedTuple):
    """What the legs are to do in a tick, along the pattern's axes."""

    share: float
    """The right foot's share of the floor's force."""
    pressures: list[complex]
    """Each sole's centre of pressure, from its centre."""
    accelerations: Array
    """Of each sole and of the pelvis, shaped (3, 6). The pelvis's x and y follow from the rest."""


class SoleDeflection:
    """How far each foot must be pressed into its flexing sole: in height, roll and pitch."""

    def __init__(self, weight: float, period: float) -> None:
        self._weight = weight
        self._period = period
        self.lag = SOLE_LAG_S
        self._offsets = np.zeros((2, 2, 3))

    def restart(self) -> None:
        """Stand as at home."""
        self._offsets[:] = 0.0

    def resume(self, loads: Array, compliance: Array) -> None:
        """Stand as under each foot's force, roll torque and pitch torque."""
        self._offsets[POSITION] = -compliance * (loads - [self._weight / 2, 0.0, 0.0])
        self._offsets[VELOCITY] = 0.0

    def press(self, posture: Array, demand: LegDemand, compliance: Array) -> None:
        """Add the offsets to a posture. Half of the weight on a sole's centre needs none."""
        loads = []
        shares = 1 - demand.share, demand.share
        yaws = posture[POSITION, SOLES, YAW].tolist()
        for share, pressure, yaw in zip(shares, demand.pressures, yaws, strict=True):
            moment = share * pressure / cmath.rect(1.0, yaw)
            loads.append([share - 0.5, moment.imag, -moment.real])
        wanted = -self._weight * compliance * np.array(loads)
        self._offsets = _lagged(self._offsets, wanted, self.lag, self._period)
        posture[:, SOLES, Z:YAW] += self._offsets


class MotorDeflection:
    """The offsets of the legs' set points, for the torques that the driver leaves out."""

    def __init__(self, biped: Biped, period: float) -> None:
        self._biped = biped
        self._period = period
        self._data = biped.model.createData()
        robot = biped.robot
        self._legs = biped.legs.ravel()
        self._columns = biped.kinematics.columns[self._legs]
        gains = motor_gains(robot)
        self._stiffness = gains.kp[self._legs]
        self._lag = np.maximum(gains.kd / gains.kp, period)[self._legs]
        self._rotors = rotor_inertias(robot)[self._legs]
        self._standing = standing_torques(robot)[self._legs]
        self._damping = LEAST_LEVER_M**2 * np.eye(len(self._legs))
        self._offsets = np.zeros((2, len(self._legs)))

    def restart(self) -> None:
        """Stand as at home."""
        self._offsets[:] = 0.0

    def set_points(self, q: Array, motion: Array, demand: LegDemand) -> Array:
        """Return `motion` with the offsets added. `q` is its pose in the pattern's frame."""
        gravity = pin.computeGeneralizedGravity(self._biped.model, self._data, q)[self._columns]
        beyond = self.torques(q, motion[VELOCITY], demand) - gravity - self._standing
        self._offsets = _lagged(self._offsets, beyond / self._stiffness, self._lag, self._period)
        set_points = motion.copy()
        set_points[:, self._legs] += self._offsets
        return set_points

    def torques(self, q: Array, speeds: Array, demand: LegDemand) -> Array:
        """Return the legs' torques, by the whole body's inverse dynamics.

        The root link's six equations give six unknowns: the pelvis's level acceleration, the
        floor's force, and its torque about the vertical. In the matrices here, the first column
        holds what is known, and each other one the effect of an unknown.
        """
        biped = self._biped
        model = biped.model
        data = self._data
        v = biped.velocity(np.zeros(ROOT_NV), speeds)
        pin.computeAllTerms(model, data, q, v)
        pin.forwardKinematics(model, data, q, v, np.zeros(model.nv))
        axes = pin.LOCAL_WORLD_ALIGNED
        jacobians = [pin.getFrameJacobian(model, data, sole, axes) for sole in biped.soles]
        drifts = [pin.getFrameClassicalAcceleration(model, data, s, axes).np for s in biped.soles]
        accelerations = self._accelerations(np.vstack(jacobians), np.concatenate(drifts), demand)
        inertial = data.M @ accelerations
        inertial[self._columns] += self._rotors[:, None] * accelerations[self._columns]
        inertial[:, 0] += data.nle
        forces = np.hstack([inertial, -_floor_forces(jacobians, demand)])
        unknowns = np.linalg.solve(forces[:ROOT_NV, 1:], -forces[:ROOT_NV, 0])
        torques: Array = (forces[:, 0] + forces[:, 1:] @ unknowns)[self._columns]
        return torques

    def _accelerations(self, jacobian: Array, drift: Array, demand: LegDemand) -> Array:
        """Return Pinocchio's `a`: as demanded, and for a unit of the pelvis's along x and y."""
        *soles, pelvis = demand.accelerations
        root_to_world = self._data.oMi[1].rotation
        in_world = np.column_stack([pelvis, np.eye(ROOT_NV)[:, XY]]).reshape(2, 3, -1)
        accelerations = np.zeros((self._biped.model.nv, in_world.shape[-1]))
        accelerations[:ROOT_NV] = (root_to_world.T @ in_world).reshape(ROOT_NV, -1)
        relative = -jacobian @ accelerations
        relative[:, 0] += np.concatenate(soles) - drift
        legs = jacobian[:, self._columns]
        accelerations[self._columns] = np.linalg.solve(
            legs.T @ legs + self._damping, legs.T @ relative
        )
        return accelerations


def _floor_forces(jacobians: list[Array], demand: LegDemand) -> Array:
    """Return the generalised forces of the floor's unit force on each axis, and unit twist."""
    forces = []
    shares = 1 - demand.share, demand.share
    for jacobian, share, pressure in zip(jacobians, shares, demand.pressures, strict=True):
        wrenches = np.eye(6)[:, [X, Y, Z, YAW]]
        wrenches[ANGULAR:, :ANGULAR] = pin.skew(np.array([pressure.real, pressure.imag, 0.0]))
        forces.append(share * jacobian.T @ wrenches)
    return np.asarray(sum(forces))


def _lagged(state: Array, wanted: Array, lag: Array | float, period: float) -> Array:
    """Return an offset and its rate a tick later, by the trapezoidal rule."""
    coasting = state[POSITION] + period / 2 * state[VELOCITY]
    rate = (wanted - coasting) / (lag + period / 2)
    return np.array([coasting + period / 2 * rate, rate])
