"""The quadratic programs for an arm's posture and speeds, in the form that DAQP takes.

They are small, and a replan may set up ten of them, so they are compiled.
"""

import math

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
# A tool is on its goal within these: m in its own plane, m along its normal, and rad.
TOLERANCES = 4e-3, 1.5e-3, 4e-3
# The weights of errors along the tool's own x, y and z (m), and about its x and y (rad). A flat
# tool that cannot do all that is asked gives way in its own plane, where it matters least.
POSE_WEIGHTS, SPEED_WEIGHT = (1e2, 1e2, 1e3, 3e2, 3e2), 1e2
# The rows of a posture's `ranges`. Outside the roomy range, it costs the more the further it is.
HOME, LOWEST, HIGHEST, ROOMY_FROM, ROOMY_TO = range(5)


@njit(cache=True)
def tool_error(pose: Array, point: Array, normal: Array) -> tuple[Array, float]:
    """Return the tool's way to `point` and `normal`: in its own frame, and in tolerances."""
    error, along = np.zeros(5), 0.0
    for axis in range(3):
        for own in range(3):
            error[own] += (point[axis] - pose[axis, 3]) * pose[axis, own]
        error[3] -= normal[axis] * pose[axis, 1]
        error[4] += normal[axis] * pose[axis, 0]
        along += normal[axis] * pose[axis, 2]
    aside, askew = math.hypot(error[0], error[1]), math.hypot(error[3], error[4])
    off = max(aside / TOLERANCES[0], abs(error[2]) / TOLERANCES[1], askew / TOLERANCES[2])
    return error, off if along > 0 else math.inf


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
    hessian, gradient = _tracking(pose, jacobian, error, POSE_WEIGHTS)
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
    wanted, weights = (
        np.zeros(5),
        (SPEED_WEIGHT, SPEED_WEIGHT, SPEED_WEIGHT, steadiness, steadiness),
    )
    for axis in range(3):
        for own in range(3):
            wanted[own] += velocity[axis] * pose[axis, own]
    hessian, gradient = _tracking(pose, jacobian, wanted, weights)
    upper, lower = np.empty(joints), np.empty(joints)
    for i in range(joints):
        for j in range(joints):
            hessian[i, j] += metric[i, j]
        upper[i] = min(top[i], above[i] / COASTING_TIME, below[i] / BACKSWING_TIME)
        lower[i] = -min(top[i], below[i] / COASTING_TIME, above[i] / BACKSWING_TIME)
    return hessian, gradient, np.empty((0, joints)), upper, lower


@njit(cache=True)
def _tracking(
    pose: Array, jacobian: Array, wanted: Array, weights: tuple[float, ...]
) -> tuple[Array, Array]:
    """Return the cost of missing a move along the tool's own axes, and about its x and y."""
    joints = jacobian.shape[1]
    rows = np.zeros((5, joints))
    for row in range(5):
        part, own = divmod(row, 3)
        for i in range(joints):
            for axis in range(3):
                rows[row, i] += pose[axis, own] * jacobian[3 * part + axis, i]
    hessian, gradient = np.zeros((joints, joints)), np.zeros(joints)
    for row in range(5):
        weight = weights[row] ** 2
        for i in range(joints):
            gradient[i] -= weight * wanted[row] * rows[row, i]
            for j in range(joints):
                hessian[i, j] += weight * rows[row, i] * rows[row, j]
    return hessian, gradient
