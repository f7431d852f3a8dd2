"""Making a study's runs: on this machine's cores, or on a Dask cluster."""

import os
import threading
from collections.abc import Generator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from eyehand.runtime.domain import DOMAINS
from eyehand.studies.trials import Trial
from eyehand.studies.worker import TrialOutcome, run_trial
from eyehand_core.errors import InputError, RunError

# Each run needs a DDS domain of its own.
MOST_JOBS = len(DOMAINS)
CONNECT_TIMEOUT_S = 10.0

Work = Mapping[int, tuple[Trial, Path | None]]
"""Trials by their numbers, each with the bag to record, if any."""
Outcomes = Generator[tuple[int, TrialOutcome], None, None]
"""The trials' numbers and outcomes, as they end. Closing it gives up the rest."""


def run_locally(work: Work, jobs: int | None) -> Outcomes:
    """Make `jobs` runs at a time, or else one for each core that this process may use."""
    cancelled = threading.Event()
    with ThreadPoolExecutor(jobs or min(len(os.sched_getaffinity(0)), MOST_JOBS)) as pool:
        try:
            numbers = {
                pool.submit(run_trial, trial, bag, cancelled): number
                for number, (trial, bag) in work.items()
            }
            for future in as_completed(numbers):
                yield numbers[future], future.result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            cancelled.set()


def run_on_cluster(work: Work, scheduler: str) -> Outcomes:
    """Make a run at a time on each thread of the workers of the Dask scheduler at an address."""
    try:
        import distributed
    except ModuleNotFoundError:
        raise RunError("--scheduler needs Dask: pip install 'eyehand[cluster]'") from None
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"--scheduler {scheduler}: {error}") from None
    with client:
        numbers = {
            client.submit(run_trial, trial, bag, pure=False): number
            for number, (trial, bag) in work.items()
        }
        for future in distributed.as_completed(numbers, loop=client.loop):
            try:
                outcome = future.result()
            except Exception as error:  # noqa: BLE001 (A worker died, or lacks eyehand.)
                outcome = TrialOutcome(error=f"on the cluster: {type(error).__name__}: {error}")
            yield numbers[future], outcome
