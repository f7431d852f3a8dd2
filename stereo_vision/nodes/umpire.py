"""The node that keeps the score of a game from the tracked ball."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Literal

import numpy as np
from eyehand_msgs.msg import BallTracks, Score
from std_msgs.msg import Bool

from eyehand_core.ball import advance, load_ball_model
from eyehand_core.ros.base import LATCHED, OK, RELIABLE, WARN, Node, Wiring
from eyehand_core.ros.convert import seconds
from eyehand_core.ros.process import spin
from eyehand_core.ros.score import to_score
from eyehand_core.scoring import DRAWN_POINTS, End, Scoreboard
from eyehand_core.settings import within
from stereo_vision.umpire.scorer import INTERVAL_S, Scorer
from stereo_vision.umpire.sighting import sightings_of


@dataclass(frozen=True)
class UmpireSettings:
    """The umpire's parameters."""

    model: str = ""
    """The same file as the tracker's `model`, for the table's size and height."""
    first_server: Literal["near", "far"] = "near"
    """Who serves first. The near end is at negative x."""
    robots: tuple[str, ...] = ()
    """The namespaces of the robots that play. The game waits while one of them is not playing,
    or is being calibrated."""
    interval: Annotated[float, within(1.0, 3600.0, "s")] = INTERVAL_S
    """From the end of one game to the start of the next."""


class Umpire(Node[UmpireSettings]):
    """Publishes `score` whenever it changes. A `Score` on `score/correction` sets the points."""

    Parameters = UmpireSettings

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._table = load_ball_model(self.settings.model)
        advance(np.zeros(9), 0.0, self._table.coefficients)  # Compiles it now, and not in play.
        self._scores = self.advertise(Score, "score", LATCHED)
        self._awaited: set[str] = set()
        """The topics whose latest word holds the game up."""
        for robot in filter(None, self.settings.robots):
            playing = f"/{robot.strip('/')}/playing".replace("//", "/")
            calibrating = playing.replace("/playing", "/calibrating")
            self._awaited.add(playing)
            self.subscribe(Bool, playing, partial(self._on_state, playing, True), LATCHED)
            self.subscribe(Bool, calibrating, partial(self._on_state, calibrating, False), LATCHED)
        self.subscribe(BallTracks, "ball/tracks", self._on_tracks)
        self.subscribe(Score, "score/correction", self._on_correction, RELIABLE)
        self.reset()

    def reset(self) -> None:
        """Begin a new game."""
        first_server = End[self.settings.first_server.upper()]
        self._scorer = Scorer(self._table, first_server, self.settings.interval)
        self._published: Scoreboard | None = None
        self._time = 0.0
        """The latest stamp of the tracks."""

    def _on_state(self, topic: str, needed: bool, message: Bool) -> None:
        if message.data == needed:
            self._awaited.discard(topic)
        else:
            self._awaited.add(topic)

    def _on_tracks(self, tracks: BallTracks) -> None:
        self._time = seconds(tracks.header.stamp)
        if self._awaited:
            self._scorer.resume(self._time, self._scorer.board.score)
            self._published = None
            return
        self._scorer.observe(self._time, sightings_of(self._time, tracks.balls, self._table))
        board = self._scorer.board
        if board != self._published:
            self._published = board
            self._scores.publish(to_score(self._time, board))
            self.report("score", OK, str(board.score))

    def _on_correction(self, message: Score) -> None:
        near = message.near_points
        far = message.far_points
        if max(near, far) > DRAWN_POINTS:
            self.report("correction", WARN, f"{near}-{far}: no game passes {DRAWN_POINTS} points")
            return
        self._scorer.resume(self._time, replace(self._scorer.board.score, near=near, far=far))
        self.report("correction", OK, f"{near}-{far}")


def main() -> None:
    """Run the node."""
    spin(Umpire)
