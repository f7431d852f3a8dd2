"""The limiter before a joint_trajectory_controller.

Each command is two ticks of motion and then a brake to rest, all at piecewise constant
acceleration, which the controller's cubics reproduce exactly. The limits therefore hold between
the points, and still hold if no further command comes.
"""

import math
from collections.abc import Sequence

import numpy as np
from numba import njit

from eyehand_core.arrays import Array, Mask
from eyehand_core.guard.channel import Demand, envelope
from eyehand_core.robot import Limits, Robot
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.trajectory import Spline

# Room for the rounding of stamps to nanoseconds, and for a driver whose timing jitters.
ACCELERATION_SHARE = 0.98
# An error is closed with this share of the acceleration, so that the joint does not overshoot.
CATCH_UP_SHARE = 0.5
# Joints left without a reference brake more gently than they could, to spare the balance.
BRAKE_SHARE = 0.5
NOTICEABLE_ERROR = 0.01
# A loaded servo sags, so the controller's set point is not quite the measured pose from which the
# guard starts. The first command closes that gap over this time, in seconds.
TAKE_OVER_TIME = 0.2


def braking_time(limits: Limits) -> float:
    """Return T: the guard keeps `position + T * velocity` inside the position limits."""
    return max(float(np.max(limits.velocity / limits.acceleration)), TICK)


class TrajectoryChannel:
    """Follows the demand as closely as position, speed and acceleration limits allow."""

    def __init__(self, robot: Robot, joints: Sequence[str]) -> None:
        limits = robot.limits[robot.indices(joints)]
        kept, acceleration = envelope(limits), ACCELERATION_SHARE * limits.acceleration
        self._limits = np.column_stack([kept.lower, kept.upper, kept.velocity, acceleration])
        self._braking_time = braking_time(limits)
        self._sent: Spline | None = None
        self.clamped = np.zeros(len(joints), dtype=bool)

    def step(self, sample: JointSample, demand: Demand) -> Spline:
        """Continue the last command from one tick after the sample, when this one takes effect."""
        time = sample.time + demand.lateness
        knots = np.zeros((4, 2, len(sample.position)))
        if self._sent is None:
            knots[0, 0] = sample.position
            self._sent = Spline(np.array([time + TAKE_OVER_TIME]), knots[:1])
        if self._sent.times[0] > time + 1.5 * TICK:
            return self._sent
        knots[0] = self._sent.at(time + TICK)[:2]
        wanted = demand.live, demand.position, demand.velocity, demand.speed_scale
        brake = _continue(knots, *wanted, self._limits, self._braking_time)
        self.clamped = demand.live & (np.abs(knots[1, 0] - demand.position[0]) > NOTICEABLE_ERROR)
        times = time + np.array([TICK, 2 * TICK, 3 * TICK, 3 * TICK + brake])
        self._sent = Spline(times, knots)
        return Spline(times[1:], knots[1:])

    def release(self) -> None:
        """Leave nothing more: the last trajectory ends at rest."""


@njit(cache=True)
def _clip(value: float, lower: float, upper: float) -> float:
    return min(max(value, lower), upper)


@njit(cache=True)
def _tracking_speed(
    state: Array, goal: float, goal_speed: float, limits: Array, speed_scale: float
) -> float:
    """Return the speed that a joint at (position, velocity) should have a tick later."""
    (position, velocity), (lower, upper, top, acceleration) = state, limits
    top *= speed_scale
    goal_speed = _clip(goal_speed, -top, top)
    error = _clip(goal, lower, upper) - position - 0.5 * TICK * (velocity + goal_speed)
    closing = min(abs(error) / TICK, math.sqrt(2 * CATCH_UP_SHARE * acceleration * abs(error)))
    return _clip(goal_speed + math.copysign(closing, error), -top, top)


@njit(cache=True)
def _allowed_speed(state: Array, wanted: float, limits: Array, braking_time: float) -> float:
    (position, velocity), (lower, upper, _, acceleration) = state, limits
    # A joint that was armed beyond a limit may stay there or come back, but go no further.
    coasting, reach = position + 0.5 * TICK * velocity, braking_time + 0.5 * TICK
    slowest, fastest = min((lower - coasting) / reach, 0.0), max((upper - coasting) / reach, 0.0)
    change = TICK * acceleration
    return _clip(_clip(wanted, slowest, fastest), velocity - change, velocity + change)


# With a signature it is compiled on import, and never in the middle of a motion.
@njit("f8(f8[:, :, :], b1[:], f8[:, :], f8[:, :], f8, f8[:, :], f8)", cache=True)
def _continue(
    knots: Array,
    live: Mask,
    goals: Array,
    goal_speeds: Array,
    speed_scale: float,
    joint_limits: Array,
    braking_time: float,
) -> float:
    """Fill in two ticks and the point of rest after `knots[0]`; return how long the brake takes.

    A row of `joint_limits` is a joint's lower and upper position, speed and acceleration.
    """
    brake = TICK
    for j, limits in enumerate(joint_limits):
        acceleration = limits[3]
        for ahead in range(2):
            state = knots[ahead, :, j]
            position, velocity = state
            slowing = BRAKE_SHARE * TICK * acceleration
            wanted = velocity - _clip(velocity, -slowing, slowing)
            if live[j]:
                goal, goal_speed = goals[ahead, j], goal_speeds[ahead, j]
                wanted = _tracking_speed(state, goal, goal_speed, limits, speed_scale)
            speed = knots[ahead + 1, 1, j] = _allowed_speed(state, wanted, limits, braking_time)
            knots[ahead + 1, 0, j] = position + 0.5 * TICK * (velocity + speed)
        brake = max(brake, abs(speed) / acceleration)
    for j in range(len(joint_limits)):
        knots[3, 0, j] = knots[2, 0, j] + 0.5 * brake * knots[2, 1, j]
    return brake
