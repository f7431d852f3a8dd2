"""The few coordinates through which `full` moves the robot, and their effect on balance.

The modes are the pelvis's shift forward and left, its roll, pitch and yaw, and then the free arm's
swinging joints, all from the home pose. An effect is five numbers, each divided by the weight
where it is a momentum: the centre of mass (forward, left), the angular momentum about the floor
(tipping forward, tipping left) and the angular momentum about the vertical.
"""

import numpy as np
import pinocchio as pin

from balance_control.biped import OWNER, Biped
from balance_control.law import Stroke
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
        state = np.array([np.zeros(self.count), velocity])
        self.to_joints(state, motion)
        return self._root(state)[1], motion[1]

    def _linear_effect(self, twist: Array, velocities: Array) -> Array:
        biped = self._biped
        _, momentum = biped.momentum(self._home, biped.velocity(twist, velocities))
        turning = np.array([momentum[4], -momentum[3], momentum[5]])
        return np.concatenate([momentum[:2] / biped.mass, turning / biped.weight])

    def _root(self, state: Array) -> tuple[pin.SE3, Array]:
        """Return the root link's pose and own twist. It sinks as it shifts, to spare the knees."""
        home, height = self._biped.home_root, self._biped.height
        (x, y), (speed_x, speed_y) = state[:, SHIFT].tolist()
        shift = np.array([x, y, -(x * x + y * y) / (2 * height)])
        velocity = np.array([speed_x, speed_y, -(x * speed_x + y * speed_y) / height])
        rotation = pin.exp3(state[0, 2:5]) @ home.rotation
        twist = np.concatenate([velocity @ rotation, state[1, 2:5] @ rotation])
        return pin.SE3(rotation, home.translation + shift), twist

    def to_joints(self, state: Array, motion: Array) -> None:
        """Update `motion`, the joints' positions and velocities, from the modes'."""
        self._biped.place_root(*self._root(state), motion)
        motion[:, self.arm] = state[:2, SWING]
        motion[0, self.arm] += self._biped.robot.home[self.arm]

    def stroke_effect(self, stroke: Stroke, times: Array) -> Array:
        """Return the effect of a stroke at the given times, with the modes at home."""
        biped = self._biped
        model, data, kinematics = biped.model, biped.data, biped.kinematics
        moving = min(len(times), int(np.searchsorted(times, stroke.motion.end)) + 1)
        planned = stroke.motion.sample(times[:moving])
        positions = np.tile(biped.robot.home, (moving, 1))
        positions[:, stroke.joints] = planned[:, 0]
        velocities = np.zeros((moving, model.nv))
        velocities[:, kinematics.columns[stroke.joints]] = planned[:, 1]
        momenta, centres = np.empty((len(times), 6)), np.empty((len(times), 3))
        root, centre = self._home[:7], data.com[0]
        for sample in range(moving):
            q = kinematics.configuration(positions[sample])
            q[:7] = root
            momenta[sample] = pin.computeCentroidalMomentum(model, data, q, velocities[sample]).np
            centres[sample] = centre
        momenta[moving:], centres[moving:] = momenta[moving - 1], centres[moving - 1]
        (x, y, z), (px, py, pz, lx, ly, lz) = centres.T, momenta.T / biped.weight
        return np.array([x, y, ly + z * px - x * pz, z * py - y * pz - lx, lz + x * py - y * px]).T
