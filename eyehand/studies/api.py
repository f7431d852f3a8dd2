"""`eyehand.study`."""

import itertools
import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from eyehand.flights.inputs import check_output
from eyehand.studies.execution import MOST_JOBS, run_locally, run_on_cluster
from eyehand.studies.journal import Journal
from eyehand.studies.progress import showing_progress
from eyehand.studies.result import StudyResult
from eyehand.studies.trials import Trial, Variant, check_trials, identities, plan_trials
from eyehand.studies.worker import TrialOutcome
from eyehand_core.errors import InputError, RunError

# The table is written anew as runs end, but no more often than this.
SAVE_PERIOD_S = 1.0
BAG_LABEL_CHARACTERS = 100


def study(
    task: str,
    seeds: Iterable[int],
    *,
    vary: Mapping[str, Sequence[Any]] | None = None,
    variants: Mapping[str, Variant] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: str | os.PathLike[str] | None = None,
    record: str | os.PathLike[str] | None = None,
    **options: Any,
) -> StudyResult:
    """Run a task for every seed under every setting, as `eyehand study` does.

    Args:
        task: As for `run`.
        seeds: Such as `range(1, 11)`.
        vary: Values to compare, in every combination: for `NODE.KEY`, for `use.NODE`, or for an
            option such as `controller`.
        variants: Sets of options to compare, by name. Each may be a function of the seed.
        jobs: How many runs at a time; by default one a core.
        scheduler: The address of a Dask scheduler, whose workers then make the runs.
        out: A CSV file for the runs. With it, the same call resumes after an interrupt.
        record: A folder for a bag of each run.
        **options: As for `run`.

    Raises:
        InputError: An option, a file or a parameter cannot be used.
        RunError: Every run failed.
    """
    trials = plan_trials(task, seeds, options, vary or {}, variants or {})
    check_trials(trials, "{name}")
    runner = StudyRunner(trials, Path(out) if out else None, Path(record) if record else None)
    runner.run(jobs, scheduler)
    return runner.result()


def check_writable(path: Path) -> None:
    """Refuse a name that could not be written once the runs are done."""
    if path.exists() and not path.is_file():
        raise InputError(f"cannot write {path}: a study writes plain files")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise InputError(f"cannot write {path}: {path.parent} is not a writable folder")


class StudyRunner:
    """Makes the runs that an earlier attempt has not, and keeps the table in `out` up to date."""

    def __init__(self, trials: Sequence[Trial], out: Path | None, bags: Path | None) -> None:
        self._trials = trials
        self._out = out
        self._bags = bags
        self._named_bags: set[Path] = set()
        self._identities = identities(trials)
        self._journal = Journal(out) if out else None
        if out:
            check_writable(out)
            check_output(out, *{path for trial in trials for path in trial.input_files()})
        earlier = self._journal.read() if self._journal else {}
        self._outcomes = {
            number: TrialOutcome(earlier[identity])
            for number, identity in enumerate(self._identities)
            if identity in earlier
        }

    def result(self) -> StudyResult:
        """Return the runs that have ended."""
        return StudyResult(self._trials, self._outcomes)

    def run(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        """Make the remaining runs. After an interrupt, those that had ended are kept."""
        if jobs is not None and scheduler:
            raise InputError("--jobs is for this machine; a cluster makes a run on each thread")
        if jobs is not None and not 1 <= jobs <= MOST_JOBS:
            raise InputError(f"--jobs is {jobs}: expected 1 to {MOST_JOBS}")
        work = {
            number: (trial, self._bag_of(trial))
            for number, trial in enumerate(self._trials)
            if number not in self._outcomes
        }
        outcomes = run_on_cluster(work, scheduler) if scheduler else run_locally(work, jobs)
        saved_at = 0.0
        try:
            with closing(outcomes), showing_progress(len(self._trials), len(work)) as show:
                for number, outcome in outcomes:
                    self._keep(number, outcome)
                    if time.monotonic() > saved_at + SAVE_PERIOD_S:
                        self._save()
                        saved_at = time.monotonic()
                    show(self._trials[number], outcome)
        finally:
            self._save()
        self._conclude()

    def _keep(self, number: int, outcome: TrialOutcome) -> None:
        if self._journal and not outcome.error:
            self._journal.add(self._identities[number], outcome.figures)
        self._outcomes[number] = outcome

    def _save(self) -> None:
        """A study in which nothing has worked leaves an earlier table as it is."""
        if self._out and any(outcome.figures for outcome in self._outcomes.values()):
            self.result().save(self._out)

    def _conclude(self) -> None:
        failures = [outcome for outcome in self._outcomes.values() if outcome.error]
        if len(failures) == len(self._trials):
            kind = InputError if failures[0].bad_input else RunError
            raise kind(f"every run failed: {failures[0].error}")
        if self._journal and not failures:
            self._journal.remove()

    def _bag_of(self, trial: Trial) -> Path | None:
        """Return a new name, since an interrupted run may have left a bag of the first."""
        if not self._bags:
            return None
        try:
            self._bags.mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot write {self._bags}: {error.strerror}") from None
        label = re.sub(r"[^\w=-]", "_", trial.label, flags=re.ASCII)[-BAG_LABEL_CHARACTERS:]
        stem = f"{label}-seed-{trial.seed}"
        names = itertools.chain([stem], (f"{stem}-{attempt}" for attempt in itertools.count(2)))
        paths = (self._bags.absolute() / name for name in names)
        path = next(path for path in paths if not path.exists() and path not in self._named_bags)
        self._named_bags.add(path)
        return path
