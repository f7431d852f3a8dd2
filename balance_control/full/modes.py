"""The few coordinates through which `full` moves the robot, and their effect on balance.

The modes are the pelvis's shift forward and left, its roll, pitch and yaw, and then the free arm's
swinging joints, all from the home pose. An effect is five numbers, each divided by the weight
where it is a momentum: the centre of mass (forward, left), the angular momentum about the floor
(tipping forward, tipping left) and the angular momentum about the vertical.
"""

import math
from collections.abc import Sequence

import numpy as np
from numba import float64, intp

from balance_control.axes import PITCH, POSITION, ROLL, VELOCITY, YAW, X, Y, Z
from balance_control.biped import OWNER, Biped
from balance_control.law import PlannedMotion, at_rest
from eyehand_core.arrays import Array, Indices
from eyehand_core.compiled import njit
from eyehand_core.errors import InputError
from eyehand_core.kinematics import (
    ANGULAR,
    LINEAR,
    Triple,
    cross,
    inverse_kinematics_step,
    rotated,
    triple,
)
from eyehand_core.momentum import moments
from eyehand_core.rotations import exp3, plus, pose_from, put, scaled
from eyehand_core.trajectory import KNOTS_TYPE, VECTOR_TYPE, sample_knots

# The modes.
SHIFT = slice(0, 2)
TILT = slice(2, 4)
TURN = slice(4, 5)
SWING = slice(5, None)
ATTITUDE = slice(TILT.start, TURN.stop)
# Compiled code cannot take a slice as a constant.
_FIRST_TILT = TILT.start
_FIRST_SWING = SWING.start
# The parts of an effect.
CENTRE = slice(0, 2)
TIPPING = slice(2, 4)
SPIN = 4
EFFECTS = 5

# The pelvis's travel.
MOST_SHIFT = 0.35  # in pelvis heights
MOST_TILT_RAD = 0.12
MOST_TURN_RAD = 0.3
# One mode may use this share of a joint's speed and acceleration limits.
LIMIT_SHARE = 0.7


class Modes:
    """`effect @ position` gives the centre of mass's part, `effect @ velocity` the momenta's."""

    def __init__(self, biped: Biped) -> None:
        self._biped = biped
        robot = biped.robot
        self.arm = robot.indices(biped.body.free_arm)
        self.count = SWING.start + len(self.arm)
        self._home = biped.configuration(biped.home_root, robot.home)
        self._pelvis = biped.home_root.translation.copy()
        self._upper_links = biped.upper_links()
        self._waist = self._joints_carrying_the_arm()
        self.waist_turn = 0.0
        """How far the last `stroke_effect` takes the waist from home at most, in rad."""
        self._resting_pose: object = None
        self._resting_effect = np.zeros(0)
        # From a linear and an angular momentum to an effect.
        self._to_effect = np.zeros((6, EFFECTS))
        self._to_effect[[X, Y], CENTRE] = np.eye(2) / biped.mass
        self._to_effect[[PITCH, ROLL], TIPPING] = np.diag([1, -1]) / biped.weight
        self._to_effect[YAW, SPIN] = 1 / biped.weight
        rates = [self._rates(mode) for mode in np.eye(self.count)]
        self.effect = np.column_stack([self._linear_effect(*rate) for rate in rates])
        gearing = np.abs([velocities for _, velocities in rates])
        self.top_speed = LIMIT_SHARE / np.max(gearing / robot.limits.velocity, axis=1)
        self.top_acceleration = LIMIT_SHARE / np.max(gearing / robot.limits.acceleration, axis=1)
        pelvis = np.array([MOST_SHIFT * biped.height] * 2 + [MOST_TILT_RAD] * 2 + [MOST_TURN_RAD])
        self.lower, self.upper = np.vstack([np.outer(pelvis, [-1, 1]), self._arm_travel()]).T

    def _joints_carrying_the_arm(self) -> Indices:
        model = self._biped.model
        joints = self._biped.robot.joints
        ancestors = {
            model.names[joint]
            for name in self._biped.body.free_arm
            for joint in model.supports[model.getJointId(name)]
        }
        owned = self._biped.robot.owned_by(OWNER)
        return self._biped.robot.indices([j for j in joints if j in ancestors and j not in owned])

    def _arm_travel(self) -> Array:
        robot = self._biped.robot
        travel = np.zeros((len(self.arm), 2))
        for row, (name, (lower, upper)) in enumerate(self._biped.body.free_arm.items()):
            joint = self.arm[row]
            place = f"{robot.path}: body: free_arm: {name}"
            if name not in robot.owned_by(OWNER) or joint in self._biped.legs:
                raise InputError(f"{place} is not an arm joint that {OWNER} owns")
            home = robot.home[joint]
            limits = robot.limits
            if not limits.lower[joint] <= lower <= home <= upper <= limits.upper[joint]:
                raise InputError(
                    f"{place} must include home ({home:g}) and keep the joint's limits"
                )
            travel[row] = lower - home, upper - home
        return travel

    def _rates(self, velocity: Array) -> tuple[Array, Array]:
        """Return the root's twist and the joints' velocities for modes moving through home."""
        motion = at_rest(self._biped.robot.home)
        self.to_joints(np.array([np.zeros(self.count), velocity]), motion)
        in_stance = np.array([[*velocity[SHIFT], 0.0], velocity[ATTITUDE]])
        twist = in_stance @ self._biped.home_root.rotation
        return twist.ravel(), motion[VELOCITY]

    def _linear_effect(self, twist: Array, velocities: Array) -> Array:
        biped = self._biped
        _, momentum = biped.momentum(self._home, biped.velocity(twist, velocities))
        return momentum @ self._to_effect

    def to_joints(self, state: Array, motion: Array, elapsed: float = 0.0) -> None:
        """Update `motion`, the joints' positions and velocities, to the modes' `state`.

        It takes one Newton step, so `motion` must be near already once `elapsed` has moved it on.
        """
        biped = self._biped
        legs = biped.legs, biped.leg_screws, biped.damping
        _to_joints(state, self._pelvis, biped.robot.home, self.arm, *legs, motion, elapsed)

    def stroke_effect(self, strokes: Sequence[PlannedMotion], times: Array) -> Array:
        """Return the strokes' effect at the given times, but for a constant centre of mass."""
        if any(len(stroke.motion.times) > 1 for stroke in strokes):
            self._resting_pose = None
            return self._effect_of(strokes, times)
        # An upper body at rest, as between strokes and through a walk, is worked out once.
        pose = len(times), [(s.joints.tobytes(), s.motion.knots.tobytes()) for s in strokes]
        if pose != self._resting_pose:
            self._resting_pose = pose
            self._resting_effect = self._effect_of(strokes, times)
        return self._resting_effect

    def _effect_of(self, strokes: Sequence[PlannedMotion], times: Array) -> Array:
        home = self._biped.robot.home
        angles = np.zeros((len(times), len(home)))  # from home
        speeds = np.zeros(angles.shape)
        for stroke in strokes:
            motion = stroke.motion
            _spread(motion.times, motion.knots, times, stroke.joints, home, angles, speeds)
        self.waist_turn = _largest_turn(angles, self._waist)
        return moments(*self._upper_links, angles, speeds).dot(self._to_effect)


@njit(
    (VECTOR_TYPE, KNOTS_TYPE, VECTOR_TYPE, intp[:], VECTOR_TYPE, float64[:, :], float64[:, :]),
    cache=True,
)
def _spread(
    knot_times: Array,
    knots: Array,
    times: Array,
    joints: Indices,
    home: Array,
    angles: Array,
    speeds: Array,
) -> None:
    """Put the samples of some joints' motion among all joints' angles from home, and speeds."""
    states = sample_knots(knot_times, knots, times)
    for sample in range(len(states)):
        for column, joint in enumerate(joints):
            angles[sample, joint] = states[sample, POSITION, column] - home[joint]
            speeds[sample, joint] = states[sample, VELOCITY, column]


@njit((float64[:, :], intp[:]), cache=True)
def _largest_turn(angles: Array, joints: Indices) -> float:
    """Return the largest norm of some joints' angles in any row."""
    largest = 0.0
    for row in angles:
        squares = 0.0
        for joint in joints:
            squares += row[joint] ** 2
        largest = max(largest, squares)
    return math.sqrt(largest)


@njit(cache=True)
def _to_joints(
    state: Array,
    pelvis: Array,
    home: Array,
    arm: Indices,
    legs: Indices,
    leg_screws: Array,
    damping: Array,
    motion: Array,
    elapsed: float,
) -> None:
    for joint in range(len(home)):
        motion[POSITION, joint] += elapsed * motion[VELOCITY, joint]
    target, twist = _floor_from_pelvis(state, triple(pelvis, 0))
    angles = np.empty(legs.shape[1])
    for foot, leg in enumerate(legs):
        for link, joint in enumerate(leg):
            angles[link] = motion[POSITION, joint] - home[joint]
        step = inverse_kinematics_step(leg_screws[foot], angles, target, twist, damping)
        for link, joint in enumerate(leg):
            motion[POSITION, joint] += step[POSITION, link]
            motion[VELOCITY, joint] = step[VELOCITY, link]
    for swing, joint in enumerate(arm):
        motion[POSITION, joint] = home[joint] + state[POSITION, _FIRST_SWING + swing]
        motion[VELOCITY, joint] = state[VELOCITY, _FIRST_SWING + swing]


@njit(cache=True)
def _floor_from_pelvis(state: Array, pelvis: Triple) -> tuple[Array, Array]:
    """Return the floor's displacement and twist as the pelvis sees them from its home.

    The pelvis sinks as it shifts, on a sphere about the feet, so that the knees keep their bend.
    """
    x, y = state[POSITION, :_FIRST_TILT]
    speed_x, speed_y = state[VELOCITY, :_FIRST_TILT]
    height = pelvis[Z]
    position = plus(pelvis, (x, y, -(x * x + y * y) / (2 * height)))
    velocity = (speed_x, speed_y, -(x * speed_x + y * speed_y) / height)
    back = exp3(scaled(triple(state[POSITION], _FIRST_TILT), -1.0))
    turning = rotated(back, triple(state[VELOCITY], _FIRST_TILT))
    twist = np.empty(6)
    put(twist, LINEAR, plus(cross(turning, pelvis), rotated(back, velocity), -1.0))
    put(twist, ANGULAR, scaled(turning, -1.0))
    return pose_from(back, plus(pelvis, rotated(back, position), -1.0)), twist
