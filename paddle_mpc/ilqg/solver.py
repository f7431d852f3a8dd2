"""The iteration of first-exit iLQG, and the object that keeps its memory between solves."""

import math
from typing import NamedTuple

import numpy as np

from eyehand_core.arrays import Array
from paddle_mpc.ilqg.algebra import kernel
from paddle_mpc.ilqg.model import Model
from paddle_mpc.ilqg.passes import roll_out, sweep_back
from paddle_mpc.ilqg.scratch import allocate

# What is added to the control's Hessian: at least this,
LEAST_DAMPING = 1e-12
# and this after an iteration has failed.
FIRST_DAMPING = 1e-5
# Each failure multiplies it by this, and each success divides it.
DAMPING_GROWTH = 30.0
# Each trial of the line search halves the step.
LINE_SEARCH_TRIALS = 6
# The share of the promised fall in cost that a trial must deliver.
SUFFICIENT_FALL = 0.05


class Solution(NamedTuple):
    """The outcome of a solve. The arrays are views that the solver's next call overwrites.

    Attributes:
        cost: Running and final cost together; not finite if the model diverged.
        states: The start, and the state after each step.
        controls: One for each step begun.
        duration: Steps until the exit, with their fraction, or the horizon.
        exited: Whether the exit came within the horizon.
        iterations: Backward passes made.
        converged: Whether a further iteration promised less than the tolerance.
    """

    cost: float
    states: Array
    controls: Array
    duration: float
    exited: bool
    iterations: int
    converged: bool


class Solver:
    """Minimises a model's cost up to its first exit, starting from the last solve's controls.

    Args:
        model: The system and its costs.
        horizon: The most steps that a rollout takes.
        limit: The largest Euclidean norm of a control.
        tolerance: Stop when an iteration promises less than this share of the cost.
    """

    def __init__(
        self, model: Model, horizon: int, limit: float = math.inf, tolerance: float = 1e-9
    ) -> None:
        if horizon < 1 or not limit > 0:
            raise ValueError(f"horizon and limit must be positive, not {horizon} and {limit}")
        self._model = model
        self._limit = float(limit)
        self._tolerance = float(tolerance)
        size = model.state_size
        controls = model.control_size
        self._points = np.zeros((horizon + 1, size + controls))
        self._trial = np.zeros_like(self._points)
        self._policy = np.zeros((horizon, size + 1, controls))
        self._scratch = allocate(model)

    @property
    def guess(self) -> Array:
        """The controls from which the next solve starts, one row a step. Writable."""
        return self._points[:-1, self._model.state_size :]

    @property
    def gains(self) -> Array:
        """The last backward pass's feedback, from state deviation to control, for each step."""
        return self._policy[:, :-1].transpose(0, 2, 1)

    @property
    def start_gradient(self) -> Array:
        """After a converged solve, the derivative of the optimal cost by the starting state."""
        return self._scratch["value_gradient"][0]

    def shift(self) -> None:
        """Drop the first control, to warm-start a solve that begins one step later."""
        self._points[:-1] = self._points[1:]

    def solve(self, start: Array, parameters: Array, iterations: int) -> Solution:
        """Improve the controls from `start`, at most `iterations` times; 0 only simulates them."""
        model = self._model
        points = self._points
        if np.shape(parameters) != (model.parameter_size,):
            raise ValueError(f"the model takes {model.parameter_size} parameters")
        points[0, : model.state_size] = start
        cost, steps, fraction, used, converged = _iterate(
            np.ascontiguousarray(parameters, dtype=np.float64),
            points,
            self._trial,
            self._policy,
            self._limit,
            iterations,
            self._tolerance,
            self._scratch,
        )
        return Solution(
            cost=cost,
            states=points[: steps + 1, : model.state_size],
            controls=points[:steps, model.state_size :],
            duration=steps - 1 + fraction,
            exited=steps < len(points) - 1 or fraction < 1.0,
            iterations=used,
            converged=converged,
        )


@kernel
def _iterate(
    parameters: Array,
    points: Array,
    trial: Array,
    policy: Array,
    limit: float,
    iterations: int,
    tolerance: float,
    memory: Array,
) -> tuple[float, int, float, int, bool]:
    """Return the cost, the steps, the last one's fraction, the iterations, and `converged`."""
    scratch = memory[0]
    no_policy = np.int64(0)  # A literal 0 would make Numba compile the pass a second time.
    cost, steps, fraction = roll_out(
        parameters, points, policy, no_policy, 0.0, limit, points, scratch
    )
    damping = LEAST_DAMPING
    for iteration in range(iterations):
        if not math.isfinite(cost):
            return cost, steps, fraction, iteration, False
        promised = sweep_back(parameters, points, steps, fraction, limit, damping, policy, scratch)
        if promised <= tolerance * abs(cost):
            return cost, steps, fraction, iteration + 1, damping <= FIRST_DAMPING
        scale = 1.0
        accepted = False
        convex = not math.isnan(promised)
        for _ in range(LINE_SEARCH_TRIALS if convex else 0):
            trial_cost, trial_steps, trial_fraction = roll_out(
                parameters, points, policy, steps, scale, limit, trial, scratch
            )
            accepted = cost - trial_cost >= SUFFICIENT_FALL * scale * promised
            if accepted:
                cost = trial_cost
                steps = trial_steps
                fraction = trial_fraction
                for i in range(points.size):
                    points.flat[i] = trial.flat[i]
                break
            scale *= 0.5
        if accepted:
            damping = max(damping / DAMPING_GROWTH, LEAST_DAMPING)
        else:
            damping = max(damping * DAMPING_GROWTH, FIRST_DAMPING)
    return cost, steps, fraction, iterations, False
