"""A tick of the walking balance controller, in the running graph."""

from typing import Any

from eyehand.benches.timing import Stopwatch, Timing
from eyehand.graphs.walk import graph
from eyehand.runtime.simulation import Simulation

GOAL = (2.0, 0.5, 45.0)  # m, m, deg
LONGEST_RUN = 60.0  # simulated seconds


def measure() -> list[Timing]:
    """Time the controller through a walk on the uneven floor."""
    stopwatch = Stopwatch()
    with Simulation(graph(to=GOAL, floor="uneven")) as simulation:
        node: Any = simulation.nodes["balance_controller"]
        simulation.run_for(LONGEST_RUN, lambda: node.controller.walker.moving)
        node.controller.balance = stopwatch.wrap(node.controller.balance)
        simulation.run_for(LONGEST_RUN, lambda: simulation.finished)
    return [stopwatch.timing("walking: a tick", "all four layers, with a new plan at each step")]
