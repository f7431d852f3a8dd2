"""The figures that a study sums up, and the statistic that suits each."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from eyehand.studies import intervals
from eyehand.studies.intervals import Estimate

Figures = Mapping[str, Any]
BySeed = Mapping[int, Figures]

# Rare events, of which one in a run is already too many.
EVENTS = ("falls", "limit_violations", "collisions", "illegal_moves")
# How long a game lasted. These are heavy-tailed, and cut off where the run was told to stop.
STREAKS = {"juggle": "bounces", "rally": "hits"}
# Figures that can be negative. The others' intervals end at zero.
SIGNED = ("zmp_margin_min_m", "speed_m_s")
# What a run cost, which depends on the machine's load. These are in the table of runs only.
COSTS = ("real_time_factor", "cpu_factor", "cpu_s", "peak_mb")


class Statistic(StrEnum):
    """How a figure is summed up over runs."""

    SHARE = "share of runs"
    RATE = "share of shots"
    MEDIAN = "median"
    MEAN = "mean"


@dataclass(frozen=True)
class StudyFigure:
    """A key of the runs' results. That of a `RATE` is divided by the run's `shots`."""

    name: str
    key: str
    statistic: Statistic

    def values(self, runs: BySeed) -> dict[int, float]:
        """Return the figure by seed, for the runs that have it."""
        found = {seed: run[self.key] for seed, run in runs.items() if run.get(self.key) is not None}
        if self.statistic is Statistic.RATE:
            shots = {seed: runs[seed]["shots"] for seed in found}
            return {seed: found[seed] / shots[seed] for seed in found if shots[seed]}
        if self.statistic is Statistic.SHARE:
            return {seed: float(bool(value)) for seed, value in found.items()}
        return {seed: float(value) for seed, value in found.items()}

    def estimate(self, runs: BySeed) -> Estimate:
        """Sum up the runs, of which at least one has the figure."""
        by_seed = self.values(runs)
        values = list(by_seed.values())
        match self.statistic:
            case Statistic.SHARE:
                return intervals.share(values)
            case Statistic.RATE:
                played = [runs[seed] for seed in by_seed]
                successes = [run[self.key] for run in played]
                return intervals.pooled_rate(successes, [run["shots"] for run in played])
            case Statistic.MEDIAN:
                return intervals.median(values)
            case Statistic.MEAN:
                is_magnitude = self.key not in SIGNED and min(values) >= 0.0
                return intervals.mean(values).clipped(0.0 if is_magnitude else -math.inf)

    def differences(self, runs: BySeed, baseline: BySeed) -> list[float]:
        """Return each run's figure less the baseline's, for the seeds where both have it."""
        before = self.values(baseline)
        return [value - before[seed] for seed, value in self.values(runs).items() if seed in before]

    def estimate_difference(self, differences: Sequence[float]) -> Estimate:
        """Sum up paired differences."""
        match self.statistic:
            case Statistic.SHARE:
                return intervals.share_difference(differences)
            case Statistic.RATE:
                return intervals.mean(differences).clipped(-1.0, 1.0)
            case Statistic.MEDIAN:
                return intervals.median(differences)
            case Statistic.MEAN:
                return intervals.mean(differences)


def figures_of(task: str, runs: Sequence[Figures]) -> list[StudyFigure]:
    """Return a figure for each key that is a number or a truth value in some run."""
    examples = {
        key: value
        for run in runs
        for key, value in run.items()
        if isinstance(value, int | float) and key not in COSTS
    }
    figures = []
    for key, example in examples.items():
        if key == "returns":
            figures.append(StudyFigure("return_rate", key, Statistic.RATE))
        elif isinstance(example, bool) or key in EVENTS:
            figures.append(StudyFigure(key, key, Statistic.SHARE))
        elif key == STREAKS.get(task):
            figures.append(StudyFigure(key, key, Statistic.MEDIAN))
        else:
            figures.append(StudyFigure(key, key, Statistic.MEAN))
    return figures
