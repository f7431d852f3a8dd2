"""Run the balance graph over seeds, and print each run and then each experiment's worst figures.

python benchmarks/balance.py [EXPERIMENT ...] [--first-seed N] [--seeds N]

The experiment `largest-push` finds, by bisection, the largest push that every seed stands.
"""

import argparse
import json
from typing import Any

from eyehand.commands.run.options import seeded
from eyehand.graphs.balance import graph
from eyehand.runtime.graph import Graph
from eyehand.runtime.simulation import Simulation

LAWS: Any = ("off", "impedance", "zmp", "full")
LONGEST_RUN = 400.0  # s
PUSHES = {0.0: (3.0, 7.0), 2.0: (4.0, 20.0)}  # By ramp: N, between which the largest is sought.
AFTER_PUSH = 3.0  # s
PUSH_RESOLUTION = 0.25  # N


def push(law: Any, force: float, ramp: float) -> Graph:
    """Return a push of the small humanoid."""
    return graph("ishuro", test="push", controller=law, force=force, ramp=ramp)


EXPERIMENTS = {
    **{f"stroke-{law}": graph(controller=law, strokes=1) for law in LAWS},
    "push-off": push("off", 7.5, 2.0),
    "push-zmp": push("zmp", 3.0, 0.0),
    "step-full": push("full", 4.5, 0.0),
    "ramp-full": push("full", 10.0, 2.0),
    "strokes-full": graph(controller="full", strokes=100),
    "strokes-impedance": graph(controller="impedance", strokes=100),
    "strokes-off": graph(controller="off", strokes=100),
}


def run(test: Graph, seed: int) -> dict[str, Any]:
    """Return one run's result."""
    with Simulation(seeded(test, seed)) as simulation:
        simulation.run_for(LONGEST_RUN, lambda: simulation.finished)
        return simulation.result()


def falls(test: Graph, seed: int) -> bool:
    """Return whether the robot falls during a push or soon after."""
    with Simulation(seeded(test, seed)) as simulation:
        plant = simulation.simulator
        simulation.run_for(
            LONGEST_RUN, lambda: plant.finished or plant.time > plant.end + AFTER_PUSH
        )
        return bool(plant.robot.referee.falls)


def largest_push(law: str, ramp: float, seeds: range) -> float:
    """Return the largest force, on a grid, that all the seeds stand."""
    stood, fell = PUSHES[ramp]
    while fell - stood > PUSH_RESOLUTION:
        force = (stood + fell) / 2
        stood, fell = (stood, force) if falls(push(law, force, ramp), seeds[0]) else (force, fell)
    while any(falls(push(law, stood, ramp), seed) for seed in seeds[1:]):
        stood -= PUSH_RESOLUTION
    return stood


def ranges(results: list[dict[str, Any]]) -> dict[str, Any]:
    """Return each figure's least and largest value, or None if a run lacks it."""
    columns: dict[str, list[Any]] = {
        key: [result.get(key) for result in results] for key in results[0]
    }
    return {
        key: None if None in values else [round(min(values), 4), round(max(values), 4)]
        for key, values in columns.items()
    }


def main() -> None:
    """Run the experiments that the command line names, or all."""
    names = [*EXPERIMENTS, "largest-push"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", default=names, help=", ".join(names))
    parser.add_argument("--first-seed", type=int, default=11)
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    if strays := set(arguments.experiments) - set(names):
        parser.error(f"unknown experiment {min(strays)!r}")
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    for name in arguments.experiments:
        if name == "largest-push":
            for law in LAWS:
                step, ramped = (largest_push(law, ramp, seeds) for ramp in PUSHES)
                print(f"{name} {law}: a step of {step} N, {ramped} N over 2 s", flush=True)
            continue
        results = []
        for seed in seeds:
            results.append(run(EXPERIMENTS[name], seed))
            print(f"  {name}, seed {seed}: {json.dumps(results[-1])}", flush=True)
        print(f"{name}: {json.dumps(ranges(results))}", flush=True)


if __name__ == "__main__":
    main()
