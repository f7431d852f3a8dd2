"""What the viewer takes from each topic. Messages may be rclpy's or a bag reader's."""

import json
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from eyehand.bags.fields import seconds, xyz, xyzw
from eyehand_core.hanoi.toy import PEGS

PATH_STEP = 0.02  # s between the points of a drawn prediction
LONGEST_LAG = 0.1  # s by which a ball's estimate is carried forward to the present

Layers = dict[str, ArrayLike]


class TopicLayers(NamedTuple):
    """A topic's type, its layers from a message and the time, and the seconds that they hold."""

    type: str
    read: Callable[[Any, float], Layers]
    lifetime: float


def _pose(pose: Any) -> list[float]:
    return [*xyz(pose.position), *xyzw(pose.orientation)]


def _tracks(tracks: Any, time: float) -> Layers:
    lag = time - seconds(tracks.header.stamp)
    lag = lag if 0 < lag < LONGEST_LAG else 0.0
    balls = sorted(tracks.balls, key=lambda ball: ball.id)
    return {"balls": [ball.position + lag * ball.velocity for ball in balls]}


def _prediction(prediction: Any, _: float) -> Layers:
    """Thin the path, but keep its lowest points, where it bounces."""
    path = np.reshape(prediction.states, (-1, 9))[:, :3]
    keep = np.arange(len(path)) % max(round(PATH_STEP / prediction.step), 1) == 0
    keep[1:-1] |= (path[1:-1, 2] < path[:-2, 2]) & (path[1:-1, 2] < path[2:, 2])
    return {"path": path[keep], "bounces": prediction.bounce_points}


def _pegs(arrangement: str) -> list[int]:
    return [PEGS.index(peg) if peg in PEGS else -1 for peg in arrangement]


def _board(board: Any, _: float) -> Layers:
    return {"board": _pose(board.pose), "pegs": _pegs(board.pegs)} if board.pegs else {}


def _carrying(entry: Any, _: float) -> Layers:
    """Between two looks at the board, only the arm's goals say where the disks are."""
    goal = json.loads(entry.data).get("fields")
    if not (goal and goal["board"]["pegs"]):
        return {}
    held = [goal["held_disk"] - 1, goal["held_depth"]] if goal["held_disk"] else []
    return {"pegs": _pegs(goal["board"]["pegs"]), "held": held}


def _point(layer: str) -> TopicLayers:
    return TopicLayers("geometry_msgs/msg/PointStamped", lambda m, _: {layer: xyz(m.point)}, 0.1)


ESTIMATES = {
    "body/odometry": TopicLayers(
        "nav_msgs/msg/Odometry", lambda m, _: {"root": _pose(m.pose.pose)}, math.inf
    ),
    "zmp": _point("zmp"),
    "zmp/desired": _point("desired_zmp"),
    "walk/footsteps": TopicLayers(
        "geometry_msgs/msg/PoseArray", lambda m, _: {"steps": list(map(_pose, m.poses))}, math.inf
    ),
    "support_polygon": TopicLayers(
        "geometry_msgs/msg/PolygonStamped",
        lambda m, _: {"support": [xyz(point) for point in m.polygon.points]},
        1.0,
    ),
    "ball/tracks": TopicLayers("eyehand_msgs/msg/BallTracks", _tracks, 0.1),
    "ball/prediction": TopicLayers("eyehand_msgs/msg/BallPrediction", _prediction, 0.05),
    "strike": TopicLayers(
        "eyehand_msgs/msg/Strike",
        lambda m, _: {"strike": xyz(m.ball), "target": xyz(m.target)},
        0.5,
    ),
    "hanoi/board": TopicLayers("eyehand_msgs/msg/HanoiBoard", _board, math.inf),
    "move_arm/goals": TopicLayers("std_msgs/msg/String", _carrying, math.inf),
}
"""By topic, in each robot's namespace."""

TRUTHS = {
    "truth/ball": TopicLayers(
        "nav_msgs/msg/Odometry", lambda m, _: {"true_balls": xyz(m.pose.pose.position)}, 0.015
    ),
    "truth/balls": TopicLayers(
        "geometry_msgs/msg/PoseArray",
        lambda m, _: {"true_balls": [xyz(pose.position) for pose in m.poses]},
        0.1,
    ),
    "truth/zmp": _point("true_zmp"),
}
"""By topic, in the first robot's `world`."""
