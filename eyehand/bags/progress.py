"""Showing on standard error how much of a long job is done."""

import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

LOGGED_PERIOD = 5.0  # s between lines, where no terminal listens
LOGGED_WIDTH = 20  # characters


def progress_bar(path: Path) -> AbstractContextManager[Callable[[float], None]]:
    """Return the `job_progress` of reading a bag."""
    return job_progress(f"reading {path.name}")


@contextmanager
def job_progress(job: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share done. Where no terminal listens, it prints lines."""
    console = Console(stderr=True, markup=False, highlight=False)
    logged_at = time.monotonic()
    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    with Progress(
        *columns, console=console, transient=True, disable=not console.is_terminal
    ) as bar:
        task = bar.add_task(job, total=1.0)

        def show(share: float) -> None:
            nonlocal logged_at
            bar.update(task, completed=share)
            if not console.is_terminal and time.monotonic() > logged_at + LOGGED_PERIOD:
                logged_at = time.monotonic()
                done = "#" * round(LOGGED_WIDTH * share)
                console.print(f"{job} [{done:.<{LOGGED_WIDTH}}] {share:.0%}")

        yield show
