"""The figures of docs/hardware.md: whole tasks through simulated plants that imitate drivers.

`python benchmarks/drivers.py hanoi lbr,gripper_action --seeds 3` prints one JSON line a seed.
"""

import argparse
import json
from functools import partial
from pathlib import Path

from eyehand.drivers.attach import attach
from eyehand.graphs import hanoi, juggle, table_tennis
from eyehand.runtime.overrides import seeded
from eyehand.runtime.simulation import Simulation

FIRST_SEED = 101
LONGEST_RUN = 300.0  # simulated seconds
TASKS = {
    "hanoi": hanoi.graph,
    "juggle": partial(juggle.graph, balls=2, bounces=100),
    "table-tennis": partial(table_tennis.graph, shots=10),
}


def main() -> None:
    """Run a task through a driver's profile, for each seed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=TASKS)
    parser.add_argument("driver")
    parser.add_argument("--robot")
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--config", type=Path)
    arguments = parser.parse_args()
    robot = {"robot": arguments.robot} if arguments.robot else {}
    graph = attach(TASKS[arguments.task](**robot), arguments.driver, imitated=True)
    for seed in range(FIRST_SEED, FIRST_SEED + arguments.seeds):
        with Simulation(seeded(graph, seed), arguments.config) as simulation:
            simulation.run_for(LONGEST_RUN, lambda: simulation.finished)
            connected = simulation.simulator.drivers[0].connected
            print(
                json.dumps({"seed": seed, "connected": connected} | simulation.result()), flush=True
            )


if __name__ == "__main__":
    main()
