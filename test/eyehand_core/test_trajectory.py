import numpy as np
import pytest

from eyehand_core.trajectory import Spline, side_by_side


def random_spline(seed, given=3, joints=4):
    random = np.random.default_rng(seed)
    return Spline(np.cumsum(random.uniform(0.1, 0.5, 5)), random.normal(size=(5, given, joints)))


@pytest.mark.parametrize("given", [1, 2, 3])
def test_passes_through_its_knots(given):
    spline = random_spline(0, given)
    np.testing.assert_allclose(spline.sample(spline.times)[:, :given], spline.knots, atol=1e-9)


@pytest.mark.parametrize("given", [1, 2, 3])
def test_derivatives_match_finite_differences(given):
    spline, step = random_spline(1, given), 1e-6
    times = spline.times[:-1] + 0.037
    slopes = (spline.sample(times + step) - spline.sample(times - step)) / (2 * step)
    np.testing.assert_allclose(spline.sample(times)[:, 1:], slopes[:, :2], rtol=1e-5, atol=1e-5)


def test_rests_before_and_after():
    spline = random_spline(2)
    states = spline.sample(np.array([-1.0, 99.0]))
    np.testing.assert_array_equal(states[:, 0], spline.knots[[0, -1], 0])
    assert not states[:, 1:].any()


@pytest.mark.parametrize("seed", range(5))
def test_cutting_and_merging_keep_the_motion(seed):
    one, other = random_spline(seed), random_spline(seed + 10, joints=2)
    start = max(one.times[0], other.times[0]) + 0.05
    times = np.linspace(start, min(one.end, other.end), 40)
    np.testing.assert_allclose(one.since(start).sample(times), one.sample(times), atol=1e-6)
    both = np.concatenate([one.sample(times), other.sample(times)], axis=2)
    np.testing.assert_allclose(side_by_side([one, other], start).sample(times), both, atol=1e-6)
