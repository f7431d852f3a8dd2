"""The optimal-control problem of one hit, as a model for the first-exit solver.

The state is the paddle's position and velocity and a clock, and the control is the force. Until the
contact nothing that the paddle does moves a ball, so the balls need no states: near its landing the
served ball is a function of the clock, which reads zero when it would meet a paddle at height zero.
"""

import math

import numpy as np
from numba import njit

from eyehand_core.arrays import Array
from eyehand_core.guard.effort import Workspace
from eyehand_core.robot.state import TICK
from paddle_mpc.ilqg import Model, expansion_function, gap_function, state_cost, step_function
from paddle_mpc.juggle.paddle import SLIDING_SPEED, direction
from paddle_mpc.juggle.settings import JugglingProfile, Weights

CLOCK, FORCE = 6, 7

# The parameters. The first six have three entries each.
LANDING, BALL_VELOCITY, STROKE, GAIN, BIAS, FRICTION = range(0, 18, 3)
STROKE_RATE, SAFE_RADIUS, SAFE_HEIGHT, SAFE_OFFSET = range(18, 22)
CENTRE, FOLLOW, EFFORT, VELOCITY, OFFSET, HEIGHT, WALL, PARAMETERS = range(22, 30)

WORKSPACE_MARGIN = 0.035
"""Kept from the workspace's edge, in metres, so that the guard need not step in."""
SAFE_SHARE_OF_PADDLE = 0.7


def fixed_parameters(rig: JugglingProfile, workspace: Workspace, weights: Weights) -> Array:
    """Return the parameters, with those that do not change in play filled in."""
    parameters = np.zeros(PARAMETERS)
    parameters[SAFE_RADIUS] = workspace.radius - WORKSPACE_MARGIN
    parameters[SAFE_HEIGHT] = 0.5 * workspace.height - WORKSPACE_MARGIN
    parameters[SAFE_OFFSET] = SAFE_SHARE_OF_PADDLE * rig.paddle_radius
    parameters[CENTRE:] = (
        weights.centre,
        weights.follow,
        weights.force,
        weights.velocity,
        weights.offset,
        weights.height,
        weights.wall,
    )
    return parameters


@njit(cache=True, _nrt=False)
def _square(
    weight: float, error: float, index: int, rate: float, gradient: Array, hessian: Array
) -> float:
    """Half a weighted square of an error that grows with one entry, and at `rate` with the clock.

    Its derivatives are added unless `gradient` is empty.
    """
    if len(gradient):
        gradient[index] += weight * error
        gradient[CLOCK] += weight * error * rate
        hessian[index, index] += weight
        hessian[index, CLOCK] += weight * rate
        hessian[CLOCK, index] += weight * rate
        hessian[CLOCK, CLOCK] += weight * rate * rate
    return 0.5 * weight * error * error


@njit(cache=True, _nrt=False)
def _ring(
    weight: float,
    radius: float,
    x: float,
    y: float,
    rates: tuple[float, float],
    gradient: Array,
    hessian: Array,
) -> float:
    """The same for how far (x, y), which moves with the paddle and the clock, is past a radius."""
    distance = math.sqrt(x * x + y * y)
    if distance <= radius:
        return 0.0
    if len(gradient):
        slopes = (x / distance, y / distance, (x * rates[0] + y * rates[1]) / distance)
        entries = (0, 1, CLOCK)
        for i in range(3):
            gradient[entries[i]] += weight * (distance - radius) * slopes[i]
            for j in range(3):
                hessian[entries[i], entries[j]] += weight * slopes[i] * slopes[j]
    return 0.5 * weight * (distance - radius) * (distance - radius)


@njit(cache=True, _nrt=False)
def _offset(state: Array, parameters: Array, axis: int) -> float:
    """From the ball to the paddle."""
    return (
        state[axis] - parameters[LANDING + axis] - state[CLOCK] * parameters[BALL_VELOCITY + axis]
    )


@njit(cache=True, _nrt=False)
def _running(point: Array, parameters: Array, gradient: Array, hessian: Array) -> float:
    """Stay near the centre and inside the workspace, follow the ball, spend little force."""
    wall = parameters[WALL]
    cost = _ring(wall, parameters[SAFE_RADIUS], point[0], point[1], (0.0, 0.0), gradient, hessian)
    for axis in range(3):
        cost += _square(parameters[CENTRE], point[axis], axis, 0.0, gradient, hessian)
        force = FORCE + axis
        cost += _square(parameters[EFFORT], point[force], force, 0.0, gradient, hessian)
        if axis < 2:
            offset, rate = _offset(point, parameters, axis), -parameters[BALL_VELOCITY + axis]
            cost += _square(parameters[FOLLOW], offset, axis, rate, gradient, hessian)
        elif abs(point[axis]) > parameters[SAFE_HEIGHT]:
            excess = point[axis] - math.copysign(parameters[SAFE_HEIGHT], point[axis])
            cost += _square(wall, excess, axis, 0.0, gradient, hessian)
    return cost


@step_function
def _step(point: Array, parameters: Array, next_state: Array) -> float:
    for axis in range(3):
        velocity = point[3 + axis]
        pushed = parameters[GAIN + axis] * point[FORCE + axis] + parameters[BIAS + axis]
        gained = TICK * (pushed - parameters[FRICTION + axis] * direction(velocity))
        next_state[axis] = point[axis] + TICK * (velocity + 0.5 * gained)
        next_state[3 + axis] = velocity + gained
    next_state[CLOCK] = point[CLOCK] + TICK
    return _running(point, parameters, point[:0], point[:0].reshape((0, 0)))


@expansion_function
def _expand(
    point: Array, parameters: Array, jacobian: Array, gradient: Array, hessian: Array
) -> float:
    for axis in range(3):
        smoothed = math.sqrt(point[3 + axis] * point[3 + axis] + SLIDING_SPEED * SLIDING_SPEED)
        turning = SLIDING_SPEED * SLIDING_SPEED / (smoothed * smoothed * smoothed)
        lost = TICK * parameters[FRICTION + axis] * turning
        jacobian[axis, axis] = 1.0
        jacobian[axis, 3 + axis] = TICK * (1.0 - 0.5 * lost)
        jacobian[axis, FORCE + axis] = 0.5 * TICK * TICK * parameters[GAIN + axis]
        jacobian[3 + axis, 3 + axis] = 1.0 - lost
        jacobian[3 + axis, FORCE + axis] = TICK * parameters[GAIN + axis]
    jacobian[CLOCK, CLOCK] = 1.0
    return _running(point, parameters, gradient, hessian)


@gap_function
def _gap(state: Array, parameters: Array, gradient: Array) -> float:
    gradient[2], gradient[CLOCK] = -1.0, parameters[BALL_VELOCITY + 2]
    return state[CLOCK] * parameters[BALL_VELOCITY + 2] - state[2]


@state_cost
def _final(state: Array, parameters: Array, gradient: Array, hessian: Array) -> float:
    """Meet the ball with the right velocity, near the paddle's centre and the usual height."""
    x, y = _offset(state, parameters, np.intp(0)), _offset(state, parameters, np.intp(1))
    rates = (-parameters[BALL_VELOCITY], -parameters[BALL_VELOCITY + 1])
    cost = _ring(parameters[WALL], parameters[SAFE_OFFSET], x, y, rates, gradient, hessian)
    for axis in range(3):
        rate = -parameters[STROKE_RATE] if axis == 2 else 0.0
        error = state[3 + axis] - parameters[STROKE + axis] + rate * state[CLOCK]
        cost += _square(parameters[VELOCITY], error, 3 + axis, rate, gradient, hessian)
        if axis < 2:
            cost += _square(parameters[OFFSET], (x, y)[axis], axis, rates[axis], gradient, hessian)
        else:
            cost += _square(parameters[HEIGHT], state[axis], axis, 0.0, gradient, hessian)
    return cost


HIT = Model(
    state_size=7,
    control_size=3,
    parameter_size=PARAMETERS,
    step=_step,
    expand=_expand,
    gap=_gap,
    final=_final,
)
