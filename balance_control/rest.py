"""The sensors' offsets and noise, from a robot that stands still with nothing touching it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pinocchio as pin

from balance_control.axes import FORWARD, PITCH, ROLL, SOLES, XY, YAW
from balance_control.biped import Biped
from balance_control.calibration import NamedEstimate, SensorCalibration
from balance_control.estimator import Attitude
from balance_control.law import Stance
from balance_control.zmp import measured_zmp
from eyehand_core.arrays import Array
from eyehand_core.humanoid import FORCE_Z, LEFT, RIGHT, TORQUE_Y

REST_TIME_S = 2.0
# The robot stands still if no joint moves further than this, and the ZMP scatters no more. The free
# arm may swing, since it answers the sensors' noise.
STILL_JOINT_RAD = 0.06
STILL_ZMP_SHARE = 0.06  # of a sole's length
# A gyro's bias is believed if it is so many standard deviations from zero.
SIGNIFICANT = 4.0

# Beyond these, a person is advised.
NOTABLE_WEIGHT_SHARE = 0.08
NOTABLE_SHEAR_SHARE = 0.05  # of the weight
NOTABLE_ZMP_SHARE = 0.06  # of a sole's length
NOTABLE_TILT_RAD = math.radians(0.75)
NOTABLE_TWIST_RAD = math.radians(0.6)
NOTABLE_ATTITUDE_NOISE_RAD = math.radians(0.2)
NOTABLE_GYRO_RAD_S = 0.015


class RestSample(NamedTuple):
    """One tick, with no correction applied."""

    stance: Stance
    imu: Attitude
    joints: Array


def stood_still(biped: Biped, samples: Sequence[RestSample]) -> bool:
    """Return whether the samples are fit for `calibrate_at_rest`."""
    sole_length, _ = biped.feet.size
    travel = np.ptp([sample.joints for sample in samples], axis=0)
    travel[biped.robot.indices(biped.body.free_arm)] = 0.0
    scatter = np.std([measured_zmp(sample.stance.ground) for sample in samples], axis=0).max()
    return bool(travel.max() < STILL_JOINT_RAD and scatter < STILL_ZMP_SHARE * sole_length)


def calibrate_at_rest(
    biped: Biped, samples: Sequence[RestSample], period: float
) -> tuple[SensorCalibration, list[NamedEstimate]]:
    """Return the corrections, and what to report. The samples are one `period` apart."""
    stances = [sample.stance for sample in samples]
    ground = np.mean([stance.ground for stance in stances], axis=0)
    tilt = np.mean([stance.poses[SOLES, ROLL:YAW] for stance in stances], axis=(0, 1))
    bias, bias_deviation, gyro_noise, attitude_noise = _imu_errors(samples, period)
    calibration = SensorCalibration(
        load_scale=biped.weight / float(ground[FORCE_Z]),
        shear_offset=tuple(ground[XY].tolist()) if biped.feet.sensors else (0.0, 0.0),
        gyro_bias=tuple(np.where(abs(bias) > SIGNIFICANT * bias_deviation, bias, 0.0).tolist()),
        gyro_noise=gyro_noise,
        attitude_noise=attitude_noise,
        sole_tilt=tuple(tilt.tolist()),
    )
    largest_bias = float(np.abs(bias).max())
    mount = "mount the IMU more firmly, away from fans and gears"
    findings = [
        *_foot_findings(biped, stances),
        _finding("gyro bias", largest_bias, bias_deviation, "rad/s", NOTABLE_GYRO_RAD_S, "zero it"),
        _finding("gyro noise", gyro_noise, math.nan, "rad/s", NOTABLE_GYRO_RAD_S, mount),
        _finding("IMU noise", attitude_noise, math.nan, "rad", NOTABLE_ATTITUDE_NOISE_RAD, mount),
    ]
    return calibration, findings


def _imu_errors(samples: Sequence[RestSample], period: float) -> tuple[Array, float, float, float]:
    """Return the gyro's bias and its deviation, the gyro's noise, and the attitude's."""
    rates = np.array([sample.imu.rate for sample in samples])
    rotations = np.array([sample.imu.rotation for sample in samples])
    turns = np.array([pin.log3(turn) for turn in rotations[:-1].transpose(0, 2, 1) @ rotations[1:]])
    disagreement = period * (rates[:-1] + rates[1:]) / 2 - turns
    # A difference of two samples has twice the variance of each, and none of the slow motion.
    gyro_noise = float(np.diff(rates, axis=0).std(axis=0).mean()) / math.sqrt(2)
    attitude_noise = float(disagreement.std(axis=0).mean()) / math.sqrt(2)
    count = len(turns)
    deviation = math.sqrt(gyro_noise**2 / count + 2 * (attitude_noise / (count * period)) ** 2)
    return disagreement.mean(axis=0) / period, deviation, gyro_noise, attitude_noise


def _foot_findings(biped: Biped, stances: Sequence[Stance]) -> list[NamedEstimate]:
    sole_length, _ = biped.feet.size
    weight = biped.weight
    ground = np.array([stance.ground for stance in stances])
    soles = np.array([stance.poses[SOLES] for stance in stances])
    zmp_errors = np.array([measured_zmp(s.ground) - s.centre_of_mass[XY] for s in stances])
    # The angle by which the joints' zeros press one sole's toes down, and the other's heel.
    strain = np.array([s.wrenches[LEFT, TORQUE_Y] - s.wrenches[RIGHT, TORQUE_Y] for s in stances])
    twist = soles[:, LEFT, PITCH] - soles[:, RIGHT, PITCH]
    twist += strain / (biped.sway_stiffness()[FORWARD] / 2)

    def mean(name: str, values: Array, unit: str, notable: float, advice: str) -> NamedEstimate:
        deviation = float(values.std()) / math.sqrt(len(values))
        return _finding(name, float(values.mean()), deviation, unit, notable, advice)

    zero = "zero the foot sensors with the robot lifted"
    masses = f"{zero}, then check the URDF's masses"
    level = "check the IMU's mounting, the floor's level and the legs' joint zeros"
    excess = ground[:, FORCE_Z] - weight
    findings = [mean("load beyond the weight", excess, "N", NOTABLE_WEIGHT_SHARE * weight, masses)]
    for axis, way in enumerate(("forward", "left")):
        if biped.feet.sensors:
            shear = ground[:, axis]
            findings.append(mean(f"shear {way}", shear, "N", NOTABLE_SHEAR_SHARE * weight, zero))
        name = f"ZMP {way} of the centre of mass"
        findings.append(
            mean(name, zmp_errors[:, axis], "m", NOTABLE_ZMP_SHARE * sole_length, masses)
        )
    for axis, name in ((ROLL, "soles' roll"), (PITCH, "soles' pitch")):
        findings.append(mean(name, soles[:, :, axis].mean(axis=1), "rad", NOTABLE_TILT_RAD, level))
    rezero = "set the zeros of the hip, knee and ankle pitch encoders anew"
    findings.append(mean("legs' twist in pitch", twist, "rad", NOTABLE_TWIST_RAD, rezero))
    return findings


def _finding(
    name: str, value: float, deviation: float, unit: str, notable: float, advice: str
) -> NamedEstimate:
    return NamedEstimate(name, value, unit, deviation, advice if abs(value) > notable else "")
