"""The foot in the air, on its way to a place and a time that change on every tick."""

import math

import numpy as np

from balance_control.axes import PITCH, POSITION, ROLL, VELOCITY, XY, YAW, Z
from balance_control.planar import shortened
from balance_control.walking.catching.approach import approach, move_at
from balance_control.walking.catching.gains import CatchGains
from balance_control.walking.catching.landing import ARRIVAL_LEAD_S
from balance_control.walking.gait import Footstep
from eyehand_core.arrays import Array

# A new step's time is sought on this grid, up to so much beyond the usual time.
TIME_GRID_S = 0.04
LONGEST_DELAY_S = 0.2
# From tick to tick the time of landing moves by one of these numbers of ticks, until it is so near.
TIME_CHANGES = (-2, -1, 0, 1, 3)
TIME_FIXED_S = 0.08
# The foot only rises at first. A load on it is a landing once it has had time to clear the floor,
# and is due within the last of these times.
UNLOADING_TIME_S = 0.02
CLEARING_TIME_S = 0.12
EARLIEST_LANDING_S = 0.12
# The foot's distance from its place goes as this power of the time that is left. At 2 it would
# brake evenly; with more it arrives gently.
ARRIVAL_ORDER = 2.4
# It keeps to a speed from which this share of its acceleration stops it there.
BRAKING_SHARE = 0.73
# It rises within the first time, descends in the second, and meets the floor at so many lifts a
# second. One that is late speeds up by the last share on each tick, for so many ticks.
RISING_TIME_S = (0.06, 0.12)
DESCENT_TIME_S = 0.15
LANDING_RATE_PER_S = 5.0
HURRY_SHARE = 0.3
HURRY_TICKS = 4
# Its speed counts toward its way as far as it would carry it in this time.
ONWARD_TIME_S = 0.05
# A sole turns no harder than this, and in no less time.
MOST_TURNING_RAD_S2 = 50.0
LEAST_TURNING_TIME_S = 0.05


class Swing:
    """One step. `sole` is the foot's pose and its rates, shaped (2, 6), which it moves in place.

    A foot that is taken over in mid-air has been there for the `elapsed` time.
    """

    def __init__(self, step: Footstep, sole: Array, period: float, elapsed: float = 0.0) -> None:
        self.foot = step.foot
        self.wanted = step.pose
        self.elapsed = elapsed
        self.time_left = math.inf
        """Until the planned landing; negative once that is overdue."""
        self.place = step.pose.point
        """Where it is going."""
        self._sole = sole
        self._period = period

    @property
    def point(self) -> complex:
        """Where the foot is."""
        return complex(*self._sole[POSITION, XY].tolist())

    @property
    def velocity(self) -> complex:
        """How it moves over the floor."""
        return complex(*self._sole[VELOCITY, XY].tolist())

    @property
    def way(self) -> complex:
        """The direction in which it is going, or else is to go."""
        return self.place - self.point + ONWARD_TIME_S * self.velocity

    @property
    def may_land(self) -> bool:
        """Whether a load on the foot would end the step."""
        return self.elapsed >= CLEARING_TIME_S and self.time_left < EARLIEST_LANDING_S

    def times(self, gains: CatchGains) -> list[float]:
        """Return the times from now at which the foot could land."""
        least = max(gains.shortest - self.elapsed, TIME_FIXED_S) - self._period / 2
        if self.time_left == math.inf:
            most = max(gains.time, least) + LONGEST_DELAY_S
            return np.arange(least + self._period / 2, most, TIME_GRID_S).tolist()
        if self.time_left <= TIME_FIXED_S:
            return [self.time_left]
        times = [self.time_left + ticks * self._period for ticks in TIME_CHANGES]
        most = gains.time + LONGEST_DELAY_S - self.elapsed
        return [time for time in times if least < time < most] or [self.time_left]

    def travel(self, acceleration: float) -> None:
        """Carry the foot a tick toward `place`."""
        period = self._period
        velocity = self.velocity
        time = self.time_left - ARRIVAL_LEAD_S
        if time < period:
            velocity -= shortened(velocity, acceleration * period)
        elif self.elapsed > UNLOADING_TIME_S - period / 2:
            way = self.place - self.point
            order = ARRIVAL_ORDER
            time = max(time, (order + 1) * period)
            wanted = order * (order + 1) * way / time**2 - 2 * order * velocity / time
            stoppable = math.sqrt(2 * BRAKING_SHARE * acceleration * abs(way))
            fastest = max(stoppable, abs(velocity) - acceleration * period)
            velocity = shortened(velocity + period * shortened(wanted, acceleration), fastest)
        move_at(self._sole[:, XY], np.array([velocity.real, velocity.imag]), period)

    def rise_and_land(self, floor: float, lift: float, depth: float, acceleration: float) -> None:
        """Move the foot a tick: up to `lift` over the floor, then toward `depth` lifts under it."""
        period = self._period
        height = self._sole[:, Z]
        landing = -LANDING_RATE_PER_S * lift
        if self.time_left > DESCENT_TIME_S + period:
            soonest, latest = RISING_TIME_S
            time = min(max(self.time_left - DESCENT_TIME_S, soonest), latest)
            approach(height, floor + lift, time, acceleration, period)
        elif self.time_left > 2 * period:
            approach(height, floor - depth * lift, self.time_left, acceleration, period, landing)
        else:
            ticks_late = min(max(-self.time_left / period, 0.0), HURRY_TICKS)
            seeking = landing * (1 + HURRY_SHARE * ticks_late)
            move_at(height, (height.item(VELOCITY) + seeking) / 2, period)

    def turn(self, roll: float, pitch: float) -> None:
        """Turn the sole a tick toward the floor's tilt and its wanted heading."""
        time = max(self.time_left - ARRIVAL_LEAD_S, LEAST_TURNING_TIME_S)
        for axis, goal in ((ROLL, roll), (PITCH, pitch), (YAW, self.wanted.yaw)):
            approach(self._sole[:, axis], goal, time, MOST_TURNING_RAD_S2, self._period)
