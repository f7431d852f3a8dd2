"""Two fixed-horizon models: patterns for your own, and the problems that the benchmark solves."""

import math

import numpy as np

from eyehand_core.arrays import Array
from paddle_mpc.ilqg.model import Model, expansion_function, gap_function, state_cost, step_function


@gap_function
def never(_state: Array, _parameters: Array, _gradient: Array) -> float:
    """No exit: the rollout runs to the horizon."""
    return 1.0


@step_function
def _linear_step(point: Array, parameters: Array, next_state: Array) -> float:
    width, cost = len(point), 0.0
    for i in range(len(next_state)):
        total = 0.0
        for j in range(width):
            total += parameters[(i + 1) * width + j] * point[j]
        next_state[i] = total
    for j in range(width):
        cost += 0.5 * parameters[j] * point[j] ** 2
    return cost


@expansion_function
def _linear_expand(
    point: Array, parameters: Array, jacobian: Array, gradient: Array, hessian: Array
) -> float:
    width, cost = len(point), 0.0
    for i in range(jacobian.size):
        jacobian.flat[i] = parameters[width + i]
    for j in range(width):
        gradient[j] = parameters[j] * point[j]
        hessian[j, j] = parameters[j]
        cost += 0.5 * gradient[j] * point[j]
    return cost


@state_cost
def _weighted_squares(state: Array, parameters: Array, gradient: Array, hessian: Array) -> float:
    cost = 0.0
    for i in range(len(state)):
        gradient[i] = parameters[i] * state[i]
        hessian[i, i] = parameters[i]
        cost += 0.5 * gradient[i] * state[i]
    return cost


def linear(transition: Array, actuation: Array, weights: Array) -> tuple[Model, Array]:
    """Return the model `x' = A x + B u` and its parameters.

    Each step costs half the weighted squares of the point, and the end half those of the state.
    """
    size, controls = actuation.shape
    parameters = np.concatenate([weights, np.hstack([transition, actuation]).ravel()])
    functions = _linear_step, _linear_expand, never, _weighted_squares
    return Model(size, controls, (size + 1) * (size + controls), *functions), parameters


@step_function
def _unicycle_step(point: Array, parameters: Array, next_state: Array) -> float:
    period, cost = parameters[5], 0.0
    next_state[0] = point[0] + period * point[3] * math.cos(point[2])
    next_state[1] = point[1] + period * point[3] * math.sin(point[2])
    next_state[2] = point[2] + period * point[4]
    for j in range(5):
        cost += 0.5 * parameters[j] * point[j] ** 2
    return cost


@expansion_function
def _unicycle_expand(
    point: Array, parameters: Array, jacobian: Array, gradient: Array, hessian: Array
) -> float:
    period, cost = parameters[5], 0.0
    jacobian[0, 0] = jacobian[1, 1] = jacobian[2, 2] = 1.0
    jacobian[0, 3] = period * math.cos(point[2])
    jacobian[1, 3] = period * math.sin(point[2])
    jacobian[0, 2] = -point[3] * jacobian[1, 3]
    jacobian[1, 2] = point[3] * jacobian[0, 3]
    jacobian[2, 4] = period
    for j in range(5):
        gradient[j] = parameters[j] * point[j]
        hessian[j, j] = parameters[j]
        cost += 0.5 * gradient[j] * point[j]
    return cost


def unicycle(period: float, weights: Array) -> tuple[Model, Array]:
    """Return a cart that parks at the origin, with the costs of `linear`, and its parameters.

    The state is (x, y, heading) and the control is (speed, turning rate).
    """
    model = Model(3, 2, 6, _unicycle_step, _unicycle_expand, never, _weighted_squares)
    return model, np.append(weights, period)
