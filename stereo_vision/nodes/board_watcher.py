"""Saves views of the calibration board from live cameras, as the files that calibration reads."""

import contextlib
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

import rclpy
from rclpy.exceptions import InvalidTopicNameException
from rclpy.executors import SingleThreadedExecutor
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from eyehand_core.errors import InputError, Report
from eyehand_core.ros.base import Node, Wiring
from eyehand_core.ros.images import FRAME_QOS, camera_from_message, frame_from_message
from eyehand_core.ros.process import SIGNAL_POLL, StopRequest
from eyehand_core.ros.transforms import TransformBuffer
from stereo_vision.calibrate.board import CalibrationBoard
from stereo_vision.calibrate.views import ViewFolder, ViewPicker

LOOK_PERIOD_S = 0.3  # a view is kept when two looks in a row agree
GIVE_UP_AFTER_S = 15.0  # without usable images, after which the capture gives up


@dataclass(frozen=True)
class WatcherParameters:
    """It has no parameters: `eyehand calibrate --live` says what to watch."""


class BoardWatcher(Node[WatcherParameters]):
    """Keeps a view whenever the board is held still at a new place.

    Args:
        wiring: How the node joins the graph.
        folders: Where to save the images of each topic.
        board: What to look for.
        link: A link and a base frame, if the link's pose is to be saved with each view.
    """

    Parameters = WatcherParameters

    def __init__(
        self,
        wiring: Wiring,
        folders: Mapping[str, Path],
        board: CalibrationBoard,
        link: tuple[str, str] | None = None,
    ) -> None:
        super().__init__(wiring)
        self.kept = 0
        self._board = board
        self._link = link
        self._picker = ViewPicker()
        self._folders = {topic: ViewFolder(folder) for topic, folder in folders.items()}
        self._images: dict[str, Image | CompressedImage] = {}
        self._infos: dict[str, CameraInfo] = {}
        self._transforms = TransformBuffer(self)
        for topic in folders:
            raw_topic = topic.removesuffix("/compressed")
            kind = Image if raw_topic == topic else CompressedImage
            info_topic = str(PurePosixPath(raw_topic).parent / "camera_info")
            try:
                self.subscribe(kind, topic, partial(self._images.__setitem__, topic), FRAME_QOS)
            except InvalidTopicNameException:
                raise InputError(f"{topic!r} is not a topic's name") from None
            self.subscribe(CameraInfo, info_topic, partial(self._infos.__setitem__, topic))

    def look(self) -> str | None:
        """Keep the newest frames if they are wanted. Return what is amiss, if anything."""
        for topic in self._folders:
            if topic not in self._images:
                return f"no images arrive on {topic}"
        pose = None
        if self._link:
            link, base = self._link
            pose = self._transforms.lookup(base, link)
            if pose is None:
                return f"tf does not connect {link} to {base}"
        try:
            frames = {topic: frame_from_message(self._images.pop(topic)) for topic in self._folders}
        except InputError as error:
            return str(error)
        sightings = [self._board.find(frame) for frame in frames.values()]
        if self._picker.wants(sightings, max(frame.shape[1] for frame in frames.values())):
            self.kept += 1
            for topic, folder in self._folders.items():
                folder.add(frames[topic], pose)
                with contextlib.suppress(KeyError, InputError):  # It may not be calibrated yet.
                    folder.describe(camera_from_message(self._infos[topic]))
        return None


def record_views(
    folders: Mapping[str, Path],
    board: CalibrationBoard,
    count: int,
    report: Report,
    link: tuple[str, str] | None = None,
) -> None:
    """Watch until `count` views are saved, or a signal ends the capture early."""
    stop = StopRequest()
    rclpy.init(args=[], signal_handler_options=SignalHandlerOptions.NO)
    try:
        node = BoardWatcher(Wiring("board_watcher"), folders, board, link)
        executor = SingleThreadedExecutor()
        executor.add_node(node)
        report(f"hold the {board} still at one place after another; Ctrl-C ends the capture")
        looked_at = time.monotonic()
        worked_at = looked_at
        while node.kept < count and not stop:
            executor.spin_once(SIGNAL_POLL)
            if time.monotonic() < looked_at + LOOK_PERIOD_S:
                continue
            before = node.kept
            problem = node.look()
            looked_at = time.monotonic()
            if problem is None:
                worked_at = looked_at
            elif looked_at > worked_at + GIVE_UP_AFTER_S:
                raise InputError(
                    f"{problem}; gave up after {GIVE_UP_AFTER_S:g} s, with {before} views"
                )
            if node.kept > before:
                report(f"view {node.kept} of {count}")
        if not node.kept:
            raise InputError("the capture ended before any view of the board was taken")
    finally:
        rclpy.shutdown()
