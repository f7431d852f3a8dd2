"""Counts bounces from the true balls."""

from enum import StrEnum

from eyehand_sim.ball import VZ, Z
from eyehand_sim.juggling.balls import FLYING, Balls

LEAST_RISE_M = 0.25


class CountEnding(StrEnum):
    """Why the count of bounces ended, as the result's `ended_by` has it."""

    REACHED = "bounces"
    BALL_LOST = "ball_lost"
    FAILED_TO_RISE = "failed_to_rise"


class JugglingReferee:
    """A bounce counts once the ball has risen `LEAST_RISE_M`; the count ends with the first fault.

    Attributes:
        ended_by: Empty while the count goes on; then a `CountEnding`'s text.
    """

    def __init__(self, wanted: int, lowest: float) -> None:
        """Count up to `wanted`, or on and on if that is 0. A ball below `lowest` is lost."""
        self._wanted = wanted
        self._lowest = lowest
        self._rising_from: dict[int, float] = {}
        self.bounces = 0
        self.ended_by = ""

    def note_hit(self, ball: int, height: float) -> None:
        """Start watching a ball's rise. A second hit before it has risen is a fault."""
        if ball in self._rising_from:
            self._end(CountEnding.FAILED_TO_RISE)
        self._rising_from[ball] = height

    def judge(self, balls: Balls) -> None:
        """Look at the balls, once a tick."""
        for ball, mode in enumerate(balls.modes.tolist()):
            if mode != FLYING:
                self._rising_from.pop(ball, None)
            elif not self.ended_by:
                self._judge_flight(ball, balls.states[ball, Z], balls.states[ball, VZ])

    def _judge_flight(self, ball: int, height: float, climb: float) -> None:
        if height < self._lowest:
            self._end(CountEnding.BALL_LOST)
        elif ball not in self._rising_from:
            return
        elif height - self._rising_from[ball] >= LEAST_RISE_M:
            del self._rising_from[ball]
            self.bounces += 1
            if self.bounces == self._wanted:
                self._end(CountEnding.REACHED)
        elif climb <= 0.0:
            self._end(CountEnding.FAILED_TO_RISE)

    def _end(self, cause: CountEnding) -> None:
        self.ended_by = self.ended_by or cause.value
