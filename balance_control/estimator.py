"""How the robot stands: the floor's wrench, the ZMP, the body's pose and its momentum.

The IMU gives the tilt. The loaded feet are taken to stay put, and give position and heading.
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pinocchio as pin
from numba import float64

from balance_control.biped import Biped
from balance_control.law import Stance
from balance_control.stance_kinematics import HEAD, ROOT, Skeleton, estimate_stance
from balance_control.zmp import measured_zmp, support_polygon
from eyehand_core.arrays import Array, Mask
from eyehand_core.compiled import in_place
from eyehand_core.errors import InputError
from eyehand_core.humanoid import FORCE_Z
from eyehand_core.kinematics import ANGULAR
from eyehand_core.robot.state import JointSample
from eyehand_core.trajectory import VECTOR_TYPE

# A foot counts as loaded above this share of the weight.
LOADED_SHARE = 0.03


@dataclass(frozen=True)
class Attitude:
    """An IMU's orientation against gravity, and its angular velocity in its own frame."""

    rotation: Array
    rate: Array


# A writable copy in C's order, so that nothing is compiled anew for another kind of array.
_floats = partial(np.array, dtype=float, order="C")
_NO_ATTITUDE = Attitude(np.zeros((3, 3)), np.zeros(3))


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
        carried = any(self.loaded.tolist()) and self.stance.ground[FORCE_Z] > 0
        return measured_zmp(self.stance.ground) if carried else None


class FramedEstimate(StanceEstimate):
    """An estimate that makes Pinocchio's poses only when they are asked for, which is seldom."""

    frames: Array
    """The soles, `ROOT` and `HEAD`, as 4 x 4 matrices."""

    def __init__(self, **fields: Any) -> None:
        vars(self).update(fields)

    @cached_property
    def root(self) -> pin.SE3:
        return pin.SE3(self.frames[ROOT])

    @cached_property
    def head(self) -> pin.SE3:
        return pin.SE3(self.frames[HEAD])

    @cached_property
    def soles(self) -> list[pin.SE3]:
        return list(map(pin.SE3, self.frames[:ROOT]))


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
        speeds = np.empty(len(sample.position))
        _fill_speeds(speeds, last.position, last.velocity, sample.position, sample.velocity, gap)
        return speeds


@in_place((float64[::1], *4 * [VECTOR_TYPE], float64))
def _fill_speeds(
    speeds: Array, before: Array, speeds_before: Array, now: Array, speeds_now: Array, gap: float
) -> None:
    for j in range(len(speeds)):
        speeds[j] = (now[j] - before[j]) / gap + (speeds_now[j] - speeds_before[j]) / 2


class StanceEstimator:
    """Turns one tick's readings into a `StanceEstimate`. It keeps no state from tick to tick."""

    def __init__(self, biped: Biped) -> None:
        self._biped = biped
        feet = biped.feet
        home = biped.robot.home
        self._skeleton_fields = tuple(Skeleton.of(biped))  # Numba takes a plain tuple faster.
        to_sole = [np.eye(6) if feet.joint_torques else feet.cell_map] * 2
        if feet.sensors:
            pairs = zip(feet.sensors, feet.soles, strict=True)
            to_sole = [self._fixed(sensor, sole).dualAction for sensor, sole in pairs]
        self.to_sole = np.array(to_sole) * np.array(feet.sign)[:, None, None]
        """For each foot, the matrix from its readings to the wrench on its sole."""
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
    ) -> FramedEstimate:
        """Combine one tick's readings. Without an IMU, the soles are taken to lie flat."""
        attitude = imu or _NO_ATTITUDE
        frames = np.empty((HEAD + 1, 4, 4))
        wrenches = np.empty((2, 6))
        loaded = np.empty(2, bool)
        ground = np.empty(6)
        poses = np.empty((3, 6))
        root_twist = np.empty(6)
        centre = np.empty(3)
        momentum = np.empty(6)
        heading = estimate_stance(
            self._skeleton_fields,
            self.to_sole,
            self._least_load,
            (_floats(positions), _floats(velocities)),
            (_floats(attitude.rotation), _floats(attitude.rate)),
            _floats(feet),
            (wrenches, loaded, ground, poses, frames, root_twist, centre, momentum),
        )
        return FramedEstimate(
            stance=Stance(time, wrenches, ground, centre, momentum[ANGULAR:], poses),
            frames=frames,
            root_twist=root_twist,
            momentum=momentum,
            loaded=loaded,
            imu_heading=heading if imu else None,
        )

    def support(self, estimate: StanceEstimate) -> Array:
        """Return the corners (x, y) of the support polygon: none with both feet unloaded."""
        corners = self._biped.feet.corners
        placed = [corners @ sole.rotation.T + sole.translation for sole in estimate.soles]
        return support_polygon(np.array(placed), estimate.loaded)
