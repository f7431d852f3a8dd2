"""The limiter before a joint_trajectory_controller.

Each command is two ticks of motion and then a brake to rest, all at piecewise constant
acceleration, which the controller's cubics reproduce exactly. The limits therefore hold between
the points, and still hold if no further command comes.
"""

from collections.abc import Sequence

import numpy as np

from eyehand_core.arrays import Array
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
        self._limits = envelope(limits)
        self._acceleration = ACCELERATION_SHARE * limits.acceleration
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
        for ahead in (0, 1):
            position, velocity = knots[ahead]
            wanted = self._tracking_speed(position, velocity, demand, ahead)
            speed = self._allowed_speed(position, velocity, wanted)
            knots[ahead + 1] = position + 0.5 * TICK * (velocity + speed), speed
        self.clamped = demand.live & (np.abs(knots[1, 0] - demand.position[0]) > NOTICEABLE_ERROR)
        brake = max(float(np.max(np.abs(speed) / self._acceleration)), TICK)
        knots[3, 0] = knots[2, 0] + 0.5 * brake * speed
        times = time + np.array([TICK, 2 * TICK, 3 * TICK, 3 * TICK + brake])
        self._sent = Spline(times, knots)
        return Spline(times[1:], knots[1:])

    def release(self) -> None:
        """Leave nothing more: the last trajectory ends at rest."""

    def _tracking_speed(
        self, position: Array, velocity: Array, demand: Demand, ahead: int
    ) -> Array:
        top = demand.speed_scale * self._limits.velocity
        goal = _clip(demand.position[ahead], self._limits.lower, self._limits.upper)
        goal_speed = _clip(demand.velocity[ahead], -top, top)
        error = goal - position - 0.5 * TICK * (velocity + goal_speed)
        size = np.abs(error)
        closing = np.minimum(size / TICK, np.sqrt(2 * CATCH_UP_SHARE * self._acceleration * size))
        following = _clip(goal_speed + np.copysign(closing, error), -top, top)
        slowing = BRAKE_SHARE * TICK * self._acceleration
        return np.where(demand.live, following, velocity - _clip(velocity, -slowing, slowing))

    def _allowed_speed(self, position: Array, velocity: Array, wanted: Array) -> Array:
        # A joint that was armed beyond a limit may stay there or come back, but go no further.
        coasting = position + 0.5 * TICK * velocity
        reach = self._braking_time + 0.5 * TICK
        slowest = np.minimum((self._limits.lower - coasting) / reach, 0.0)
        fastest = np.maximum((self._limits.upper - coasting) / reach, 0.0)
        change = TICK * self._acceleration
        return _clip(_clip(wanted, slowest, fastest), velocity - change, velocity + change)


def _clip(values: Array, lower: Array, upper: Array) -> Array:
    """Do as `np.clip`, in a third of its time on short arrays."""
    return np.minimum(np.maximum(values, lower), upper)
