"""A study's runs, their summary and their paired differences."""

import json
import os
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eyehand.runs.result import ResultTable, aligned, readable
from eyehand.studies.figures import Figures, StudyFigure, figures_of
from eyehand.studies.trials import Trial
from eyehand.studies.worker import TrialOutcome
from eyehand_core.tables import write_table

if TYPE_CHECKING:
    import pandas

ESTIMATE_COLUMNS = ("setting", "figure", "statistic", "n", "value", "low", "high")


class StudyResult:
    """The finished runs of a study. A run that failed has no `success` and no other figure."""

    def __init__(self, trials: Sequence[Trial], outcomes: Mapping[int, TrialOutcome]) -> None:
        """`outcomes` are by the trials' places in `trials`."""
        self.task = trials[0].task
        self.planned = len(trials)
        self.by_setting: dict[str, dict[int, Figures]] = {trial.label: {} for trial in trials}
        """Each run's result, by its setting and its seed. The first setting is the baseline."""
        self.errors: list[str] = []
        """A line for each run in which the software or the simulator failed."""
        self._records = []
        figure_names = {name for outcome in outcomes.values() for name in outcome.figures}
        for number, outcome in sorted(outcomes.items()):
            trial = trials[number]
            figures = outcome.figures or {"success": False, "reason": outcome.error}
            self.by_setting[trial.label][trial.seed] = figures
            # An option may share its name with a figure, as `shots` does.
            setting = {
                f"{name}_option" if name in figure_names else name: value
                for name, value in trial.setting.items()
            }
            self._records.append({"seed": trial.seed, **setting, **figures, "error": outcome.error})
            if outcome.error:
                self.errors.append(f"{trial.label}, seed {trial.seed}: {outcome.error}")

    def __repr__(self) -> str:
        parts = [f"{self.task}: {len(self.runs)} of {self.planned} runs, {len(self.errors)} failed"]
        parts += _printed(self.summary, "{}", "runs")
        parts += _printed(self.differences, f"{{}}, less {self._baseline}, by seed", "pairs")
        return "\n\n".join(parts)

    @cached_property
    def figures(self) -> list[StudyFigure]:
        """What is summed up."""
        runs = [run for by_seed in self.by_setting.values() for run in by_seed.values()]
        return figures_of(self.task, runs)

    @cached_property
    def runs(self) -> ResultTable:
        """A row a run: its seed, its setting, its result, and its `error` if it failed."""
        names = dict.fromkeys(name for record in self._records for name in record)
        columns = sorted(names, key=lambda name: name == "error")
        return ResultTable(columns, [list(map(record.get, columns)) for record in self._records])

    @cached_property
    def summary(self) -> ResultTable:
        """A row for each setting and figure, with its 95% interval from `low` to `high`."""
        rows = []
        for label, runs in self.by_setting.items():
            for figure in self.figures:
                count = len(figure.values(runs))
                if count:
                    estimate = figure.estimate(runs)
                    rows.append([label, figure.name, figure.statistic.value, count, *estimate])
        return ResultTable(ESTIMATE_COLUMNS, rows)

    @cached_property
    def differences(self) -> ResultTable:
        """As `summary`, for each later setting less the first, paired by seed."""
        rows = []
        (_, baseline), *others = self.by_setting.items()
        for label, runs in others:
            for figure in self.figures:
                paired = figure.differences(runs, baseline)
                if paired:
                    estimate = figure.estimate_difference(paired)
                    rows.append(
                        [label, figure.name, figure.statistic.value, len(paired), *estimate]
                    )
        return ResultTable(ESTIMATE_COLUMNS, rows)

    def to_pandas(self) -> "pandas.DataFrame":
        """Return `runs` as a frame."""
        return self.runs.to_pandas()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `runs` as CSV. A list or a mapping, such as `misses`, is a cell of JSON."""
        write_table(Path(path), self.runs.columns, [map(_cell, row) for row in self.runs.rows])

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Draw each figure's runs and intervals, as PNG, SVG or PDF."""
        from eyehand.studies.plot import draw

        draw(self, Path(path))

    @property
    def _baseline(self) -> str:
        return next(iter(self.by_setting))


def _printed(table: ResultTable, title: str, counted: str) -> list[str]:
    """Return a block of text for each setting, whose name takes the place of `{}` in `title`."""
    blocks: dict[str, list[Sequence[Any]]] = {}
    for label, figure, statistic, count, value, low, high in table.rows:
        header = ["figure", "value", "95% interval", "statistic", counted]
        interval = "too few runs" if low is None else f"{readable(low)} to {readable(high)}"
        blocks.setdefault(label, [header]).append([figure, value, interval, statistic, count])
    return [f"{title.replace('{}', label, 1)}\n{aligned(rows)}" for label, rows in blocks.items()]


def _cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value
