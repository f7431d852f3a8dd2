"""Joint motion through a hit and back home, and the checks that it must pass to be sent.

A *state* is the joints' position, velocity and acceleration, shaped (3, joint).
"""

import numpy as np
from numba import njit

from eyehand_core.arrays import Array
from eyehand_core.guard.trajectory import braking_time
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke.arm import PlayingArm
from paddle_mpc.stroke.refusal import Refusal, RefusalReason
from paddle_mpc.stroke.settings import SwingSettings

# A quintic from rest to rest peaks at this multiple of its mean speed.
PEAK_OVER_MEAN = 1.875
# The way home takes at least this many times what the speed limits would allow.
HOMING_TIME_FACTOR = 1.5
CHECKS_A_SEGMENT = 14
# The rows of a state.
POSITION, VELOCITY, ACCELERATION = range(3)


class Swings:
    """Builds motions that start from a given state, so that a replan never jumps."""

    def __init__(self, arm: PlayingArm, settings: SwingSettings) -> None:
        self.settings = settings
        self._arm = arm
        self._braking_time = braking_time(arm.chain.limits)

    def through(
        self, start: float, state: Array, time: float, hit: Array, root_to_world: Array
    ) -> Spline | Refusal:
        """Return a checked motion from `state` at `start`, or say why there is none.

        At `time` it has the position and velocity in `hit`, and no acceleration, so that a ball
        a little early or late meets the same paddle. Then it comes to rest, and goes home.
        """
        limits = self._arm.limits
        posture, speeds = hit
        room = np.where(speeds > 0, limits.upper - posture, posture - limits.lower)
        time_to_limit = float(np.min(room / np.maximum(np.abs(speeds), 1e-6)))
        follow_through = min(self.settings.follow_through, time_to_limit)
        rest = posture + 0.5 * follow_through * speeds
        rest_time = time + follow_through
        zero = np.zeros(len(posture))
        motion = Spline(
            np.array([start, time, rest_time, rest_time + self._time_home(rest)]),
            np.array([state, [posture, speeds, zero], _at_rest(rest), self._at_home()]),
        )
        return self.refusal(motion, root_to_world) or motion

    def homeward(
        self, start: float, state: Array, root_to_world: Array, leisure: float = 1.0
    ) -> Spline | Refusal:
        """Return a checked motion to rest and then home, or say why there is none.

        The way home takes `leisure` times as long as after a stroke.
        """
        position, velocity, acceleration = state
        braking = self.settings.follow_through
        # Where the quartic that takes this velocity and acceleration to zero ends.
        rest = position + braking * velocity / 2 + braking**2 * acceleration / 12
        motion = Spline(
            start + np.array([0.0, braking, braking + leisure * self._time_home(rest)]),
            np.array([state, _at_rest(rest), self._at_home()]),
        )
        return self.refusal(motion, root_to_world) or motion

    def refusal(self, motion: Spline, root_to_world: Array) -> Refusal | None:
        """Return the first bound that a motion breaks, if any.

        Torques and moments are linearised about its second knot, which in a stroke is the hit.
        """
        states = motion.sample(_instants(motion.times))
        return (
            self._speed_or_range_refusal(states)
            or self._collision_refusal(states, root_to_world)
            or self._effort_or_balance_refusal(states, motion.knots[1, POSITION])
        )

    def _speed_or_range_refusal(self, states: Array) -> Refusal | None:
        limits = self._arm.limits
        joints = self._arm.chain.joints
        speed, fastest, overrun, farthest = _speed_and_overrun(
            states, limits.velocity, limits.lower, limits.upper, self._braking_time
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

    def _at_home(self) -> Array:
        return _at_rest(self._arm.chain.home)

    def _time_home(self, posture: Array) -> float:
        slowest = np.max(np.abs(posture - self._arm.chain.home) / self._arm.limits.velocity)
        return max(self.settings.recovery, HOMING_TIME_FACTOR * PEAK_OVER_MEAN * float(slowest))


def _at_rest(posture: Array) -> Array:
    state = np.zeros((3, len(posture)))
    state[POSITION] = posture
    return state


@njit(cache=True)
def _instants(knot_times: Array) -> Array:
    """Return the times at which a motion is checked: evenly spread over each segment."""
    times = np.empty((len(knot_times) - 1) * CHECKS_A_SEGMENT)
    for index in range(len(times)):
        knot, check = divmod(index, CHECKS_A_SEGMENT)
        span = knot_times[knot + 1] - knot_times[knot]
        times[index] = knot_times[knot] + span * (check + 1) / CHECKS_A_SEGMENT
    return times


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
