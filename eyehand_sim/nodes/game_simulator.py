"""A game to 11, against a second robot or a simulated player."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from eyehand_msgs.msg import Score

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.ros.base import LATCHED, Wiring
from eyehand_core.ros.score import to_score
from eyehand_core.scoring import End, Scoreboard, from_score
from eyehand_sim.nodes._two_ends import TwoEndsSimulator
from eyehand_sim.nodes.match import MatchSettings
from eyehand_sim.nodes.pacing import simulate
from eyehand_sim.table_tennis.game_referee import GameReferee
from eyehand_sim.table_tennis.launchers import human_serves, read_shots
from eyehand_sim.table_tennis.point_referee import PointReferee
from eyehand_sim.table_tennis.rules import FAR, foresee


@dataclass(frozen=True)
class GameSettings(MatchSettings):
    """The simulator's parameters."""

    opponent: Literal["robot", "human"] = "robot"
    """Who plays at the far end: a second robot, or a simulated player."""
    far_robot: str = ""
    """The second robot's name or profile, if it is not like the first."""
    serves_file: str = ""
    """A CSV of the serves to make for the simulated player and for a robot with no cup. If empty,
    they are drawn from the spread of recorded ones."""


class GameSimulator(TwoEndsSimulator[GameSettings]):
    """Hears the umpire on `near/score`, and states the true game on `truth/score`."""

    Parameters = GameSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        human = self.settings.opponent == "human"
        self.set_up_players(self.settings.far_robot, human=human)
        source = self._serves()
        serves = {end: source for end in (End.NEAR, End.FAR) if end not in self.cups}
        self.referee = GameReferee(self.court, serves, self.generator() if human else None)
        self._true_score = self.advertise(Score, "truth/score", LATCHED)
        self._published: Scoreboard | None = None
        self.subscribe(Score, "near/score", self._on_score, LATCHED)

    @property
    def ball_referee(self) -> PointReferee | None:
        return self.referee.point

    def after_tick(self) -> None:
        super().after_tick()
        if self.all_playing:
            self.referee.tick(self.time)
        if self.falls:
            self.referee.abandon("a robot fell")
        if self.referee.board != self._published:
            self._published = self.referee.board
            self._true_score.publish(to_score(self.time, self.referee.board))
        self.finish_after_play(over=self.referee.finished)

    def progress(self) -> str:
        return str(self.referee.board.score)

    def result(self) -> dict[str, Any]:
        return {**self.referee.result(), "falls": self.falls, **self.footwork_result()}

    def _serves(self) -> Iterator[Array]:
        path = self.settings.serves_file
        if not path:
            return human_serves(self.court, self.generator())
        rows = read_shots(Path(path))
        if not any(foresee(self.court, row, FAR, serve=True, clean=True).landed for row in rows):
            raise InputError(f"{path}: no row is a serve that bounces on the far court, then ours")
        return human_serves(self.court, self.generator(), rows)

    def _on_score(self, score: Score) -> None:
        board = from_score(score)
        if board:
            self.referee.hear(self.time, board)


def main() -> None:
    """Run the node."""
    simulate(GameSimulator)
