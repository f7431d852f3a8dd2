"""A rally: two robots that share nothing but the ball, or one robot and a simulated player."""

from dataclasses import dataclass
from typing import Any, Literal

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.ros.base import Wiring
from eyehand_core.settings import Count
from eyehand_sim.nodes.match import Match, MatchSettings
from eyehand_sim.nodes.pacing import simulate
from eyehand_sim.nodes.simulator import VideoView
from eyehand_sim.table_tennis.cup import Cup
from eyehand_sim.table_tennis.rally_referee import RallyReferee
from eyehand_sim.table_tennis.rules import FAR, NEAR

# A tossed ball lies against the hand for this long, in seconds, which is no touch.
LEAVING_TIME = 0.1


@dataclass(frozen=True)
class RallySettings(MatchSettings):
    """The simulator's parameters."""

    hits: Count = 0
    """Stop after this many legal hits; with 0, at the first fault."""
    opponent: Literal["robot", "human"] = "robot"


class RallySimulator(Match[RallySettings]):
    """The robots' topics are under `near/` and `far/`. The near one serves."""

    Parameters = RallySettings
    view = VideoView(target=(0.0, 0.0, 0.85), distance=3.7, azimuth_deg=100.0, elevation_deg=-16.0)

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        human = self.settings.opponent == "human"
        self.set_up({NEAR: "near/"} if human else {NEAR: "near/", FAR: "far/"})
        server = self.ends[0]
        if not server.profile.cup:
            raise InputError(f"{server.robot.path}: table_tennis.cup: a rally starts with a serve")
        self.referee = RallyReferee(
            self.court, self.settings.hits, self.generator() if human else None
        )
        self._cup = Cup(self.model, self.data, server.robot.link(server.profile.cup))
        self._laid = False
        self._tossed_at: float | None = None

    @property
    def ball(self) -> Array | None:
        return self.referee.ball

    def judge(self, event: int) -> None:
        self.referee.judge(event)

    def move_ball(self, ball: Array) -> None:
        if self._tossed_at is None and not self._cup.carry(ball):
            self._tossed_at = self.time
        if self._tossed_at is not None:
            super().move_ball(ball)

    def touches_robot(self, ball: Array) -> bool:
        in_hand = self._tossed_at is None or self.time < self._tossed_at + LEAVING_TIME
        return not in_hand and super().touches_robot(ball)

    def after_step(self, time: float) -> None:
        super().after_step(time)
        if not self._laid and all(end.playing for end in self.ends):
            self.referee.ball = self._cup.offer()
            self._laid = self.ball is not None

    def after_tick(self) -> None:
        super().after_tick()
        if all(end.playing for end in self.ends):
            self.referee.tick()
        if self.falls:
            self.referee.end("a robot fell")
        self.finished = self.referee.finished

    def progress(self) -> str:
        return f"{self.referee.hits} hits"

    def result(self) -> dict[str, Any]:
        return {**self.referee.result(), "falls": self.falls}


def main() -> None:
    """Run the node."""
    simulate(RallySimulator)
