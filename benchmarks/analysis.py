"""Time `eyehand analyze` on a simulated bag, repeated with shifted stamps to each length.

Usage: python benchmarks/analysis.py BAG [MINUTES ...]
The lengths are 10 and 100 minutes unless given. Table tennis takes 70 MB of disk a minute.
"""

import json
import math
import sys
import tempfile
from pathlib import Path

from _copies import copy_bag
from _costs import eyehand

from eyehand.bags.reader import Bag


def measure(bag: Path, report: Path) -> dict[str, float]:
    """Return what the command costs, start-up included."""
    figures = eyehand("analyze", bag, "--out", report)
    kept = ("recorded_s", "messages", "shots", "wall_s", "cpu_s", "peak_mb")
    return {name: figures.get(name) for name in kept} | {
        "times_real_time": round(figures["recorded_s"] / figures["wall_s"], 1),
        "report_mb": round(report.stat().st_size / 2**20, 1),
    }


def main() -> None:
    """Print a line for each length."""
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    source = Path(sys.argv[1])
    with Bag(source) as bag:
        length = max(batch.times.max() for batch in bag.batches()) / 1e9
    for minutes in map(float, sys.argv[2:] or (10, 100)):
        with tempfile.TemporaryDirectory() as folder:
            copy_bag(source, Path(folder, "bag"), times=math.ceil(60 * minutes / length))
            print(json.dumps(measure(Path(folder, "bag"), Path(folder, "report.html"))), flush=True)


if __name__ == "__main__":
    main()
