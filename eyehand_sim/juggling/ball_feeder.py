"""Feeds balls as an operator would: lays one on the paddle, drops them, and takes them away."""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_sim.ball import GRAVITY, RADIUS, VELOCITY, Z
from eyehand_sim.juggling.balls import ABSENT, FLYING, HELD, SEATED, Balls

# The standard deviations of where a ball is dropped, and of where it is laid on the paddle.
DROP_SCATTER_M = 0.01
SEAT_SCATTER_M = 0.0002
# Several balls are dropped from a circle about the centre.
DROP_RADIUS_M = 0.06
# One that is added later is dropped farther out, to clear those in play.
LATE_DROP_RADIUS_M = 0.12
# The balls are held in view for this long before the first is released.
HOLD_TIME_S = 0.3


class BallFeeder:
    """Drops balls from `height` (m) above the paddle's home. Call `watch` once a tick."""

    def __init__(self, balls: Balls, height: float, random: np.random.Generator) -> None:
        self._balls = balls
        self._height = height
        self._random = random
        self._release_times: dict[int, float] = {}
        self._joining: list[int] = []

    def clear(self) -> None:
        """Gather up every ball."""
        self._balls.modes[:] = ABSENT
        self._release_times = {}
        self._joining = []

    def seat(self, position: Array, velocity: Array) -> None:
        """Lay a ball in a shallow ring on the paddle's centre."""
        offset = np.append(self._random.normal(0.0, SEAT_SCATTER_M, 2), RADIUS)
        ball = self._balls.add(position + offset, SEATED)
        self._balls.states[ball, VELOCITY] = velocity

    def drop_in_turn(self, time: float, count: int) -> None:
        """Hold out `count` balls, and let them go at even intervals of one flight."""
        flight = math.sqrt(8.0 * self._height / GRAVITY)
        heading = self._random.uniform(0.0, 2.0 * math.pi)
        radius = DROP_RADIUS_M if count > 1 else 0.0
        for turn in range(count):
            ball = self.hold(radius, heading + 2.0 * math.pi * turn / count)
            self._release_times[ball] = time + HOLD_TIME_S + turn * flight / count

    def hold(self, radius: float, heading: float) -> int:
        """Hold a ball still, this far from the centre at the height of the drop."""
        place = radius * np.array([math.cos(heading), math.sin(heading)])
        place += self._random.normal(0.0, DROP_SCATTER_M, 2)
        return self._balls.add(np.append(place, self._height + RADIUS), HELD)

    def add(self) -> bool:
        """Hold out one more ball, across from the others, and drop it at the next hit."""
        if ABSENT not in self._balls.modes:
            return False
        x, y, _ = self._balls.positions(0.0).sum(axis=0)
        self._joining.append(self.hold(LATE_DROP_RADIUS_M, math.atan2(-y, -x)))
        return True

    def take(self) -> bool:
        """Remove the highest flying ball, and return whether there was one."""
        flying = np.flatnonzero(self._balls.modes == FLYING)
        if not len(flying):
            return False
        highest = flying[np.argmax(self._balls.states[flying, Z])]
        self._balls.modes[highest] = ABSENT
        return True

    def watch(self, time: float, *, saw_hit: bool) -> None:
        """Let go of the balls whose time has come."""
        if self._joining and (saw_hit or FLYING not in self._balls.modes):
            self._release_times[self._joining.pop(0)] = time
        for ball in [ball for ball, due in self._release_times.items() if due <= time]:
            del self._release_times[ball]
            self._balls.modes[ball] = FLYING
