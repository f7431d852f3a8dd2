"""A game as an umpire follows it: who serves, each point, and the score."""

import math
from dataclasses import replace
from typing import NamedTuple

from eyehand_core.ball import BallModel
from eyehand_core.ball.physics import VX, VZ, X
from eyehand_core.scoring import Call, End, GamePhase, GameScore, Scoreboard
from stereo_vision.umpire.point import CallReason, TrackedPoint
from stereo_vision.umpire.sighting import Sighting

# After a call the ball is dead, and whatever it does for this long is ignored.
PAUSE_AFTER_CALL_S = 1.2
# Between two games, unless told otherwise.
INTERVAL_S = 3.0
# A serve is first seen at least this far from the net, and flies toward it at least this fast.
NEAREST_SERVE_M = 0.4
SLOWEST_SERVE_M_S = 1.5
# A toss rises faster than this, more steeply than 45 degrees, and no further over the table.
SLOWEST_TOSS_M_S = 1.2
TOSS_OVER_TABLE_M = 0.15
# Its rise is often seen badly: a tracker takes the ball to be still in the hand, or misjudges
# its distance. So a ball that falls like a toss is one, if it rose at all this near to that end,
RISE_OVER_TABLE_M = 0.45
# and this recently.
LONGEST_FALL_S = 0.7
# It was not hit if there is no serve this long after it has come down to the table's level.
SERVE_AFTER_TOSS_S = 0.6
# A track of another identity continues the ball in play if it is within this distance of it,
SAME_BALL_M = 0.3
# and what the ball may have flown since it was last seen.
FASTEST_BALL_M_S = 20.0


class _SeenToss(NamedTuple):
    end: End
    struck_by: float
    """The time by which the serve must have been seen."""


class Scorer:
    """Call `observe` with each of the tracker's updates, in order, and read `board`.

    A serve out of turn counts if its toss was seen. Otherwise a ball that comes from the
    receiver's end is being passed to the server.
    """

    def __init__(self, table: BallModel, first_server: End, interval: float = INTERVAL_S) -> None:
        """Take the seconds from the end of one game to the start of the next, as `interval`."""
        self.board = Scoreboard().showing(GameScore(first_server=first_server))
        self._table = table
        self._interval = interval
        self._point: TrackedPoint | None = None
        self._toss: _SeenToss | None = None
        self._rose_at = dict.fromkeys((End.NEAR, End.FAR), -math.inf)
        """When a ball was last seen to go up at each end, between two points."""
        self._called_at = -math.inf

    def observe(self, time: float, balls: list[Sighting]) -> None:
        """Take the balls that were seen at a time, if any."""
        if self.board.phase is GamePhase.GAME_OVER:
            if time > self._called_at + self._interval:
                first_server = self.board.score.first_server.other
                self.board = self.board.showing(GameScore(first_server=first_server))
        elif self._point:
            self._follow(self._point, time, balls)
        elif time > self._called_at + PAUSE_AFTER_CALL_S:
            self._await_serve(time, balls)

    def resume(self, time: float, score: GameScore) -> None:
        """Forget the ball in play, and go on from a score."""
        self.board = self.board.showing(score)
        self._end_point(time)

    def _await_serve(self, time: float, balls: list[Sighting]) -> None:
        for ball in balls:
            end = End.FAR if ball.state[X] > 0 else End.NEAR
            may_serve = end is (self._toss.end if self._toss else self.board.server)
            if self._may_be_rising_toss(ball):
                self._rose_at[end] = time
            if self._is_toss(ball, has_risen=time < self._rose_at[end] + LONGEST_FALL_S):
                came_down = ball.next_contact(self._table).time
                self._toss = _SeenToss(end, came_down + SERVE_AFTER_TOSS_S)
            elif may_serve and self._is_serve(ball, end):
                self._point = TrackedPoint(self._table, end, ball)
                self._show(self._point)
                return
        if self._toss and time > self._toss.struck_by:
            if self._toss.end is self.board.server:
                self.board = replace(self.board, strokes=0, landed=False)
                self._announce(time, Call(self._toss.end.other, CallReason.TOSS_NOT_HIT))
            self._toss = None

    def _may_be_rising_toss(self, ball: Sighting) -> bool:
        at_the_end = abs(ball.state[X]) > self._table.table_length / 2 - RISE_OVER_TABLE_M
        return at_the_end and ball.state[VZ] > 0 and ball.ground_speed < SLOWEST_SERVE_M_S

    def _is_toss(self, ball: Sighting, *, has_risen: bool) -> bool:
        behind_table = abs(ball.state[X]) > self._table.table_length / 2 - TOSS_OVER_TABLE_M
        vertical_speed = abs(ball.state[VZ]) if has_risen else ball.state[VZ]
        is_steep = vertical_speed > max(SLOWEST_TOSS_M_S, ball.ground_speed)
        return behind_table and is_steep and ball.height(self._table) > 0

    def _is_serve(self, ball: Sighting, end: End) -> bool:
        at_the_end = end * ball.state[X] > NEAREST_SERVE_M
        toward_net = end.other * ball.state[VX] > SLOWEST_SERVE_M_S
        return at_the_end and toward_net and ball.height(self._table) > 0

    def _follow(self, point: TrackedPoint, time: float, balls: list[Sighting]) -> None:
        ball = _continuing(point.latest, balls)
        if ball:
            point.see(ball)
        else:
            point.wait(time)
        self._show(point)
        if point.call:
            self._announce(time, point.call)

    def _show(self, point: TrackedPoint) -> None:
        self.board = replace(
            self.board,
            phase=GamePhase.IN_PLAY,
            server=point.server,
            strokes=point.strokes,
            landed=point.landed,
        )

    def _announce(self, time: float, call: Call) -> None:
        self.board = self.board.after(call)
        self._end_point(time)

    def _end_point(self, time: float) -> None:
        self._point = None
        self._toss = None
        self._called_at = time


def _continuing(latest: Sighting, balls: list[Sighting]) -> Sighting | None:
    """Return the sighting that is of the same ball as an earlier one, if any can be."""

    def distance(ball: Sighting) -> float:
        same_track = ball.identity == latest.identity
        return 0.0 if same_track else math.dist(ball.state[:VX], latest.state[:VX])

    nearest = min(balls, key=distance, default=None)
    if nearest is None:
        return None
    reach = SAME_BALL_M + FASTEST_BALL_M_S * (nearest.time - latest.time)
    return nearest if distance(nearest) < reach else None
