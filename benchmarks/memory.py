"""Run a graph under `ros2 launch`, and sample the resident memory of each of its processes.

Usage: python benchmarks/memory.py MINUTES LAUNCH_FILE [ARGUMENT ...]
Such as: python benchmarks/memory.py 30 table_tennis.launch.py shots:=2000
"""

import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

PERIOD = 10.0
# The share of the run in which nodes start, and load what their first shot needs.
WARM_UP = 0.2
PAGE_MB = os.sysconf("SC_PAGE_SIZE") / 1e6


def resident(pid: int) -> float:
    """Return a process's resident memory in MB."""
    return PAGE_MB * int(Path(f"/proc/{pid}/statm").read_text().split()[1])


def processor_time(pid: int) -> float:
    """Return the seconds for which a process has run."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    """Print each process's memory after the warm-up and at the end, and its trend."""
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    duration = 60 * float(sys.argv[1])
    samples = defaultdict(list)
    with tempfile.NamedTemporaryFile("w") as log:
        command = ["ros2", "launch", "eyehand", *sys.argv[2:]]
        unbuffered = os.environ | {"PYTHONUNBUFFERED": "1"}
        launch = subprocess.Popen(command, stdout=log, stderr=log, env=unbuffered)
        started = time.monotonic()
        try:
            while (elapsed := time.monotonic() - started) < duration:
                text = Path(log.name).read_text()
                nodes = re.findall(r"\[(\w+)-\d+\]: process started with pid \[(\d+)\]", text)
                for name, pid in [("ros2 launch", launch.pid), *nodes]:
                    samples[name].append((elapsed, resident(int(pid)), processor_time(int(pid))))
                time.sleep(PERIOD)
        finally:
            launch.send_signal(signal.SIGINT)
            launch.wait()
            sys.stderr.write(Path(log.name).read_text())
    print("| Process | After warm-up, MB | At the end, MB | Last half: trend, MB/h | and CPU, s |")
    print("|---|---|---|---|---|")
    for name, series in samples.items():
        times, sizes, work = np.transpose(series)
        warm = sizes[times >= WARM_UP * duration]
        late = times >= duration / 2
        trend = 3600 * np.polyfit(times[late], sizes[late], 1)[0]
        print(
            f"| {name} | {warm[0]:.1f} | {warm[-1]:.1f} | {trend:.1f} | {np.ptp(work[late]):.0f} |"
        )
    print(f"The launch ended with status {launch.returncode}.")


if __name__ == "__main__":
    main()
