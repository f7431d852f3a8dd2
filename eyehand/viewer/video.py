"""Rendering a lock-step run to a video, with the predicted path of the ball drawn in."""

import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import mujoco
import numpy as np

from eyehand.runtime.simulation import Simulation
from eyehand_core.errors import InputError, RunError
from eyehand_core.files import atomic_write
from eyehand_core.robot.state import TICK

WIDTH, HEIGHT = 960, 540
TICKS_PER_FRAME = 4
# Those whose `world` is the scene's own frame.
PATH_TOPICS = ("/ball/prediction", "/near/ball/prediction")
PATH_LIFETIME = 0.05
PATH_RGBA = np.array([0.2, 1.0, 0.6, 0.7], dtype=np.float32)
PATH_RADIUS = 0.004


class VideoRenderer:
    """Draws the simulator's scene from its `view`."""

    def __init__(self, simulation: Simulation) -> None:
        self._simulation = simulation
        self._path, self._path_time = np.zeros((0, 3)), 0.0
        self.renderer = mujoco.Renderer(simulation.simulator.model, HEIGHT, WIDTH)
        view, self._camera = simulation.simulator.view, mujoco.MjvCamera()
        self._camera.lookat, self._camera.distance = view.target, view.distance
        self._camera.azimuth, self._camera.elevation = view.azimuth_deg, view.elevation_deg
        simulation.taps.append(self._note_path)

    def frame(self) -> Any:
        """Return the scene as it is now, in OpenCV's BGR."""
        self.renderer.update_scene(self._simulation.simulator.data, self._camera)
        scene = self.renderer.scene
        if self._simulation.time - self._path_time < PATH_LIFETIME:
            for start, end in itertools.pairwise(self._path):
                geom, kind = scene.geoms[scene.ngeom], mujoco.mjtGeom.mjGEOM_CYLINDER
                mujoco.mjv_initGeom(geom, kind, np.zeros(3), start, np.zeros(9), PATH_RGBA)
                mujoco.mjv_connector(geom, kind, PATH_RADIUS, start, end)
                scene.ngeom += 1
        return cv2.cvtColor(self.renderer.render(), cv2.COLOR_RGB2BGR)

    def _note_path(self, topic: str, message: Any) -> None:
        if topic in PATH_TOPICS:
            self._path = np.reshape(message.states, (-1, 9))[::2, :3]
            self._path_time = self._simulation.time


@contextmanager
def filming(simulation: Simulation, path: Path) -> Iterator[None]:
    """Write an MP4 of everything that is simulated inside the block."""
    if path.suffix.lower() != ".mp4":
        raise InputError(f"{path}: a video's name must end in .mp4")
    with atomic_write(path) as draft:
        film = VideoRenderer(simulation)
        rate = 1 / (TICK * TICKS_PER_FRAME)
        writer = cv2.VideoWriter(str(draft), cv2.VideoWriter.fourcc(*"mp4v"), rate, (WIDTH, HEIGHT))
        if not writer.isOpened():
            raise RunError("this OpenCV cannot write MP4")
        simulation.every(1 / rate, lambda: writer.write(film.frame()))
        try:
            yield
        finally:
            writer.release()
            film.renderer.close()
