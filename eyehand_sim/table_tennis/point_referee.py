"""The referee of one point of a game: a rally under the laws of table tennis."""

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.scoring import EXPEDITE_RETURNS, EXPEDITE_STROKES, Call, End
from eyehand_sim.ball import X, Y
from eyehand_sim.table_tennis import court
from eyehand_sim.table_tennis.court import LENGTH, WIDTH, Court
from eyehand_sim.table_tennis.match_state import MatchPhase
from eyehand_sim.table_tennis.rally_referee import HITTER_OF_EVENT, RallyReferee
from eyehand_sim.table_tennis.rules import Hit, HitterFault

# The simulated player misses this share of the balls that it could return.
HUMAN_MISS_SHARE = 0.1
# A serve is struck at most this long after the last point.
NEXT_SERVE_WITHIN_S = 6.0
LATE_SERVE = f"no serve within {NEXT_SERVE_WITHIN_S:g} s"
LET = "the serve touched the net"
EXPEDITED = f"{EXPEDITE_RETURNS} good returns"


class PointReferee(RallyReferee):
    """Once it is `finished`, `call` says who has won. The dead ball flies on."""

    slowest_crossing = 0.0

    def __init__(
        self, table: Court, server: End, player: np.random.Generator | None, since_point: float
    ) -> None:
        """Begin when the serve is called, `since_point` seconds after the last point ended."""
        super().__init__(table, 0, player, server)
        self.call: Call | None = None
        self.strokes = 0
        self._since_point = since_point
        self._serve_touched_net = False
        self._player_misses = False

    @property
    def landed(self) -> bool:
        """Whether the last stroke's ball has bounced on the other court."""
        return self._hit.landed

    def serve(self, ball: Array) -> None:
        """Put a ball in play as it leaves the paddle of a server who is not simulated."""
        self.ball = ball
        self._strike(self._hit)

    def judge(self, event: int) -> None:
        in_flight = self.state.phase is MatchPhase.IN_FLIGHT
        receiver = -self._hit.hitter
        if in_flight and event == court.NET:
            self._serve_touched_net = self._hit.serve
        elif in_flight and HITTER_OF_EVENT.get(event) == receiver and self._is_over_table():
            self._lose(receiver, HitterFault.VOLLEY)
        else:
            super().judge(event)

    def _is_over_table(self) -> bool:
        ball = self.ball
        return ball is not None and abs(ball[X]) < LENGTH / 2 and abs(ball[Y]) < WIDTH / 2

    def _strike(self, hit: Hit) -> None:
        super()._strike(hit)
        self.strokes += 1
        if hit.serve and self._since_point + self._waited > NEXT_SERVE_WITHIN_S:
            self._lose(self.server, LATE_SERVE)

    def _leave_toss(self) -> None:
        self._lose(self.server, HitterFault.TOSS_NOT_HIT)

    def _count(self, good: Hit) -> None:
        self.hits += 1
        self._player_misses = bool(self._player and self._player.random() < HUMAN_MISS_SHARE)
        if good.serve and self._serve_touched_net:
            self._decide(Call(End.NOBODY, LET))
        elif self.hits == EXPEDITE_STROKES:
            self._decide(Call(End(good.hitter), EXPEDITED))

    def _play_for_human(self, ball: Array, random: np.random.Generator) -> None:
        if not self._player_misses:
            super()._play_for_human(ball, random)

    def _lose(self, side: int, reason: str) -> None:
        self._decide(Call(End(side).other, str(reason)))

    def _decide(self, call: Call) -> None:
        """End the point. The first call stands."""
        self.call = self.call or call
        self.end(call.reason)
