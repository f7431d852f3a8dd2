"""The checks that a motion of the arm must pass to be sent."""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from eyehand_core.guard.trajectory import braking_time
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke.arm import PlayingArm
from paddle_mpc.stroke.flight import BaseState, Placement
from paddle_mpc.stroke.refusal import Refusal, RefusalReason
from paddle_mpc.stroke.settings import SwingSettings

# A segment is checked this often, but at no more than so many instants.
CHECK_PERIOD_S = 0.015
CHECKS_A_SEGMENT = 14
# The step of the difference that gives the jerk.
JERK_STEP_S = 1e-4
# An arm that brakes may use up this share of the margin.
BRAKING_MARGIN_SHARE = 0.5
# Feet that stand on a diagonal give little support across it. The body may then lean by only these
# shares of its bounds, forward and sideways.
STAGGERED_LEAN_SHARES = (0.87, 0.55)
# The rows of a state.
POSITION, VELOCITY, ACCELERATION = range(3)


class MotionChecks:
    """The joints' limits, the clearance and the balance, each to the share that is allowed."""

    def __init__(self, arm: PlayingArm, settings: SwingSettings) -> None:
        self.settings = settings
        self.braking_time = braking_time(arm.chain.limits)
        self._arm = arm

    def refusal(
        self, motion: Spline, root_to_world: Placement, posture: Array | None = None
    ) -> Refusal | None:
        """Return the first bound that a motion breaks, if any.

        Torques and moments are linearised about `posture`, or else about the second knot.
        """
        instants = _instants(motion.times)
        states = motion.sample(instants)
        most_lean = self.most_lean(root_to_world)
        if isinstance(root_to_world, BaseState):
            root_to_world = root_to_world.poses(instants)
        about = motion.knots[1, POSITION] if posture is None else posture
        return (
            self._speed_or_range_refusal(states)
            or self._tool_speed_refusal(states)
            or self._collision_refusal(states, root_to_world)
            or self._effort_or_balance_refusal(states, about)
            or self._lean_refusal(motion, most_lean)
            or self._jerk_refusal(motion, instants)
            or self._braking_refusal(states, root_to_world)
        )

    def most_lean(self, placement: Placement) -> Array:
        """Return the half axes of the ellipse that the lean must keep within."""
        staggered = isinstance(placement, BaseState) and placement.staggered
        return np.multiply(self.settings.lean, STAGGERED_LEAN_SHARES if staggered else 1.0)

    def _tool_speed_refusal(self, states: Array) -> Refusal | None:
        limit = self._arm.extra.tool_speed
        speed = self._arm.tool_speeds(states)[0].max() if math.isfinite(limit) else 0.0
        if speed > limit:
            detail = f"the paddle would reach {speed:.2f} m/s, and tool_speed is {limit:g} m/s"
            return Refusal(RefusalReason.SPEED_LIMIT, detail)
        return None

    def _lean_refusal(self, motion: Spline, bounds: Array) -> Refusal | None:
        """Refuse a motion that leans past the bound. One that starts there may come back."""
        leans = self._arm.leans(motion.knots[:, POSITION])
        forward, left = bounds.tolist()
        shares = [math.hypot(lean.real / forward, lean.imag / left) for lean in leans]
        if max(shares) > max(shares[0], 1.0):
            lean = leans[shares.index(max(shares))]
            detail = (
                f"the centre of mass would move {lean.real:.3f} m forward and {lean.imag:.3f} m "
                f"left, which is {max(shares):.0%} of what swing.lean allows"
            )
            return Refusal(RefusalReason.BALANCE_LIMIT, detail)
        return None

    def _jerk_refusal(self, motion: Spline, instants: Array) -> Refusal | None:
        limits = self._arm.extra.jerk
        if all(map(math.isinf, limits.tolist())):
            return None
        times = np.concatenate([motion.times[:-1], instants - JERK_STEP_S])
        change = (motion.sample(times + JERK_STEP_S) - motion.sample(times))[:, ACCELERATION]
        shares = np.abs(change).max(axis=0) / JERK_STEP_S / limits
        if shares.max() > 1:
            joint = self._arm.chain.joints[shares.argmax()]
            detail = f"{joint} would need {shares.max():.1%} of its jerk limit"
            return Refusal(RefusalReason.EFFORT_LIMIT, detail)
        return None

    def _braking_refusal(self, states: Array, root_to_world: Array) -> Refusal | None:
        """Refuse a motion if the guard, stopping it anywhere, would bring it against something."""
        clearance = self._arm.clearance
        positions = states[::2, POSITION]
        speeds = states[::2, VELOCITY]
        stops = positions + speeds * self._arm.stopping_times(speeds) / 2
        if root_to_world.ndim > 2:
            root_to_world = np.concatenate([root_to_world[::2]] * len(stops))
        gaps = clearance.gaps(np.concatenate(stops), root_to_world, to_itself=False)
        least = gaps.min() + BRAKING_MARGIN_SHARE * clearance.margin
        if least < 0:
            link = clearance.links[gaps.min(axis=0).argmin()]
            detail = f"if the arm had to brake, {link} would stop {-1e3 * least:.1f} mm too near"
            return Refusal(RefusalReason.COLLISION, detail)
        return None

    def _speed_or_range_refusal(self, states: Array) -> Refusal | None:
        limits = self._arm.limits
        joints = self._arm.chain.joints
        speed, fastest, overrun, farthest = _speed_and_overrun(
            states, limits.velocity, limits.lower, limits.upper, self.braking_time
        )
        if speed > self.settings.speed_share:
            return Refusal(
                RefusalReason.SPEED_LIMIT,
                f"{joints[fastest]} would need {speed:.1%} of its speed limit, "
                f"and swing.speed_share allows {self.settings.speed_share:.1%}",
            )
        if overrun > 0:
            return Refusal(
                RefusalReason.POSITION_LIMIT,
                f"{joints[farthest]} could only stop {overrun:.3f} rad past its limit",
            )
        return None

    def _collision_refusal(self, states: Array, root_to_world: Array) -> Refusal | None:
        clearance = self._arm.clearance
        gaps = clearance.gaps(states[:, POSITION], root_to_world)
        least = gaps.min()
        if least < 0:
            link = clearance.links[gaps.min(axis=0).argmin()]
            detail = f"{link} would come {-1e3 * least:.1f} mm nearer than swing.margin allows"
            return Refusal(RefusalReason.COLLISION, detail)
        return None

    def _effort_or_balance_refusal(self, states: Array, posture: Array) -> Refusal | None:
        limits = self._arm.limits
        settings = self.settings
        effects = self._arm.effects(posture)
        effort, hardest = _effort(
            states, effects.inertia, effects.gravity, limits.effort, limits.acceleration
        )
        if effort > settings.effort_share:
            return Refusal(
                RefusalReason.EFFORT_LIMIT,
                f"{self._arm.chain.joints[hardest]} would need {effort:.1%} of its torque or "
                f"acceleration limit, and swing.effort_share allows {settings.effort_share:.1%}",
            )
        roll, pitch, twist = _largest_moments(states, effects.tilting)
        shift = max(roll, pitch)
        if shift > settings.zmp_shift:
            detail = f"the ZMP would move {shift:.3f} m; the bound is {settings.zmp_shift:.3f} m"
            return Refusal(RefusalReason.BALANCE_LIMIT, detail)
        if twist > settings.twist:
            detail = f"the twist would be {twist:.3f} m; the bound is {settings.twist:.3f} m"
            return Refusal(RefusalReason.BALANCE_LIMIT, detail)
        return None


@njit(cache=True)
def _instants(knot_times: Array) -> Array:
    """Return the times at which a motion is checked: evenly spread over each segment."""
    times = np.empty((len(knot_times) - 1) * CHECKS_A_SEGMENT)
    count = 0
    for knot in range(len(knot_times) - 1):
        span = knot_times[knot + 1] - knot_times[knot]
        checks = min(math.ceil(span / CHECK_PERIOD_S), CHECKS_A_SEGMENT)
        for check in range(checks):
            times[count] = knot_times[knot] + span * (check + 1) / checks
            count += 1
    return times[:count]


@njit(cache=True)
def _speed_and_overrun(
    states: Array, speed_limits: Array, lower: Array, upper: Array, braking: float
) -> tuple[float, int, float, int]:
    """Return the largest share of a speed limit and the farthest overrun, each with its joint.

    The overrun is how far a joint would coast past its range in `braking` seconds.
    """
    most_speed = 0.0
    fastest = 0
    most_overrun = 0.0
    farthest = 0
    for instant in range(len(states)):
        for joint in range(len(speed_limits)):
            velocity = states[instant, VELOCITY, joint]
            speed = abs(velocity) / speed_limits[joint]
            if speed > most_speed:
                most_speed = speed
                fastest = joint
            coasted = states[instant, POSITION, joint] + braking * velocity
            overrun = max(lower[joint] - coasted, coasted - upper[joint])
            if overrun > most_overrun:
                most_overrun = overrun
                farthest = joint
    return most_speed, fastest, most_overrun, farthest


@njit(cache=True)
def _effort(
    states: Array, inertia: Array, gravity: Array, torque_limits: Array, acceleration_limits: Array
) -> tuple[float, int]:
    """Return the largest share of a torque or an acceleration limit, and its joint."""
    most_effort = 0.0
    hardest = 0
    for instant in range(len(states)):
        for joint in range(len(gravity)):
            torque = gravity[joint]
            for other in range(len(gravity)):
                torque += inertia[joint, other] * states[instant, ACCELERATION, other]
            effort = max(
                abs(torque) / torque_limits[joint],
                abs(states[instant, ACCELERATION, joint]) / acceleration_limits[joint],
            )
            if effort > most_effort:
                most_effort = effort
                hardest = joint
    return most_effort, hardest


@njit(cache=True)
def _largest_moments(states: Array, tilting: Array) -> Array:
    """Return the largest moment about each axis, over the robot's weight, in m."""
    moments = np.zeros(3)
    for instant in range(len(states)):
        for axis in range(3):
            moment = 0.0
            for joint in range(tilting.shape[1]):
                moment += tilting[axis, joint] * states[instant, ACCELERATION, joint]
            moments[axis] = max(moments[axis], abs(moment))
    return moments
