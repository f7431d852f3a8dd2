"""Run the walk graph over seeds, and print each run and then each experiment's ranges.

python benchmarks/walking.py [EXPERIMENT ...] [--first-seed N] [--seeds N]

Each seed draws its goal's direction and heading. The Gazebo experiments run only when named.
"""

import argparse
import dataclasses
import json
import math
from typing import Any, NamedTuple

import numpy as np

from eyehand.commands.run.options import on_engine, seeded
from eyehand.graphs.walk import graph
from eyehand.runtime.graph import Graph
from eyehand.runtime.simulation import Simulation

LONGEST_RUN = 120.0  # s
# A gait for speed sideways, on a flat floor.
SIDE_STEPS = {"sideways": 0.26, "swing_time": 0.34, "transfer_time": 0.1, "crouch": 0.06}


class Experiment(NamedTuple):
    """A walk to a `goal`, or else to a random pose at a `distance`."""

    robot: str
    seeds: int
    distance: float = 0.0
    goal: tuple[float, float, float] | None = None
    floor: Any = "flat"
    controller: Any = "full"
    engine: str = "mujoco"
    gait: dict[str, float] | None = None


EXPERIMENTS = {
    "ishuro": Experiment("ishuro", 20, 1.0, floor="uneven"),
    "humanoid": Experiment("humanoid", 20, 2.0, floor="uneven"),
    "straight": Experiment("humanoid", 3, goal=(4.0, 0.0, 0.0)),
    "sideways": Experiment("humanoid", 3, goal=(0.0, 0.42, 0.0), gait={"turn": 0.1}),
    "sideways-quick": Experiment(
        "humanoid", 3, goal=(0.0, 1.04, 0.0), gait={"turn": 0.1, **SIDE_STEPS}
    ),
    "ishuro-off": Experiment("ishuro", 20, 1.0, floor="uneven", controller="off"),
    "humanoid-off": Experiment("humanoid", 20, 2.0, floor="uneven", controller="off"),
    "ishuro-gazebo": Experiment("ishuro", 5, goal=(0.25, 0.05, 20.0), engine="gazebo"),
    "humanoid-gazebo": Experiment("humanoid", 5, goal=(0.6, 0.1, 20.0), engine="gazebo"),
}


def task(experiment: Experiment, seed: int) -> Graph:
    """Return one seed's graph."""
    direction, heading = np.random.default_rng(seed).uniform(-math.pi, math.pi, 2).tolist()
    x, y = experiment.distance * math.cos(direction), experiment.distance * math.sin(direction)
    to = experiment.goal or (x, y, math.degrees(heading))
    walk = graph(experiment.robot, to=to, floor=experiment.floor, controller=experiment.controller)
    nodes = [
        dataclasses.replace(node, options={**node.options, "gait": experiment.gait})
        if node.name == "balance_controller" and experiment.gait
        else node
        for node in walk.nodes
    ]
    return on_engine(seeded(dataclasses.replace(walk, nodes=tuple(nodes)), seed), experiment.engine)


def run(walk: Graph) -> dict[str, Any]:
    """Return one run's result, and whether the controller says that it arrived."""
    with Simulation(walk) as simulation:
        simulation.run_for(LONGEST_RUN, lambda: simulation.finished)
        simulation.wind_down()
        outcome = simulation.starters[0].outcomes.get("walk")
        return simulation.result() | {"reason": outcome and outcome.result.reason}


def summary(results: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the counts, and each figure's least and largest value over the walks that arrived."""
    arrived = [
        result for result in results if result["reason"] == "arrived" and not result["falls"]
    ]
    counts = {"runs": len(results), "arrived": len(arrived)}
    counts |= {key: sum(result[key] for result in results) for key in ("falls", "limit_violations")}
    keys = ("steps", "goal_error_m", "goal_error_deg", "speed_m_s") if arrived else ()
    return counts | {
        key: [round(f(r[key] for r in arrived), 4) for f in (min, max)] for key in keys
    }


def main() -> None:
    """Run the experiments that the command line names, or all those in MuJoCo."""
    usual = [name for name, experiment in EXPERIMENTS.items() if experiment.engine == "mujoco"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiments", nargs="*", default=usual, help=", ".join(EXPERIMENTS))
    parser.add_argument("--first-seed", type=int, default=201)
    parser.add_argument("--seeds", type=int, help="in place of each experiment's own number")
    arguments = parser.parse_args()
    if strays := set(arguments.experiments) - set(EXPERIMENTS):
        parser.error(f"unknown experiment {min(strays)!r}")
    for name in arguments.experiments:
        experiment, results = EXPERIMENTS[name], []
        for index in range(arguments.seeds or experiment.seeds):
            seed = arguments.first_seed + index
            results.append(run(task(experiment, seed)))
            print(f"  {name}, seed {seed}: {json.dumps(results[-1])}", flush=True)
        print(f"{name}: {json.dumps(summary(results))}", flush=True)


if __name__ == "__main__":
    main()
