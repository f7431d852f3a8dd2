"""The node that draws the table, the balls, the predicted path and its bounces for RViz."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from eyehand_msgs.msg import BallPrediction, BallTracks
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from eyehand_core.ball import load_ball_model
from eyehand_core.ball.physics import STATE_SIZE
from eyehand_core.ros.base import Node, Wiring
from eyehand_core.ros.process import spin
from eyehand_core.settings import within

THICKNESS_M = 0.006  # of lines and flat shapes
BOUNCE_DEVIATIONS = 2.0  # that a bounce's ellipse covers
COLOURS = {
    "table": (0.08, 0.22, 0.45, 1.0),
    "net": (0.9, 0.9, 0.9, 0.5),
    "balls": (1.0, 0.55, 0.1, 1.0),
    "path": (0.3, 0.9, 0.4, 1.0),
    "bounces": (1.0, 0.9, 0.2, 0.8),
}


@dataclass(frozen=True)
class DisplayParameters:
    """What to draw, and how often."""

    model: str = ""
    """The same file as the tracker's `model`, for the ball's size and the table."""
    period: Annotated[float, within(0.001, 5.0, "s")] = 0.03
    """Between two drawings."""


class BallDisplay(Node[DisplayParameters]):
    """Publishes `ball/display`, apart from the tracker so that drawing never delays it."""

    Parameters = DisplayParameters

    def __init__(self, wiring: Wiring) -> None:
        super().__init__(wiring)
        self._model = load_ball_model(self.settings.model)
        self._display = self.advertise(MarkerArray, "ball/display")
        self._tracks: BallTracks | None = None
        self._prediction: BallPrediction | None = None
        self.subscribe(BallTracks, "ball/tracks", self._on_tracks)
        self.subscribe(BallPrediction, "ball/prediction", self._on_prediction)
        self.every(self.settings.period, self._draw)

    def _on_tracks(self, tracks: BallTracks) -> None:
        self._tracks = tracks

    def _on_prediction(self, prediction: BallPrediction) -> None:
        self._prediction = prediction

    def _draw(self) -> None:
        tracks = self._tracks
        prediction = self._prediction
        if tracks is None:
            return
        self._tracks = None
        size = 3 * [2.0 * self._model.radius]
        markers = self._table()
        markers += [_shape("balls", Marker.SPHERE, ball.position, size) for ball in tracks.balls]
        flying = [ball.id for ball in tracks.balls if not ball.carried]
        if prediction is not None and prediction.ball.id in flying:
            markers += self._path(prediction)
        markers.insert(0, Marker(action=Marker.DELETEALL))
        for number, marker in enumerate(markers):
            marker.id = number
            marker.header.frame_id = tracks.header.frame_id
        self._display.publish(MarkerArray(markers=markers))

    def _table(self) -> list[Marker]:
        model = self._model
        if not model.table_length:
            return []
        top_centre = (0, 0, model.table_height - THICKNESS_M)
        net_centre = (0, 0, model.table_height + model.net_height / 2)
        return [
            _shape(
                "table",
                Marker.CUBE,
                top_centre,
                (model.table_length, model.table_width, THICKNESS_M),
            ),
            _shape(
                "net", Marker.CUBE, net_centre, (THICKNESS_M, model.table_width, model.net_height)
            ),
        ]

    def _path(self, prediction: BallPrediction) -> list[Marker]:
        """Return the path, and each bounce as an ellipse that it very likely falls in."""
        line = _shape("path", Marker.LINE_STRIP, (0, 0, 0), (THICKNESS_M, 0, 0))
        xs, ys, zs = (prediction.states[axis::STATE_SIZE] for axis in range(3))
        line.points = [Point(x=x, y=y, z=z) for x, y, z in zip(xs, ys, zs, strict=False)]
        markers = [line] if len(line.points) > 1 else []
        for first in range(0, len(prediction.bounce_points), 2):
            place = *prediction.bounce_points[first : first + 2], self._model.table_height
            across = [
                2.0 * max(BOUNCE_DEVIATIONS * deviation, self._model.radius)
                for deviation in prediction.bounce_deviations[first : first + 2]
            ]
            markers.append(_shape("bounces", Marker.CYLINDER, place, (*across, THICKNESS_M)))
        return markers


def _shape(group: str, kind: int, centre: Sequence[float], size: Sequence[float]) -> Marker:
    red, green, blue, alpha = COLOURS[group]
    marker = Marker(ns=group, type=kind, color=ColorRGBA(r=red, g=green, b=blue, a=alpha))
    marker.pose.position.x, marker.pose.position.y, marker.pose.position.z = map(float, centre)
    marker.scale.x, marker.scale.y, marker.scale.z = map(float, size)
    return marker


def main() -> None:
    """Run the node."""
    spin(BallDisplay)
