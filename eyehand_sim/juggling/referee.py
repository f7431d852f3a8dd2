"""Counts bounces from the true balls."""

from eyehand_sim.juggling.balls import FLYING, Balls

LEAST_RISE = 0.25


class JugglingReferee:
    """A bounce counts once the ball has risen `LEAST_RISE`; the count ends with the first fault.

    Attributes:
        ended_by: Empty while the count goes on; then `bounces`, `ball_lost` or `failed_to_rise`.
    """

    def __init__(self, wanted: int, lowest: float) -> None:
        """Count up to `wanted`, or on and on if that is 0. A ball below `lowest` is lost."""
        self._wanted, self._lowest = wanted, lowest
        self._rising_from: dict[int, float] = {}
        self.bounces = 0
        self.ended_by = ""

    def note_hit(self, ball: int, height: float) -> None:
        """Start watching a ball's rise. A second hit before it has risen is a fault."""
        if ball in self._rising_from:
            self._end("failed_to_rise")
        self._rising_from[ball] = height

    def judge(self, balls: Balls) -> None:
        """Look at the balls, once a tick."""
        for ball, mode in enumerate(balls.modes.tolist()):
            if mode != FLYING:
                self._rising_from.pop(ball, None)
            elif not self.ended_by:
                self._judge_flight(ball, balls.states[ball, 2], balls.states[ball, 5])

    def _judge_flight(self, ball: int, height: float, climb: float) -> None:
        if height < self._lowest:
            self._end("ball_lost")
        elif ball not in self._rising_from:
            return
        elif height - self._rising_from[ball] >= LEAST_RISE:
            del self._rising_from[ball]
            self.bounces += 1
            if self.bounces == self._wanted:
                self._end("bounces")
        elif climb <= 0.0:
            self._end("failed_to_rise")

    def _end(self, cause: str) -> None:
        self.ended_by = self.ended_by or cause
