"""How the robot stands: the floor's wrench, the ZMP, the body's pose and its momentum.

The IMU gives the tilt. The loaded feet are taken to stay put, and give position and heading.
"""

import math
from dataclasses import dataclass

import numpy as np
import pinocchio as pin

from balance_control.biped import Biped
from balance_control.law import Stance
from balance_control.zmp import measured_zmp, support_polygon
from eyehand_core.arrays import Array, Mask
from eyehand_core.errors import InputError
from eyehand_core.robot.state import JointSample

LOADED_SHARE = 0.03  # of the weight


@dataclass(frozen=True)
class Attitude:
    """An IMU's orientation against gravity, and its angular velocity in its own frame."""

    rotation: Array
    rate: Array


@dataclass(frozen=True)
class Estimate:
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
        carried = self.loaded.any() and self.stance.ground[2] > 0
        return measured_zmp(self.stance.ground) if carried else None


class JointSpeeds:
    """Speeds whose sum over time is the encoders' position, so that their noise cannot add up.

    The change of position gives the speed half a tick ago, and the driver's speeds the rest.
    """

    def __init__(self, period: float) -> None:
        self._period = period
        self._last: JointSample | None = None

    def update(self, sample: JointSample) -> Array:
        """Return the speeds at the sample's time."""
        last, self._last = self._last, sample
        if last is None or not 0 < (gap := sample.time - last.time) < 2 * self._period:
            return sample.velocity
        return (sample.position - last.position) / gap + (sample.velocity - last.velocity) / 2


class StanceEstimator:
    """It keeps no state from tick to tick."""

    def __init__(self, biped: Biped) -> None:
        self._biped = biped
        feet, home = biped.feet, biped.robot.home
        self._head = biped.kinematics.frame(biped.body.head)
        self._imu = biped.kinematics.frame(biped.body.imu)
        to_sole = [feet.cell_map] * 2
        if feet.sensors:
            pairs = zip(feet.sensors, feet.soles, strict=True)
            to_sole = [self._fixed(sensor, sole).dualAction for sensor, sole in pairs]
        self._to_sole = np.array(to_sole) * np.array(feet.sign)[:, None, None]
        self._upright = pin.SE3(biped.home_root.rotation.T, np.zeros(3))
        self._least_load = LOADED_SHARE * biped.weight
        self.estimate(0.0, home, np.zeros_like(home), None, np.zeros(self._to_sole[:, 0].shape))

    def _fixed(self, link: str, base: str) -> pin.SE3:
        """Return the pose of `link` in `base`, to which it must be fixed."""
        biped = self._biped
        one, other = (biped.model.frames[biped.kinematics.frame(name)] for name in (link, base))
        if one.parentJoint != other.parentJoint:
            raise InputError(f"{biped.robot.path}: sensor link {link!r} must be fixed to {base!r}")
        return other.placement.actInv(one.placement)

    def estimate(
        self, time: float, positions: Array, velocities: Array, imu: Attitude | None, feet: Array
    ) -> Estimate:
        """Combine one tick's readings. Without an IMU, the soles are taken to lie flat."""
        biped = self._biped
        model, data = biped.model, biped.data
        q, v = biped.kinematics.configuration(positions), biped.velocity(np.zeros(6), velocities)
        pin.forwardKinematics(model, data, q, v)
        left, right, head = (
            pin.updateFramePlacement(model, data, frame) for frame in (*biped.soles, self._head)
        )
        wrenches = (self._to_sole @ feet[:, :, None])[:, :, 0]
        loaded = wrenches[:, 2] > self._least_load
        floor, slide = self._floor([left, right], loaded)
        rotation, turning, heading = floor.rotation.T, -slide[3:], None
        if imu is not None:
            mounted = pin.updateFramePlacement(model, data, self._imu).rotation
            own_rate = pin.getFrameVelocity(model, data, self._imu, pin.LOCAL).angular
            rotation, turning = imu.rotation @ mounted.T, mounted @ (imu.rate - own_rate)
            x, y, _ = rotation @ floor.rotation[:, 0]
            heading = math.atan2(y, x)
            rotation = pin.rpy.rpyToMatrix(0.0, 0.0, -heading) @ rotation
        root = pin.SE3(rotation, -rotation @ floor.translation)
        v[:3], v[3:6] = pin.skew(floor.translation) @ turning - slide[:3], turning
        q[:7] = pin.SE3ToXYZQUAT(root)
        centre, momentum = biped.momentum(q, v)

        soles = [root * left, root * right]
        ground = soles[0].dualAction @ wrenches[0] + soles[1].dualAction @ wrenches[1]
        poses = np.empty((3, 6))
        for pose, frame in zip(poses, (*soles, root * self._upright), strict=True):
            pose[:3], pose[3:] = frame.translation, pin.rpy.matrixToRpy(frame.rotation)
        return Estimate(
            stance=Stance(time, wrenches, ground, centre, momentum[3:], poses),
            root=root,
            root_twist=v[:6],
            head=root * head,
            soles=soles,
            momentum=momentum,
            loaded=loaded,
            imu_heading=heading,
        )

    def _floor(self, soles: list[pin.SE3], loaded: Mask) -> tuple[pin.SE3, Array]:
        """Return the stance frame's pose and twist against the root link, in the root's axes.

        A foot that alone bears load carries the frame.
        """
        biped, axes = self._biped, pin.LOCAL_WORLD_ALIGNED
        twists = [pin.getFrameVelocity(biped.model, biped.data, s, axes).np for s in biped.soles]
        if loaded[0] == loaded[1]:
            return pin.SE3.Interpolate(*soles, 0.5), (twists[0] + twists[1]) / 2
        foot = int(loaded[1])
        floor, twist = soles[foot] * biped.home_soles[foot].inverse(), twists[foot]
        twist[:3] += np.cross(twist[3:], floor.translation - soles[foot].translation)
        return floor, twist

    def support(self, estimate: Estimate) -> Array:
        """Return the corners (x, y) of the support polygon: none with both feet unloaded."""
        corners = self._biped.feet.corners
        placed = [corners @ sole.rotation.T + sole.translation for sole in estimate.soles]
        return support_polygon(np.array(placed), estimate.loaded)
