import numpy as np
import pytest

from balance_control.estimator import StanceEstimator
from balance_control.health import SensorMonitor, SensorReading, Tolerances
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
