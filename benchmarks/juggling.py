"""Reproduce the figures in docs/juggling.md: `python benchmarks/juggling.py [STUDY ...]`."""

import json
import statistics
import sys
import time
from typing import Any

from eyehand.commands.run.juggle import summarise
from eyehand.commands.run.options import seeded
from eyehand.graphs.juggle import graph
from eyehand.runtime.simulation import Simulation

STUDIES: dict[str, tuple[range, dict[str, Any]]] = {
    "one": (range(11, 16), {"balls": 1, "bounces": 2000}),
    "two": (range(11, 20), {"balls": 2, "bounces": 500}),
    "two-6cm": (range(11, 20), {"balls": 2, "bounces": 500, "separation": 0.06}),
    "two-10cm": (range(11, 20), {"balls": 2, "bounces": 500, "separation": 0.10}),
    "three": (range(11, 20), {"balls": 3, "bounces": 500}),
    "three-low": (range(11, 20), {"balls": 3, "bounces": 500, "apex": 0.4}),
    "three-high": (range(11, 20), {"balls": 3, "bounces": 500, "apex": 0.7}),
}


def play(seed: int, options: dict[str, Any]) -> dict[str, Any]:
    """Return what `eyehand run juggle --json` prints, and the processor time that it took."""
    with Simulation(seeded(graph(**options), seed)) as simulation:
        started = time.process_time()
        while not simulation.finished:
            simulation.step()
        simulation.wind_down()
        seconds = round(time.process_time() - started, 1)
        return {"seed": seed, **simulation.result(), **summarise(simulation), "cpu_s": seconds}


def main() -> None:
    """Run the studies named, or all of them."""
    if unknown := set(sys.argv[1:]) - set(STUDIES):
        sys.exit(f"unknown study {unknown.pop()!r}; valid: {', '.join(STUDIES)}")
    for name in sys.argv[1:] or STUDIES:
        seeds, options = STUDIES[name]
        bounces = []
        for seed in seeds:
            result = play(seed, options)
            bounces.append(result["bounces"])
            print(name, json.dumps(result), flush=True)
        print(f"{name}: {bounces}, median {statistics.median(bounces)}", flush=True)


if __name__ == "__main__":
    main()
