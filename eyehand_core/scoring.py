"""How a game of table tennis is scored, and who serves."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

POINTS_TO_WIN = 11
LEAD_TO_WIN = 2
SERVES_EACH = 2
# From this score for both, the serve changes after every point.
DEUCE_POINTS = POINTS_TO_WIN - 1
# At this score for both, the game is drawn.
DRAWN_POINTS = 15
# As under the expedite rule, the receiver wins the point with this many good returns.
EXPEDITE_RETURNS = 13
EXPEDITE_STROKES = 2 * EXPEDITE_RETURNS


class End(IntEnum):
    """An end of the table, as the sign of its x. The values are those of `Score`."""

    NEAR = -1
    NOBODY = 0
    FAR = 1

    @property
    def other(self) -> "End":
        """The opposite end."""
        return End(-self)


class GamePhase(IntEnum):
    """As in `Score`."""

    SERVE_DUE = 0
    IN_PLAY = 1
    GAME_OVER = 2


@dataclass(frozen=True)
class Call:
    """The decision on one ball. Nobody wins a let."""

    winner: End
    reason: str

    def __str__(self) -> str:
        verdict = f"point to {self.winner.name.lower()}" if self.winner else "let"
        return f"{verdict}: {self.reason}"


@dataclass(frozen=True)
class GameScore:
    """The points of one game."""

    near: int = 0
    far: int = 0
    first_server: End = End.NEAR

    def __str__(self) -> str:
        return f"near {self.near} : {self.far} far"

    @property
    def server(self) -> End:
        """Whose turn it is to serve."""
        played = self.near + self.far
        before_deuce = min(played, 2 * DEUCE_POINTS)
        changes = before_deuce // SERVES_EACH + played - before_deuce
        return self.first_server.other if changes % 2 else self.first_server

    @property
    def winner(self) -> End:
        """Who has won the game; nobody while it goes on, or if it is drawn."""
        lead = self.near - self.far
        if max(self.near, self.far) < POINTS_TO_WIN or abs(lead) < LEAD_TO_WIN:
            return End.NOBODY
        return End.NEAR if lead > 0 else End.FAR

    @property
    def is_over(self) -> bool:
        """Whether the game is won or drawn."""
        return self.winner is not End.NOBODY or min(self.near, self.far) >= DRAWN_POINTS

    def after(self, winner: End) -> "GameScore":
        """Return the score after a point, or after a let."""
        near = self.near + (winner is End.NEAR)
        far = self.far + (winner is End.FAR)
        return replace(self, near=near, far=far)


@dataclass(frozen=True)
class Scoreboard:
    """A game as it stands: what a `Score` message says."""

    score: GameScore = GameScore()
    phase: GamePhase = GamePhase.SERVE_DUE
    server: End = End.NEAR
    """Who serves next, or has served the ball in play."""
    strokes: int = 0
    """Of the ball in play, or else of the last one, the serve included."""
    landed: bool = False
    """Whether the last of them has bounced on the receiver's court."""
    calls: int = 0
    last_call: Call = Call(End.NOBODY, "")

    def showing(self, score: GameScore) -> "Scoreboard":
        """Return the board between two points, at this score."""
        phase = GamePhase.GAME_OVER if score.is_over else GamePhase.SERVE_DUE
        return replace(self, score=score, phase=phase, server=score.server)

    def after(self, call: Call) -> "Scoreboard":
        """Return the board after a call."""
        called = replace(self, calls=self.calls + 1, last_call=call)
        return called.showing(self.score.after(call.winner))


def from_score(message: Any) -> Scoreboard | None:
    """Return the game that a `Score`, live or from a bag, states; nothing if a code is unknown."""
    try:
        return Scoreboard(
            GameScore(message.near_points, message.far_points),
            GamePhase(message.phase),
            End(message.server),
            message.strokes,
            message.landed,
            message.calls,
            Call(End(message.winner), message.reason),
        )
    except ValueError:
        return None
