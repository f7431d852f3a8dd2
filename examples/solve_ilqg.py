"""Push a cart to a wall so that it arrives at 1 m/s, whenever that may be: first-exit iLQG.

The state is (position, velocity) and the control is the acceleration; a point holds all three.
"""

import numpy as np

from eyehand import ilqg

PERIOD = 0.02  # s
WALL = 1.0  # m
ARRIVAL_SPEED = 1.0  # m/s
EFFORT_WEIGHT = 0.01
SPEED_WEIGHT = 100.0


@ilqg.step_function
def step(point, _parameters, next_state):
    """Write the next state, and return the step's cost."""
    position, velocity, push = point
    next_state[0] = position + PERIOD * velocity
    next_state[1] = velocity + PERIOD * push
    return 0.5 * EFFORT_WEIGHT * push**2


@ilqg.expansion_function
def expand(point, _parameters, jacobian, gradient, hessian):
    """Write the derivatives of `step` by the point, and return its cost."""
    push = point[2]
    jacobian[0, 0] = jacobian[1, 1] = 1.0
    jacobian[0, 1] = jacobian[1, 2] = PERIOD
    gradient[2] = EFFORT_WEIGHT * push
    hessian[2, 2] = EFFORT_WEIGHT
    return 0.5 * EFFORT_WEIGHT * push**2


@ilqg.gap_function
def gap(state, _parameters, gradient):
    """Return the distance to the wall, where the problem ends."""
    gradient[0] = -1.0
    return WALL - state[0]


@ilqg.state_cost
def final(state, _parameters, gradient, hessian):
    """Return the cost of arriving at the wrong speed."""
    error = state[1] - ARRIVAL_SPEED
    gradient[1] = SPEED_WEIGHT * error
    hessian[1, 1] = SPEED_WEIGHT
    return 0.5 * SPEED_WEIGHT * error**2


model = ilqg.Model(2, 1, 0, step=step, expand=expand, gap=gap, final=final)
solution = ilqg.Solver(model, horizon=200).solve(np.array([0.0, 0.5]), np.zeros(0), iterations=50)
position, velocity = solution.states[-1]
print(f"at {position:.1f} m after {PERIOD * solution.duration:.2f} s, at {velocity:.2f} m/s")
