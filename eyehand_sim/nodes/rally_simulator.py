"""A rally: two robots that share nothing but the ball, or one robot and a simulated player."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from eyehand_core.ros.base import Wiring
from eyehand_core.settings import within
from eyehand_sim.nodes._two_ends import TwoEndsSimulator
from eyehand_sim.nodes.match import MatchSettings
from eyehand_sim.nodes.pacing import simulate
from eyehand_sim.table_tennis.rally_referee import RallyReferee
from eyehand_sim.table_tennis.rules import NEAR


@dataclass(frozen=True)
class RallySettings(MatchSettings):
    """The simulator's parameters."""

    hits: Annotated[int, within(0, 1_000_000_000)] = 0
    """Stop after this many legal hits; with 0, at the first fault."""
    opponent: Literal["robot", "human"] = "robot"
    """Who plays at the far end: a second robot, or a simulated player."""
    far_robot: str = ""
    """The second robot's name or profile, if it is not like the first."""


class RallySimulator(TwoEndsSimulator[RallySettings]):
    """The near robot serves, or is fed a ball."""

    Parameters = RallySettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        human = self.settings.opponent == "human"
        self.set_up_players(self.settings.far_robot, human=human)
        self.referee = RallyReferee(
            self.court, self.settings.hits, self.generator() if human else None
        )

    @property
    def ball_referee(self) -> RallyReferee:
        return self.referee

    def after_step(self, time: float) -> None:
        super().after_step(time)
        if NEAR not in self.cups and self.serve_is_due and not self.practising:
            self.referee.feed(self.draws.stream("feed"))

    def after_tick(self) -> None:
        super().after_tick()
        if self.all_playing:
            self.referee.tick()
        if self.falls:
            self.referee.end("a robot fell")
        self.finish_after_play(over=self.referee.finished)

    def progress(self) -> str:
        return f"{self.referee.hits} hits"

    def result(self) -> dict[str, Any]:
        return {**self.referee.result(), "falls": self.falls, **self.footwork_result()}


def main() -> None:
    """Run the node."""
    simulate(RallySimulator)
