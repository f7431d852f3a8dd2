"""Poses of frames from `tf` and `tf_static`, at any recent time."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
from geometry_msgs.msg import Transform, TransformStamped
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from tf2_msgs.msg import TFMessage

from eyehand_core.arrays import Array
from eyehand_core.ros.adapted import Adapted
from eyehand_core.ros.base import Node
from eyehand_core.ros.convert import (
    XyzXyzw,
    placed,
    seconds,
    set_rotation,
    set_seconds,
    set_vector,
    set_xyz_xyzw,
    xyz_xyzw,
)
from eyehand_core.ros.rosidl_private import new_message
from eyehand_core.rotations import pose_between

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


@dataclass(slots=True, eq=False)
class Transforms(Adapted):
    """A `TFMessage` in plain numbers: each entry's time, parent, child and pose."""

    kind: ClassVar[type] = TFMessage

    entries: list[tuple[float, str, str, XyzXyzw]]

    @classmethod
    def of(cls, transforms: Iterable[TransformStamped]) -> Self:
        """Return the entries of a message."""
        entries = []
        for each in transforms:
            pose = xyz_xyzw(each.transform.translation, each.transform.rotation)
            header = each.header
            entries.append((seconds(header.stamp), header.frame_id, each.child_frame_id, pose))
        return cls(entries)

    @classmethod
    def from_message(cls, message: TFMessage) -> Self:
        return cls.of(message.transforms)

    def to_message(self) -> TFMessage:
        message = new_message(TFMessage)
        for time, parent, child, pose in self.entries:
            entry = new_message(TransformStamped)
            entry.child_frame_id = child
            entry.header.frame_id = parent
            set_seconds(entry.header.stamp, time)
            set_xyz_xyzw(entry.transform.translation, entry.transform.rotation, pose)
            message.transforms.append(entry)
        return message


@dataclass
class _Link:
    """A frame's pose in its parent: fixed, or as a history."""

    parent: str
    fixed: Array | None = None
    times: list[float] = field(default_factory=list)
    poses: list[XyzXyzw] = field(default_factory=list)
    asked_at: float = math.nan
    answer: Array | None = None
    """The pose at `asked_at`."""

    def add(self, time: float, pose: XyzXyzw) -> None:
        if self.times and time < self.times[-1] - KEPT_FOR_S:  # The clock has jumped back.
            self.times.clear()
            self.poses.clear()
            self.asked_at = math.nan
        index = bisect_left(self.times, time)
        self.times.insert(index, time)
        self.poses.insert(index, pose)
        expired = bisect_left(self.times, time - KEPT_FOR_S) - 1
        if expired > 0:
            del self.times[:expired], self.poses[:expired]

    def at(self, time: float | None) -> Array | None:
        if self.fixed is not None:
            return self.fixed
        time = self.times[-1] if time is None else time
        if time != self.asked_at:
            index = bisect_left(self.times, time - STAMP_TOLERANCE_S)
            if index == len(self.times):
                return None
            after = self.poses[index]
            if self.times[index] <= time + STAMP_TOLERANCE_S:
                self.answer = pose_between(after, after, 0.0)
            elif index == 0:
                return None
            else:
                start, end = self.times[index - 1 : index + 1]
                share = (time - start) / (end - start)
                self.answer = pose_between(self.poses[index - 1], after, share)
            self.asked_at = time
        return self.answer


class TransformBuffer:
    """The tree of frames. It interpolates moving frames, and never extrapolates them.

    Given a node, it listens to that node's `tf` and `tf_static`.
    """

    def __init__(self, node: Node[Any] | None = None) -> None:
        self._links: dict[str, _Link] = {}
        self._routes: dict[tuple[str, str], list[tuple[_Link, bool]] | None] = {}
        self.revision = 0
        """Counts the changes of the tree and of its fixed transforms."""
        if node is not None:
            node.subscribe(Transforms, "tf", self._add, MOVING_QOS)
            node.subscribe(
                TFMessage, "tf_static", lambda tf: self.add_static(tf.transforms), STATIC_QOS
            )

    def add(self, transforms: Iterable[TransformStamped]) -> None:
        """Take in poses of moving frames."""
        self._add(Transforms.of(transforms))

    def _add(self, transforms: Transforms) -> None:
        for time, parent_id, child_id, pose in transforms.entries:
            child = child_id.lstrip("/")
            parent = parent_id.lstrip("/")
            link = self._links.get(child)
            if link is None or link.parent != parent or link.fixed is not None:
                link = _Link(parent)
                self._links[child] = link
                self._reshape()
            link.add(time, pose)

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
        return any(link.fixed is None for link, _ in self._route(target, source) or ())

    def lookup(self, target: str, source: str, time: float | None = None) -> Array | None:
        """Return the 4 x 4 transform from `source` to `target`, at `time` or else the latest.

        None if it is not known for that time. Do not change the result: it may be shared.
        """
        route = self._route(target, source)
        if route is None:
            return None
        source_to_target = None
        for link, is_down in route:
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

    def _route(self, target: str, source: str) -> list[tuple[_Link, bool]] | None:
        """Return the links from `source` to `target`, and whether each leads down the tree."""
        if (target, source) not in self._routes:
            up = self._ancestry(source)
            down = self._ancestry(target)
            common = next((frame for frame in up if frame in down), None)
            self._routes[target, source] = None
            if common is not None:
                self._routes[target, source] = [
                    *((self._links[frame], False) for frame in up[: up.index(common)]),
                    *((self._links[frame], True) for frame in reversed(down[: down.index(common)])),
                ]
        return self._routes[target, source]

    def _ancestry(self, frame: str) -> list[str]:
        frames = [frame.lstrip("/")]
        while frames[-1] in self._links and len(frames) < DEEPEST_TREE:
            frames.append(self._links[frames[-1]].parent)
        return frames
