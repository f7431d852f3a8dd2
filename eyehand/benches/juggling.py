"""The juggling controller's step, and its solver beside Crocoddyl's."""

import dataclasses
import importlib.util
from collections.abc import Callable
from typing import Any

import numpy as np

from eyehand.benches.timing import Stopwatch, Timing
from eyehand.graphs.juggle import graph
from eyehand.runtime.simulation import Simulation
from eyehand_core.arrays import Array
from eyehand_core.errors import RunError
from eyehand_core.robot.state import TICK
from paddle_mpc.ilqg import Model, Solver, examples

BOUNCES = 40
LONGEST_START = 30.0  # simulated seconds until the first bounce
HORIZON = 60  # steps
MOST_ITERATIONS = 100
SOLVES = 500
# The share by which two solvers' costs may differ, if they have found the same optimum.
SAME_COST = 1e-6

# The paddle's three slides, brought to rest; and Crocoddyl's own unicycle, with its weights.
TRANSITION = np.eye(6) + TICK * np.eye(6, k=3)
ACTUATION = np.vstack([0.5 * TICK**2 * np.eye(3), TICK * np.eye(3)])
SLIDE_WEIGHTS = np.repeat([100.0, 1.0, 0.01], 3)
SLIDE_START = np.array([0.1, -0.1, 0.05, 0.0, 0.2, 0.4])
UNICYCLE_PERIOD = 0.1  # s
UNICYCLE_WEIGHTS = np.array([100.0, 100.0, 100.0, 1.0, 1.0])
UNICYCLE_START = np.array([-1.0, -1.0, 1.0])


def measure() -> list[Timing]:
    """Time a control step in the running graph, then cold solves of two fixed-horizon problems."""
    slides = examples.linear(TRANSITION, ACTUATION, SLIDE_WEIGHTS)
    unicycle = examples.unicycle(UNICYCLE_PERIOD, UNICYCLE_WEIGHTS)
    peer_slides, peer_unicycle = _peer_models()
    return [
        _control_step(),
        *_compare("paddle LQR", *slides, SLIDE_START, peer_slides),
        *_compare("unicycle", *unicycle, UNICYCLE_START, peer_unicycle),
    ]


def _control_step() -> Timing:
    stopwatch = Stopwatch()
    with Simulation(graph(balls=2, bounces=BOUNCES)) as simulation:
        controller: Any = simulation.nodes["juggle_controller"]
        simulation.run_for(LONGEST_START, lambda: simulation.simulator.referee.bounces > 0)
        pilot = controller.paddle.pilot
        pilot.step = stopwatch.wrap(pilot.step)
        simulation.run_for(BOUNCES, lambda: controller.juggler.ending is not None)
    return stopwatch.timing("juggling: control step, two balls", "filters, strategy and solver")


def _peer_models() -> tuple[Any, Any]:
    """Return the two problems as Crocoddyl's compiled models, if it is installed."""
    if not importlib.util.find_spec("crocoddyl"):
        return None, None
    import crocoddyl

    squares = np.diag(SLIDE_WEIGHTS[:6]), np.diag(SLIDE_WEIGHTS[6:])
    no_other_terms = np.zeros((6, 3)), np.zeros(6), np.zeros(6), np.zeros(3)
    slides = crocoddyl.ActionModelLQR(TRANSITION, ACTUATION, *squares, *no_other_terms)
    return slides, crocoddyl.ActionModelUnicycle()


def _peer_solvers(model: Any, start: Array) -> dict[str, Callable[[], float]]:
    import crocoddyl

    def solving(kind: Any) -> Callable[[], float]:
        problem = crocoddyl.ShootingProblem(start, [model] * HORIZON, model)
        problem.nthreads = 1  # At this size its other threads only slow it.
        solver = kind(problem)

        def solve() -> float:
            solver.solve([], [], MOST_ITERATIONS)
            return float(solver.cost)

        return solve

    return {
        "Crocoddyl DDP": solving(crocoddyl.SolverDDP),
        "Crocoddyl FDDP": solving(crocoddyl.SolverFDDP),
    }


def _compare(
    problem: str, model: Model, parameters: Array, start: Array, peer: Any
) -> list[Timing]:
    """Solve from zero controls, by each solver in turn so that all meet the same load."""
    solver = Solver(model, HORIZON, tolerance=1e-12)

    def solve() -> float:
        solver.guess[:] = 0.0
        return solver.solve(start, parameters, MOST_ITERATIONS).cost

    solvers = {"iLQG": solve} | (_peer_solvers(peer, start) if peer else {})
    costs = {name: function() for name, function in solvers.items()}
    if max(costs.values()) > (1.0 + SAME_COST) * min(costs.values()):
        raise RunError(f"the solvers disagree on the {problem} problem: {costs}")
    stopwatches = {name: Stopwatch() for name in solvers}
    for _ in range(SOLVES):
        for name, function in solvers.items():
            stopwatches[name].wrap(function)()
    ours, *theirs = (
        stopwatch.timing(f"{problem}, {HORIZON} steps: {name}", f"cost {costs[name]:.6f}")
        for name, stopwatch in stopwatches.items()
    )
    verdict = "crocoddyl is not installed"
    if theirs:
        ratio = min(timing.median_ms for timing in theirs) / ours.median_ms
        verdict = f"{ratio:.1f} times as fast as Crocoddyl"
    return [dataclasses.replace(ours, note=f"{ours.note}; {verdict}"), *theirs]
