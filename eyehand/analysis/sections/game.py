"""A game: each point as the umpire called it."""

from typing import Any, NamedTuple

from eyehand.analysis.findings import BLUE, ORANGE, Chart, Event, Findings, Level, Table, dots
from eyehand.analysis.section import Section
from eyehand.bags.reader import Bag
from eyehand.bags.setting import Setting
from eyehand_core.scoring import End, GamePhase, Scoreboard, from_score

POINT_COLUMNS = ("point", "time_s", "server", "strokes", "winner", "reason", "near", "far")
LEVELS: dict[End, Level] = {End.NEAR: "good", End.NOBODY: "warning", End.FAR: "error"}


class CalledPoint(NamedTuple):
    """A point or a let, and the board after it."""

    start: float
    end: float
    server: End
    board: Scoreboard

    @property
    def is_serve_fault(self) -> bool:
        """Whether the server lost it without a good serve."""
        return self.board.strokes <= 1 and self.board.last_call.winner is self.server.other


class PointLog:
    """Give `note` an umpire's boards in order, and read `points`."""

    def __init__(self) -> None:
        self.points: list[CalledPoint] = []
        self._board: Scoreboard | None = None
        self._served_at: float | None = None

    def note(self, time: float, board: Scoreboard) -> None:
        """Take the game as it stands at a time."""
        before = self._board
        self._board = board
        if before and board.calls != before.calls:
            start = time if self._served_at is None else self._served_at
            self.points.append(CalledPoint(start, time, before.server, board))
        if board.phase is not GamePhase.IN_PLAY:
            self._served_at = None
        elif self._served_at is None:
            self._served_at = time

    def table(self) -> Table:
        """Return a row for each call."""
        rows = []
        for number, (_, time, server, board) in enumerate(self.points, start=1):
            call = board.last_call
            rally = [number, round(time, 2), server.name.lower(), board.strokes]
            winner = call.winner.name.lower()
            rows.append([*rally, winner, str(call.reason), board.score.near, board.score.far])
        return Table("points", POINT_COLUMNS, rows)


class GameSection(Section):
    """Sums up the umpire's calls. The figures are those of the first game, and near is ours."""

    tasks = ("game",)
    of_each_robot = False

    def __init__(self, bag: Bag, setting: Setting, namespace: str) -> None:
        super().__init__(bag, setting, namespace)
        self._log = PointLog()
        self.listen("score", self._on_score)

    def finish(self) -> Findings:
        points = self._log.points
        findings = Findings("Game", self._figures())
        if not points:
            findings.notes.append("The umpire called no point.")
            return findings
        findings.tables.append(self._log.table())
        findings.charts.append(self._chart())
        for start, end, _, board in points:
            text = f"{board.score}, {board.last_call}"
            findings.events.append(
                Event("points", start, end, text, LEVELS[board.last_call.winner])
            )
        return findings

    def _figures(self) -> dict[str, Any]:
        board = Scoreboard()
        serves = []
        for point in self._log.points:
            if board.phase is GamePhase.GAME_OVER:
                break
            board = point.board
            if point.server is End.NEAR:
                serves.append(point)
        return {
            "score": [board.score.near, board.score.far],
            "won": board.score.winner is End.NEAR,
            "serves": len(serves),
            "serve_faults": sum(point.is_serve_fault for point in serves),
        }

    def _chart(self) -> Chart:
        points = self._log.points
        times = [point.end for point in points]
        calls = [str(point.board.last_call) for point in points]
        near = dots("near", times, [point.board.score.near for point in points], BLUE, calls)
        far = dots("far", times, [point.board.score.far for point in points], ORANGE, calls)
        steps = {"mode": "lines+markers", "line": {"shape": "hv"}}
        caption = "As the umpire kept it, from the tracked ball."
        return Chart("Score", "time, s", "points", [near | steps, far | steps], caption, wide=True)

    def _on_score(self, time: float, message: Any) -> None:
        board = from_score(message)
        if board:
            self._log.note(time, board)


SECTION = GameSection
