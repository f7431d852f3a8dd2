"""What benchmarks/real_time.py times in each checkout. It uses only names that both have.

Usage: python _timed_work.py latency|lock-step|start
"""

import json
import os
import sys
import time

LOCK_STEP_S = 10.0
WARM_UP_S = 3.0


def latency() -> dict[str, float]:
    """Return the medians and p99 of `eyehand bench latency`."""
    from eyehand.benches.latency import measure

    figures = {}
    for timing in measure():
        work = timing.work.removeprefix("latency: ")
        figures[f"{work}, median, ms"] = timing.median_ms
        figures[f"{work}, p99, ms"] = timing.p99_ms
    return figures


def lock_step() -> dict[str, float]:
    """Return the processor time of table tennis, with a ball in play."""
    from eyehand.graphs.table_tennis import graph
    from eyehand.simulation import Simulation

    with Simulation(graph()) as simulation:
        simulation.run_for(WARM_UP_S)
        started = time.process_time()
        simulation.run_for(LOCK_STEP_S)
        cost = (time.process_time() - started) / LOCK_STEP_S
    return {"lock-step, processor s for a simulated second": cost}


def start() -> dict[str, float]:
    """Run the command line, and end the process at its first tick."""
    from eyehand.cli import main
    from eyehand.simulation import Simulation

    def first_tick(_: object) -> None:
        waited = time.time() - float(os.environ["STARTED_AT"])
        print(json.dumps({"warm start to the first tick, s": waited}), flush=True)
        os._exit(0)

    Simulation.step = first_tick
    sys.argv = ["eyehand", "run", "table-tennis"]
    main()
    raise AssertionError("the run never ticked")


if __name__ == "__main__":
    print(json.dumps({"latency": latency, "lock-step": lock_step, "start": start}[sys.argv[1]]()))
