"""How the robot stands: the floor's wrench, the ZMP, the body's pose and its momentum.

The IMU gives the tilt. The loaded feet are taken to stay put, and give position and heading.
"""

import math
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from balance_control.axes import RPY, XYZ, X
from balance_control.biped import ROOT_NQ, ROOT_NV, Biped
from balance_control.law import Stance
from balance_control.zmp import measured_zmp, support_polygon
from eyehand_core.arrays import Array, Mask
from eyehand_core.errors import InputError
from eyehand_core.humanoid import FORCE_Z, LEFT, RIGHT
from eyehand_core.kinematics import ANGULAR
from eyehand_core.robot.state import JointSample

# A foot counts as loaded above this share of the weight.
LOADED_SHARE = 0.03


@dataclass(frozen=True)
class Attitude:
    """An IMU's orientation against gravity, and its angular velocity in its own frame."""

    rotation: Array
    rate: Array


@dataclass(frozen=True)
class StanceEstimate:
    """Poses and vectors are in the stance frame."""

    stance: Stance
    root: pin.SE3
    root_twist: Array
    """The velocity of the root link's origin, and its angular velocity, in its own frame."""
    head: pin.SE3
    soles: list[pin.SE3]
    momentum: Array
    """Linear, and angular about the origin."""
    loaded: Mask
    imu_heading: float | None = None
    """The stance frame's yaw as the IMU sees it, if there is one."""

    @property
    def zmp(self) -> Array | None:
        """The measured ZMP (x, y); there is none with both feet unloaded."""
        carried = self.loaded.any() and self.stance.ground[FORCE_Z] > 0
        return measured_zmp(self.stance.ground) if carried else None


class JointSpeeds:
    """Speeds whose sum over time is the encoders' position, so that their noise cannot add up.

    The change of position gives the speed half a tick ago, and the driver's speeds the rest.
    """

    def __init__(self, period: float) -> None:
        self._period = period
        self._last: JointSample | None = None

    def update(self, sample: JointSample) -> Array:
        """Return the speeds at the sample's time; after a gap, the driver's own."""
        last = self._last
        self._last = sample
        if last is None:
            return sample.velocity
        gap = sample.time - last.time
        if not 0 < gap < 2 * self._period:
            return sample.velocity
        return (sample.position - last.position) / gap + (sample.velocity - last.velocity) / 2


class StanceEstimator:
    """Turns one tick's readings into a `StanceEstimate`. It keeps no state from tick to tick."""

    def __init__(self, biped: Biped) -> None:
        self._biped = biped
        feet = biped.feet
        home = biped.robot.home
        self._head = biped.kinematics.frame(biped.body.head)
        self._imu = biped.kinematics.frame(biped.body.imu)
        to_sole = [np.eye(6) if feet.joint_torques else feet.cell_map] * 2
        if feet.sensors:
            pairs = zip(feet.sensors, feet.soles, strict=True)
            to_sole = [self._fixed(sensor, sole).dualAction for sensor, sole in pairs]
        self.to_sole = np.array(to_sole) * np.array(feet.sign)[:, None, None]
        """For each foot, the matrix from its readings to the wrench on its sole."""
        self._upright = pin.SE3(biped.home_root.rotation.T, np.zeros(3))
        self._least_load = LOADED_SHARE * biped.weight
        no_load = np.zeros(self.to_sole[:, 0].shape)
        self.estimate(0.0, home, np.zeros_like(home), None, no_load)  # Warms up the first tick.

    def _fixed(self, link: str, base: str) -> pin.SE3:
        """Return the pose of `link` in `base`, to which it must be fixed."""
        biped = self._biped
        one, other = (biped.model.frames[biped.kinematics.frame(name)] for name in (link, base))
        if one.parentJoint != other.parentJoint:
            raise InputError(f"{biped.robot.path}: sensor link {link!r} must be fixed to {base!r}")
        return other.placement.actInv(one.placement)

    def estimate(
        self, time: float, positions: Array, velocities: Array, imu: Attitude | None, feet: Array
    ) -> StanceEstimate:
        """Combine one tick's readings. Without an IMU, the soles are taken to lie flat."""
        biped = self._biped
        model = biped.model
        data = biped.data
        # First everything is found against the root link, which is held still at the origin.
        q = biped.kinematics.configuration(positions)
        v = biped.velocity(np.zeros(6), velocities)
        pin.forwardKinematics(model, data, q, v)
        left, right = (pin.updateFramePlacement(model, data, sole) for sole in biped.soles)
        head = pin.updateFramePlacement(model, data, self._head)
        wrenches = (self.to_sole @ feet[:, :, None])[:, :, 0]
        loaded = wrenches[:, FORCE_Z] > self._least_load
        floor, floor_twist = self._floor([left, right], loaded)

        if imu is None:
            rotation = floor.rotation.T
            turning = -floor_twist[ANGULAR:]
            heading = None
        else:
            rotation, turning, heading = self._root_attitude(imu, floor)
        root = pin.SE3(rotation, -rotation @ floor.translation)
        q[:ROOT_NQ] = pin.SE3ToXYZQUAT(root)
        v[:ANGULAR] = pin.skew(floor.translation) @ turning - floor_twist[:ANGULAR]
        v[ANGULAR:ROOT_NV] = turning
        centre, momentum = biped.momentum(q, v)

        soles = [root * left, root * right]
        ground = soles[LEFT].dualAction @ wrenches[LEFT] + soles[RIGHT].dualAction @ wrenches[RIGHT]
        poses = np.empty((3, 6))
        for pose, frame in zip(poses, (*soles, root * self._upright), strict=True):
            pose[XYZ] = frame.translation
            pose[RPY] = pin.rpy.matrixToRpy(frame.rotation)
        return StanceEstimate(
            stance=Stance(time, wrenches, ground, centre, momentum[ANGULAR:], poses),
            root=root,
            root_twist=v[:ROOT_NV],
            head=root * head,
            soles=soles,
            momentum=momentum,
            loaded=loaded,
            imu_heading=heading,
        )

    def _root_attitude(self, imu: Attitude, floor: pin.SE3) -> tuple[Array, Array, float | None]:
        """Return the root link's rotation and angular velocity, and the stance frame's heading."""
        model = self._biped.model
        data = self._biped.data
        imu_to_root = pin.updateFramePlacement(model, data, self._imu).rotation
        rate_by_joints = pin.getFrameVelocity(model, data, self._imu, pin.LOCAL).angular
        root_to_world = imu.rotation @ imu_to_root.T
        turning = imu_to_root @ (imu.rate - rate_by_joints)
        x, y, _ = root_to_world @ floor.rotation[:, X]
        heading = math.atan2(y, x)
        return pin.rpy.rpyToMatrix(0.0, 0.0, -heading) @ root_to_world, turning, heading

    def _floor(self, soles: list[pin.SE3], loaded: Mask) -> tuple[pin.SE3, Array]:
        """Return the stance frame's pose and twist against the root link, in the root's axes.

        A foot that alone bears load carries the frame.
        """
        biped = self._biped
        axes = pin.LOCAL_WORLD_ALIGNED
        twists = [pin.getFrameVelocity(biped.model, biped.data, s, axes).np for s in biped.soles]
        if loaded[LEFT] == loaded[RIGHT]:
            return pin.SE3.Interpolate(*soles, 0.5), (twists[LEFT] + twists[RIGHT]) / 2
        foot = RIGHT if loaded[RIGHT] else LEFT
        floor = soles[foot] * biped.home_soles[foot].inverse()
        twist = twists[foot]
        twist[:ANGULAR] += np.cross(twist[ANGULAR:], floor.translation - soles[foot].translation)
        return floor, twist

    def support(self, estimate: StanceEstimate) -> Array:
        """Return the corners (x, y) of the support polygon: none with both feet unloaded."""
        corners = self._biped.feet.corners
        placed = [corners @ sole.rotation.T + sole.translation for sole in estimate.soles]
        return support_polygon(np.array(placed), estimate.loaded)
