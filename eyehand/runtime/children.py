"""The processes of a graph whose free-running simulator is in this one."""

import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from eyehand.runtime.groups import Group
from eyehand_core.errors import InputError, RunError
from eyehand_core.paths import node_executable
from eyehand_core.signals import DIE_WITH_PARENT

# Seconds of the wall clock for a process to start, which may mean compiling,
START_PATIENCE = 600.0
# and to stop. Fast DDS can spin for ever as a node is destroyed.
STOP_PATIENCE = 30.0
POLL_PERIOD_S = 0.02
BAD_INPUT = 2
STANDARD_ERROR = 2  # The file descriptor. Standard output is kept for the result.
# As in lock-step.
QUIETLY = ("--ros-args", "--log-level", "warn", "--disable-external-lib-logs")


def stop_processes(
    processes: Mapping[str, subprocess.Popen[bytes]], patience: float = STOP_PATIENCE
) -> None:
    """Ask the processes to stop, and kill those that have not within `patience` seconds."""
    for process in processes.values():
        process.send_signal(signal.SIGCONT)
        process.terminate()
    deadline = time.monotonic() + patience
    for name, process in processes.items():
        try:
            process.wait(deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
            print(f"warning: killed {name}, which did not stop in {patience:g} s", file=sys.stderr)


class Children:
    """They get no signal from a terminal: the simulator must outlast the robot's last motion."""

    def __init__(self) -> None:
        self.processes: dict[str, subprocess.Popen[bytes]] = {}
        self._folder = tempfile.TemporaryDirectory(prefix="eyehand-")
        self.folder = Path(self._folder.name)

    def start_group(self, group: Group) -> None:
        """Start a group, in the domain that the environment names."""
        first = group.members[0]
        name = f"{first.namespace}/{group.name}".strip("/")
        self.start(name, first.name, ["--group", str(group.write(self.folder)), *QUIETLY])

    def start(self, name: str, executable: str, arguments: Sequence[str]) -> None:
        """Start one of the package's executables."""
        self.processes[name] = subprocess.Popen(
            [*DIE_WITH_PARENT, node_executable(executable), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=STANDARD_ERROR,
            process_group=0,
        )

    def wait_until(self, ready: Callable[[], bool]) -> None:
        """Wait for the processes to start, or raise the error of one that cannot."""
        deadline = time.monotonic() + START_PATIENCE
        while not ready():
            self.check()
            if time.monotonic() > deadline:
                raise RunError(f"the nodes did not start within {START_PATIENCE:.0f} s")
            time.sleep(POLL_PERIOD_S)

    def check(self) -> None:
        """Raise an error if a process has ended. It has printed the cause."""
        for name, process in self.processes.items():
            status = process.poll()
            if status == BAD_INPUT:
                raise InputError(f"{name} could not start")
            if status is not None:
                raise RunError(f"{name} has ended, with status {status}")

    def stop(self, name: str, patience: float) -> None:
        """Stop one process ahead of the others."""
        stop_processes({name: self.processes.pop(name)}, patience)

    def close(self) -> None:
        """Stop them all."""
        stop_processes(self.processes)
        self._folder.cleanup()
