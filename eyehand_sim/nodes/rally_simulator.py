"""A rally: two robots that share nothing but the ball, or one robot and a simulated player."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from eyehand_core.arrays import Array
from eyehand_core.ros.base import Wiring
from eyehand_core.settings import within
from eyehand_sim.nodes.match import MatchSettings, MatchSimulator
from eyehand_sim.nodes.pacing import simulate
from eyehand_sim.nodes.simulator import VideoView
from eyehand_sim.table_tennis.cup import LEAVING_TIME_S, Cup
from eyehand_sim.table_tennis.match_state import MatchPhase
from eyehand_sim.table_tennis.rally_referee import RallyReferee
from eyehand_sim.table_tennis.rules import FAR, NEAR


@dataclass(frozen=True)
class RallySettings(MatchSettings):
    """The simulator's parameters."""

    hits: Annotated[int, within(0, 1_000_000_000)] = 0
    """Stop after this many legal hits; with 0, at the first fault."""
    opponent: Literal["robot", "human"] = "robot"
    """Who plays at the far end: a second robot, or a simulated player."""
    far_robot: str = ""
    """The second robot's name or profile, if it is not like the first."""


class RallySimulator(MatchSimulator[RallySettings]):
    """The robots' topics are under `near/` and `far/`. The near one serves, or is fed a ball."""

    Parameters = RallySettings
    view = VideoView(target=(0.0, 0.0, 0.85), distance=3.7, azimuth_deg=100.0, elevation_deg=-16.0)

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        human = self.settings.opponent == "human"
        topics = {NEAR: "near/"} if human else {NEAR: "near/", FAR: "far/"}
        self.set_up(topics, self.settings.far_robot)
        self.referee = RallyReferee(
            self.court, self.settings.hits, self.generator() if human else None
        )
        server = self.ends[0]
        cup = server.profile.cup
        self._cup = Cup(self.model, self.data, server.robot.link(cup)) if cup else None
        self._tossed_at = -math.inf

    @property
    def ball(self) -> Array | None:
        return self.referee.ball

    def judge(self, event: int) -> None:
        self.referee.judge(event)

    def move_ball(self, ball: Array) -> None:
        if self._cup and self.referee.state.phase is MatchPhase.IN_HAND:
            if self._cup.carry(ball):
                return
            self.referee.note_toss()
            self._tossed_at = self.time
        super().move_ball(ball)

    def touches_robot(self, ball: Array) -> bool:
        in_hand = self.referee.state.phase is MatchPhase.IN_HAND
        leaving_hand = self.time < self._tossed_at + LEAVING_TIME_S
        return not (in_hand or leaving_hand) and super().touches_robot(ball)

    def after_step(self, time: float) -> None:
        super().after_step(time)
        if self.referee.state.phase is not MatchPhase.WAITING or not self._all_playing():
            return
        if self._cup:
            ball = self._cup.offer()
            if ball is not None:
                self.referee.lay(ball)
        elif not self.practising:
            self.referee.feed(self.draws.stream("feed"))

    def _all_playing(self) -> bool:
        return all(end.playing for end in self.ends) and not self.calibrating

    def after_tick(self) -> None:
        super().after_tick()
        if self._all_playing():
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
