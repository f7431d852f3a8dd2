"""A study's progress, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

from eyehand.studies.trials import Trial
from eyehand.studies.worker import TrialOutcome

# The time left is judged from the runs of this many seconds, since one may take minutes.
SPEED_WINDOW_S = 3600.0


@contextmanager
def showing_progress(total: int, left: int) -> Iterator[Callable[[Trial, TrialOutcome], None]]:
    """Yield what prints a line for each run that ends. A terminal also gets a bar."""
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    done = total - left
    if done:
        console.print(f"resuming: {done} of {total} runs are done")
    with Progress(
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=console,
        transient=True,
        speed_estimate_period=SPEED_WINDOW_S,
        disable=not console.is_terminal,
    ) as progress:
        bar = progress.add_task("", total=total, completed=done)

        def show(trial: Trial, outcome: TrialOutcome) -> None:
            nonlocal done
            done += 1
            progress.advance(bar)
            if outcome.error:
                ending = f"failed: {outcome.error}"
            else:
                ending = outcome.figures["reason"] or "completed"
            console.print(f"{done}/{total} {trial.label}, seed {trial.seed}: {ending}")

        yield show
