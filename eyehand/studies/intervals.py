"""Estimates with 95% confidence intervals, each for one kind of figure."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import stats

CONFIDENCE = 0.95
TAIL = (1.0 - CONFIDENCE) / 2
Z = float(stats.norm.isf(TAIL))


class Estimate(NamedTuple):
    """The bounds are None where there are too few runs for an interval."""

    value: float
    low: float | None = None
    high: float | None = None

    def clipped(self, least: float, most: float = math.inf) -> "Estimate":
        """Return the estimate without the part of its interval that cannot be."""
        if self.low is None or self.high is None:
            return self
        return Estimate(self.value, max(self.low, least), min(self.high, most))


def mean(values: Sequence[float]) -> Estimate:
    """Return the mean, with Student's t interval."""
    centre = float(np.mean(values))
    if len(values) < 2:
        return Estimate(centre)
    error = np.std(values, ddof=1) / math.sqrt(len(values))
    margin = float(stats.t.isf(TAIL, len(values) - 1) * error)
    return Estimate(centre, centre - margin, centre + margin)


def median(values: Sequence[float]) -> Estimate:
    """Return the median between two order statistics, which assumes no distribution.

    That takes six values or more.
    """
    ordered = sorted(values)
    centre = float(np.median(ordered))
    rank = int(stats.binom.ppf(TAIL, len(ordered), 0.5))
    if rank < 1:
        return Estimate(centre)
    return Estimate(centre, float(ordered[rank - 1]), float(ordered[-rank]))


def share(values: Sequence[float]) -> Estimate:
    """Return the share of ones among zeros and ones, with Wilson's interval."""
    return _wilson(float(np.mean(values)), len(values))


def pooled_rate(successes: Sequence[float], attempts: Sequence[float]) -> Estimate:
    """Return the rate over all runs' attempts, with Wilson's interval.

    Attempts within a run need not be independent. Where the runs differ by more than chance,
    the number of attempts is reduced to the one that explains their spread.
    """
    total = float(np.sum(attempts))
    rate = float(np.sum(successes)) / total
    runs = len(attempts)
    residuals = np.asarray(successes) - rate * np.asarray(attempts)
    effective = total
    if runs > 1 and 0.0 < rate < 1.0 and residuals.any():
        variance = runs / (runs - 1) * float(residuals @ residuals) / total**2
        few_runs = (Z / float(stats.t.isf(TAIL, runs - 1))) ** 2
        effective = min(total, few_runs * rate * (1.0 - rate) / variance)
    return _wilson(rate, effective)


def share_difference(differences: Sequence[float]) -> Estimate:
    """Return the mean of paired differences of -1, 0 or 1, with Bonett and Price's interval."""
    pairs = len(differences) + 2
    gained = (sum(difference > 0 for difference in differences) + 1) / pairs
    lost = (sum(difference < 0 for difference in differences) + 1) / pairs
    centre = gained - lost
    margin = Z * math.sqrt((gained + lost - centre**2) / pairs)
    return Estimate(float(np.mean(differences)), centre - margin, centre + margin).clipped(-1, 1)


def _wilson(rate: float, count: float) -> Estimate:
    weight = Z**2 / count
    centre = (rate + weight / 2) / (1.0 + weight)
    margin = math.sqrt(weight * rate * (1.0 - rate) + weight**2 / 4) / (1.0 + weight)
    low = centre - margin if rate > 0.0 else 0.0
    high = centre + margin if rate < 1.0 else 1.0
    return Estimate(rate, low, high)
