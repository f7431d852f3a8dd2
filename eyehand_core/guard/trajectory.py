"""The limiter before a joint_trajectory_controller.

Each command repeats the last one up to a splice, goes on for two ticks, and then brakes to rest.
Its acceleration is piecewise constant, which the controller's cubics reproduce exactly. The limits
therefore hold between the points, and still hold if no further command comes.

Each update of the stock controller writes the trajectory's value one period ahead. Its output is
smooth only if a new message equals the old one wherever that has been sampled: at 1 kHz, a
difference of a micrometre reads as 1 rad/s^2. Three rules see to that:

- The first point lies in the past, so the controller never joins the message to its own state.
- The splice lies no earlier than the first update that can have the message.
- Acceleration changes only on whole ticks of the clock, and all times are whole microseconds, so
  the repeated part is exact.
"""

import math
from collections.abc import Sequence

import numpy as np

from eyehand_core.arrays import Array, Mask
from eyehand_core.compiled import in_place, njit
from eyehand_core.guard.channel import Demand, envelope
from eyehand_core.guard.state_machine import TAKE_OVER_TIME as TAKE_OVER_TIME  # noqa: PLC0414
from eyehand_core.robot import Limits, Robot
from eyehand_core.robot.state import TICK, JointSample
from eyehand_core.trajectory import Spline, sample_knots

ACCELERATION_SHARE = 0.98
"""Of the limit. The rest is room for a controller whose timing jitters."""
CATCH_UP_SHARE = 0.5
"""An error is closed with this share of the acceleration, so that the joint does not overshoot."""
BRAKE_SHARE = 0.5
"""A standing robot's joints brake gently without a reference, to spare its balance."""
NOTICEABLE_ERROR = 0.01
"""A joint counts as held back when its command is this far from its reference, in rad or m."""
PLANNED_TICKS = 2
MICROSECONDS = 1_000_000
TICK_US = round(TICK * MICROSECONDS)
LONGEST_REPEAT_US = 20 * TICK_US
"""How much of the last command is repeated at most. It covers the longest `command_latency`."""
EARLIEST_SPLICE = 0.9 * TICK
"""Seconds after a sample. The owners' references begin only about two ticks after it."""
ROUNDING = 1e-3
"""Of a period. A time this near the next period is taken to be on it."""


def braking_time(limits: Limits) -> float:
    """Return T: the guard keeps `position + T * velocity` inside the position limits."""
    return max(float(np.max(limits.velocity / limits.acceleration)), TICK)


def braking_share(robot: Robot) -> float:
    """Return the share of the guard's acceleration at which joints without a reference stop."""
    return BRAKE_SHARE if robot.profile.floating_base else 1.0


def splice_time(sample_time: float, arrival: float, period: float) -> float:
    """Return the first whole tick at which a command that comes at `arrival` may change the motion.

    The controller updates every `period`, and one of its updates gave the sample.
    """
    updates = max(math.ceil((arrival - sample_time) / period - ROUNDING), 1)
    taken_up_at = sample_time + max(updates * period, EARLIEST_SPLICE)
    return TICK * math.ceil(taken_up_at / TICK - ROUNDING)


def latest_arrival(sample_time: float, splice: float, period: float) -> float:
    """Return the time of the first update that writes a set point from beyond the splice."""
    slack = ROUNDING * TICK
    return sample_time + period * math.floor((splice + slack - sample_time) / period) + slack


class TrajectoryChannel:
    """Follows the demand as closely as position, speed and acceleration limits allow."""

    def __init__(self, robot: Robot, joints: Sequence[str]) -> None:
        limits = robot.limits[robot.indices(joints)]
        kept = envelope(limits)
        acceleration = ACCELERATION_SHARE * limits.acceleration
        self._limits = np.column_stack([kept.lower, kept.upper, kept.velocity, acceleration])
        self._braking_time = braking_time(limits)
        self._braking_share = braking_share(robot)
        self._take_over: Spline | None = None
        self._origin_us = 0
        """The end of the take-over."""
        self._sent = Spline.at_rest(0.0, np.zeros(len(joints)))
        """The last command, timed from the origin: seconds since 1970 resolve only 0.2 us."""
        self._sent_before = self._sent
        self.clamped = np.zeros(len(joints), dtype=bool)

    def step(self, sample: JointSample, demand: Demand) -> Spline:
        """Return the next command. During the take-over it is the same object: send that once."""
        sample_us = round(sample.time * MICROSECONDS)
        splice_us = TICK_US * (round((sample.time + demand.lateness) / TICK) + 1)
        if self._take_over is None:
            self._origin_us = TICK_US * (round((sample.time + TAKE_OVER_TIME) / TICK) - 1)
            at_rest = np.array([[sample.position, np.zeros_like(sample.position)]])
            self._take_over = Spline(np.array([self._origin_us / MICROSECONDS]), at_rest)
            self._sent = Spline(np.zeros(1), at_rest)
        if sample_us < self._origin_us:
            return self._take_over

        start_us = max(sample_us, splice_us - LONGEST_REPEAT_US)
        next_tick_us = TICK_US * (start_us // TICK_US + 1)
        end_us = splice_us + PLANNED_TICKS * TICK_US
        times_us = [start_us, *range(next_tick_us, end_us + 1, TICK_US)]
        knots = np.zeros((len(times_us) + 1, 2, len(sample.position)))
        since_origin = self._since_origin([*times_us, end_us])  # The brake's end is not known yet.
        self.clamped = np.empty(len(sample.position), dtype=bool)
        brake_ticks = _continue(
            self._sent.times,
            self._sent.knots,
            since_origin,
            knots,
            self.clamped,
            demand.live,
            demand.position,
            demand.velocity,
            demand.speed_scale,
            self._limits,
            self._braking_time,
            self._braking_share,
        )
        times_us.append(end_us + brake_ticks * TICK_US)
        since_origin[-1] = (times_us[-1] - self._origin_us) / MICROSECONDS
        self._sent_before = self._sent
        self._sent = Spline(since_origin, knots)
        return Spline(np.array([time_us / MICROSECONDS for time_us in times_us]), knots)

    def retract(self, command: Spline | Array) -> bool:
        """Forget the last step's command, as it is not sent. The take-over is never too late."""
        if command is self._take_over:
            return False
        self._sent = self._sent_before
        return True

    def release(self) -> None:
        """Leave nothing more: the last trajectory ends at rest."""

    def _since_origin(self, times_us: list[int]) -> Array:
        return np.array([(time_us - self._origin_us) / MICROSECONDS for time_us in times_us])


@njit(cache=True)
def _clip(value: float, lower: float, upper: float) -> float:
    return min(max(value, lower), upper)


@in_place()
def _tracking_speed(
    state: Array, goal: float, goal_speed: float, limits: Array, speed_scale: float
) -> float:
    """Return the speed that a joint at (position, velocity) should have a tick later."""
    position, velocity = state
    lower, upper, top_speed, acceleration = limits
    top_speed *= speed_scale
    goal_speed = _clip(goal_speed, -top_speed, top_speed)
    error = _clip(goal, lower, upper) - position - 0.5 * TICK * (velocity + goal_speed)
    closing = min(abs(error) / TICK, math.sqrt(2 * CATCH_UP_SHARE * acceleration * abs(error)))
    return _clip(goal_speed + math.copysign(closing, error), -top_speed, top_speed)


@in_place()
def _allowed_speed(state: Array, wanted: float, limits: Array, braking_time: float) -> float:
    """Return the speed nearest to `wanted` that is within reach, and from which it can brake."""
    position, velocity = state
    lower, upper, _, acceleration = limits
    coasting = position + 0.5 * TICK * velocity
    horizon = braking_time + 0.5 * TICK
    # A joint that was armed beyond a limit may stay there or come back, but go no further.
    lowest = min((lower - coasting) / horizon, 0.0)
    highest = max((upper - coasting) / horizon, 0.0)
    change = TICK * acceleration
    return _clip(_clip(wanted, lowest, highest), velocity - change, velocity + change)


@in_place()
def _plan(
    knots: Array,
    clamped: Mask,
    live: Mask,
    goals: Array,
    goal_speeds: Array,
    speed_scale: float,
    joint_limits: Array,
    braking_time: float,
    braking_share: float,
) -> int:
    """Go on from the first of `knots`, with the arguments and the result of `_continue`."""
    positions = knots[:, 0]
    speeds = knots[:, 1]
    brake_ticks = 1
    for j, limits in enumerate(joint_limits):
        _, _, _, acceleration = limits
        for tick in range(PLANNED_TICKS):
            state = knots[tick, :, j]
            position, velocity = state
            if live[j]:
                goal = goals[tick, j]
                wanted = _tracking_speed(state, goal, goal_speeds[tick, j], limits, speed_scale)
            else:
                slowing = braking_share * TICK * acceleration
                wanted = velocity - _clip(velocity, -slowing, slowing)
            speed = _allowed_speed(state, wanted, limits, braking_time)
            speeds[tick + 1, j] = speed
            positions[tick + 1, j] = position + 0.5 * TICK * (velocity + speed)
        clamped[j] = live[j] and abs(positions[1, j] - goals[0, j]) > NOTICEABLE_ERROR
        brake_ticks = max(brake_ticks, math.ceil(abs(speed) / (acceleration * TICK)))
    for j in range(len(joint_limits)):
        braking_distance = 0.5 * brake_ticks * TICK * speeds[PLANNED_TICKS, j]
        positions[-1, j] = positions[PLANNED_TICKS, j] + braking_distance
    return brake_ticks


# With a signature it is compiled on import, and never in the middle of a motion.
@njit(
    "(f8[:], f8[:,:,:], f8[:], f8[:,:,:], b1[:], b1[:], f8[:,:], f8[:,:], f8, f8[:,:], f8, f8)",
    cache=True,
)
def _continue(
    sent_times: Array,
    sent_knots: Array,
    times: Array,
    command: Array,
    clamped: Mask,
    live: Mask,
    goals: Array,
    goal_speeds: Array,
    speed_scale: float,
    joint_limits: Array,
    braking_time: float,
    braking_share: float,
) -> int:
    """Fill `command` with what was sent, the planned ticks and a rest; return the brake's ticks.

    `clamped` gets the joints that fall short of their goals. A row of `joint_limits` is a joint's
    lower and upper position, speed and acceleration.
    """
    repeated = sample_knots(sent_times, sent_knots, times[: -1 - PLANNED_TICKS])
    for row, derivative, j in np.ndindex(len(repeated), 2, len(joint_limits)):
        command[row, derivative, j] = repeated[row, derivative, j]
    knots = command[len(repeated) - 1 :]
    demand = live, goals, goal_speeds, speed_scale
    return _plan(knots, clamped, *demand, joint_limits, braking_time, braking_share)
