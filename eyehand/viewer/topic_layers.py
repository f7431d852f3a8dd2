"""What the viewer takes from each topic. Messages may be rclpy's or a bag reader's."""

import json
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eyehand.bags.fields import seconds, xyz, xyzw
from eyehand_core.arrays import Array
from eyehand_core.ball.model import shot_axes
from eyehand_core.hanoi.toy import PEGS

PATH_STEP_S = 0.02  # between the points of a drawn prediction
LONGEST_LAG_S = 0.1  # A stamp further off is of another clock.
NO_PEG = -1
# How long a layer is drawn after its message, in seconds: a little longer than the topic's period.
_ONE_TICK = 0.015
_PREDICTION_LIFETIME = 0.05
_SENSOR_LIFETIME = 0.1
_STRIKE_LIFETIME = 0.5
_SUPPORT_LIFETIME = 1.0
_UNTIL_REPLACED = math.inf
_STATE_SIZE = 9  # position, velocity and spin

Layers = dict[str, ArrayLike]
"""What one message gives to draw, by the layer's name."""


class TopicLayers(NamedTuple):
    """How one topic is drawn."""

    type: str
    read: Callable[[Any, float], Layers]
    """Takes a message and the time at which it came."""
    lifetime: float
    """Seconds for which its layers are drawn."""


def lag_of(message: Any, time: float) -> float:
    """Return how long before `time` a message was stamped; zero if its clock is another.

    It is negative where a recorder got a simulator's message before the `/clock` of its tick.
    """
    lag = time - seconds(message.header.stamp)
    return lag if abs(lag) < LONGEST_LAG_S else 0.0


def predicted_path(prediction: Any) -> Array:
    """Return the positions (n, 3) of a `BallPrediction`."""
    return np.reshape(prediction.states, (-1, _STATE_SIZE))[:, :3]


def _pose(pose: Any) -> list[float]:
    return [*xyz(pose.position), *xyzw(pose.orientation)]


def _root(odometry: Any, _: float) -> Layers:
    return {"root": _pose(odometry.pose.pose)}


def _correction(correction: Any, _: float) -> Layers:
    transform = correction.transform
    return {"correction": [*xyz(transform.translation), *xyzw(transform.rotation)]}


def _footsteps(steps: Any, _: float) -> Layers:
    return {"steps": [_pose(pose) for pose in steps.poses]}


def _support(support: Any, _: float) -> Layers:
    return {"support": [xyz(point) for point in support.polygon.points]}


def _tracks(tracks: Any, time: float) -> Layers:
    """Carry each ball's estimate to the present."""
    lag = lag_of(tracks, time)
    balls = sorted(tracks.balls, key=lambda ball: ball.id)
    layers: Layers = {"balls": [ball.position + lag * ball.velocity for ball in balls]}
    flying = [ball for ball in tracks.balls if not ball.carried]
    layers["spin"] = flying[0].spin @ shot_axes(flying[0].velocity) if flying else []
    return layers


def _score(score: Any, _: float) -> Layers:
    return {"score": [score.near_points, score.far_points, score.server, score.phase]}


def _prediction(prediction: Any, _: float) -> Layers:
    """Thin the path, but keep its lowest points, where it bounces."""
    path = predicted_path(prediction)
    stride = max(round(PATH_STEP_S / prediction.step), 1)
    keep = np.arange(len(path)) % stride == 0
    climbs = np.diff(path[:, 2])
    keep[1:-1] |= (climbs[:-1] < 0) & (climbs[1:] > 0)
    return {"path": path[keep], "bounces": prediction.bounce_points}


def _strike(strike: Any, _: float) -> Layers:
    return {"strike": xyz(strike.ball), "target": xyz(strike.target)}


def _pegs(arrangement: str) -> list[int]:
    return [PEGS.index(peg) if peg in PEGS else NO_PEG for peg in arrangement]


def _board(board: Any, _: float) -> Layers:
    return {"board": _pose(board.pose), "pegs": _pegs(board.pegs)} if board.pegs else {}


def _arm_goal(entry: Any, _: float) -> Layers:
    """Between two looks at the board, only the arm's goals say where the disks are."""
    goal = json.loads(entry.data).get("fields")
    if not (goal and goal["board"]["pegs"]):
        return {}
    held = [goal["held_disk"] - 1, goal["held_depth"]] if goal["held_disk"] else []
    return {"pegs": _pegs(goal["board"]["pegs"]), "held": held}


def _true_ball(odometry: Any, time: float) -> Layers:
    velocity = xyz(odometry.twist.twist.linear)
    return {"true_balls": xyz(odometry.pose.pose.position) + lag_of(odometry, time) * velocity}


def _true_balls(balls: Any, _: float) -> Layers:
    return {"true_balls": [xyz(pose.position) for pose in balls.poses]}


def _point(layer: str) -> TopicLayers:
    def read(message: Any, _: float) -> Layers:
        return {layer: xyz(message.point)}

    return TopicLayers("geometry_msgs/msg/PointStamped", read, _SENSOR_LIFETIME)


ESTIMATES = {
    "body/odometry": TopicLayers("nav_msgs/msg/Odometry", _root, _UNTIL_REPLACED),
    "body/correction": TopicLayers(
        "geometry_msgs/msg/TransformStamped", _correction, _UNTIL_REPLACED
    ),
    "zmp": _point("zmp"),
    "zmp/desired": _point("desired_zmp"),
    "walk/footsteps": TopicLayers("geometry_msgs/msg/PoseArray", _footsteps, _UNTIL_REPLACED),
    "support_polygon": TopicLayers("geometry_msgs/msg/PolygonStamped", _support, _SUPPORT_LIFETIME),
    "ball/tracks": TopicLayers("eyehand_msgs/msg/BallTracks", _tracks, _SENSOR_LIFETIME),
    "ball/prediction": TopicLayers(
        "eyehand_msgs/msg/BallPrediction", _prediction, _PREDICTION_LIFETIME
    ),
    "strike": TopicLayers("eyehand_msgs/msg/Strike", _strike, _STRIKE_LIFETIME),
    "score": TopicLayers("eyehand_msgs/msg/Score", _score, _UNTIL_REPLACED),
    "hanoi/board": TopicLayers("eyehand_msgs/msg/HanoiBoard", _board, _UNTIL_REPLACED),
    "move_arm/goals": TopicLayers("std_msgs/msg/String", _arm_goal, _UNTIL_REPLACED),
}
"""By topic, in each robot's namespace."""

TRUTHS = {
    "truth/ball": TopicLayers("nav_msgs/msg/Odometry", _true_ball, _ONE_TICK),
    "truth/balls": TopicLayers("geometry_msgs/msg/PoseArray", _true_balls, _SENSOR_LIFETIME),
    "truth/zmp": _point("true_zmp"),
}
"""By topic, in the first robot's `world`."""
