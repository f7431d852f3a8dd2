"""What the simulators of a rally and of a game share: a player at each end."""

from eyehand_sim.nodes.match import MatchSimulator, S
from eyehand_sim.nodes.simulator import VideoView
from eyehand_sim.table_tennis.match_state import MatchPhase
from eyehand_sim.table_tennis.rules import FAR, NEAR


class TwoEndsSimulator(MatchSimulator[S]):
    """The robots' topics are under `near/` and `far/`. A subclass calls `set_up_players`."""

    view = VideoView(target=(0.0, 0.0, 0.85), distance=3.7, azimuth_deg=100.0, elevation_deg=-16.0)

    def set_up_players(self, far_robot: str, *, human: bool) -> None:
        """Build the world, with a second robot at the far end unless a human plays there."""
        self.set_up({NEAR: "near/"} if human else {NEAR: "near/", FAR: "far/"}, far_robot)

    @property
    def all_playing(self) -> bool:
        """Whether every robot is calibrated and ready."""
        return all(end.playing for end in self.ends) and not self.calibrating

    @property
    def serve_is_due(self) -> bool:
        referee = self.ball_referee
        is_waiting = referee is not None and referee.state.phase is MatchPhase.WAITING
        return is_waiting and self.all_playing
