"""One run in a process of its own, so that not even a crash of it can end the study."""

import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import msgspec

from eyehand.runs.api import simulate
from eyehand.runs.task import plain
from eyehand.studies.trials import Trial
from eyehand_core.errors import InputError, RunError
from eyehand_core.plugins import describe_exception

CANCEL_POLL_S = 0.2
# The kernel stops the run even if the study is killed outright.
STOP_WITH_PARENT = ("setpriv", "--pdeathsig", "TERM")
KILOBYTES_PER_MEGABYTE = 1024


class TrialOutcome(msgspec.Struct, frozen=True):
    """A run's figures, or why it has none."""

    figures: dict[str, Any] = {}
    error: str = ""
    bad_input: bool = False


def run_trial(
    trial: Trial, bag: Path | None = None, cancelled: threading.Event | None = None
) -> TrialOutcome:
    """Make a run in a new process, and wait for it or until `cancelled` is set."""
    with tempfile.TemporaryDirectory(prefix="eyehand-") as name:
        folder = Path(name)
        request = [trial.task, trial.options | {"seed": trial.seed}, bag and str(bag)]
        (folder / "request").write_text(json.dumps(request))
        with (folder / "log").open("wb") as log:
            # In a session of its own, a terminal's Ctrl-C reaches the study and not the run.
            process = subprocess.Popen(
                [*STOP_WITH_PARENT, sys.executable, "-P", "-m", __name__, folder],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        while process.poll() is None:
            if cancelled and cancelled.is_set():
                process.terminate()
                process.wait()
            with suppress(subprocess.TimeoutExpired):
                process.wait(CANCEL_POLL_S)
        with suppress(FileNotFoundError, msgspec.DecodeError):
            return msgspec.json.decode((folder / "outcome").read_bytes(), type=TrialOutcome)
        return TrialOutcome(error=_describe_death(process.returncode, folder / "log"))


def _describe_death(status: int, log: Path) -> str:
    cause = f"was killed: {signal.strsignal(-status)}" if status < 0 else f"exited with {status}"
    last_lines = log.read_text(errors="replace").strip().splitlines()[-1:]
    return "; ".join([f"its process {cause}", *last_lines])


def _measure(task: str, options: dict[str, Any], bag: str | None) -> dict[str, Any]:
    """Return a run's result with what it cost."""
    with ExitStack() as stack:
        simulation = stack.enter_context(simulate(task, **options))
        if bag:
            from eyehand.bags.recording import recording
            from eyehand_core.ros.process import StopRequest

            stop = StopRequest()
            stack.enter_context(recording(simulation, Path(bag)))
        started = time.process_time()
        simulation.complete(lambda: bool(bag and stop))
        cpu_factor = simulation.time / (time.process_time() - started)
        result = simulation.result()
    if simulation.failure or simulation.interrupted:
        raise RunError(result["reason"])
    times = os.times()
    peak_kilobytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    costs = {
        "cpu_factor": round(cpu_factor, 2),
        "cpu_s": round(times.user + times.system + times.children_user + times.children_system, 1),
        "peak_mb": peak_kilobytes // KILOBYTES_PER_MEGABYTE,
    }
    return result | costs | ({"bag": bag} if bag else {})


def _main(folder: Path) -> None:
    try:
        outcome = TrialOutcome(plain(_measure(*json.loads((folder / "request").read_text()))))
    except (InputError, RunError) as error:
        outcome = TrialOutcome(error=str(error), bad_input=isinstance(error, InputError))
    except Exception as error:  # noqa: BLE001 (The study goes on, and its table names the cause.)
        outcome = TrialOutcome(error=describe_exception(error))
    (folder / "outcome").write_bytes(msgspec.json.encode(outcome))


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
