"""The trajectory generator: from a posture to the legs' joints, by Pinocchio's kinematics."""

import math

import numpy as np
import pinocchio as pin

from balance_control.axes import BODY, PITCH, POSITION, ROLL, VELOCITY, XY, XYZ, YAW, X, Y, Z
from balance_control.biped import LEAST_SINGULAR_VALUE, LEG_JOINTS, Biped
from balance_control.law import at_rest
from eyehand_core.arrays import Array, Indices
from eyehand_core.compiled import njit
from eyehand_core.humanoid import LEFT
from eyehand_core.kinematics import (
    ANGULAR,
    TRANSLATION,
    Triple,
    column_of,
    cross,
    damped_least_squares,
    triple,
)

# A posture is within reach if so many Newton steps come this near to it, in m and rad.
SETTLING_ITERATIONS = 12
PRECISION = 1e-4
# The unknowns are both legs' joints, and then the pelvis's x and y. The equations are as many:
# both soles' poses, and then the centre of mass's x and y.
COUNT = 2 * LEG_JOINTS + 2
_PELVIS_COLUMN = 2 * LEG_JOINTS
_SOLE_ROWS = 6
_CENTRE_ROW = 2 * _SOLE_ROWS
# After the Jacobian's columns come two right-hand sides: the error, and the wanted speed.
ERROR = COUNT
SPEED = COUNT + 1


class TrajectoryGenerator:
    """Each tick is one damped Newton step from where the last tick's motion leads."""

    def __init__(self, biped: Biped, period: float) -> None:
        self._biped = biped
        self._period = period
        self._data = biped.model.createData()
        self._legs = biped.legs.ravel()
        self._columns = biped.kinematics.columns
        self._damping = np.full(COUNT, (LEAST_SINGULAR_VALUE * biped.height) ** 2)
        self._home_rotation = biped.home_root.rotation.copy()
        self._pelvis = np.zeros((2, 3))
        self._soles = np.zeros((2, 4, 4))
        self._equations = np.zeros((COUNT, COUNT + 2))
        self.motion = at_rest(biped.robot.home)
        """All joints' positions and velocities. Those that are not the legs' are the caller's."""
        self.configuration = biped.configuration(biped.home_root, biped.robot.home)
        """Pinocchio's `q`, from which the last Newton step was taken."""

    def settle(self, posture: Array) -> bool:
        """Start afresh from home, and return whether the legs reach a posture in their limits."""
        robot = self._biped.robot
        still = at_rest(posture[POSITION])
        self.motion[:] = at_rest(robot.home)
        self._pelvis[:] = at_rest(posture[POSITION, BODY, XYZ])
        for _ in range(SETTLING_ITERATIONS):
            self.follow(still)
        angles = self.motion[POSITION]
        in_limits = (robot.limits.lower <= angles) & (angles <= robot.limits.upper)
        return bool(in_limits.all() and np.abs(self._equations[:, ERROR]).max() < PRECISION)

    def resume(self, motion: Array, pelvis: Array) -> None:
        """Go on from another's positions and velocities, with the root link near a point."""
        self.motion[:] = motion
        self._pelvis[:] = at_rest(pelvis)

    def spin(self, posture: Array) -> Array:
        """Return the last motion's angular momentum about the centre of mass, over the weight."""
        biped = self._biped
        turning = _turning(posture[POSITION, BODY], posture[VELOCITY, BODY])
        rotation = _rotation(posture[POSITION, BODY]) @ self._home_rotation
        twist = np.array([self._pelvis[VELOCITY], turning]) @ rotation
        v = biped.velocity(twist.ravel(), self.motion[VELOCITY])
        momentum = pin.computeCentroidalMomentum(biped.model, self._data, self.configuration, v)
        return np.array(momentum.angular) / biped.weight

    def leg_speeds(self, foot: int, way: complex) -> Array:
        """Return the speeds of a leg's joints that add a level velocity to its sole alone."""
        rows = slice(_SOLE_ROWS * foot, _SOLE_ROWS * (foot + 1))
        twist = np.zeros((1, _SOLE_ROWS))
        twist[0, XY] = way.real, way.imag
        jacobian = self._equations[rows, rows]
        speeds: Array = damped_least_squares(jacobian, twist, self._damping[rows])[0]
        return speeds

    def follow(self, posture: Array) -> Array:
        """Return `motion`, a tick after the last call."""
        biped = self._biped
        data = self._data
        motion = self.motion
        pelvis = self._pelvis
        model = biped.model
        legs = self._legs
        rotation = _lead(posture, motion, pelvis, legs, biped.height, self._period)
        root = pin.SE3(rotation @ self._home_rotation, pelvis[POSITION])
        self.configuration = biped.configuration(root, motion[POSITION])
        screws = pin.computeJointJacobians(model, data, self.configuration)
        for foot, sole in enumerate(biped.soles):
            self._soles[foot] = pin.updateFramePlacement(model, data, sole).homogeneous
        centre_jacobian = pin.jacobianCenterOfMass(model, data, False)
        kinematics = screws, self._soles, centre_jacobian, data.com[0], self._columns
        _fill(self._equations, posture, motion, pelvis, legs, *kinematics)
        _solve(self._equations, self._damping, motion, pelvis, legs)
        return motion

    def leg_moment(self, rest: Array) -> float:
        """Return the angular momentum, over the weight, of a foot that moves at 1 m/s from rest.

        The centre of mass stands still. It is the mean of forward and sideways, in s².
        """
        moments = []
        for axis in (X, Y):
            posture = rest.copy()
            posture[VELOCITY, LEFT, axis] = 1.0
            moments.append(self.tipping(posture)[axis])
        return float(np.mean(moments))

    def tipping(self, posture: Array) -> Array:
        """Return a level posture's angular momentum about the floor, over the weight, in m s.

        It tips the robot forward, and to the left.
        """
        biped = self._biped
        self.settle(posture)
        speeds = self.follow(posture)[VELOCITY]
        twist = np.array([self._pelvis[VELOCITY], posture[VELOCITY, BODY, ROLL:]])
        velocity = biped.velocity((twist @ self._home_rotation).ravel(), speeds)
        _, momentum = biped.momentum(self.configuration, velocity)
        return np.array([momentum[PITCH], -momentum[ROLL]]) / biped.weight


@njit("(f8[:],)", cache=True)
def _rotation(pose: Array) -> Array:
    """Return the matrix for a pose's roll, pitch and yaw."""
    cr = math.cos(pose[ROLL])
    cp = math.cos(pose[PITCH])
    cy = math.cos(pose[YAW])
    sr = math.sin(pose[ROLL])
    sp = math.sin(pose[PITCH])
    sy = math.sin(pose[YAW])
    return np.array(
        (
            (cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr),
            (sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr),
            (-sp, cp * sr, cp * cr),
        )
    )


@njit("(f8[:], f8[:])", cache=True)
def _turning(pose: Array, rate: Array) -> Triple:
    """Return the angular velocity for the rates of roll, pitch and yaw."""
    cos = math.cos(pose[YAW])
    sin = math.sin(pose[YAW])
    level = rate[ROLL] * math.cos(pose[PITCH])
    upward = rate[YAW] - rate[ROLL] * math.sin(pose[PITCH])
    return cos * level - sin * rate[PITCH], sin * level + cos * rate[PITCH], upward


@njit(cache=True)
def _lead(
    posture: Array, motion: Array, pelvis: Array, legs: Indices, height: float, period: float
) -> Array:
    """Carry the unknowns on by a tick, set the pelvis's height, and return its rotation."""
    for joint in legs:
        motion[POSITION, joint] += period * motion[VELOCITY, joint]
    for axis in (X, Y):
        pelvis[POSITION, axis] += period * pelvis[VELOCITY, axis]
    pelvis[POSITION, Z] = height + posture[POSITION, BODY, Z]
    pelvis[VELOCITY, Z] = posture[VELOCITY, BODY, Z]
    return _rotation(posture[POSITION, BODY])


@njit(cache=True)
def _fill(
    equations: Array,
    posture: Array,
    motion: Array,
    pelvis: Array,
    legs: Indices,
    screws: Array,
    soles: Array,
    centre_jacobian: Array,
    centre: Array,
    columns: Indices,
) -> None:
    """Write the equations from Pinocchio's Jacobians of the joints and of the centre of mass."""
    turning = _turning(posture[POSITION, BODY], posture[VELOCITY, BODY])
    for foot in range(2):
        rows = equations[_SOLE_ROWS * foot :]
        _fill_sole_goals(rows, posture[:, foot], soles[foot], pelvis, turning)
        rows[X, _PELVIS_COLUMN + X] = 1.0
        rows[Y, _PELVIS_COLUMN + Y] = 1.0
        for unknown in range(LEG_JOINTS * foot, LEG_JOINTS * (foot + 1)):
            screw = screws[:, columns[legs[unknown]]]
            swept = cross(triple(screw, ANGULAR), column_of(soles[foot], TRANSLATION))
            for axis in range(3):
                rows[axis, unknown] = screw[axis] + swept[axis]
                rows[ANGULAR + axis, unknown] = screw[ANGULAR + axis]

    carried = _carried(triple(centre, X), pelvis, turning)
    for axis in range(2):
        row = equations[_CENTRE_ROW + axis]
        row[_PELVIS_COLUMN + axis] = 1.0
        row[ERROR] = posture[POSITION, BODY, axis] - centre[axis]
        # The legs supply the speed that neither the pelvis's turning nor the other joints give.
        row[SPEED] = posture[VELOCITY, BODY, axis] - carried[axis]
        for joint, column in enumerate(columns):
            row[SPEED] -= centre_jacobian[axis, column] * motion[VELOCITY, joint]
        for unknown, joint in enumerate(legs):
            row[unknown] = centre_jacobian[axis, columns[joint]]
            row[SPEED] += row[unknown] * motion[VELOCITY, joint]


@njit(cache=True)
def _fill_sole_goals(
    rows: Array, wanted: Array, sole: Array, pelvis: Array, turning: Triple
) -> None:
    """Write a sole's error, and the part of its wanted speed that the unknowns must supply."""
    place = column_of(sole, TRANSLATION)
    spin = _turning(wanted[POSITION], wanted[VELOCITY])
    carried = _carried(place, pelvis, turning)
    for axis in range(3):
        rows[axis, ERROR] = wanted[POSITION, axis] - place[axis]
        rows[axis, SPEED] = wanted[VELOCITY, axis] - carried[axis]
        rows[ANGULAR + axis, ERROR] = 0.0
        rows[ANGULAR + axis, SPEED] = spin[axis] - turning[axis]
    rows[Z, SPEED] -= pelvis[VELOCITY, Z]
    rotation = _rotation(wanted[POSITION])
    for column in range(3):
        turn = cross(column_of(sole, column), column_of(rotation, column))
        for axis in range(3):
            rows[ANGULAR + axis, ERROR] += turn[axis] / 2


@njit(cache=True)
def _carried(point: Triple, pelvis: Array, turning: Triple) -> Triple:
    """Return the velocity that the pelvis's turning gives a point."""
    x, y, z = point
    root = pelvis[POSITION]
    return cross(turning, (x - root[X], y - root[Y], z - root[Z]))


@njit(cache=True)
def _solve(equations: Array, damping: Array, motion: Array, pelvis: Array, legs: Indices) -> None:
    """Take the damped Newton step and set the speeds. Both stay bounded at full stretch."""
    solved = damped_least_squares(equations[:, :COUNT], equations[:, COUNT:].T, damping)
    for unknown in range(COUNT):
        if unknown < _PELVIS_COLUMN:
            state = motion[:, legs[unknown]]
        else:
            state = pelvis[:, unknown - _PELVIS_COLUMN]
        change, speed = solved[:, unknown]
        state[POSITION] += change
        state[VELOCITY] = speed
