"""The solver against exact solutions and finite differences.

Every model here has the juggling problem's sizes, so that the solver is compiled only once.
"""

import dataclasses

import numpy as np
import pytest
from scipy.optimize import minimize

from eyehand_core.guard.effort import Workspace
from paddle_mpc.ilqg import Solver, examples
from paddle_mpc.juggle import costs
from paddle_mpc.juggle.settings import JugglingProfile, Weights


def random_linear(seed):
    random = np.random.default_rng(seed)
    transition = np.eye(7) + 0.1 * random.normal(size=(7, 7))
    return transition, 0.3 * random.normal(size=(7, 3)), random.uniform(0.5, 2.0, 10), random


def hit_problem(seed, wait=0.123):
    random = np.random.default_rng(seed)
    workspace = Workspace(radius=0.16, height=0.2, force=12.0, mass=1.0)
    parameters = costs.fixed_parameters(JugglingProfile(paddle_radius=0.075), workspace, Weights())
    parameters[: costs.GAIN] = [0.04, -0.02, 0.02, 0.2, 0.1, -3.0, 0.2, -0.1, 0.45]
    parameters[costs.GAIN : costs.STROKE_RATE] = np.repeat([1.03, 0.1, 0.3], 3)
    parameters[costs.STROKE_RATE] = -4.4
    parameters[costs.PLACE_WEIGHT :] = [20.0, 0.02, -0.01]
    return np.append(random.normal(0.0, [0.015] * 3 + [0.1] * 3), -wait), parameters


def slope(function, at, step=1e-6):
    return np.array(
        [
            (function(at + nudge) - function(at - nudge)) / (2 * step)
            for nudge in step * np.eye(len(at))
        ]
    )


def cost_of(controls, model, start, parameters):
    solver = Solver(model, len(controls) // 3)
    solver.guess[:] = controls.reshape(-1, 3)
    return solver.solve(start, parameters, 0).cost


@pytest.mark.parametrize("seed", range(3))
def test_one_iteration_gives_the_exact_lqr_solution(seed):
    transition, actuation, weights, random = random_linear(seed)
    value, gains = np.diag(weights[:7]), []
    for _ in range(25):
        curvature = np.diag(weights[7:]) + actuation.T @ value @ actuation
        gains.insert(0, -np.linalg.solve(curvature, actuation.T @ value @ transition))
        value = np.diag(weights[:7]) + transition.T @ value @ (transition + actuation @ gains[0])
    model, parameters = examples.linear(transition, actuation, weights)
    solver, start = Solver(model, 25), random.normal(size=7)

    solution = solver.solve(start, parameters, 1)

    assert solution.cost == pytest.approx(0.5 * start @ value @ start, rel=1e-9)
    np.testing.assert_allclose(solver.gains, gains, atol=1e-8)
    np.testing.assert_allclose(solution.controls[0], gains[0] @ start, atol=1e-8)
    assert (solution.duration, solution.exited) == (25, False)


def test_limited_controls_match_a_general_optimiser():
    transition, actuation, weights, random = random_linear(5)
    model, parameters = examples.linear(transition, actuation, weights)
    start, limit = random.normal(size=7), 0.8
    inside = {"type": "ineq", "fun": lambda u: limit**2 - (u.reshape(-1, 3) ** 2).sum(axis=1)}
    expected = minimize(
        cost_of, np.zeros(18), (model, start, parameters), constraints=inside, tol=1e-11
    )

    solution = Solver(model, 6, limit, tolerance=1e-13).solve(start, parameters, 50)

    sizes = np.linalg.norm(solution.controls, axis=1)
    assert sizes.max() == pytest.approx(limit, abs=1e-12)
    assert sizes.min() < 0.99 * limit
    assert solution.cost == pytest.approx(expected.fun, rel=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_the_first_exit_solution_is_stationary_by_finite_differences(seed):
    start, parameters = hit_problem(seed)
    solver = Solver(costs.HIT, 20, tolerance=1e-14)
    solution = solver.solve(start, parameters, 200)
    controls = solver.guess.ravel()

    assert solution.exited
    assert solution.duration % 1.0 > 0.0
    by_controls = slope(lambda u: cost_of(u, costs.HIT, start, parameters), controls)
    np.testing.assert_allclose(by_controls, 0.0, atol=1e-6)
    # At the optimum this is the value's gradient. Height and clock act by moving the contact.
    by_start = slope(lambda x: cost_of(controls, costs.HIT, x, parameters), start)
    np.testing.assert_allclose(solver.start_gradient, by_start, atol=1e-4)


def test_the_rollout_stops_where_the_gap_closes():
    start, parameters = hit_problem(0)
    start[:6] = 0.0, 0.0, 0.03, 0.0, 0.0, 0.0
    parameters[costs.BIAS : costs.FRICTION] = 0.0
    solution = Solver(costs.HIT, 40).solve(start, parameters, 0)
    assert solution.duration * 0.01 == pytest.approx(0.123 - 0.03 / 3.0)
    assert len(solution.controls) == 12


def test_the_cost_is_continuous_as_the_exit_passes_into_the_next_step():
    start, parameters = hit_problem(0)
    start[2] = start[5] = parameters[costs.BIAS + 2] = 0.0
    early, late = (
        Solver(costs.HIT, 20).solve(np.append(start[:6], -wait), parameters, 0)
        for wait in (0.1 - 1e-9, 0.1 + 1e-9)
    )
    assert (len(early.controls), len(late.controls)) == (10, 11)
    assert early.cost == pytest.approx(late.cost, abs=1e-6)


def test_the_budget_is_kept_and_no_iteration_raises_the_cost():
    start, parameters = hit_problem(1, wait=0.07)
    solutions = [Solver(costs.HIT, 20, 6.0).solve(start, parameters, n) for n in range(6)]
    assert [solution.iterations for solution in solutions[:3]] == [0, 1, 2]
    assert np.all(np.diff([solution.cost for solution in solutions]) <= 0.0)
    assert solutions[-1].cost < 0.5 * solutions[0].cost


def test_a_warm_start_is_already_converged_one_step_later():
    start, parameters = hit_problem(2, wait=0.3)
    solver = Solver(costs.HIT, 40, 12.0, tolerance=1e-6)
    cold = solver.solve(start, parameters, 50)
    following = cold.states[1].copy()
    solver.shift()
    warm = solver.solve(following, parameters, 50)
    assert cold.iterations > 1
    assert (warm.iterations, warm.converged) == (1, True)


def test_regularisation_carries_on_where_the_hessian_is_indefinite():
    transition, actuation, weights, random = random_linear(3)
    weights[7:] = -5.0
    model, parameters = examples.linear(transition, actuation, weights)
    start = random.normal(size=7)
    before, after = (Solver(model, 5, 1.0).solve(start, parameters, n).cost for n in (0, 20))
    assert after < before - 1.0


def test_a_start_past_the_exit_pays_only_the_final_cost():
    start, parameters = hit_problem(0, wait=-0.05)
    solution = Solver(costs.HIT, 20).solve(start, parameters, 5)
    assert (solution.duration, len(solution.controls), solution.exited) == (0, 0, True)
    assert np.isfinite(solution.cost)


def test_divergence_shows_as_a_cost_that_is_not_finite():
    start, parameters = hit_problem(0)
    parameters[costs.GAIN] = np.nan
    solution = Solver(costs.HIT, 20).solve(start, parameters, 5)
    assert not np.isfinite(solution.cost)
    assert not solution.converged


def test_wrong_sizes_are_refused_before_compiled_code_reads_them():
    with pytest.raises(ValueError, match="horizon"):
        Solver(costs.HIT, 0)
    with pytest.raises(ValueError, match=f"{costs.PARAMETERS} parameters"):
        Solver(costs.HIT, 5).solve(np.zeros(7), np.zeros(3), 1)
    with pytest.raises(TypeError, match="step_function"):
        dataclasses.replace(costs.HIT, step=costs.HIT.final)


def test_the_unicycle_parks():
    model, parameters = examples.unicycle(0.1, np.array([100.0, 100.0, 100.0, 1.0, 1.0]))
    solution = Solver(model, 60).solve(np.array([-1.0, -1.0, 1.0]), parameters, 100)
    assert solution.converged
    assert solution.cost == pytest.approx(249.954291, abs=1e-5)  # Crocoddyl's optimum.
