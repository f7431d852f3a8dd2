"""The person beside the robot, who lays a ball on the paddle, drops balls and takes them away."""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_sim.ball import GRAVITY, RADIUS
from eyehand_sim.juggling.balls import ABSENT, FLYING, HELD, SEATED, Balls

DROP_SCATTER = 0.01
SEAT_SCATTER = 0.0002
DROP_CIRCLE = 0.06
"""Several balls are dropped from a circle of this radius about the centre."""
LATE_DROP_CIRCLE = 0.12
"""One that joins a game is dropped farther out, to clear those in play."""
SHOWN_FOR = 0.3
"""Seconds for which the balls are held in view before the first is let go."""


class Assistant:
    """Call `watch` once a tick."""

    def __init__(self, balls: Balls, height: float, random: np.random.Generator) -> None:
        self._balls, self._height, self._random = balls, height, random
        self._releases: dict[int, float] = {}
        self._joining: list[int] = []

    def clear(self) -> None:
        """Gather up every ball."""
        self._balls.modes[:] = ABSENT
        self._releases, self._joining = {}, []

    def seat(self, position: Array, velocity: Array) -> None:
        """Lay a ball in a shallow ring on the paddle's centre."""
        offset = np.append(self._random.normal(0.0, SEAT_SCATTER, 2), RADIUS)
        self._balls.states[self._balls.add(position + offset, SEATED), 3:6] = velocity

    def drop_in_turn(self, time: float, count: int) -> None:
        """Hold out `count` balls, and let them go at even intervals of one flight."""
        flight = math.sqrt(8.0 * self._height / GRAVITY)
        heading = self._random.uniform(0.0, 2.0 * math.pi)
        for turn in range(count):
            ball = self.hold(
                DROP_CIRCLE if count > 1 else 0.0, heading + 2.0 * math.pi * turn / count
            )
            self._releases[ball] = time + SHOWN_FOR + turn * flight / count

    def hold(self, radius: float, heading: float) -> int:
        """Hold a ball still, this far from the centre at the height of the drop."""
        place = radius * np.array([math.cos(heading), math.sin(heading)])
        place += self._random.normal(0.0, DROP_SCATTER, 2)
        return self._balls.add(np.append(place, self._height + RADIUS), HELD)

    def add(self) -> bool:
        """Hold out one more ball, across from the others, and drop it at the next hit."""
        if ABSENT not in self._balls.modes:
            return False
        x, y, _ = self._balls.positions(0.0).sum(axis=0)
        self._joining.append(self.hold(LATE_DROP_CIRCLE, math.atan2(-y, -x)))
        return True

    def take(self) -> bool:
        """Catch the highest flying ball, and hide it in the hand."""
        flying = np.flatnonzero(self._balls.modes == FLYING)
        if len(flying):
            self._balls.modes[flying[np.argmax(self._balls.states[flying, 2])]] = ABSENT
        return bool(len(flying))

    def watch(self, time: float, *, saw_hit: bool) -> None:
        """Let go of the balls whose time has come."""
        if self._joining and (saw_hit or FLYING not in self._balls.modes):
            self._releases[self._joining.pop(0)] = time
        for ball in [ball for ball, due in self._releases.items() if due <= time]:
            del self._releases[ball]
            self._balls.modes[ball] = FLYING
