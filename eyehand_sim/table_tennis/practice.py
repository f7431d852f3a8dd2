"""The launcher's shots for a robot that is being calibrated. They count for nothing."""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_sim.ball import X
from eyehand_sim.table_tennis import court
from eyehand_sim.table_tennis.court import Court
from eyehand_sim.table_tennis.launchers import launched_shots
from eyehand_sim.table_tennis.shots_referee import INTERVAL

MOST_SHOTS = 20
# A return is caught this far from the net, before it can reach a robot at the other end.
CAUGHT_AT_M = 1.25


class Practice:
    """Sends shots to the end `side`, as if its robot had the table to itself."""

    def __init__(
        self, table: Court, side: int, random: np.random.Generator, speeds: tuple[float, float]
    ) -> None:
        self.ball: Array | None = None
        self.shots = 0
        self._side = side
        self._source = launched_shots(table, random, speeds)
        self._to_scene = np.tile([-side, -side, 1.0], 3)
        self._next_launch = -math.inf
        self._returned = False

    def tick(self, time: float, *, wanted: bool) -> None:
        """Take the last ball away when its time is up, and launch another if one is `wanted`."""
        ball = self.ball
        if self._returned and ball is not None and -self._side * ball[X] > CAUGHT_AT_M:
            self.ball = None
        if time < self._next_launch - 1e-9:
            return
        self.ball = None
        if wanted and self.shots < MOST_SHOTS:
            self.ball = self._to_scene * next(self._source)
            self.shots += 1
            self._next_launch = time + INTERVAL
            self._returned = False

    def judge(self, event: int) -> None:
        """Take one of the court's events."""
        if event >= court.PADDLE:
            self._returned = True
        elif event in {court.FLOOR, court.BODY}:
            self.ball = None
