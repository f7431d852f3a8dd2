"""The node that predicts the path of the ball that matters."""

import math
from dataclasses import dataclass

from eyehand_msgs.msg import BallPrediction, BallState, BallTracks

from eyehand_core.ball import load_ball_model
from eyehand_core.errors import InputError
from eyehand_core.ros.base import OK, WARN, Node, Wiring
from eyehand_core.ros.convert import doubles, seconds
from eyehand_core.ros.process import spin
from eyehand_core.settings import Positive
from stereo_vision.nodes._states import belief_from_state
from stereo_vision.predict.choice import urgency
from stereo_vision.predict.path import predict_path
from stereo_vision.track.belief import Dynamics

MOST_SAMPLES = 2000


@dataclass(frozen=True)
class PredictorParameters:
    """See docs/tracking.md."""

    model: str = ""
    horizon: Positive = 1.0
    step: Positive = 0.01
    floor: float = 0.0
    player_x: float = -1.9

    def __post_init__(self) -> None:
        if self.horizon > min(MOST_SAMPLES * self.step, 10.0):
            raise InputError(
                f"horizon is {self.horizon:g} s: the limit is 10 s and {MOST_SAMPLES} steps"
            )


class TrajectoryPredictor(Node[PredictorParameters]):
    """Answers each `ball/tracks` that holds a flying ball with a `ball/prediction`."""

    Parameters = PredictorParameters

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._model = load_ball_model(self.settings.model)
        self._dynamics = Dynamics.of(self._model)
        self._message = BallPrediction()
        self._predictions = self.advertise(BallPrediction, "ball/prediction")
        self._was_broken = False
        predict_path(self._dynamics.prior(0.0), 0.1, 0.1)
        self.subscribe(BallTracks, "ball/tracks", self._on_tracks)

    def _urgency(self, ball: BallState) -> tuple[bool, bool, float]:
        player_x = self.settings.player_x
        return urgency(ball.position, ball.velocity, ball.bounces, ball.unseen_for, player_x)

    def _on_tracks(self, tracks: BallTracks) -> None:
        flying = [ball for ball in tracks.balls if not ball.carried]
        if not flying:
            return
        settings = self.settings
        ball = max(flying, key=self._urgency) if len(flying) > 1 else flying[0]
        belief = belief_from_state(ball, seconds(tracks.header.stamp), self._dynamics)
        floor = settings.floor + self._model.radius
        path = predict_path(belief, settings.horizon, settings.step, floor)
        if not math.isfinite(sum(path.states[-1].tolist()) + sum(path.deviations[-1].tolist())):
            self.report("tracks", WARN, f"ball {ball.id} has a state that is not finite")
            self._was_broken = True
            return
        if self._was_broken:
            self.report("tracks", OK, "finite again")
            self._was_broken = False
        message = self._message
        message.header, message.ball, message.step = tracks.header, ball, path.step
        message.states, message.deviations = doubles(path.states), doubles(path.deviations)
        message.bounce_times = doubles(path.bounces[:, 0])
        message.bounce_points = doubles(path.bounces[:, 1:3])
        message.bounce_deviations = doubles(path.bounces[:, 3:])
        self._predictions.publish(message)


def main() -> None:
    """Run the node."""
    spin(TrajectoryPredictor)
