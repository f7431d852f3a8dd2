"""The quadratic programs for an arm's posture and speeds, in the form that DAQP takes.

They are small, and a replan may set up ten of them, so they are compiled.
"""

import numpy as np
from numba import njit

from eyehand_core.arrays import Array

# A posture keeps this far (m) beyond the clearance's margin, for the backswing and follow-through.
BODY_ROOM = 0.025
# A joint's speed at the hit must not carry it to a limit, or have come from one, in these times.
COASTING_TIME, BACKSWING_TIME = 0.16, 0.18
CROWDING_WEIGHT, LARGEST_STEP = 1.0, 0.45
# Only gaps under NEAR (m) are constraints. Their slopes come from moving each joint by PROBE (rad).
NEAR, PROBE = 0.08, 1e-4
POSITION_TOLERANCE, FACING_TOLERANCE = 1.5e-3, 4e-3
# The weights of errors in the tool's position (m), facing (rad) and speed (m/s).
POSITION_WEIGHT, FACING_WEIGHT, SPEED_WEIGHT = 1e3, 3e2, 1e2
# The rows of a posture's `ranges`. Outside the roomy range, it costs the more the further it is.
HOME, LOWEST, HIGHEST, ROOMY_FROM, ROOMY_TO = range(5)


@njit(cache=True)
def tool_error(pose: Array, point: Array, normal: Array) -> tuple[Array, bool]:
    """Return the tool's way to `point` and its turn to `normal`, and whether they are small."""
    error, along = np.zeros(5), 0.0
    for axis in range(3):
        error[axis] = point[axis] - pose[axis, 3]
        error[3] -= normal[axis] * pose[axis, 1]
        error[4] += normal[axis] * pose[axis, 0]
        along += normal[axis] * pose[axis, 2]
    placed = error[0] ** 2 + error[1] ** 2 + error[2] ** 2 < POSITION_TOLERANCE**2
    return error, placed and along > 0 and error[3] ** 2 + error[4] ** 2 < FACING_TOLERANCE**2


@njit(cache=True)
def for_posture(
    posture: Array,
    pose: Array,
    jacobian: Array,
    error: Array,
    gaps: Array,
    metric: Array,
    ranges: Array,
) -> tuple[Array, Array, Array, Array, Array]:
    """Return the program for a step from `posture`. `gaps` are its own, and then its probes'."""
    joints = len(posture)
    hessian, gradient = _tracking(pose, jacobian, error, POSITION_WEIGHT, FACING_WEIGHT)
    slopes = np.empty((gaps.shape[1], joints))
    upper, lower = np.full(joints + len(slopes), 1e9), np.empty(joints + len(slopes))
    for i in range(joints):
        for j in range(joints):
            hessian[i, j] += 2 * metric[i, j]
            gradient[i] += metric[i, j] * (posture[j] - ranges[HOME, j])
        crowding = posture[i] - min(max(posture[i], ranges[ROOMY_FROM, i]), ranges[ROOMY_TO, i])
        hessian[i, i] += CROWDING_WEIGHT * (crowding != 0)
        gradient[i] += CROWDING_WEIGHT * crowding
        upper[i] = min(ranges[HIGHEST, i] - posture[i], LARGEST_STEP)
        lower[i] = max(ranges[LOWEST, i] - posture[i], -LARGEST_STEP)
    near = 0
    for sphere in range(gaps.shape[1]):
        if gaps[0, sphere] < NEAR:
            mobility = 0.0
            for i in range(joints):
                slopes[near, i] = (gaps[1 + i, sphere] - gaps[0, sphere]) / PROBE
                mobility += abs(slopes[near, i])
            # A sphere that the joints can hardly move away is asked for no more than they can give.
            lower[joints + near] = min(BODY_ROOM - gaps[0, sphere], 0.1 * mobility)
            near += 1
    return hessian, gradient, slopes[:near], upper[: joints + near], lower[: joints + near]


@njit(cache=True)
def for_speeds(
    pose: Array,
    jacobian: Array,
    velocity: Array,
    steadiness: float,
    metric: Array,
    top: Array,
    above: Array,
    below: Array,
) -> tuple[Array, Array, Array, Array, Array]:
    """Return the program for the joints' speeds, with so much room `above` and `below` each."""
    joints = len(top)
    wanted = np.array([velocity[0], velocity[1], velocity[2], 0.0, 0.0])
    hessian, gradient = _tracking(pose, jacobian, wanted, SPEED_WEIGHT, steadiness)
    upper, lower = np.empty(joints), np.empty(joints)
    for i in range(joints):
        for j in range(joints):
            hessian[i, j] += metric[i, j]
        upper[i] = min(top[i], above[i] / COASTING_TIME, below[i] / BACKSWING_TIME)
        lower[i] = -min(top[i], below[i] / COASTING_TIME, above[i] / BACKSWING_TIME)
    return hessian, gradient, np.empty((0, joints)), upper, lower


@njit(cache=True)
def _tracking(
    pose: Array, jacobian: Array, wanted: Array, moving: float, turning: float
) -> tuple[Array, Array]:
    """Return the cost of missing the tool's `wanted` move, and turn about its own x and y."""
    joints = jacobian.shape[1]
    rows = np.zeros((5, joints))
    for i in range(joints):
        for axis in range(3):
            rows[axis, i] = jacobian[axis, i]
            rows[3, i] += pose[axis, 0] * jacobian[3 + axis, i]
            rows[4, i] += pose[axis, 1] * jacobian[3 + axis, i]
    hessian, gradient = np.zeros((joints, joints)), np.zeros(joints)
    for row in range(5):
        weight = (moving if row < 3 else turning) ** 2
        for i in range(joints):
            gradient[i] -= weight * wanted[row] * rows[row, i]
            for j in range(joints):
                hessian[i, j] += weight * rows[row, i] * rows[row, j]
    return hessian, gradient
