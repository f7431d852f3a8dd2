"""What a humanoid finds out about its sensors and its sway, and what it follows as it drifts."""

import numpy as np
import pinocchio as pin
import pytest

import eyehand
from balance_control.calibration import (
    CalibrationError,
    SensorCalibration,
    SwayCalibration,
    load_calibration,
    save_calibration,
)
from balance_control.corrections import FootCorrection, ImuCorrection
from balance_control.estimator import Attitude, StanceEstimator
from balance_control.law import Stance
from balance_control.rest import RestSample, calibrate_at_rest, stood_still
from balance_control.sway import SwayProbe
from eyehand_core.errors import InputError
from eyehand_core.robot.state import TICK
from eyehand_sim.humanoid.sensors import SensorFault

NOISE = 0.002


def estimate(estimator, positions, imu, feet):
    return estimator.estimate(0.0, positions, np.zeros_like(positions), imu, feet)


def centred_feet(biped, estimator):
    feet = np.zeros((2, 6))
    feet[:, 2] = biped.weight / 2
    feet[:, 4] = biped.weight / 2 * estimate(estimator, biped.robot.home, None, feet).zmp[0]
    return feet


def noisy_imu(random, pitch=0.0, bias=0.0):
    rotation = pin.rpy.rpyToMatrix(0.0, pitch, 2.0) @ pin.exp3(random.normal(0, NOISE, 3))
    return Attitude(rotation, random.normal(0, 0.01, 3) + np.array([0.0, bias, 0.0]))


def test_a_robot_at_rest_tells_its_sensors_errors(biped):
    random = np.random.default_rng(0)
    estimator = StanceEstimator(biped)
    home = biped.robot.home
    feet = 1.1 * centred_feet(biped, estimator)
    feet[0, 0] = 8.0
    imus = [noisy_imu(random, bias=0.03) for _ in range(200)]
    samples = [RestSample(estimate(estimator, home, imu, feet).stance, imu, home) for imu in imus]
    assert stood_still(biped, samples)
    assert not stood_still(biped, [*samples, samples[0]._replace(joints=home + 0.1)])

    found, findings = calibrate_at_rest(biped, samples, TICK)
    assert found.gyro_bias == pytest.approx((0.0, 0.03, 0.0), abs=0.005)
    assert (found.gyro_noise, found.attitude_noise) == pytest.approx((0.01, NOISE), rel=0.15)
    corrected = FootCorrection(biped, estimator.to_sole, found, TICK).correct(feet)
    ground = estimate(estimator, home, None, corrected).stance.ground
    assert ground[:3] == pytest.approx([0.0, 0.0, biped.weight], abs=0.5)
    assert {each.name for each in findings if each.advice} == {
        "load beyond the weight",
        "gyro bias",
    }


def test_the_imu_is_smoothed_and_its_drift_is_held_to_the_soles(biped):
    random = np.random.default_rng(0)
    estimator = StanceEstimator(biped)
    feet = centred_feet(biped, estimator)
    calibration = SensorCalibration(gyro_noise=0.01, attitude_noise=NOISE, sole_tilt=(0.0, 0.0))
    correction = ImuCorrection(biped, calibration, TICK)
    tilts = []
    for _ in range(800):
        imu = correction.correct(noisy_imu(random, pitch=0.01))
        seen = estimate(estimator, biped.robot.home, imu, feet)
        correction.follow(seen)
        tilts.append(seen.stance.poses[2, 3:5])
    assert correction.drift == pytest.approx([0.0, 0.01], abs=5e-4)
    assert np.sqrt(np.mean(np.square(tilts[500:]))) < NOISE / 3


@pytest.mark.parametrize(
    ("offset", "speed", "learned"), [(0.02, 1.0, True), (0.25, 1.0, False), (0.02, 0.0, False)]
)
def test_a_swinging_foot_loses_an_ordinary_offset_but_not_a_fault(biped, offset, speed, learned):
    estimator = StanceEstimator(biped)
    correction = FootCorrection(biped, estimator.to_sole, SensorCalibration(), TICK)
    feet = np.zeros((2, 6))
    feet[:, 2] = biped.weight * np.array([offset, 1.0])
    positions = biped.robot.home.copy()
    for _ in range(5):
        positions[biped.robot.joints.index("left_hip_pitch")] -= speed * TICK
        correction.follow(feet, estimate(estimator, positions, None, correction.correct(feet)))
    left, right = correction.correct(feet)[:, 2] / biped.weight
    assert (left, right) == pytest.approx((0.0 if learned else offset, 1.0))


def test_a_zmp_that_does_not_answer_the_shakes_gives_no_ringing(biped):
    random = np.random.default_rng(0)
    probe = SwayProbe(biped, TICK, 2)
    while not probe.done:
        ground = np.array([0.0, 0.0, biped.weight, *random.normal(0, 0.5, 2), 0.0])
        probe.step(Stance(0.0, np.zeros((2, 6)), ground, np.zeros(3), np.zeros(3)), [])
    with pytest.raises(CalibrationError, match="does not oscillate"):
        probe.fit()


def test_a_calibration_is_read_as_it_was_saved_and_a_wrong_one_is_refused(tmp_path):
    file = tmp_path / "sensors.yaml"
    assert load_calibration(SensorCalibration, str(file)) is None
    saved = SensorCalibration(load_scale=1.02, sole_tilt=(0.001, -0.002))
    save_calibration(saved, str(file))
    assert load_calibration(SensorCalibration, str(file)) == saved
    file.write_text("load_scale: 102\n")
    with pytest.raises(InputError, match="load_scale"):
        load_calibration(SensorCalibration, str(file))


@pytest.mark.nodes
def test_a_lab_robot_finds_its_ringing_and_only_its_real_faults(tmp_path):
    with eyehand.simulate("balance", conditions="lab", seed=1, calibration=tmp_path) as simulation:
        faults = []
        simulation.run_for(0.2)
        simulation.listen("stance", lambda message: faults.append(message.fault))
        simulation.run_for(20.0, lambda: "calibrate_sway" in simulation.starters[0].found)
        assert set(faults) == {""}
        result = simulation.result()

        for sensor, kind, name in [
            ("left_foot", "offset", "left foot sensor has a force offset"),
            ("right_foot", "torque_offset", "right foot sensor has a torque offset"),
            ("imu", "offset", "IMU has an offset"),
        ]:
            simulation.run_for(1.5, lambda: not faults[-1])
            simulation.simulator.robot.sensors.fault = SensorFault(
                kind, sensor, simulation.time, 0.2
            )
            simulation.run_for(0.2)
            assert faults[-1].startswith(name)
    found = load_calibration(SwayCalibration, str(tmp_path / "balance_controller.yaml"))
    assert found.ringing == pytest.approx([result["drawn"]["ringing_hz"]] * 2, rel=0.05)
    assert load_calibration(SensorCalibration, str(tmp_path / "zmp_estimator.yaml")).sole_tilt
    assert result["limit_violations"] == 0
