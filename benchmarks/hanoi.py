"""Run the Hanoi graph over seeds, and print each run and then each experiment's figures.

python benchmarks/hanoi.py [EXPERIMENT ...] [--first-seed N] [--seeds N]
"""

import argparse
import json
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from eyehand.commands.run.hanoi import ending
from eyehand.commands.run.options import seeded
from eyehand.graphs.hanoi import graph
from eyehand.runtime.graph import Graph
from eyehand.runtime.simulation import Simulation

LONGEST_RUN = 400.0  # s


def scattered(seed: int) -> Graph:
    """Return a start with four or five disks on two or more pegs, and any goal."""
    random, start = np.random.default_rng(seed), ""
    while len(set(start)) < 2:
        start = "".join(random.choice(list("ABC"), 4 + seed % 2))
    return graph(start=start, goal=str(random.choice(list("ABC"))))


EXPERIMENTS: dict[str, tuple[int, Callable[[int], Graph]]] = {
    "pegs": (50, lambda _: graph()),
    "pads": (10, lambda _: graph(toy="pads")),
    "six": (1, lambda _: graph(start="AAAAAA")),
    "scattered": (20, scattered),
    "missed-grasp": (10, lambda _: graph(disturbance="missed-grasp")),
    "slip": (10, lambda _: graph(disturbance="slip")),
    "moved-disk": (10, lambda _: graph(disturbance="moved-disk")),
    "panda": (10, lambda _: graph(robot="panda")),
}


def run(cell: Graph, seed: int) -> dict[str, Any]:
    """Return one run's result, and how many times faster than real time its processor time is."""
    with Simulation(seeded(cell, seed)) as simulation:
        started = time.process_time()
        simulation.run_for(LONGEST_RUN, lambda: simulation.finished)
        speed = simulation.time / (time.process_time() - started)
        return simulation.result() | ending(simulation) | {"cpu_factor": round(speed, 2)}


def summary(results: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the figures of several runs."""
    solved = [result for result in results if result["solved"]]
    durations = [result["duration_s"] for result in solved] or [None]
    totals = ("collisions", "limit_violations", "disturbances", "recoveries")
    return {
        "runs": len(results),
        "solved": len(solved),
        "in_fewest_moves": sum(result["moves"] == result["optimal_moves"] for result in solved),
        "duration_s": [min(durations), max(durations)],
        **{key: sum(result.get(key, 0) for result in results) for key in totals},
        "planning_ms_max": max(result.get("planning_ms_max", 0) for result in results),
        "cpu_factor_min": min(result["cpu_factor"] for result in results),
    }


def main() -> None:
    """Run the experiments that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", help=", ".join(EXPERIMENTS))
    parser.add_argument("--first-seed", type=int, default=101)
    parser.add_argument("--seeds", type=int)
    options = parser.parse_args()
    for name in options.experiments or EXPERIMENTS:
        count, make = EXPERIMENTS[name]
        results = []
        for seed in range(options.first_seed, options.first_seed + (options.seeds or count)):
            results.append(run(make(seed), seed))
            print(f"  {name} {seed} {json.dumps(results[-1])}", flush=True)
        print(name, json.dumps(summary(results)), flush=True)


if __name__ == "__main__":
    main()
