"""Lowers the pelvis where a leg would otherwise straighten, and then lose the floor."""

import math
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from balance_control.axes import BODY, POSITION, SOLES, VELOCITY, XY, XYZ, Z
from balance_control.biped import ROOT_NQ, Biped
from eyehand_core.arrays import Array
from eyehand_core.humanoid import ANKLE, HIP

# The share of its whole length to which a leg may stretch.
LONGEST_SHARE = 0.97
# And a stepping leg as it lands. A knee that is any straighter cannot keep up with its foot.
LONGEST_LANDING_SHARE = 0.96
# How fast the pelvis follows the depth that is needed.
BANDWIDTH_RAD_S = 35.0
# It accelerates no harder than this, which leaves the soles their load and their grip.
MOST_ACCELERATION_M_S2 = 2.5


class RemainingSwing(NamedTuple):
    """Which foot is in the air, how far it has yet to go, and in what time."""

    foot: int
    way: complex
    time: float


class StretchRelief:
    """Call `relieve` on each tick."""

    def __init__(self, biped: Biped, period: float) -> None:
        self._period = period
        model = biped.model
        data = model.createData()
        pin.forwardKinematics(model, data, biped.configuration(biped.home_root, biped.robot.home))
        names = np.array(biped.robot.joints)[biped.legs].tolist()
        joints = np.array(
            [[data.oMi[model.getJointId(n)].translation for n in leg] for leg in names]
        )
        self._hips = np.array([biped.home_root.actInv(hip) for hip in joints[:, HIP]])
        self._ankles = joints[:, ANKLE] - [sole.translation for sole in biped.home_soles]
        hip, knee, ankle = joints[0, HIP : ANKLE + 1]
        self._length = math.dist(hip, knee) + math.dist(knee, ankle)
        self.restart()

    def restart(self) -> None:
        """Stand at the pattern's height."""
        self._depth = 0.0
        self._rate = 0.0

    def relieve(
        self, posture: Array, last_configuration: Array, landing: RemainingSwing | None
    ) -> None:
        """Lower a posture's pelvis. `last_configuration` is Pinocchio's `q` of the tick before.

        It sinks ahead of a `landing`, since balance may draw it away from the foot's place.
        """
        root = pin.XYZQUATToSE3(last_configuration[:ROOT_NQ])
        hips = self._hips @ root.rotation.T + root.translation
        from_soles = hips - posture[POSITION, SOLES, XYZ]
        excess = float(self._excess(from_soles, LONGEST_SHARE))
        if landing:
            from_soles[:, XY] += landing.time * posture[VELOCITY, BODY, XY]
            from_soles[landing.foot, XY] -= landing.way.real, landing.way.imag
            from_soles[landing.foot, Z] = hips[landing.foot, Z] - posture[POSITION, SOLES, Z].min()
            excess = max(excess, float(self._excess(from_soles, LONGEST_LANDING_SHARE)))
        needed = max(excess + self._depth, 0.0)
        pull = BANDWIDTH_RAD_S * (BANDWIDTH_RAD_S * (needed - self._depth) - 2 * self._rate)
        most = MOST_ACCELERATION_M_S2
        self._rate += self._period * min(max(pull, -most), most)
        self._depth += self._period * self._rate
        posture[:, BODY, Z] -= self._depth, self._rate

    def depths(self, soles: Array, roll: Array) -> Array:
        """Return how far a pelvis that is rolled so much will be lowered.

        `soles` are their places from its origin, along its level axes, shaped (..., foot, 3).
        """
        x, y, z = self._hips.T
        cos = np.cos(roll)[..., None]
        sin = np.sin(roll)[..., None]
        hips = np.stack(np.broadcast_arrays(x, cos * y - sin * z, sin * y + cos * z), axis=-1)
        return np.maximum(self._excess(hips - soles, LONGEST_SHARE), 0.0)

    def _excess(self, hips: Array, share: float) -> Array:
        """Return by how much the pelvis is too high, for each hip's place from its sole."""
        legs = hips - self._ankles
        aside = np.square(legs[..., XY]).sum(axis=-1)
        upright = np.sqrt(np.maximum((share * self._length) ** 2 - aside, 0.0))
        return np.asarray((legs[..., Z] - upright).max(axis=-1))
