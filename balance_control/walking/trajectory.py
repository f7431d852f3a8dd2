"""The trajectory generator: from a posture to the legs' joints, by Pinocchio's kinematics."""

import math

import numpy as np
import pinocchio as pin
from numba import njit

from balance_control.biped import LEG_JOINTS, SINGULAR, Biped
from balance_control.screws import Triple, cross, eliminate, triple
from balance_control.walking.pattern import BODY, PITCH, ROLL, YAW, X, Y, Z
from eyehand_core.arrays import Array, Indices

SETTLING_ITERATIONS = 12
PRECISION = 1e-4  # m and rad
# The unknowns are both legs' joints and the pelvis's x and y. The equations place both soles and
# the centre of mass's x and y, and have two right-hand sides: the error, and the speed.
COUNT = 2 * LEG_JOINTS + 2
ERROR, SPEED = COUNT, COUNT + 1


class TrajectoryGenerator:
    """Each tick is one damped Newton step from where the last tick's motion leads."""

    def __init__(self, biped: Biped, period: float) -> None:
        self._biped, self._period = biped, period
        self._data = biped.model.createData()
        self._legs, self._columns = biped.legs.ravel(), biped.kinematics.columns
        self._damping = (SINGULAR * biped.height) ** 2
        self._home_rotation = biped.home_root.rotation.copy()
        self._pelvis = np.zeros((2, 3))
        self._soles = np.zeros((2, 4, 4))
        self._equations = np.zeros((COUNT, COUNT + 2))
        self.motion = np.array([biped.robot.home, np.zeros_like(biped.robot.home)])
        """All joints' positions and velocities. Those that are not the legs' are the caller's."""

    def settle(self, posture: Array) -> bool:
        """Start afresh from home, and return whether the legs reach a posture in their limits."""
        robot, still = self._biped.robot, np.array([posture[0], np.zeros_like(posture[1])])
        self.motion[:] = robot.home, np.zeros_like(robot.home)
        self._pelvis[:] = posture[0, BODY, :ROLL], np.zeros(3)
        for _ in range(SETTLING_ITERATIONS):
            self.follow(still)
        within = (robot.limits.lower <= self.motion[0]) & (self.motion[0] <= robot.limits.upper)
        return bool(within.all() and np.abs(self._equations[:, ERROR]).max() < PRECISION)

    def follow(self, posture: Array) -> Array:
        """Return `motion`, a tick after the last call."""
        biped, data, motion, pelvis = self._biped, self._data, self.motion, self._pelvis
        model, legs = biped.model, self._legs
        rotation = _lead(posture, motion, pelvis, legs, biped.height, self._period)
        self._q = biped.configuration(pin.SE3(rotation @ self._home_rotation, pelvis[0]), motion[0])
        screws = pin.computeJointJacobians(model, data, self._q)
        for foot, sole in enumerate(biped.soles):
            self._soles[foot] = pin.updateFramePlacement(model, data, sole).homogeneous
        shifts = pin.jacobianCenterOfMass(model, data, False)
        kinematics = screws, self._soles, shifts, data.com[0], self._columns
        _fill(self._equations, posture, motion, pelvis, legs, *kinematics)
        _solve(self._equations, self._damping, motion, pelvis, legs)
        return motion

    def leg_moment(self, rest: Array) -> float:
        """Return the angular momentum, over the weight, of a foot that moves at 1 m/s from rest.

        The centre of mass stands still. It is the mean of forward and sideways, in s².
        """
        biped, tipping = self._biped, []
        for axis, about, sign in ((X, 4, 1), (Y, 3, -1)):
            self.settle(rest)
            posture = rest.copy()
            posture[1, 0, axis] = 1.0
            speeds = self.follow(posture)[1]
            twist = np.array([*self._pelvis[1] @ self._home_rotation, 0.0, 0.0, 0.0])
            tipping.append(sign * biped.momentum(self._q, biped.velocity(twist, speeds))[1][about])
        return float(np.mean(tipping)) / biped.weight


@njit(cache=True)
def _rotation(pose: Array) -> Array:
    """Return the matrix for a pose's roll, pitch and yaw."""
    cr, cp, cy = math.cos(pose[ROLL]), math.cos(pose[PITCH]), math.cos(pose[YAW])
    sr, sp, sy = math.sin(pose[ROLL]), math.sin(pose[PITCH]), math.sin(pose[YAW])
    return np.array(
        (
            (cy * cp, cy * sp * sr - sy * cr, cy * sp * cr + sy * sr),
            (sy * cp, sy * sp * sr + cy * cr, sy * sp * cr - cy * sr),
            (-sp, cp * sr, cp * cr),
        )
    )


@njit(cache=True)
def _turning(pose: Array, rate: Array) -> Triple:
    """Return the angular velocity for the rates of roll, pitch and yaw."""
    cos, sin, level = math.cos(pose[YAW]), math.sin(pose[YAW]), rate[ROLL] * math.cos(pose[PITCH])
    upward = rate[YAW] - rate[ROLL] * math.sin(pose[PITCH])
    return cos * level - sin * rate[PITCH], sin * level + cos * rate[PITCH], upward


@njit(cache=True)
def _lead(
    posture: Array, motion: Array, pelvis: Array, legs: Indices, height: float, period: float
) -> Array:
    """Carry the unknowns on by a tick, set the pelvis's height, and return its rotation."""
    for joint in legs:
        motion[0, joint] += period * motion[1, joint]
    for axis in (X, Y):
        pelvis[0, axis] += period * pelvis[1, axis]
    pelvis[0, Z], pelvis[1, Z] = height + posture[0, BODY, Z], posture[1, BODY, Z]
    return _rotation(posture[0, BODY])


@njit(cache=True)
def _fill(
    equations: Array,
    posture: Array,
    motion: Array,
    pelvis: Array,
    legs: Indices,
    screws: Array,
    soles: Array,
    shifts: Array,
    centre: Array,
    columns: Indices,
) -> None:
    """Write the equations from Pinocchio's Jacobians of the joints and of the centre of mass."""
    turning, root = _turning(posture[0, BODY], posture[1, BODY]), pelvis[0]
    for foot in range(2):
        rows, now, wanted = equations[6 * foot :], soles[foot], _rotation(posture[0, foot])
        place, spin = (
            (now[0, 3], now[1, 3], now[2, 3]),
            _turning(posture[0, foot], posture[1, foot]),
        )
        carried = cross(turning, (place[0] - root[0], place[1] - root[1], place[2] - root[2]))
        for axis in range(3):
            rows[axis, ERROR], rows[3 + axis, ERROR] = posture[0, foot, axis] - place[axis], 0.0
            rows[axis, SPEED] = posture[1, foot, axis] - carried[axis]
            rows[3 + axis, SPEED] = spin[axis] - turning[axis]
        rows[Z, SPEED] -= pelvis[1, Z]
        rows[X, COUNT - 2] = rows[Y, COUNT - 1] = 1.0
        for column in range(3):
            turn = cross(triple(now[:, column], 0), triple(wanted[:, column], 0))
            for axis in range(3):
                rows[3 + axis, ERROR] += turn[axis] / 2
        for unknown in range(LEG_JOINTS * foot, LEG_JOINTS * (foot + 1)):
            screw = screws[:, columns[legs[unknown]]]
            swept = cross(triple(screw, 3), place)
            for axis in range(3):
                rows[axis, unknown] = screw[axis] + swept[axis]
                rows[3 + axis, unknown] = screw[3 + axis]
    carried = cross(turning, (centre[0] - root[0], centre[1] - root[1], centre[2] - root[2]))
    for axis in range(2):
        row = equations[COUNT - 2 + axis]
        row[ERROR], row[COUNT - 2 + axis] = posture[0, BODY, axis] - centre[axis], 1.0
        row[SPEED] = posture[1, BODY, axis] - carried[axis]
        for joint, column in enumerate(columns):
            row[SPEED] -= shifts[axis, column] * motion[1, joint]
        for unknown, joint in enumerate(legs):
            row[unknown] = shifts[axis, columns[joint]]
            row[SPEED] += row[unknown] * motion[1, joint]


@njit(cache=True)
def _solve(equations: Array, damping: float, motion: Array, pelvis: Array, legs: Indices) -> None:
    """Take the step and the speeds `J' (J J' + damping)^-1 b`, bounded also at full stretch."""
    system = equations.copy()
    for row in range(COUNT):
        for other in range(COUNT):
            system[row, other] = damping if row == other else 0.0
            for unknown in range(COUNT):
                system[row, other] += equations[row, unknown] * equations[other, unknown]
    eliminate(system)
    for unknown in range(COUNT):
        change = speed = 0.0
        for row in range(COUNT):
            change += equations[row, unknown] * system[row, ERROR] / system[row, row]
            speed += equations[row, unknown] * system[row, SPEED] / system[row, row]
        state = motion[:, legs[unknown]] if unknown < len(legs) else pelvis[:, unknown - len(legs)]
        state[0], state[1] = state[0] + change, speed
