"""The optimal-control problem of one hit, as a model for the first-exit solver.

The state is the paddle's position and velocity and a clock, and the control is the force. Until the
contact nothing that the paddle does moves a ball, so the balls need no states: near its landing the
served ball is a function of the clock, which reads zero when it would meet a paddle at height zero.
"""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from eyehand_core.guard.effort import Workspace
from eyehand_core.robot.state import TICK
from paddle_mpc.ilqg import Model, expansion_function, gap_function, state_cost, step_function
from paddle_mpc.ilqg.numba_private import NO_REFERENCE_COUNTS
from paddle_mpc.juggle.bounce import VX, X, Y, Z
from paddle_mpc.juggle.paddle import SLIDING_SPEED_M_S, direction
from paddle_mpc.juggle.settings import JugglingProfile, Weights

# In a point, these follow the paddle's position and velocity.
CLOCK = 6
FORCE = 7

# The parameters. First come vectors: the ball's position and velocity when the clock reads zero,
# the paddle's velocity for the hit, and the coefficients of `paddle`'s model of each axis.
LANDING, BALL_VELOCITY, STROKE, GAIN, BIAS, FRICTION = range(0, 18, 3)
# How the hit's vertical velocity changes with the clock, and where the walls begin.
STROKE_RATE, SAFE_RADIUS, SAFE_HEIGHT, SAFE_OFFSET = range(18, 22)
# The `Weights`.
CENTRE, FOLLOW, EFFORT, VELOCITY, OFFSET, HEIGHT, WALL, PLACE_WEIGHT = range(22, 30)
# The x and y at which the paddle should make the hit, and then how many parameters there are.
PLACE = 30
PARAMETERS = 32

# Kept from the workspace's edge, so that the guard need not step in.
WORKSPACE_MARGIN_M = 0.035
# A hit beyond this share of the paddle's radius meets a wall.
SAFE_SHARE_OF_PADDLE = 0.7


def fixed_parameters(rig: JugglingProfile, workspace: Workspace, weights: Weights) -> Array:
    """Return the parameters, with those that do not change in play filled in."""
    parameters = np.zeros(PARAMETERS)
    parameters[SAFE_RADIUS] = workspace.radius - WORKSPACE_MARGIN_M
    parameters[SAFE_HEIGHT] = 0.5 * workspace.height - WORKSPACE_MARGIN_M
    parameters[SAFE_OFFSET] = SAFE_SHARE_OF_PADDLE * rig.paddle_radius
    parameters[CENTRE] = weights.centre
    parameters[FOLLOW] = weights.follow
    parameters[EFFORT] = weights.force
    parameters[VELOCITY] = weights.velocity
    parameters[OFFSET] = weights.offset
    parameters[HEIGHT] = weights.height
    parameters[WALL] = weights.wall
    return parameters


@njit(cache=True, **NO_REFERENCE_COUNTS)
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


@njit(cache=True, **NO_REFERENCE_COUNTS)
def _ring(
    weight: float,
    radius: float,
    x: float,
    y: float,
    rates: tuple[float, float],
    gradient: Array,
    hessian: Array,
) -> float:
    """Do as `_square` for how far (x, y) is past a radius. It moves at `rates` with the clock."""
    distance = math.sqrt(x * x + y * y)
    if distance <= radius:
        return 0.0
    if len(gradient):
        x_rate, y_rate = rates
        slopes = (x / distance, y / distance, (x * x_rate + y * y_rate) / distance)
        entries = (X, Y, CLOCK)
        for i in range(3):
            gradient[entries[i]] += weight * (distance - radius) * slopes[i]
            for j in range(3):
                hessian[entries[i], entries[j]] += weight * slopes[i] * slopes[j]
    return 0.5 * weight * (distance - radius) * (distance - radius)


@njit(cache=True, **NO_REFERENCE_COUNTS)
def _offset(state: Array, parameters: Array, axis: int) -> float:
    """Return the paddle's position less the ball's, along one axis."""
    ball_travel = state[CLOCK] * parameters[BALL_VELOCITY + axis]
    return state[axis] - parameters[LANDING + axis] - ball_travel


@njit(cache=True, **NO_REFERENCE_COUNTS)
def _running(point: Array, parameters: Array, gradient: Array, hessian: Array) -> float:
    """Stay near the centre and inside the workspace, follow the ball, spend little force."""
    wall = parameters[WALL]
    cost = _ring(wall, parameters[SAFE_RADIUS], point[X], point[Y], (0.0, 0.0), gradient, hessian)
    for axis in range(3):
        cost += _square(parameters[CENTRE], point[axis], axis, 0.0, gradient, hessian)
        force = FORCE + axis
        cost += _square(parameters[EFFORT], point[force], force, 0.0, gradient, hessian)
        if axis != Z:
            offset = _offset(point, parameters, axis)
            rate = -parameters[BALL_VELOCITY + axis]
            cost += _square(parameters[FOLLOW], offset, axis, rate, gradient, hessian)
        elif abs(point[axis]) > parameters[SAFE_HEIGHT]:
            excess = point[axis] - math.copysign(parameters[SAFE_HEIGHT], point[axis])
            cost += _square(wall, excess, axis, 0.0, gradient, hessian)
    return cost


@step_function
def _step(point: Array, parameters: Array, next_state: Array) -> float:
    for axis in range(3):
        velocity = point[VX + axis]
        pushed = parameters[GAIN + axis] * point[FORCE + axis] + parameters[BIAS + axis]
        gained = TICK * (pushed - parameters[FRICTION + axis] * direction(velocity))
        next_state[axis] = point[axis] + TICK * (velocity + 0.5 * gained)
        next_state[VX + axis] = velocity + gained
    next_state[CLOCK] = point[CLOCK] + TICK
    no_gradient = point[:0]
    return _running(point, parameters, no_gradient, no_gradient.reshape((0, 0)))


@expansion_function
def _expand(
    point: Array, parameters: Array, jacobian: Array, gradient: Array, hessian: Array
) -> float:
    for axis in range(3):
        smoothed = math.sqrt(
            point[VX + axis] * point[VX + axis] + SLIDING_SPEED_M_S * SLIDING_SPEED_M_S
        )
        direction_slope = SLIDING_SPEED_M_S * SLIDING_SPEED_M_S / (smoothed * smoothed * smoothed)
        lost = TICK * parameters[FRICTION + axis] * direction_slope
        jacobian[axis, axis] = 1.0
        jacobian[axis, VX + axis] = TICK * (1.0 - 0.5 * lost)
        jacobian[axis, FORCE + axis] = 0.5 * TICK * TICK * parameters[GAIN + axis]
        jacobian[VX + axis, VX + axis] = 1.0 - lost
        jacobian[VX + axis, FORCE + axis] = TICK * parameters[GAIN + axis]
    jacobian[CLOCK, CLOCK] = 1.0
    return _running(point, parameters, gradient, hessian)


@gap_function
def _gap(state: Array, parameters: Array, gradient: Array) -> float:
    """Return the ball's height above the paddle."""
    gradient[Z] = -1.0
    gradient[CLOCK] = parameters[BALL_VELOCITY + Z]
    return state[CLOCK] * parameters[BALL_VELOCITY + Z] - state[Z]


@state_cost
def _final(state: Array, parameters: Array, gradient: Array, hessian: Array) -> float:
    """Meet the ball with the right velocity, at the planned place and the usual height."""
    x = _offset(state, parameters, np.intp(X))
    y = _offset(state, parameters, np.intp(Y))
    rates = (-parameters[BALL_VELOCITY + X], -parameters[BALL_VELOCITY + Y])
    cost = _ring(parameters[WALL], parameters[SAFE_OFFSET], x, y, rates, gradient, hessian)
    for axis in range(3):
        rate = -parameters[STROKE_RATE] if axis == Z else 0.0
        error = state[VX + axis] - parameters[STROKE + axis] + rate * state[CLOCK]
        cost += _square(parameters[VELOCITY], error, VX + axis, rate, gradient, hessian)
        if axis != Z:
            cost += _square(parameters[OFFSET], (x, y)[axis], axis, rates[axis], gradient, hessian)
            astray = state[axis] - parameters[PLACE + axis]
            cost += _square(parameters[PLACE_WEIGHT], astray, axis, 0.0, gradient, hessian)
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
