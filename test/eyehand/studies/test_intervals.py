import numpy as np
import pytest
from scipy import stats

from eyehand.studies import intervals

REPEATS = 600


def coverage(truth, estimate):
    random = np.random.default_rng(1)
    found = [estimate(random) for _ in range(REPEATS)]
    return np.mean([each.low <= truth <= each.high for each in found])


def test_the_mean_and_the_share_agree_with_scipy():
    values = [1.0, 4.0, 2.5, 7.0]
    assert intervals.mean(values)[1:] == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )
    for ones in (0, 3, 10):
        expected = stats.binomtest(ones, 10).proportion_ci(method="wilson")
        assert intervals.share([1] * ones + [0] * (10 - ones))[1:] == pytest.approx(expected)


def test_too_few_runs_give_no_interval():
    assert intervals.mean([2.0]) == (2.0, None, None)
    assert intervals.median([1, 2, 3, 4, 5]) == (3.0, None, None)
    assert intervals.median([1, 2, 3, 4, 5, 6]) == (3.5, 1.0, 6.0)


def test_the_median_of_capped_streaks_is_covered():
    def streaks(random):
        return intervals.median(np.minimum(random.exponential(300, 10), 500))

    assert 0.95 <= coverage(300 * np.log(2), streaks) < 1


@pytest.mark.parametrize("spread", [1e6, 10.0], ids=["alike", "each seed has its own rate"])
def test_a_rate_is_covered_whether_or_not_the_runs_differ(spread):
    def shots(random):
        rates = random.beta(0.8 * spread, 0.2 * spread, 8)
        return intervals.pooled_rate(random.binomial(50, rates), [50] * 8)

    assert 0.92 <= coverage(0.8, shots) < 0.995


def test_no_miss_at_all_still_leaves_a_doubt():
    assert intervals.pooled_rate([20] * 5, [20] * 5) == pytest.approx((1.0, 0.963, 1.0), abs=1e-3)


def test_a_difference_of_shares_is_covered():
    def pairs(random):
        return intervals.share_difference(random.choice([-1, 0, 1], 20, p=[0.1, 0.6, 0.3]))

    assert 0.92 <= coverage(0.2, pairs) < 0.995
