"""ros2_control's stock controllers: what they do with a command, and what they reject."""

import math
from collections.abc import Sequence

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from eyehand_core.robot.state import TICK
from eyehand_core.trajectory import Spline, sample_knots

LARGEST_END_SPEED = 1.1920929e-7
"""The epsilon of a 32-bit float, which is what joint_trajectory_controller compares with."""
TICK_RATE = round(1 / TICK)
PHASE = 1 / math.pi
"""In periods. With it, a rate that is no multiple of the tick's never has an update on a tick."""
ROUNDING = 1e-6


class UpdateClock:
    """The times of a controller manager's updates, which are numbered from the start."""

    def __init__(self, rate: int) -> None:
        self.period = 1 / rate
        self.on_ticks = rate % TICK_RATE == 0
        """Whether every control tick has an update at its very start."""
        self._rate = rate
        self._phase = 0.0 if self.on_ticks else PHASE

    def first_from(self, time: float) -> int:
        """Return the first update at or after `time`."""
        return math.ceil(time * self._rate - self._phase - ROUNDING)

    def last_until(self, time: float) -> int:
        """Return the last update at or before `time`."""
        return math.floor(time * self._rate - self._phase + ROUNDING)

    def times(self, first: int, last: int) -> Array:
        """Return the times of these updates and of those between them."""
        return np.array([(update + self._phase) / self._rate for update in range(first, last + 1)])


class TrajectoryController:
    """joint_trajectory_controller at `rate` updates a second. It checks neither NaN nor limits.

    Each update writes the newest trajectory's value one period ahead, as the set point that the
    drive is to reach by the next update.
    """

    def __init__(
        self, joints: Sequence[str], position: Array, *, from_desired: bool, rate: int = TICK_RATE
    ) -> None:
        self.joints = list(joints)
        self._from_desired = from_desired
        self._clock = UpdateClock(rate)
        self._motion = Spline.at_rest(0.0, position)
        """The newest trajectory."""
        self._playing = self._motion
        """The one that the last update sampled."""
        self._set_points = np.repeat(self._motion.knots, 2, axis=0)
        """The last two that were written, shaped (2, 3, joint)."""

    def receive(self, now: float, joints: Sequence[str], motion: Spline, measured: Array) -> None:
        """Replace the motion from the next update on, or raise `ValueError` and keep the old.

        `measured` holds the joints' positions and velocities, from which the new motion starts
        unless the controller interpolates from its desired state.
        """
        knots = motion.knots
        if list(joints) != self.joints:
            if sorted(joints) != sorted(self.joints):
                raise ValueError("its joints are not the controller's")
            knots = knots[:, :, [joints.index(joint) for joint in self.joints]]
        derivatives = knots.shape[1]
        if derivatives > 1 and max(map(abs, knots[-1, 1].tolist())) > LARGEST_END_SPEED:
            raise ValueError("its last point has a velocity")
        if motion.end < now - ROUNDING:
            raise ValueError("it ends in the past")
        times = motion.times
        if times[0] > now + ROUNDING:
            start_time, start = self._point_before(now, measured)
            if times[0] > start_time + ROUNDING:
                knots = np.concatenate([start[None, :derivatives], knots])
                times = np.concatenate([[start_time], times])
        self._motion = Spline(times, knots)

    def halt(self, time: float) -> None:
        """Stay where the motion is at `time`."""
        self._motion = Spline.at_rest(time, self._motion.at(time)[0])

    def desired(self, times: Array) -> Array:
        """Return the newest trajectory's position, velocity and acceleration (time, 3, joint)."""
        return self._motion.sample(times)

    def drive(self, times: Array) -> Array:
        """Run the updates of the tick that starts at `times[0]`, and return what the drive gets.

        Position and velocity pass smoothly from one set point to the next. The acceleration is
        the trajectory's own or, if that is larger, the second difference of the set points.
        """
        clock = self._clock
        start = times.item(0)
        set_point_times = clock.times(clock.first_from(start) - 1, clock.first_from(start + TICK))
        self._playing = self._motion
        new = self._motion.sample(set_point_times[2:])
        return _through_set_points(self._set_points, new, set_point_times, clock.period, times)

    def _point_before(self, now: float, measured: Array) -> tuple[float, Array]:
        """Return the time and the state to which a trajectory's first point is joined."""
        update = self._clock.first_from(now)
        last_update, next_update = self._clock.times(update - 1, update)
        if self._from_desired:
            # The stock controller dates its last set point by when it was written, a period early.
            return last_update, self._playing.at(next_update)
        return next_update, np.vstack([measured, np.zeros(len(self.joints))])


@njit("(f8[:, :, :], f8[:, :, :], f8[:], f8, f8[:])", cache=True)
def _through_set_points(
    last_two: Array, new: Array, set_point_times: Array, period: float, times: Array
) -> Array:
    """Return the drive's states at `times`, and move `last_two` on to the end of `new`."""
    set_points = np.concatenate((last_two, new))
    count, _, joints = set_points.shape
    for point, j in np.ndindex(count - 2, joints):
        before, middle, after = set_points[point : point + 3, 0, j]
        jolt = (after - 2 * middle + before) / period**2
        if abs(jolt) > abs(new[point, 2, j]):
            set_points[point + 2, 2, j] = jolt
    for point, derivative, j in np.ndindex(last_two.shape):
        last_two[point, derivative, j] = set_points[count - 2 + point, derivative, j]
    states = sample_knots(set_point_times, set_points[:, :2], times)
    for step, time in enumerate(times):
        approached = np.searchsorted(set_point_times, time + ROUNDING)
        for j in range(joints):
            states[step, 2, j] = set_points[approached, 2, j]
    return states


class SmoothedController(TrajectoryController):
    """A trajectory controller behind a driver that passes on its position through a lag."""

    def __init__(
        self,
        joints: Sequence[str],
        position: Array,
        *,
        from_desired: bool,
        lag: float,
        rate: int = TICK_RATE,
    ) -> None:
        super().__init__(joints, position, from_desired=from_desired, rate=rate)
        self._lag = lag
        self._position = position.copy()

    def desired(self, times: Array) -> Array:
        """Return the newest trajectory through the lag. Each call moves the lag on."""
        return self._lagged(times, super().desired(times))

    def drive(self, times: Array) -> Array:
        return self._lagged(times, super().drive(times))

    def _lagged(self, times: Array, states: Array) -> Array:
        """Lag the position and speed at evenly spaced times, and leave the acceleration."""
        step = float(times[1] - times[0])
        for state in states:
            speed = (state[0] - self._position) / self._lag
            acceleration = (state[1] - speed) / self._lag
            state[0] = self._position
            state[1] = speed
            self._position = self._position + step * speed + step**2 / 2 * acceleration
        return states


class ForwardController:
    """forward_command_controller. It has no timeout, and a wrong length deactivates it."""

    def __init__(self, values: Array) -> None:
        self.values = values
        self.active = True

    def receive(self, values: Array) -> None:
        """Hold new values, or raise `ValueError`."""
        if not self.active:
            raise ValueError("the controller is inactive")
        if len(values) != len(self.values):
            self.active = False
            raise ValueError(f"it has {len(values)} values, not {len(self.values)}; deactivated")
        self.values = values
