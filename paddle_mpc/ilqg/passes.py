"""The forward and backward passes of first-exit iLQG.

The exit falls inside a step. With `g0 > 0 >= g1` the gaps at that step's ends, it lies at the
fraction `f = g0 / (g0 - g1)`; the exit state is interpolated there and the step pays `f` times its
cost. The total cost is then continuous as the contact moves from one step into the next, and the
backward pass differentiates `f` too, which is how the moving contact time enters the gains.
"""

import math

from eyehand_core.arrays import Array
from paddle_mpc.ilqg.algebra import (
    add_pullback,
    clear,
    clear_matrix,
    dot,
    factorise,
    inlined,
    kernel,
    substitute,
)
from paddle_mpc.ilqg.scratch import Scratch, call

# Newton's method on the multiplier of the control's limit: its most iterations, and the share of
# the limit by which the control may still be too long.
LIMIT_ITERATIONS = 8
LIMIT_TOLERANCE = 1e-9


@kernel
def roll_out(
    parameters: Array,
    nominal: Array,
    policy: Array,
    policy_steps: int,
    scale: float,
    limit: float,
    points: Array,
    scratch: Scratch,
) -> tuple[float, int, float]:
    """Simulate from the nominal start until the exit, filling `points`.

    For the first `policy_steps` steps the nominal controls are changed by the policy, whose rows
    are the gains on each state's deviation and then the feed-forward, taken `scale` times.
    Returns the cost, the number of steps begun, and the fraction used of the last.
    """
    size = len(scratch.state)
    controls = len(scratch.control)
    for i in range(size):
        points[0, i] = nominal[0, i]
    cost = 0.0
    steps = 0
    fraction = 1.0
    gap = call(scratch.gap, (points[0, :size], parameters, scratch.state))
    while steps < len(points) - 1 and gap > 0.0:
        for j in range(controls):
            scratch.control[j] = nominal[steps, size + j]
        if steps < policy_steps:
            _follow_policy(
                policy[steps], scale, points[steps], nominal[steps], scratch.control, size
            )
        _shorten(scratch.control, limit)
        for j in range(controls):
            points[steps, size + j] = scratch.control[j]
        following = scratch.other_state
        clear(following)
        running = call(scratch.step, (points[steps], parameters, following))
        for i in range(size):
            points[steps + 1, i] = following[i]
        gap_before = gap
        gap = call(scratch.gap, (following, parameters, scratch.state))
        if gap <= 0.0:
            fraction = gap_before / (gap_before - gap)
        cost += fraction * running
        steps += 1
    for k in range(max(steps, 1), len(points)):  # A later exit carries on with the last control.
        for j in range(size, size + controls):
            points[k, j] = points[k - 1, j]
    return cost + _expand_final(parameters, points, steps, fraction, scratch), steps, fraction


@kernel
def sweep_back(
    parameters: Array,
    points: Array,
    steps: int,
    fraction: float,
    limit: float,
    damping: float,
    policy: Array,
    scratch: Scratch,
) -> float:
    """Fill `policy` from the exit back to the start.

    Returns the fall in cost that the policy promises, or NaN if `damping` was too small to make
    the problem convex. The gradient of the cost to go from the start is left in `scratch`.
    """
    size = len(scratch.state)
    controls = len(scratch.control)
    jacobian = scratch.jacobian
    gradient = scratch.quality_gradient
    hessian = scratch.quality_hessian
    _expand_final(parameters, points, steps, fraction, scratch)
    promised = 0.0
    for k in range(steps - 1, -1, -1):
        clear_matrix(jacobian)
        clear(gradient)
        clear_matrix(hessian)
        running = call(scratch.expand, (points[k], parameters, jacobian, gradient, hessian))
        if fraction < 1.0 and k == steps - 1:
            _cut_at_exit(parameters, points[k, :size], points[k + 1, :size], running, scratch)
        add_pullback(
            jacobian,
            scratch.value_gradient,
            scratch.value_hessian,
            gradient,
            hessian,
            scratch.state,
        )
        promised += _improve(points[k, size:], limit, damping, scratch)
        for i in range(size + 1):
            for j in range(controls):
                policy[k, i, j] = scratch.policy[i, j]
        if math.isnan(promised):
            break
    return promised


@inlined
def _follow_policy(
    rows: Array, scale: float, point: Array, nominal: Array, control: Array, size: int
) -> None:
    for j in range(len(control)):
        control[j] += scale * rows[size, j]
        for i in range(size):
            control[j] += rows[i, j] * (point[i] - nominal[i])


@inlined
def _shorten(control: Array, limit: float) -> None:
    squared = dot(control, control)
    if squared > limit * limit:
        ratio = limit / math.sqrt(squared)
        for j in range(len(control)):
            control[j] *= ratio


@inlined
def _expand_final(
    parameters: Array, points: Array, steps: int, fraction: float, scratch: Scratch
) -> float:
    """Return the final cost at the exit, and leave its derivatives in `scratch` as the value's."""
    last = max(steps - 1, 0)
    for i in range(len(scratch.state)):
        scratch.state[i] = points[last, i] + fraction * (points[steps, i] - points[last, i])
    clear(scratch.value_gradient)
    clear_matrix(scratch.value_hessian)
    return call(
        scratch.final, (scratch.state, parameters, scratch.value_gradient, scratch.value_hessian)
    )


@inlined
def _cut_at_exit(
    parameters: Array, start: Array, end: Array, running: float, scratch: Scratch
) -> None:
    """Turn a whole step's derivatives into those of the part before the exit."""
    size = len(start)
    jacobian = scratch.jacobian
    start_slope = scratch.state
    end_slope = scratch.other_state
    clear(start_slope)
    clear(end_slope)
    before = call(scratch.gap, (start, parameters, start_slope))
    after = call(scratch.gap, (end, parameters, end_slope))
    fraction = before / (before - after)
    for j in range(jacobian.shape[1]):
        fraction_slope = -after * start_slope[j] if j < size else 0.0
        for i in range(size):
            fraction_slope += before * end_slope[i] * jacobian[i, j]
        fraction_slope /= (before - after) ** 2
        for i in range(size):
            jacobian[i, j] = fraction * jacobian[i, j] + (end[i] - start[i]) * fraction_slope
        if j < size:
            jacobian[j, j] += 1.0 - fraction
        gradient = scratch.quality_gradient
        gradient[j] = fraction * gradient[j] + running * fraction_slope
        for i in range(j + 1):
            scratch.quality_hessian[j, i] *= fraction


@inlined
def _improve(control: Array, limit: float, damping: float, scratch: Scratch) -> float:
    """Find one step's policy and the value before it. Returns the promised fall, or NaN."""
    size = len(scratch.state)
    controls = len(scratch.control)
    gradient = scratch.quality_gradient
    hessian = scratch.quality_hessian
    change = scratch.policy[size]
    normal = scratch.control
    solved_normal = scratch.other_control

    multiplier = _best_change(control, limit, damping, scratch)
    promised = 0.5 * multiplier * (dot(normal, normal) - dot(control, control))
    for j in range(controls):
        promised -= 0.5 * change[j] * (gradient[size + j] + multiplier * control[j])
    for i in range(size):
        gain = scratch.policy[i]
        slope = gradient[i]
        for j in range(controls):
            gain[j] = -hessian[size + j, i]
            slope += hessian[size + j, i] * change[j]
        scratch.value_gradient[i] = slope
        substitute(scratch.factor, gain)
        if multiplier > 0.0:  # At the limit, feedback can only turn the control.
            along = dot(normal, gain) / dot(normal, solved_normal)
            for j in range(controls):
                gain[j] -= along * solved_normal[j]
        for other in range(i + 1):
            curvature = hessian[i, other]
            for j in range(controls):
                curvature += gain[j] * hessian[size + j, other]
            scratch.value_hessian[i, other] = curvature
            scratch.value_hessian[other, i] = curvature
    return promised


@inlined
def _best_change(control: Array, limit: float, damping: float, scratch: Scratch) -> float:
    """Minimise the quality inside the limit, by Newton's method on the limit's multiplier.

    Returns the multiplier, or NaN. In `scratch` it leaves the change, the factored Hessian, the
    changed control (the limit's normal), and that control divided by the Hessian.
    """
    size = len(scratch.state)
    controls = len(scratch.control)
    gradient = scratch.quality_gradient
    hessian = scratch.quality_hessian
    change = scratch.policy[size]
    normal = scratch.control
    solved_normal = scratch.other_control
    multiplier = 0.0
    for _ in range(LIMIT_ITERATIONS):
        if not factorise(hessian, damping + multiplier, scratch.factor):
            return math.nan
        for j in range(controls):
            change[j] = -gradient[size + j] - multiplier * control[j]
        substitute(scratch.factor, change)
        for j in range(controls):
            normal[j] = control[j] + change[j]
            solved_normal[j] = normal[j]
        squared = dot(normal, normal)
        if multiplier == 0.0 and squared <= limit * limit:
            break
        substitute(scratch.factor, solved_normal)
        excess = math.sqrt(squared) / limit - 1.0
        if excess < LIMIT_TOLERANCE:
            break
        multiplier += excess * squared / dot(normal, solved_normal)
    return multiplier
