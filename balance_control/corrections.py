"""Corrections of the feet's and the IMU's readings, which follow what drifts."""

import math

import numpy as np
import pinocchio as pin

from balance_control.axes import ROLL, SOLES, XY, YAW
from balance_control.biped import Biped
from balance_control.calibration import SensorCalibration
from balance_control.estimator import Attitude, StanceEstimate
from eyehand_core.arrays import Array
from eyehand_core.humanoid import FORCE, FORCE_Z, LEFT, RIGHT, TORQUE

# A foot is in the air if it moves this fast against the other, in sole lengths a second, and
# reads no more than this share of the weight, also as a torque at a quarter of the sole's length.
SWING_SPEED_PER_S = 1.0
ORDINARY_OFFSET_SHARE = 0.08
# A foot's zero is the mean over this much time in the air.
ZERO_TIME_S = 1.0

# The IMU's drift is followed with this time constant, and no further than this.
DRIFT_TIME_S = 1.0
MOST_DRIFT_RAD = math.radians(1.0)
# The soles are not bent while the ZMP is this near their centre, in sole lengths.
UNBENT_SHARE = 0.05


class FootCorrection:
    """Scales the feet's readings, and takes each one's zero anew whenever it swings.

    `to_sole` holds, for each foot, the matrix from its readings to the wrench on its sole.
    """

    def __init__(
        self, biped: Biped, to_sole: Array, calibration: SensorCalibration, period: float
    ) -> None:
        self._period = period
        self._scale = calibration.load_scale
        self._sole_length, _ = biped.feet.size
        self._ordinary = np.full(6, ORDINARY_OFFSET_SHARE * biped.weight)
        self._ordinary[TORQUE] *= self._sole_length / 4
        self._zeros = np.zeros((2, to_sole.shape[-1]))
        if biped.feet.sensors:
            shear = np.array([*calibration.shear_offset, 0.0])
            self._zeros[:, FORCE] = shear / 2 @ to_sole[:, FORCE, FORCE]
        self._ticks_in_air = [0, 0]
        self._stride: Array | None = None

    def correct(self, readings: Array) -> Array:
        """Return both feet's readings, corrected."""
        corrected: Array = self._scale * (readings - self._zeros)
        return corrected

    def follow(self, readings: Array, estimate: StanceEstimate) -> None:
        """Learn from a tick's uncorrected readings, which must be sound."""
        before = self._stride
        self._stride = estimate.soles[LEFT].actInv(estimate.soles[RIGHT].translation)
        if before is None:
            return
        speed = math.dist(self._stride[XY], before[XY]) / self._period
        wrenches = estimate.stance.wrenches
        foot = int(np.argmin(wrenches[:, FORCE_Z]))
        swinging = speed > SWING_SPEED_PER_S * self._sole_length
        if swinging and (np.abs(wrenches[foot]) < self._ordinary).all():
            self._ticks_in_air[foot] += 1
            gain = max(1 / self._ticks_in_air[foot], self._period / ZERO_TIME_S)
            self._zeros[foot] += gain * (readings[foot] - self._zeros[foot])


class ImuCorrection:
    """Smooths the IMU's attitude by its gyro, and holds its slow drift to the soles' tilt."""

    def __init__(self, biped: Biped, calibration: SensorCalibration, period: float) -> None:
        self._period = period
        self._bias = np.array(calibration.gyro_bias)
        self._gain = _kalman_gain(calibration.gyro_noise * period, calibration.attitude_noise)
        self._rest_tilt = calibration.sole_tilt
        sole_length, _ = biped.feet.size
        self._unbent = UNBENT_SHARE * sole_length
        self._smoothed: Attitude | None = None
        self.drift = np.zeros(2)
        """How far the IMU's roll and pitch have strayed since the calibration, rad."""
        self._levelling = np.eye(3)

    def correct(self, imu: Attitude | None) -> Attitude | None:
        """Return the corrected attitude. Call it on every tick."""
        if self._rest_tilt is None:
            return imu
        last = self._smoothed
        self._smoothed = None
        if imu is None:
            return None
        rotation = imu.rotation
        rate = imu.rate - self._bias
        if last is not None:
            expected = last.rotation @ pin.exp3(self._period / 2 * (last.rate + rate))
            # Starting from the reading lets no rounding error build up.
            rotation = rotation @ pin.exp3((1 - self._gain) * pin.log3(rotation.T @ expected))
        self._smoothed = Attitude(rotation, rate)
        return Attitude(self._levelling @ rotation, rate)

    def follow(self, estimate: StanceEstimate) -> None:
        """Learn from a sound tick of a robot that still stands where it was calibrated."""
        if self._rest_tilt is None or estimate.imu_heading is None:
            return
        zmp = estimate.zmp
        if zmp is None or not estimate.loaded.all() or math.hypot(*zmp.tolist()) > self._unbent:
            return
        left, right = estimate.stance.poses[SOLES, ROLL:YAW]
        self.drift += self._period / DRIFT_TIME_S * ((left + right) / 2 - self._rest_tilt)
        self.drift /= max(math.hypot(*self.drift.tolist()) / MOST_DRIFT_RAD, 1.0)
        to_imu_world = pin.rpy.rpyToMatrix(0.0, 0.0, estimate.imu_heading)
        self._levelling = pin.exp3(-to_imu_world[:, XY] @ self.drift)


def _kalman_gain(step_noise: float, reading_noise: float) -> float:
    """Return the steady gain for a random walk whose steps and readings have these deviations."""
    if not (step_noise and reading_noise):
        return 1.0
    ratio = (step_noise / reading_noise) ** 2
    predicted = (ratio + math.sqrt(ratio**2 + 4 * ratio)) / 2
    return predicted / (predicted + 1)
