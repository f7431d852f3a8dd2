"""A bag's measurements of the ball, as points in space that no ball model has touched."""

import functools
import math
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from eyehand.bags.fields import placement, seconds, xyz, xyzw
from eyehand.bags.reader import Bag
from eyehand.bags.setting import Setting
from eyehand.bags.storage import absolute_name
from eyehand_core.arrays import Array
from eyehand_core.camera import CameraModel, stereo_pose
from eyehand_core.camera_info import camera_from_message
from eyehand_core.errors import InputError, Report, unknown_name
from eyehand_core.geometry import WORLD
from eyehand_core.markers import marker_points
from eyehand_core.registration import invert, transform_points
from stereo_vision.track.sensing import SensorFrame
from stereo_vision.track.triangulation import triangulate

SAME_INSTANT_S = 0.002  # Two cameras' frames are a pair within this.
MOST_PIXELS_APART = 4.0  # Two rays meet within this.
MOST_CANDIDATES = 4  # in one frame
MOST_LINKS = 50  # in a chain of transforms, which may be a loop
_MOST_FRAMES_WAITING = 50
_MOST_TOPICS_LISTED = 8
POINTS = {
    "geometry_msgs/msg/PointStamped": lambda message: [xyz(message.point)],
    "geometry_msgs/msg/PoseStamped": lambda message: [xyz(message.pose.position)],
    "nav_msgs/msg/Odometry": lambda message: [xyz(message.pose.pose.position)],
    "geometry_msgs/msg/PoseArray": None,
    "sensor_msgs/msg/PointCloud2": None,
    "eyehand_msgs/msg/BallTracks": lambda message: [
        ball.position for ball in message.balls if ball.unseen_for < SAME_INSTANT_S
    ],
}
"""How each type holds positions; None for markers."""

Points = Iterator[tuple[float, Array]]
"""Each instant's stamp and its points (n, 3)."""


class _FixedCamera(NamedTuple):
    model: CameraModel
    camera_to_world: Array


class FixedFrames:
    """The transforms on `tf_static`. If one changes, the last counts."""

    def __init__(self, bag: Bag, setting: Setting) -> None:
        self._parents: dict[str, tuple[str, Array]] = {}
        for message in bag.messages({setting.topic("tf_static"), "/tf_static"}):
            for link in getattr(bag.decode(message), "transforms", []):
                rotation = xyzw(link.transform.rotation)
                if np.linalg.norm(rotation) > 0:
                    pose = placement(xyz(link.transform.translation), rotation)
                    self._parents[link.child_frame_id] = link.header.frame_id, pose

    def to_world(self, frame: str) -> Array | None:
        """Return a frame's pose, if it is fixed in `world`."""
        root, frame_to_root = self._to_root(frame)
        root_of_world, world_to_root = self._to_root(WORLD)
        return invert(world_to_root) @ frame_to_root if root == root_of_world else None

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
        name = absolute_name(topic)
        if name not in usable:
            raise InputError(f"{bag.path}: {unknown_name('topic of positions', topic, usable)}")
        return _positions(bag, setting, name, frames)
    if setting.topic("markers") in usable:
        return _positions(bag, setting, setting.topic("markers"), frames)
    pair = _fixed_pair(bag, setting, frames)
    if pair:
        return _triangulated(bag, pair, setting.parameter("ball_tracker", "least_score", 0.1))
    tracks = setting.topic("ball/tracks")
    if tracks in usable:
        report(f"{bag.path}: only {tracks} has the ball, and the tracker's own model biases it")
        return _positions(bag, setting, tracks, frames)
    listed = ", ".join(usable[:_MOST_TOPICS_LISTED])
    hint = f"name one with --topic: {listed}" if usable else "no topic has positions"
    raise InputError(f"{bag.path}: it holds no markers, fixed stereo pair or ball tracks; {hint}")


def _positions(bag: Bag, setting: Setting, topic: str, frames: FixedFrames) -> Points:
    """Yield a topic's points: in `world` if the bag says how, and else in their own frame."""
    read = POINTS[bag.topics[topic].type]
    marker_scale = setting.parameter("ball_tracker", "marker_scale", 1.0)
    marker_frame = "" if read else setting.parameter("ball_tracker", "marker_frame", "")
    to_world = functools.cache(frames.to_world)
    for message in bag.messages([topic]):
        decoded = bag.decode(message)
        if not decoded:
            continue
        points = read(decoded) if read else marker_points(decoded, marker_scale)
        points = np.reshape(points, (-1, 3))
        frame_to_world = to_world(marker_frame or decoded.header.frame_id)
        if frame_to_world is not None:
            points = transform_points(frame_to_world, points)
        time = seconds(decoded.header.stamp) or message.time / 1e9
        yield time, points[np.isfinite(points).all(axis=1)]


def _fixed_pair(bag: Bag, setting: Setting, frames: FixedFrames) -> dict[str, _FixedCamera]:
    """Return the first pair that is fixed in `world`: each camera by its topic of candidates."""
    namespace = f"/{setting.namespaces[0]}".rstrip("/") + "/"
    for topic in bag.topics:
        if not (topic.startswith(namespace) and topic.endswith("left/candidates")):
            continue
        pair = topic.removeprefix(namespace).removesuffix("left/candidates")
        left_info = bag.first(setting.topic(f"{pair}left/camera_info"))
        right_info = bag.first(setting.topic(f"{pair}right/camera_info"))
        if not (left_info and right_info):
            continue
        left_to_world = frames.to_world(left_info.header.frame_id)
        right_to_world = frames.to_world(right_info.header.frame_id)
        if left_to_world is None:
            continue
        left = camera_from_message(left_info, f"{pair}left")
        right = camera_from_message(right_info, f"{pair}right")
        if right_to_world is None or np.array_equal(right_to_world, left_to_world):
            right_to_world = left_to_world @ stereo_pose(left, right)
        return {
            topic: _FixedCamera(left, left_to_world),
            f"{namespace}{pair}right/candidates": _FixedCamera(right, right_to_world),
        }
    return {}


def _triangulated(bag: Bag, pair: dict[str, _FixedCamera], least_score: float) -> Points:
    left, right = pair
    unpaired: dict[str, deque[SensorFrame]] = {
        topic: deque(maxlen=_MOST_FRAMES_WAITING) for topic in pair
    }
    for message in bag.messages(pair):
        topic = message.topic.name
        candidates = bag.decode(message)
        frame = _rays(candidates, pair[topic], least_score) if candidates else None
        if frame is None:
            continue
        for partner in unpaired[right if topic == left else left]:
            if abs(partner.time - frame.time) < SAME_INSTANT_S:
                yield (frame.time + partner.time) / 2, _meeting_points(frame, partner)
                break
        else:
            unpaired[topic].append(frame)


def _meeting_points(one: SensorFrame, other: SensorFrame) -> Array:
    """Return every point (n, 3) at which a ray of one camera meets a ray of the other."""
    widest_angle = MOST_PIXELS_APART * one.noise[0]
    points = []
    for ray, other_ray in np.ndindex(len(one.detections), len(other.detections)):
        meeting = triangulate(one, ray, other, other_ray)
        if meeting and meeting.gap < widest_angle * meeting.distance:
            points.append(meeting.point)
    return np.reshape(points, (-1, 3))


def _rays(candidates: Any, camera: _FixedCamera, least_score: float) -> SensorFrame | None:
    """Return the best candidates as rays, each uncertain by one pixel; None if there are none."""
    rows = zip(
        candidates.u.tolist(), candidates.v.tolist(), candidates.score.tolist(), strict=False
    )
    pixels = [(u, v) for u, v, score in rows if score >= least_score and math.isfinite(u + v)]
    if not pixels:
        return None
    rays = camera.model.undistort(pixels[:MOST_CANDIDATES])
    noise = np.full(2, 1 / camera.model.pinhole.fx)
    return SensorFrame(seconds(candidates.header.stamp), 0, camera.camera_to_world, rays, noise)
