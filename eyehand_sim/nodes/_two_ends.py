"""What the simulators of a rally and of a game share: two players, and serves from a cup."""

import math

from eyehand_core.arrays import Array
from eyehand_sim.nodes.match import MatchSimulator, S
from eyehand_sim.nodes.simulator import VideoView
from eyehand_sim.table_tennis.cup import LEAVING_TIME_S, Cup
from eyehand_sim.table_tennis.match_state import MatchPhase
from eyehand_sim.table_tennis.rally_referee import RallyReferee
from eyehand_sim.table_tennis.rules import FAR, NEAR


class TwoEndsSimulator(MatchSimulator[S]):
    """The robots' topics are under `near/` and `far/`. A subclass calls `set_up_players`."""

    view = VideoView(target=(0.0, 0.0, 0.85), distance=3.7, azimuth_deg=100.0, elevation_deg=-16.0)

    def set_up_players(self, far_robot: str, *, human: bool) -> None:
        """Build the world, with a second robot at the far end unless a human plays there."""
        self.set_up({NEAR: "near/"} if human else {NEAR: "near/", FAR: "far/"}, far_robot)
        self.cups = {
            end.side: Cup(self.model, self.data, end.prefix + end.robot.link(end.profile.cup))
            for end in self.ends
            if end.profile.cup
        }
        """Of the ends that can serve."""
        self._tossed_at = -math.inf

    @property
    def rally(self) -> RallyReferee | None:
        """The referee of the rally in play."""
        raise NotImplementedError

    @property
    def all_playing(self) -> bool:
        """Whether every robot is calibrated and ready."""
        return all(end.playing for end in self.ends) and not self.calibrating

    @property
    def ball(self) -> Array | None:
        return self.rally.ball if self.rally else None

    def judge(self, event: int) -> None:
        if self.rally:
            self.rally.judge(event)

    def move_ball(self, ball: Array) -> None:
        rally = self.rally
        if rally and rally.state.phase is MatchPhase.IN_HAND:
            if self.cups[rally.server].carry(ball):
                return
            rally.note_toss()
            self._tossed_at = self.time
        if rally:
            rally.follow(ball)
        super().move_ball(ball)

    def touches_robot(self, ball: Array) -> bool:
        in_hand = self.rally and self.rally.state.phase is MatchPhase.IN_HAND
        leaving_hand = self.time < self._tossed_at + LEAVING_TIME_S
        return not (in_hand or leaving_hand) and super().touches_robot(ball)

    def after_step(self, time: float) -> None:
        super().after_step(time)
        rally = self.rally
        if not (rally and rally.state.phase is MatchPhase.WAITING and self.all_playing):
            return
        ball = self.cups[rally.server].offer() if rally.server in self.cups else None
        if ball is not None:
            rally.lay(ball)
