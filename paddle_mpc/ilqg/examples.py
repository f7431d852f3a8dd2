"""Two fixed-horizon models: patterns for your own, and the problems that the benchmark solves."""

import math

import numpy as np

from eyehand_core.arrays import Array
from paddle_mpc.ilqg.model import Model, expansion_function, gap_function, state_cost, step_function

# The entries of the unicycle's point. Its parameters are a weight for each, and then the period.
_X, _Y, _HEADING, _SPEED, _TURNING, _PERIOD = range(6)


@gap_function
def never(_state: Array, _parameters: Array, _gradient: Array) -> float:
    """No exit: the rollout runs to the horizon."""
    return 1.0


@step_function
def _linear_step(point: Array, parameters: Array, next_state: Array) -> float:
    """The parameters are a weight for each entry of the point, and then the rows of `[A B]`."""
    width = len(point)
    cost = 0.0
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
    width = len(point)
    cost = 0.0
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
    model = Model(
        size, controls, len(parameters), _linear_step, _linear_expand, never, _weighted_squares
    )
    return model, parameters


@step_function
def _unicycle_step(point: Array, parameters: Array, next_state: Array) -> float:
    period = parameters[_PERIOD]
    next_state[_X] = point[_X] + period * point[_SPEED] * math.cos(point[_HEADING])
    next_state[_Y] = point[_Y] + period * point[_SPEED] * math.sin(point[_HEADING])
    next_state[_HEADING] = point[_HEADING] + period * point[_TURNING]
    cost = 0.0
    for j in range(len(point)):
        cost += 0.5 * parameters[j] * point[j] ** 2
    return cost


@expansion_function
def _unicycle_expand(
    point: Array, parameters: Array, jacobian: Array, gradient: Array, hessian: Array
) -> float:
    period = parameters[_PERIOD]
    for i in (_X, _Y, _HEADING):
        jacobian[i, i] = 1.0
    jacobian[_X, _SPEED] = period * math.cos(point[_HEADING])
    jacobian[_Y, _SPEED] = period * math.sin(point[_HEADING])
    jacobian[_X, _HEADING] = -point[_SPEED] * jacobian[_Y, _SPEED]
    jacobian[_Y, _HEADING] = point[_SPEED] * jacobian[_X, _SPEED]
    jacobian[_HEADING, _TURNING] = period
    cost = 0.0
    for j in range(len(point)):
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
