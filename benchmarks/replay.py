"""Reproduce the figures in docs/replay.md.

Usage: python benchmarks/replay.py FOLDER [TASK ...]
Each task is recorded into FOLDER, unless its bag is there, and then replayed.
"""

import json
import shlex
import sys
from pathlib import Path

from _costs import eyehand

RUNS = {
    "table-tennis": "--shots 3",
    "rally": "--hits 3",
    "balance": "",
    "walk": "--to 0.3 0 0",
    "juggle": "--bounces 5",
    "hanoi": "--disks 2",
}


def main() -> None:
    """Run the tasks named, or all of them."""
    if len(sys.argv) < 2 or set(sys.argv[2:]) - set(RUNS):
        sys.exit(f"{__doc__}Tasks: {', '.join(RUNS)}")
    for task in sys.argv[2:] or RUNS:
        if not (bag := Path(sys.argv[1], task)).exists():
            eyehand("run", task, *shlex.split(RUNS[task]), "--record", bag)
        result = eyehand("replay", bag)
        topics = result["topics"]
        figures = {
            "commands": sum(tally["recorded"] for tally in topics.values() if tally["command"]),
            "messages": sum(tally["recorded"] for tally in topics.values()),
            "differing": [name for name, tally in topics.items() if tally["spans_s"]],
        }
        keys = ("duration_s", "commands_identical", "cpu_s", "peak_mb")
        print(task, json.dumps({key: result[key] for key in keys} | figures), flush=True)


if __name__ == "__main__":
    main()
