"""The quadratic programs for an arm's posture and speeds, in the form that DAQP takes.

Each is `(H, g, A, upper, lower)`: minimise `x' H x / 2 + g' x`, with bounds first on x itself and
then on `A x`. They are small, and a replan may set up ten of them, so they are compiled.

A tool has five *task coordinates*: along its own x, y and z, and about its x and y.
"""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.compiled import njit

# A posture keeps this far beyond the clearance's margin, for the backswing and follow-through.
BODY_ROOM_M = 0.025
# A joint's speed at the hit must not carry it to a limit within this time,
COASTING_TIME_S = 0.16
# nor have come from one within this.
BACKSWING_TIME_S = 0.18
# The weight on each squared radian outside the roomy range.
CROWDING_WEIGHT = 1.0
# The linearisation is trusted this far.
LARGEST_STEP_RAD = 0.45
# Only smaller gaps than this are constraints.
NEAR_M = 0.08
# Their slopes come from moving each joint by this much.
PROBE_RAD = 1e-4
# A sphere is asked to retreat no further than a step this large of every joint would take it.
RETREAT_STEP_RAD = 0.1
UNBOUNDED = 1e9
# A tool is on its goal within these: m in its own plane, m along its normal, and rad.
TOLERANCES = 4e-3, 1.5e-3, 4e-3
ALONG_X, ALONG_Y, ALONG_Z, ABOUT_X, ABOUT_Y, TASKS = range(6)
# The weight of each task coordinate's error. A flat tool that cannot do all that is asked gives
# way in its own plane, where it matters least.
POSE_WEIGHTS = (1e2, 1e2, 1e3, 3e2, 3e2)
# The weight of an error in the tool's velocity.
SPEED_WEIGHT = 1e2
# The rows of a posture's `ranges`. Outside the roomy range, it costs the more the further it is.
HOME, LOWEST, HIGHEST, ROOMY_FROM, ROOMY_TO = range(5)


@njit(cache=True)
def tool_error(pose: Array, point: Array, normal: Array) -> tuple[Array, float]:
    """Return the tool's way to `point` and `normal`: in task coordinates, and in tolerances."""
    error = np.zeros(TASKS)
    alignment = 0.0
    for axis in range(3):
        for own in range(3):
            error[own] += (point[axis] - pose[axis, 3]) * pose[axis, own]
        error[ABOUT_X] -= normal[axis] * pose[axis, 1]
        error[ABOUT_Y] += normal[axis] * pose[axis, 0]
        alignment += normal[axis] * pose[axis, 2]
    in_plane, along_normal, in_angle = TOLERANCES
    tolerances_off = max(
        math.hypot(error[ALONG_X], error[ALONG_Y]) / in_plane,
        abs(error[ALONG_Z]) / along_normal,
        math.hypot(error[ABOUT_X], error[ABOUT_Y]) / in_angle,
    )
    return error, tolerances_off if alignment > 0 else math.inf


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
    upper = np.full(joints + len(slopes), UNBOUNDED)
    lower = np.empty(joints + len(slopes))
    for i in range(joints):
        for j in range(joints):
            hessian[i, j] += 2 * metric[i, j]
            gradient[i] += metric[i, j] * (posture[j] - ranges[HOME, j])
        crowding = posture[i] - min(max(posture[i], ranges[ROOMY_FROM, i]), ranges[ROOMY_TO, i])
        hessian[i, i] += CROWDING_WEIGHT * (crowding != 0)
        gradient[i] += CROWDING_WEIGHT * crowding
        upper[i] = min(ranges[HIGHEST, i] - posture[i], LARGEST_STEP_RAD)
        lower[i] = max(ranges[LOWEST, i] - posture[i], -LARGEST_STEP_RAD)
    near = 0
    for sphere in range(gaps.shape[1]):
        if gaps[0, sphere] < NEAR_M:
            mobility = 0.0
            for i in range(joints):
                slopes[near, i] = (gaps[1 + i, sphere] - gaps[0, sphere]) / PROBE_RAD
                mobility += abs(slopes[near, i])
            lower[joints + near] = min(BODY_ROOM_M - gaps[0, sphere], RETREAT_STEP_RAD * mobility)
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
    """Return the program for the joints' speeds.

    `top` is each joint's speed limit, and `above` and `below` its distances from its limits.
    """
    joints = len(top)
    weights = (SPEED_WEIGHT, SPEED_WEIGHT, SPEED_WEIGHT, steadiness, steadiness)
    wanted = np.zeros(TASKS)
    for axis in range(3):
        for own in range(3):
            wanted[own] += velocity[axis] * pose[axis, own]
    hessian, gradient = _tracking(pose, jacobian, wanted, weights)
    upper = np.empty(joints)
    lower = np.empty(joints)
    for i in range(joints):
        for j in range(joints):
            hessian[i, j] += metric[i, j]
        upper[i] = min(top[i], above[i] / COASTING_TIME_S, below[i] / BACKSWING_TIME_S)
        lower[i] = -min(top[i], below[i] / COASTING_TIME_S, above[i] / BACKSWING_TIME_S)
    return hessian, gradient, np.empty((0, joints)), upper, lower


@njit(cache=True)
def _tracking(
    pose: Array, jacobian: Array, wanted: Array, weights: tuple[float, ...]
) -> tuple[Array, Array]:
    """Return the Hessian and the gradient of the cost of missing a move in task coordinates."""
    joints = jacobian.shape[1]
    rows = np.zeros((TASKS, joints))
    for row in range(TASKS):
        first = 0 if row < ABOUT_X else 3  # Of the Jacobian's linear or angular rows.
        own_axis = row - first
        for i in range(joints):
            for axis in range(3):
                rows[row, i] += pose[axis, own_axis] * jacobian[first + axis, i]
    hessian = np.zeros((joints, joints))
    gradient = np.zeros(joints)
    for row in range(TASKS):
        weight = weights[row] ** 2
        for i in range(joints):
            gradient[i] -= weight * wanted[row] * rows[row, i]
            for j in range(joints):
                hessian[i, j] += weight * rows[row, i] * rows[row, j]
    return hessian, gradient
