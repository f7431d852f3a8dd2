"""Poses of frames from `tf` and `tf_static`, at any recent time."""

import operator
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from geometry_msgs.msg import Transform, TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from tf2_msgs.msg import TFMessage

from eyehand_core.arrays import Array
from eyehand_core.geometry import pose_of
from eyehand_core.ros.base import Node
from eyehand_core.ros.convert import placed, seconds, set_rotation, set_seconds, set_vector

# How far back a moving frame's pose is known.
KEPT_FOR_S = 1.0
# It ends the search for a root among frames whose parents run in a circle.
DEEPEST_TREE = 100
# A time that has been through a float and a stamp still finds its own sample.
STAMP_TOLERANCE_S = 1e-6

STATIC_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
MOVING_QOS = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)


def pose_matrix(transform: Transform) -> Array:
    """Return a `Transform` as a 4 x 4 matrix; NaN if its quaternion has no length."""
    return placed(transform.translation, transform.rotation)


def transform_message(
    parent: str, child: str, child_to_parent: Array, time: float = 0.0
) -> TransformStamped:
    """Return a 4 x 4 pose as an entry of a `TFMessage`."""
    message = TransformStamped(child_frame_id=child)
    message.header.frame_id = parent
    set_seconds(message.header.stamp, time)
    set_vector(message.transform.translation, child_to_parent[:3, 3])
    set_rotation(message.transform.rotation, child_to_parent[:3, :3])
    return message


def _between(before: Transform, after: Transform, share: float) -> Array:
    """Return the pose a share of the way from one transform to the next."""
    start_xyz, start_xyzw = _components(before)
    end_xyz, end_xyzw = _components(after)
    # A quaternion and its negative are one rotation: take the nearer.
    if sum(map(operator.mul, start_xyzw, end_xyzw)) < 0.0:
        end_xyzw = [-value for value in end_xyzw]
    return pose_of(_blend(start_xyz, end_xyz, share), _blend(start_xyzw, end_xyzw, share))


def _components(transform: Transform) -> tuple[list[float], list[float]]:
    """Return plain lists, which at this size are faster than arrays."""
    position = transform.translation
    rotation = transform.rotation
    return [position.x, position.y, position.z], [rotation.x, rotation.y, rotation.z, rotation.w]


def _blend(start: list[float], end: list[float], share: float) -> list[float]:
    return [one + share * (other - one) for one, other in zip(start, end, strict=True)]


class _Answer(NamedTuple):
    time: float
    pose: Array


@dataclass
class _Link:
    """A frame's pose in its parent: fixed, or as a history."""

    parent: str
    fixed: Array | None = None
    times: list[float] = field(default_factory=list)
    transforms: list[Transform] = field(default_factory=list)
    last_asked: _Answer | None = None

    def add(self, time: float, transform: Transform) -> None:
        if self.times and time < self.times[-1] - KEPT_FOR_S:  # The clock has jumped back.
            self.times.clear()
            self.transforms.clear()
            self.last_asked = None
        index = bisect_left(self.times, time)
        self.times.insert(index, time)
        self.transforms.insert(index, transform)
        expired = bisect_left(self.times, time - KEPT_FOR_S) - 1
        if expired > 0:
            del self.times[:expired], self.transforms[:expired]

    def at(self, time: float | None) -> Array | None:
        if self.fixed is not None:
            return self.fixed
        time = self.times[-1] if time is None else time
        if self.last_asked is None or self.last_asked.time != time:
            index = bisect_left(self.times, time - STAMP_TOLERANCE_S)
            if index == len(self.times):
                return None
            if self.times[index] <= time + STAMP_TOLERANCE_S:
                pose = pose_matrix(self.transforms[index])
            elif index == 0:
                return None
            else:
                start, end = self.times[index - 1 : index + 1]
                before, after = self.transforms[index - 1 : index + 1]
                pose = _between(before, after, (time - start) / (end - start))
            self.last_asked = _Answer(time, pose)
        return self.last_asked.pose


class TransformBuffer:
    """The tree of frames. It interpolates moving frames, and never extrapolates them.

    Given a node, it listens to that node's `tf` and `tf_static`.
    """

    def __init__(self, node: Node[Any] | None = None) -> None:
        self._links: dict[str, _Link] = {}
        self._routes: dict[tuple[str, str], tuple[list[_Link], list[_Link]] | None] = {}
        self.revision = 0
        """Counts the changes of the tree and of its fixed transforms."""
        if node is not None:
            node.subscribe(TFMessage, "tf", lambda tf: self.add(tf.transforms), MOVING_QOS)
            node.subscribe(
                TFMessage, "tf_static", lambda tf: self.add_static(tf.transforms), STATIC_QOS
            )

    def add(self, transforms: Iterable[TransformStamped]) -> None:
        """Take in poses of moving frames."""
        for entry in transforms:
            child = entry.child_frame_id.lstrip("/")
            parent = entry.header.frame_id.lstrip("/")
            link = self._links.get(child)
            if link is None or link.parent != parent or link.fixed is not None:
                link = _Link(parent)
                self._links[child] = link
                self._reshape()
            link.add(seconds(entry.header.stamp), entry.transform)

    def add_static(self, transforms: Iterable[TransformStamped]) -> None:
        """Take in poses that hold until they are replaced."""
        for entry in transforms:
            link = _Link(entry.header.frame_id.lstrip("/"), pose_matrix(entry.transform))
            self._links[entry.child_frame_id.lstrip("/")] = link
        self._reshape()

    def connects(self, target: str, source: str) -> bool:
        """Return whether the two frames are in one tree."""
        return self._route(target, source) is not None

    def is_moving(self, target: str, source: str) -> bool:
        """Return whether a moving frame lies between the two."""
        up, down = self._route(target, source) or ([], [])
        return any(link.fixed is None for link in up + down)

    def lookup(self, target: str, source: str, time: float | None = None) -> Array | None:
        """Return the 4 x 4 transform from `source` to `target`, at `time` or else the latest.

        None if it is not known for that time. Do not change the result: it may be shared.
        """
        route = self._route(target, source)
        if route is None:
            return None
        source_to_target = None
        for links, is_down in zip(route, (False, True), strict=True):
            for link in links:
                pose = link.at(time)
                if pose is None:
                    return None
                if is_down:
                    pose = np.asarray(np.linalg.inv(pose), float)
                source_to_target = pose if source_to_target is None else pose.dot(source_to_target)
        return np.eye(4) if source_to_target is None else source_to_target

    def _reshape(self) -> None:
        self._routes.clear()
        self.revision += 1

    def _route(self, target: str, source: str) -> tuple[list[_Link], list[_Link]] | None:
        """Return the links from `source` up to the common ancestor, and down to `target`."""
        if (target, source) not in self._routes:
            up = self._ancestry(source)
            down = self._ancestry(target)
            common = next((frame for frame in up if frame in down), None)
            self._routes[target, source] = None
            if common is not None:
                self._routes[target, source] = (
                    [self._links[frame] for frame in up[: up.index(common)]],
                    [self._links[frame] for frame in reversed(down[: down.index(common)])],
                )
        return self._routes[target, source]

    def _ancestry(self, frame: str) -> list[str]:
        frames = [frame.lstrip("/")]
        while frames[-1] in self._links and len(frames) < DEEPEST_TREE:
            frames.append(self._links[frames[-1]].parent)
        return frames
