"""The referee of a game: the true score, and how well the umpire has kept it."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.scoring import Call, End, GamePhase, Scoreboard
from eyehand_sim.table_tennis.court import Court
from eyehand_sim.table_tennis.match_state import MatchPhase
from eyehand_sim.table_tennis.point_referee import PointReferee
from eyehand_sim.table_tennis.rules import HitterFault

# A dead ball is picked up this long after the point, if it has not reached the floor.
DEAD_BALL_S = 0.8
# A server who is not simulated serves this long after the point has begun.
SERVE_AFTER_CALL_S = 1.6
# The game is abandoned if the umpire calls for no serve for this long after a point,
UMPIRE_TIMEOUT_S = 15.0
# and it is taken to have missed a point that it has not called after this long.
CALL_WITHIN_S = 3.0
_FAR_TO_NEAR = np.tile([-1.0, -1.0, 1.0], 3)


@dataclass
class JudgedPoint:
    """A point or a let as it truly was, and the winners that the umpire called for it."""

    server: End
    call: Call
    served_well: bool
    umpires_calls: list[End] = field(default_factory=list)

    @property
    def is_agreed(self) -> bool:
        """Whether the umpire made one call, and the right one."""
        return self.umpires_calls == [self.call.winner]


class GameReferee:
    """Judges one point after another. The umpire says who serves, as at a real table."""

    def __init__(
        self,
        table: Court,
        serves: Mapping[End, Iterator[Array]],
        player: np.random.Generator | None,
    ) -> None:
        """Take, for each end that cannot toss, the serves made for it, as from the far end."""
        self.board = Scoreboard()
        self.point: PointReferee | None = None
        """The point in play, or the last one. None before the first."""
        self.points: list[JudgedPoint] = []
        self.finished = False
        self.abandoned = ""
        """Why the game was not played out, if it was not."""
        self._court = table
        self._serves = serves
        self._player = player
        self._due = End.NOBODY
        """Whom the umpire expects to serve."""
        self._calls_heard = 0
        self._early_calls: list[End] = []
        """The umpire's calls on a point that still goes on."""
        self._called_at = 0.0
        self._begun_at = -math.inf
        """When the latest point began."""
        self._ended_at: float | None = None
        """When the last point ended, or the robots were ready; None while a point is played."""

    def hear(self, time: float, board: Scoreboard) -> None:
        """Take the game as the umpire has it."""
        if board.calls > self._calls_heard and self.point:
            calls = self._early_calls if self._ended_at is None else self.points[-1].umpires_calls
            calls.append(board.last_call.winner)
        self._calls_heard = board.calls
        self._due = board.server if board.phase is GamePhase.SERVE_DUE else End.NOBODY
        self._called_at = time

    def tick(self, time: float) -> None:
        """Move the game on."""
        if self.finished:
            return
        if self.point and self._ended_at is None:
            self._play(time, self.point)
            return
        if self._ended_at is None:
            self._ended_at = time
        self._pause(time, time - self._ended_at)

    def abandon(self, reason: str) -> None:
        """End the game where it stands."""
        if not self.finished:
            self.abandoned = reason
            self.finished = True

    def result(self) -> dict[str, Any]:
        """Return the figures under their public names. The near end is ours."""
        score = self.board.score
        serves = [point for point in self.points if point.server is End.NEAR]

        def reasons(winner: End) -> dict[str, int]:
            calls = (point.call for point in self.points if point.call.winner is winner)
            return dict(Counter(call.reason for call in calls).most_common())

        return {
            "score": [score.near, score.far],
            "won": score.winner is End.NEAR,
            "serves": len(serves),
            "serve_faults": sum(not point.served_well for point in serves),
            "won_by": reasons(End.NEAR),
            "lost_by": reasons(End.FAR),
            "calls": len(self.points),
            "umpire_agreed": sum(point.is_agreed for point in self.points),
        }

    def _play(self, time: float, point: PointReferee) -> None:
        serves = self._serves.get(End(point.server))
        is_due = point.state.phase is MatchPhase.WAITING
        if serves and is_due and time > self._begun_at + SERVE_AFTER_CALL_S:
            point.serve(next(serves) * (1.0 if point.server == End.FAR else _FAR_TO_NEAR))
        point.tick()
        if point.strokes:
            self.board = replace(
                self.board,
                phase=GamePhase.IN_PLAY,
                server=End(point.server),
                strokes=point.strokes,
                landed=point.landed,
            )
        if point.call and point.call.reason == HitterFault.NO_SERVE:
            self.abandon(f"the {End(point.server).name.lower()} robot does not serve")
        elif point.call:
            served_well = point.hits > 0 or point.call.winner == point.server
            judged = JudgedPoint(End(point.server), point.call, served_well, self._early_calls)
            self.points.append(judged)
            self.board = self.board.after(point.call)
            self._early_calls = []
            self._ended_at = time

    def _pause(self, time: float, paused_for: float) -> None:
        if self.point and paused_for > DEAD_BALL_S:
            self.point.ball = None
        is_overdue = paused_for > CALL_WITHIN_S
        has_called = self._called_at > self._begun_at
        table_is_clear = self.point is None or self.point.ball is None
        if self.board.score.is_over:
            self.finished = bool(self.points[-1].umpires_calls) or is_overdue
        elif self._due and table_is_clear and (has_called or is_overdue):
            # A server is not late because the umpire has missed a point, or miscounted a game.
            since_point = 0.0 if is_overdue else paused_for
            self.point = PointReferee(self._court, self._due, self._player, since_point)
            self._begun_at = time
            self._ended_at = None
        elif paused_for > UMPIRE_TIMEOUT_S:
            self.abandon("the umpire calls for no serve")
