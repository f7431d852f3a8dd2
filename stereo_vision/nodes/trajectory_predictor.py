"""The node that predicts the path of the ball that matters."""

import math
from dataclasses import dataclass
from typing import Annotated

from eyehand_msgs.msg import BallPrediction, BallState, BallTracks
from std_msgs.msg import Header

from eyehand_core.ball import load_ball_model
from eyehand_core.errors import InputError
from eyehand_core.plugins import load_implementation
from eyehand_core.ros.base import OK, WARN, Node, Wiring
from eyehand_core.ros.convert import doubles, seconds
from eyehand_core.ros.process import spin
from eyehand_core.settings import within
from stereo_vision.nodes._states import estimate_from_state
from stereo_vision.predict.choice import Urgency, urgency
from stereo_vision.predict.path import BOUNCE_DEVIATION, BOUNCE_POINT, BOUNCE_TIME, Path
from stereo_vision.predict.predictor import BallEstimate, ModelPredictor, Predictor, checked_path

MOST_SAMPLES = 2000


@dataclass(frozen=True)
class PredictorParameters:
    """What to predict with, how far, and for whom."""

    model: str = ""
    """The same file as the tracker's `model`."""
    horizon: Annotated[float, within(0.001, 10.0, "s")] = 1.0
    """How far ahead the path goes."""
    step: Annotated[float, within(0.0001, 0.5, "s")] = 0.01
    """Between the path's samples."""
    floor: Annotated[float, within(-100.0, 100.0, "m")] = 0.0
    """The height of the floor, where the path ends."""
    player_x: Annotated[float, within(-20.0, 20.0, "m")] = -1.9
    """Where the player stands. Of several balls, the one that gets there first is predicted."""
    implementation: str = ""
    """Your own predictor, as a module or a .py file; the built-in one if empty."""

    def __post_init__(self) -> None:
        if self.horizon > MOST_SAMPLES * self.step:
            raise InputError(
                f"horizon is {self.horizon:g} s: the limit is {MOST_SAMPLES} steps of "
                f"{self.step:g} s"
            )


class TrajectoryPredictor(Node[PredictorParameters]):
    """Answers each `ball/tracks` that holds a flying ball with a `ball/prediction`."""

    Parameters = PredictorParameters

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        model = load_ball_model(self.settings.model)
        own = self.settings.implementation
        predictor_class = load_implementation(own, Predictor) if own else ModelPredictor
        self._predictor: Predictor = predictor_class(model)
        self._lowest_centre = self.settings.floor + model.radius
        self._was_finite = True
        self._message = BallPrediction()
        self._predictions = self.advertise(BallPrediction, "ball/prediction")
        self.subscribe(BallTracks, "ball/tracks", self._on_tracks)

    def _on_tracks(self, tracks: BallTracks) -> None:
        flying = [ball for ball in tracks.balls if not ball.carried]
        if not flying:
            return
        ball = max(flying, key=self._urgency) if len(flying) > 1 else flying[0]
        path = self._predict(estimate_from_state(ball, seconds(tracks.header.stamp)))
        if path is None:
            self.report("tracks", WARN, f"ball {ball.id} has a state that is not finite")
        else:
            if not self._was_finite:
                self.report("tracks", OK, "the balls' states are usable again")
            self._publish(tracks.header, ball, path)
        self._was_finite = path is not None

    def _urgency(self, ball: BallState) -> Urgency:
        player_x = self.settings.player_x
        return urgency(ball.position, ball.velocity, ball.bounces, ball.unseen_for, player_x)

    def _predict(self, ball: BallEstimate) -> Path | None:
        """Return the ball's path, or None if the tracker's numbers give no finite one."""
        if not ball.is_finite:
            return None
        settings = self.settings
        path = self._predictor.predict(ball, settings.horizon, settings.step, self._lowest_centre)
        if settings.implementation:
            return checked_path(path, ball, f"{type(self._predictor).__name__}.predict")
        # A NaN anywhere in the built-in predictor's path carries on to its end.
        end = path.states[-1].tolist() + path.deviations[-1].tolist()
        return path if math.isfinite(sum(end)) else None

    def _publish(self, header: Header, ball: BallState, path: Path) -> None:
        message = self._message
        message.header = header
        message.ball = ball
        message.step = path.step
        message.states = doubles(path.states)
        message.deviations = doubles(path.deviations)
        message.bounce_times = doubles(path.bounces[:, BOUNCE_TIME])
        message.bounce_points = doubles(path.bounces[:, BOUNCE_POINT])
        message.bounce_deviations = doubles(path.bounces[:, BOUNCE_DEVIATION])
        self._predictions.publish(message)


def main() -> None:
    """Run the node."""
    spin(TrajectoryPredictor)
