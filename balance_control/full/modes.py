"""The few coordinates through which `full` moves the robot, and their effect on balance.

The modes are the pelvis's shift forward and left, its roll, pitch and yaw, and then the free arm's
swinging joints, all from the home pose. An effect is five numbers, each divided by the weight
where it is a momentum: the centre of mass (forward, left), the angular momentum about the floor
(tipping forward, tipping left) and the angular momentum about the vertical.
"""

from collections.abc import Sequence

import numpy as np
import pinocchio as pin

from balance_control.biped import OWNER, Biped
from balance_control.law import PlannedMotion
from balance_control.screws import moments
from eyehand_core.arrays import Array
from eyehand_core.errors import InputError

SHIFT, TILT, TURN, SWING = slice(0, 2), slice(2, 4), slice(4, 5), slice(5, None)
CENTRE, TIPPING, SPIN = slice(0, 2), slice(2, 4), 4
EFFECTS = 5

MOST_SHIFT = 0.35  # in pelvis heights
MOST_TILT = 0.12  # rad
MOST_TURN = 0.3  # rad
LIMIT_SHARE = 0.7


class Modes:
    """`effect @ position` gives the centre of mass's part, `effect @ velocity` the momenta's."""

    def __init__(self, biped: Biped) -> None:
        self._biped = biped
        robot = biped.robot
        self.arm = robot.indices(biped.body.free_arm)
        self.count = SWING.start + len(self.arm)
        self._home = biped.configuration(biped.home_root, robot.home)
        self._pelvis, self._arm_home = biped.home_root.translation.copy(), robot.home[self.arm]
        self._upper_links = biped.upper_links()
        self._at_rest: tuple[object, Array] = None, np.zeros(0)
        self._to_effect = np.zeros((6, EFFECTS))
        self._to_effect[[0, 1], [0, 1]] = 1 / biped.mass
        self._to_effect[[4, 3, 5], [2, 3, 4]] = np.array([1, -1, 1]) / biped.weight
        rates = [self._rates(mode) for mode in np.eye(self.count)]
        self.effect = np.column_stack([self._linear_effect(*rate) for rate in rates])
        gearing = np.abs([velocities for _, velocities in rates])
        self.top_speed = LIMIT_SHARE / np.max(gearing / robot.limits.velocity, axis=1)
        self.top_acceleration = LIMIT_SHARE / np.max(gearing / robot.limits.acceleration, axis=1)
        pelvis = np.array([MOST_SHIFT * biped.height] * 2 + [MOST_TILT] * 2 + [MOST_TURN])
        self.lower, self.upper = np.vstack([np.outer(pelvis, [-1, 1]), self._arm_travel()]).T

    def _arm_travel(self) -> Array:
        robot = self._biped.robot
        travel = np.zeros((len(self.arm), 2))
        for row, (name, (lower, upper)) in enumerate(self._biped.body.free_arm.items()):
            joint, place = self.arm[row], f"{robot.path}: body: free_arm: {name}"
            if name not in robot.owned_by(OWNER) or joint in self._biped.legs:
                raise InputError(f"{place} is not an arm joint that {OWNER} owns")
            home, limits = robot.home[joint], robot.limits
            if not limits.lower[joint] <= lower <= home <= upper <= limits.upper[joint]:
                raise InputError(
                    f"{place} must include home ({home:g}) and keep the joint's limits"
                )
            travel[row] = lower - home, upper - home
        return travel

    def _rates(self, velocity: Array) -> tuple[Array, Array]:
        """Return the root's twist and the joints' velocities for modes moving through home."""
        motion = np.array([self._biped.robot.home, np.zeros_like(self._biped.robot.home)])
        self.to_joints(np.array([np.zeros(self.count), velocity]), motion)
        twist = np.array([[*velocity[SHIFT], 0.0], velocity[2:5]]) @ self._biped.home_root.rotation
        return twist.ravel(), motion[1]

    def _linear_effect(self, twist: Array, velocities: Array) -> Array:
        biped = self._biped
        _, momentum = biped.momentum(self._home, biped.velocity(twist, velocities))
        return momentum @ self._to_effect

    def to_joints(self, state: Array, motion: Array) -> None:
        """Bring `motion`, the joints' positions and velocities, from nearby to the modes'."""
        target, twist = _floor_from_pelvis(state, self._pelvis)
        for foot, leg in enumerate(self._biped.legs):
            step, motion[1, leg] = self._biped.reach(foot, motion[0], target, twist)
            motion[0, leg] += step
        motion[0, self.arm] = self._arm_home + state[0, SWING]
        motion[1, self.arm] = state[1, SWING]

    def stroke_effect(self, strokes: Sequence[PlannedMotion], times: Array) -> Array:
        """Return the strokes' effect at the given times, but for a constant centre of mass."""
        if any(len(stroke.motion.times) > 1 for stroke in strokes):
            return self._effect_of(strokes, times)
        # An upper body at rest, as between strokes and through a walk, is worked out once.
        pose = len(times), [(s.joints.tobytes(), s.motion.knots.tobytes()) for s in strokes]
        if pose != self._at_rest[0]:
            self._at_rest = pose, self._effect_of(strokes, times)
        return self._at_rest[1]

    def _effect_of(self, strokes: Sequence[PlannedMotion], times: Array) -> Array:
        home = self._biped.robot.home
        motion = np.zeros((2, len(times), len(home)))
        motion[0] = home
        for stroke in strokes:
            motion[:, :, stroke.joints] = stroke.motion.sample(times)[:, :2].transpose(1, 0, 2)
        return moments(*self._upper_links, motion[0] - home, motion[1]) @ self._to_effect


def _floor_from_pelvis(state: Array, pelvis: Array) -> tuple[Array, Array]:
    """Return the floor's displacement and twist as the pelvis sees them from its home.

    The pelvis sinks as it shifts, on a sphere about the feet, so that the knees keep their bend.
    """
    (x, y), (speed_x, speed_y) = state[:2, SHIFT].tolist()
    height = float(pelvis[2])
    position = pelvis + np.array([x, y, -(x * x + y * y) / (2 * height)])
    velocity = (speed_x, speed_y, -(x * speed_x + y * speed_y) / height)
    back = pin.exp3(-state[0, 2:5])
    target = np.empty((3, 4))
    target[:, :3], target[:, 3] = back, pelvis - back @ position
    turning = back @ state[1, 2:5]
    return target, -np.concatenate([back @ velocity + pin.skew(pelvis) @ turning, turning])
