import math

import numpy as np
import pytest

from eyehand_core.robot.state import JointGatherer


def test_shuffled_extra_and_split_messages_give_one_sample():
    gatherer = JointGatherer(["a", "b", "c"])
    assert gatherer.add(1.0, ["c", "other", "a"], [3, 9, 1], [30, 90, 10]) is None
    assert gatherer.missing == ["b"]
    sample = gatherer.add(1.0, ["b"], [2], [20])
    assert (sample.position.tolist(), sample.velocity.tolist()) == ([1, 2, 3], [10, 20, 30])


def test_nan_gives_no_sample_and_a_missing_speed_is_a_difference():
    gatherer = JointGatherer(["a"])
    gatherer.add(1.00, ["a"], [0.0], [])
    assert gatherer.add(1.01, ["a"], [math.nan], []) is None
    assert gatherer.add(1.02, ["a"], [0.1], [math.nan]).velocity == pytest.approx([5.0])


@pytest.mark.parametrize("rate", [100, 225, 1000])
def test_any_driver_gives_a_hundred_ticks_a_second(rate):
    gatherer = JointGatherer(["a"])
    times = np.arange(2 * rate) / rate + np.random.default_rng(0).uniform(0, 3e-4, 2 * rate) - 2e-4
    ticks = sum(gatherer.add(time, ["a"], [0.0], [0.0]) is not None for time in times)
    assert ticks == pytest.approx(200, abs=2)
