"""The laws of the toss, from the open hand to the paddle."""

import math
from enum import StrEnum

from eyehand_core.arrays import Array
from eyehand_sim.ball import RADIUS, VX, VY, VZ, X, Z
from eyehand_sim.table_tennis.court import HEIGHT, LENGTH

LEAST_RISE_M = 0.16
MOST_LEAN_RAD = math.radians(30.0)


class TossFault(StrEnum):
    """Why a serve is a fault before its flight is judged. The texts appear in results."""

    TOO_LOW = "the toss rose less than 16 cm"
    NOT_VERTICAL = "the toss leaned more than 30 degrees"
    NOT_FALLING = "the toss was hit rising"
    OVER_THE_TABLE = "the toss was hit in front of the end line"
    BELOW_THE_TABLE = "the toss was hit below the table's level"


class TossJudge:
    """One toss. Give `follow` the ball before each step of its flight."""

    def __init__(self, side: int, released: Array) -> None:
        """Take the server's end, as the sign of its x, and the ball as it leaves the hand."""
        self._side = side
        self._release_z = float(released[Z])
        self._lean = math.atan2(math.hypot(released[VX], released[VY]), released[VZ])
        self._highest_z = self._release_z
        self._ball = released.copy()

    def follow(self, ball: Array) -> None:
        """Note the ball in free flight."""
        self._ball[:] = ball
        self._highest_z = max(self._highest_z, float(ball[Z]))

    @property
    def fault(self) -> str:
        """The `TossFault` of a hit on the ball as it was last followed; empty if that is legal."""
        ball = self._ball
        if ball[VZ] >= 0:
            return TossFault.NOT_FALLING
        if self._highest_z - self._release_z < LEAST_RISE_M:
            return TossFault.TOO_LOW
        if self._lean > MOST_LEAN_RAD:
            return TossFault.NOT_VERTICAL
        if self._side * ball[X] - RADIUS < LENGTH / 2:
            return TossFault.OVER_THE_TABLE
        return TossFault.BELOW_THE_TABLE if ball[Z] - RADIUS < HEIGHT else ""
