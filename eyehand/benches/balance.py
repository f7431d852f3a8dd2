"""A tick of the `full` balance controller, in the running graph."""

from typing import Any

from eyehand.benches.timing import Stopwatch, Timing
from eyehand.graphs.balance import graph
from eyehand.runtime.simulation import Simulation

STROKES = 10
LONGEST_RUN = 60.0  # simulated seconds


def measure() -> list[Timing]:
    """Time the controller through practice strokes."""
    stopwatch = Stopwatch()
    with Simulation(graph(controller="full", strokes=STROKES)) as simulation:
        node: Any = simulation.nodes["balance_controller"]
        simulator = simulation.simulator
        simulation.run_for(LONGEST_RUN, lambda: simulation.time >= simulator.start)
        node.controller.balance = stopwatch.wrap(node.controller.balance)
        simulation.run_for(LONGEST_RUN, lambda: simulation.time >= simulator.end)
    return [stopwatch.timing("balance: a tick of full", "observer, preview, solver and both legs")]
