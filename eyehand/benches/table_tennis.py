"""A replan of the stroke, and each node's share of a tick, in the running graph."""

from typing import Any

from eyehand.benches.timing import Stopwatch, Timing
from eyehand.graphs.table_tennis import graph
from eyehand.runtime.simulation import Simulation

SHOTS = 25
START_UP = 3.0  # simulated seconds that are not timed


def measure() -> list[Timing]:
    """Time the launcher's shots. Each node must fit in the tick by which commands are delayed."""
    replans = Stopwatch()
    with Simulation(graph(shots=SHOTS)) as simulation:
        simulation.run_for(START_UP)
        search: Any = simulation.nodes["stroke_planner"].planner.search
        search.improve = replans.wrap(search.improve)
        calls = {node.name: Stopwatch() for node in simulation.graph.nodes}
        for name, stopwatch in calls.items():
            for subscription in simulation.nodes[name].subscriptions:
                subscription.callback = stopwatch.wrap(subscription.callback)
        ticks = {name: Stopwatch() for name in calls}
        while not simulation.finished:
            simulation.step()
            for name, stopwatch in calls.items():
                ticks[name].seconds.append(sum(stopwatch.seconds))
                stopwatch.seconds.clear()
    return [
        replans.timing("table tennis: a replan", "aim, posture, speeds and checks"),
        *(watch.timing(f"table tennis: {name}", "all of a tick") for name, watch in ticks.items()),
    ]
