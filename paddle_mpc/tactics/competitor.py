"""One end's view of a game: when its tactics are asked for a shot, and what they are told."""

from dataclasses import dataclass, replace

from eyehand_core.scoring import End, GamePhase, Scoreboard
from paddle_mpc.stroke.drill import ShotSpec
from paddle_mpc.tactics.protocol import Fate, PlayedShot, TacticsProtocol, Turn


@dataclass
class _OurShot:
    """One of our shots whose fate is not known yet."""

    shot: ShotSpec
    stroke: int
    landing: tuple[float, float] | None = None


class Competitor:
    """Give `follow` each of the umpire's scoreboards, and play the shot that it returns."""

    def __init__(self, tactics: TacticsProtocol, end: End, *, serves: bool) -> None:
        """Take the umpire's name for our end, and whether the robot serves for itself."""
        self._tactics = tactics
        self._end = end
        self._serves = serves
        self._chosen: _OurShot | None = None
        self._struck: list[_OurShot] = []
        self._calls = 0
        self._requests = 0

    def follow(self, board: Scoreboard) -> ShotSpec | None:
        """Return the shot to ask the planner for now, with a new id, if there is one."""
        if board.phase is GamePhase.IN_PLAY:
            self._note_strokes(board)
            return None if self._chosen else self._choose(board, after=board.strokes)
        if board.calls != self._calls:
            self._calls = board.calls
            self._note_strokes(board)
            self._note_call(board)
        self._chosen = None
        self._struck.clear()
        if board.phase is GamePhase.GAME_OVER:
            return None
        return self._choose(board, after=0 if self._serves else 1)

    def note_landing(self, shot_id: int, landing: tuple[float, float]) -> None:
        """Take the place where the robot saw one of its shots come down."""
        for struck in self._struck:
            if struck.shot.id == shot_id:
                struck.landing = landing

    def _choose(self, board: Scoreboard, after: int) -> ShotSpec:
        """Choose the first of our strokes that follows the one of this number."""
        server_is_next = after % 2 == 0
        stroke = after + (1 if server_is_next == (board.server is self._end) else 2)
        points = {End.NEAR: board.score.near, End.FAR: board.score.far}
        turn = Turn(stroke, points[self._end], points[self._end.other])
        shot = self._tactics.choose(turn)
        if not isinstance(shot, ShotSpec):
            raise TypeError(f"choose returned {shot!r:.60}, and not a ShotSpec")
        self._requests += 1
        self._chosen = _OurShot(replace(shot, serve=turn.is_serve, id=self._requests), stroke)
        return self._chosen.shot

    def _note_strokes(self, board: Scoreboard) -> None:
        """Note whether the chosen shot has been struck, and learn from those now answered."""
        if self._chosen and self._chosen.stroke <= board.strokes:
            self._struck.append(self._chosen)
            self._chosen = None
        good_strokes = board.strokes if board.landed else board.strokes - 1
        while self._struck and self._struck[0].stroke < good_strokes:
            self._learn(self._struck.pop(0), Fate.ANSWERED)

    def _note_call(self, board: Scoreboard) -> None:
        """Learn from the shot that decided the point. A let tells nothing."""
        winner = board.last_call.winner
        if self._struck and winner is not End.NOBODY:
            self._learn(self._struck[0], Fate.UNANSWERED if winner is self._end else Fate.FAULT)

    def _learn(self, struck: _OurShot, fate: Fate) -> None:
        self._tactics.learn(PlayedShot(struck.shot, fate, struck.landing))
