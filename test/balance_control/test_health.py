import numpy as np
import pinocchio as pin
import pytest

from balance_control.estimator import Attitude, StanceEstimator
from balance_control.health import TUMBLING, UNCHECKED, SensorMonitor, SensorReading, Tolerances
from eyehand_core.robot.state import TICK


def verdict(biped, feet, stamp=0.0, ticks=1, walked=False):
    monitor = SensorMonitor(biped, Tolerances(), TICK)
    home = biped.robot.home
    monitor.walked = walked
    estimate = StanceEstimator(biped).estimate(0.0, home, np.zeros_like(home), None, feet)
    for _ in range(ticks):
        monitor.check_foot(0, SensorReading(stamp, feet[0]), 0.0)
        fault = monitor.verdict(estimate)
    return fault


@pytest.mark.parametrize(
    ("stamp", "cause"), [(1.8e9, "another clock"), (-1.8e9, "another clock"), (-1.0, "silent")]
)
def test_a_sensor_on_another_clock_is_told_from_a_silent_one(biped, stamp, cause):
    assert cause in verdict(biped, np.zeros((2, 6)), stamp)


@pytest.mark.parametrize(
    ("axis", "offset", "fault"),
    [
        (2, 0.0, ""),
        (2, 0.25, "left foot sensor has a force offset"),
        (4, 0.04, "left foot sensor has a torque offset"),
    ],
)
def test_an_offset_is_found_on_a_foot_in_the_air(biped, axis, offset, fault):
    feet = np.zeros((2, 6))
    feet[1, 2:4] = biped.weight, 0.09 * biped.weight
    feet[0, axis] += offset * biped.weight
    assert verdict(biped, feet, ticks=60, walked=True) == fault


@pytest.mark.parametrize(("rocked", "lasting", "found"), [(0, 20, 1), (1, 20, 0), (1, 50, 1)])
def test_soles_that_have_just_rocked_are_judged_once_they_are_still(biped, rocked, lasting, found):
    monitor = SensorMonitor(biped, Tolerances(), TICK)
    home = biped.robot.home
    estimator = StanceEstimator(biped)
    feet = np.zeros((3, 2, 6))
    feet[:, :, 2] = biped.weight * np.array([[0.5, 0.5], [0.95, 0.05], [0.5, 0.5]])
    feet[2, 1, 4] = 0.04 * biped.weight
    for loads in feet[[0] * 20 + [1] * rocked + [2] * lasting]:
        fault = monitor.verdict(estimator.estimate(0.0, home, np.zeros_like(home), None, loads))
    assert fault == "right foot sensor has a torque offset" * found


def verdicts(biped, spells, rest_pitch=0.0):
    """Return the fault at the end of each spell: its ticks, the feet, and the IMU's pitch."""
    monitor = SensorMonitor(biped, Tolerances(), TICK)
    monitor.expect_tilt((0.0, rest_pitch))
    home = biped.robot.home
    estimator = StanceEstimator(biped)
    faults = []
    for ticks, feet, pitch in spells:
        imu = Attitude(pin.rpy.rpyToMatrix(0.0, pitch, 0.0), np.zeros(3))
        estimate = estimator.estimate(0.0, home, np.zeros_like(home), imu, feet)
        for _ in range(ticks):
            monitor.check_foot(0, SensorReading(0.0, feet[0]), 0.0)
            fault = monitor.verdict(estimate)
        faults.append(fault)
    return faults


def even_feet(biped, left_pitch=0.0, right_pitch=0.0):
    """Return readings whose ZMP is at the soles' centre, but for these torques over the weight."""
    home = biped.robot.home
    feet = np.zeros((2, 6))
    feet[:, 2] = biped.weight / 2
    ankles_x, _ = StanceEstimator(biped).estimate(0.0, home, np.zeros_like(home), None, feet).zmp
    feet[:, 4] = biped.weight * (ankles_x / 2 + np.array([left_pitch, right_pitch]))
    return feet


@pytest.mark.parametrize("offset", [0.04, -0.04])
def test_legs_that_strain_against_each_other_neither_raise_an_alarm_nor_hide_one(biped, offset):
    strained = even_feet(biped, 0.03, -0.03)
    broken = even_feet(biped, 0.03 + offset, -0.03)
    faults = verdicts(biped, [(20, strained, 0.0), (20, broken, 0.0), (400, broken, 0.0)])
    assert faults == ["", *["left foot sensor has a torque offset"] * 2]


def test_strained_legs_that_sway_as_they_are_set_down_raise_no_alarm(biped):
    swaying = even_feet(biped, 0.045, -0.015)
    faults = verdicts(biped, [(15, swaying, 0.0), (15, even_feet(biped, 0.03, -0.03), 0.0)])
    assert faults == [UNCHECKED, ""]


def test_a_torque_offset_is_found_when_it_is_there_from_the_start(biped):
    faults = verdicts(biped, [(300, even_feet(biped, 0.0, 0.04), 0.0)])
    assert faults == ["right foot sensor has a torque offset"]


def test_a_fall_is_not_blamed_on_a_sensor(biped):
    on_toes = even_feet(biped, -0.06, -0.06)
    impact = on_toes.copy()
    impact[0, 2] = biped.feet.force_range
    lying = np.zeros((2, 6))
    spells = [(9, on_toes, 0.2), (9, impact, 1.5), (99, lying, 1.5), (99, even_feet(biped), 0.0)]
    assert verdicts(biped, spells) == [*["the robot has tipped over"] * 3, ""]


@pytest.mark.parametrize(
    ("rest_pitch", "pitch", "found"),
    [(0.0, 0.05, True), (0.035, 0.05, False), (0.035, -0.02, False), (0.035, 0.09, True)],
)
def test_the_soles_may_tilt_as_they_did_when_calibrated(biped, rest_pitch, pitch, found):
    (fault,) = verdicts(biped, [(50, even_feet(biped), pitch)], rest_pitch)
    assert fault.startswith("IMU has an offset") if found else not fault


def test_a_large_offset_of_the_imu_is_not_taken_for_a_fall(biped):
    (fault,) = verdicts(biped, [(50, even_feet(biped), 0.2)])
    assert "tipped" not in fault
    assert fault.startswith("IMU has an offset")


@pytest.mark.parametrize(
    ("gyro", "turning", "fault"),
    [(2.0, 2.0, TUMBLING), (0.0, 0.0, "saturated"), (2.0, 0.0, "IMU has an offset")],
)
def test_no_sensor_is_blamed_for_a_fall(biped, gyro, turning, fault):
    monitor = SensorMonitor(biped, Tolerances(), TICK)
    home = biped.robot.home
    estimate = StanceEstimator(biped).estimate(0.0, home, 0 * home, None, np.zeros((2, 6)))
    for time in (0.0, TICK):
        half = turning * time / 2
        imu = np.array([0, np.sin(half), 0, np.cos(half), 0, gyro, 0])
        monitor.check_imu(SensorReading(time, imu), time)
    monitor.check_foot(0, SensorReading(TICK, np.full(6, biped.feet.force_range)), TICK)
    assert fault in monitor.verdict(estimate)


def test_skipped_and_repeated_readings_of_a_turning_imu_are_no_offset(biped):
    monitor = SensorMonitor(biped, Tolerances(), TICK)
    rate = 0.7
    for tick in (0, 1, 2, 5, 6, 6, 6, 7, 11):
        time = TICK * tick
        half_pitch = rate * time / 2
        values = np.array([0.0, np.sin(half_pitch), 0.0, np.cos(half_pitch), 0.0, rate, 0.0])
        assert monitor.check_imu(SensorReading(time, values), time) is not None


def test_a_sole_that_rolls_onto_its_toe_and_loses_the_strain_raises_no_alarm(biped):
    pitch = 0.008
    flex = -pitch * biped.sway_stiffness()[0] / 2 / biped.weight
    strained = even_feet(biped, 0.018, -0.018)
    rolling = even_feet(biped, flex, flex)
    assert verdicts(biped, [(20, strained, 0.0), (40, rolling, pitch)]) == ["", ""]
