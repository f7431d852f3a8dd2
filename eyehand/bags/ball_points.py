"""A bag's measurements of the ball, as points in space that no ball model has touched."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eyehand.bags.fields import placement, seconds, xyz, xyzw
from eyehand.bags.reader import Bag
from eyehand.bags.setting import Setting
from eyehand_core.arrays import Array
from eyehand_core.camera import CameraModel, stereo_pose
from eyehand_core.camera_info import camera_from_message
from eyehand_core.errors import InputError, unknown_name
from eyehand_core.geometry import WORLD
from eyehand_core.markers import marker_points
from eyehand_core.registration import invert
from stereo_vision.predict.flights import Report
from stereo_vision.track.sensing import SensorFrame
from stereo_vision.track.triangulation import triangulate

# Two frames are a pair within this many seconds, and two rays meet within this many pixels.
SAME_INSTANT, MOST_PIXELS_APART = 0.002, 4.0
MOST_CANDIDATES, MOST_LINKS = 4, 50
POINTS = {
    "geometry_msgs/msg/PointStamped": lambda message: [xyz(message.point)],
    "geometry_msgs/msg/PoseStamped": lambda message: [xyz(message.pose.position)],
    "nav_msgs/msg/Odometry": lambda message: [xyz(message.pose.pose.position)],
    "geometry_msgs/msg/PoseArray": None,
    "sensor_msgs/msg/PointCloud2": None,
    "eyehand_msgs/msg/BallTracks": lambda message: [
        ball.position for ball in message.balls if ball.unseen_for < SAME_INSTANT
    ],
}
"""How each type holds positions; None for markers."""

Points = Iterator[tuple[float, Array]]
"""Each instant's stamp and its points (n, 3)."""


class FixedFrames:
    """The transforms on `tf_static`. If one changes, the last counts."""

    def __init__(self, bag: Bag, setting: Setting) -> None:
        self._parents: dict[str, tuple[str, Array]] = {}
        for message in bag.messages({setting.topic("tf_static"), "/tf_static"}):
            for link in getattr(bag.decode(message), "transforms", []):
                if np.linalg.norm(turn := xyzw(link.transform.rotation)) > 0:
                    pose = placement(xyz(link.transform.translation), turn)
                    self._parents[link.child_frame_id] = link.header.frame_id, pose

    def to_world(self, frame: str) -> Array | None:
        """Return a frame's pose, if it is fixed in `world`."""
        (root, pose), (world_root, world) = self._to_root(frame), self._to_root(WORLD)
        return invert(world) @ pose if root == world_root else None

    def _to_root(self, frame: str) -> tuple[str, Array]:
        pose = np.eye(4)
        for _ in range(MOST_LINKS):
            if frame in self._parents:
                frame, step = self._parents[frame]
                pose = step @ pose
        return frame, pose


def ball_points(bag: Bag, setting: Setting, topic: str | None, report: Report) -> Points:
    """Return a topic's points; without one, the markers', a fixed stereo pair's or the tracks'."""
    usable = [name for name, declared in bag.topics.items() if declared.type in POINTS]
    frames = FixedFrames(bag, setting)
    if topic:
        if (name := "/" + topic.removeprefix("/")) not in usable:
            raise InputError(f"{bag.path}: {unknown_name('topic of positions', topic, usable)}")
        return _positions(bag, setting, name, frames)
    if setting.topic("markers") in usable:
        return _positions(bag, setting, setting.topic("markers"), frames)
    if pair := _fixed_pair(bag, setting, frames):
        return _triangulated(bag, pair, setting.parameter("ball_tracker", "least_score", 0.1))
    if (tracks := setting.topic("ball/tracks")) in usable:
        report(f"{bag.path}: only {tracks} has the ball, and it leans to the tracker's own model")
        return _positions(bag, setting, tracks, frames)
    hint = f"name one with --topic: {', '.join(usable[:8])}" if usable else "no topic has positions"
    raise InputError(f"{bag.path}: it holds no markers, fixed stereo pair or ball tracks; {hint}")


def _positions(bag: Bag, setting: Setting, topic: str, frames: FixedFrames) -> Points:
    """They are put in `world` if the bag says how, and else stay in their own frame."""
    read, scale = (
        POINTS[bag.topics[topic].type],
        setting.parameter("ball_tracker", "marker_scale", 1.0),
    )
    renamed = "" if read else setting.parameter("ball_tracker", "marker_frame", "")
    poses: dict[str, Array | None] = {}
    for message in bag.messages([topic]):
        if decoded := bag.decode(message):
            points = np.reshape(read(decoded) if read else marker_points(decoded, scale), (-1, 3))
            if (frame := renamed or decoded.header.frame_id) not in poses:
                poses[frame] = frames.to_world(frame)
            if (pose := poses[frame]) is not None:
                points = points @ pose[:3, :3].T + pose[:3, 3]
            time = seconds(decoded.header.stamp) or message.time / 1e9
            yield time, points[np.isfinite(points).all(axis=1)]


def _fixed_pair(
    bag: Bag, setting: Setting, frames: FixedFrames
) -> dict[str, tuple[CameraModel, Array]]:
    """Return the first pair that is fixed in `world`: each camera by its topic of candidates."""
    own = f"/{setting.namespaces[0]}".rstrip("/") + "/"
    lefts = [n for n in bag.topics if n.startswith(own) and n.endswith("left/candidates")]
    for prefix in (name.removeprefix(own).removesuffix("left/candidates") for name in lefts):
        names = [prefix + side for side in ("left", "right")]
        topics = [setting.topic(f"{name}/camera_info") for name in names]
        if not all(topic in bag.topics for topic in topics):
            continue
        firsts = (next(bag.messages([topic]), None) for topic in topics)
        infos = [bag.decode(first) for first in firsts if first]
        if len(infos) < 2 or not all(infos):
            continue
        left, right = (frames.to_world(info.header.frame_id) for info in infos)
        if left is not None:
            models = [camera_from_message(*pair) for pair in zip(infos, names, strict=True)]
            if right is None or (right == left).all():
                right = left @ stereo_pose(*models)
            cameras = zip(names, models, (left, right), strict=True)
            return {f"{own}{name}/candidates": (model, pose) for name, model, pose in cameras}
    return {}


def _triangulated(bag: Bag, pair: dict[str, tuple[CameraModel, Array]], least: float) -> Points:
    waiting: dict[str, list[SensorFrame]] = {topic: [] for topic in pair}
    others = dict(zip(pair, reversed(waiting.values()), strict=True))
    for message in bag.messages(pair):
        topic, seen = message.topic.name, bag.decode(message)
        if not seen or not (frame := _rays(seen, *pair[topic], least)):
            continue
        partner = next((f for f in others[topic] if abs(f.time - frame.time) < SAME_INSTANT), None)
        if not partner:
            waiting[topic].append(frame)
            del waiting[topic][:-MOST_LINKS]
            continue
        meetings = [
            triangulate(frame, i, partner, j)
            for i in range(len(frame.detections))
            for j in range(len(partner.detections))
        ]
        widest = MOST_PIXELS_APART * frame.noise[0]
        points = [point for point, gap, depth in filter(None, meetings) if gap < widest * depth]
        yield (frame.time + partner.time) / 2, np.reshape(points, (-1, 3))


def _rays(seen: Any, model: CameraModel, pose: Array, least_score: float) -> SensorFrame | None:
    rows = zip(seen.u.tolist(), seen.v.tolist(), seen.score.tolist(), strict=False)
    pixels = [(u, v) for u, v, score in rows if score >= least_score and abs(u + v) < np.inf]
    if not pixels:
        return None
    rays, pixel = model.undistort(pixels[:MOST_CANDIDATES]), np.full(2, 1 / model.pinhole[0])
    return SensorFrame(seconds(seen.header.stamp), 0, pose, rays, pixel)
