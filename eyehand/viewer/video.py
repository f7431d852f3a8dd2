"""Rendering a lock-step run to a video, with the predicted path of the ball drawn in."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import cv2
import mujoco
import numpy as np

from eyehand.runtime.simulation import Simulation
from eyehand.viewer.topic_layers import predicted_path
from eyehand_core.errors import InputError, RunError
from eyehand_core.files import atomic_write
from eyehand_core.robot.state import TICK

WIDTH = 960  # pixels
HEIGHT = 540
TICKS_PER_FRAME = 4
# Those whose `world` is the scene's own frame.
PATH_TOPICS = ("/ball/prediction", "/near/ball/prediction")
PATH_LIFETIME = 0.05  # s
PATH_RGBA = np.array([0.2, 1.0, 0.6, 0.7], dtype=np.float32)
PATH_RADIUS = 0.004  # m
_PATH_STRIDE = 2
_PROBE_BYTES = 1 << 20


class VideoRenderer:
    """Draws the simulator's scene from its `view`."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._path = np.zeros((0, 3))
        self._path_time = 0.0
        self.renderer = mujoco.Renderer(simulation.simulator.model, HEIGHT, WIDTH)
        view = simulation.simulator.view
        self._camera = mujoco.MjvCamera()
        self._camera.lookat = view.target
        self._camera.distance = view.distance
        self._camera.azimuth = view.azimuth_deg
        self._camera.elevation = view.elevation_deg
        simulation.taps.append(self._note_path)

    def frame(self) -> Any:
        """Return the scene as it is now, in OpenCV's BGR."""
        self.renderer.update_scene(self._simulation.simulator.data, self._camera)
        scene = self.renderer.scene
        if self._simulation.time - self._path_time < PATH_LIFETIME:
            for start, end in itertools.pairwise(self._path):
                geom = scene.geoms[scene.ngeom]
                kind = mujoco.mjtGeom.mjGEOM_CYLINDER
                mujoco.mjv_initGeom(geom, kind, np.zeros(3), start, np.zeros(9), PATH_RGBA)
                mujoco.mjv_connector(geom, kind, PATH_RADIUS, start, end)
                scene.ngeom += 1
        return cv2.cvtColor(self.renderer.render(), cv2.COLOR_RGB2BGR)

    def _note_path(self, topic: str, message: Any) -> None:
        if topic in PATH_TOPICS:
            self._path = predicted_path(message)[::_PATH_STRIDE]
            self._path_time = self._simulation.time


@contextmanager
def writing_mp4(path: Path, rate: float) -> Iterator[Callable[[Any], None]]:
    """Yield a function that appends a BGR frame. `path` gets the video only if all of it plays."""
    if path.suffix.lower() != ".mp4":
        raise InputError(f"{path}: a video's name must end in .mp4")
    with atomic_write(path) as draft:
        writer = cv2.VideoWriter(str(draft), cv2.VideoWriter.fourcc(*"mp4v"), rate, (WIDTH, HEIGHT))
        if not writer.isOpened():
            _raise_if_full(draft)
            raise RunError("this OpenCV cannot write MP4")
        written = 0

        def append(frame: Any) -> None:
            nonlocal written
            writer.write(frame)
            written += 1

        try:
            yield append
        finally:
            writer.release()
        # OpenCV reports no failure to write, so the file is read back.
        readable = _count_frames(draft)
        if readable < written:
            _raise_if_full(draft)
            raise RunError(f"cannot write {path}: only {readable} of its {written} frames play")


def _count_frames(path: Path) -> int:
    video = cv2.VideoCapture(str(path))
    count = 0
    while video.grab():
        count += 1
    video.release()
    return count


def _raise_if_full(draft: Path) -> None:
    """Append to a spoilt draft, so that the system names the cause."""
    with draft.open("ab") as file:
        file.write(bytes(_PROBE_BYTES))


@contextmanager
def filming(simulation: Simulation, path: Path) -> Iterator[None]:
    """Write an MP4 of everything that is simulated inside the block."""
    period = TICK * TICKS_PER_FRAME
    with writing_mp4(path, 1 / period) as append:
        video = VideoRenderer(simulation)
        simulation.every(period, lambda: append(video.frame()))
        with closing(video.renderer):
            yield
