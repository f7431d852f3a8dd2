"""Rendering a lock-step run to a video, with the score and the marks of table tennis drawn in."""

import itertools
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import cv2
import mujoco
import numpy as np

from eyehand.runtime.simulation import Simulation
from eyehand.viewer.mp4 import writing_mp4
from eyehand.viewer.video_marks import PATH_RADIUS, Polyline, VideoMarks
from eyehand.viewer.video_style import USUAL_STYLE, VideoStyle
from eyehand_core.arrays import Frame
from eyehand_core.robot.state import TICK

TICKS_PER_FRAME = 4
# MuJoCo's azimuth and elevation in degrees. A robot faces +x.
VIEWPOINTS = {
    "side": (90.0, -10.0),
    "behind": (15.0, -22.0),
    "front": (180.0, -15.0),
    "above": (90.0, -89.0),
}
# These viewpoints are not made for the task, so they stand further back.
VIEWPOINT_DISTANCE_FACTOR = 1.15
TEXT_HEIGHT_SHARE = 0.038  # of the frame's height
TEXT_BGR = (255, 255, 255)
_FONT = cv2.FONT_HERSHEY_SIMPLEX


class VideoRenderer:
    """Draws the simulator's scene."""

    def __init__(self, simulation: Simulation, style: VideoStyle = USUAL_STYLE) -> None:
        self._simulation = simulation
        self._style = style
        self._marks = VideoMarks()
        model = simulation.simulator.model
        width, height = style.size
        buffer = model.vis.global_
        buffer.offwidth = max(buffer.offwidth, width)
        buffer.offheight = max(buffer.offheight, height)
        self.renderer = mujoco.Renderer(model, height, width)
        self._camera = self._placed_camera()
        simulation.taps.append(
            lambda topic, message: self._marks.note(simulation.time, topic, message)
        )

    def frame(self) -> Frame:
        """Return the scene as it is now, in OpenCV's BGR."""
        time = self._simulation.time
        simulator = self._simulation.simulator
        self.renderer.update_scene(simulator.data, self._camera)
        for line in self._marks.lines(time):
            self._add_to_scene(line)
        picture = np.asarray(cv2.cvtColor(self.renderer.render(), cv2.COLOR_RGB2BGR))
        score = "calibrating" if simulator.calibrating else simulator.progress()
        slow_motion = self._style.slow_motion
        speed = f"1/{slow_motion:g} speed" if slow_motion > 1 else ""
        for row, text in enumerate(filter(None, [speed, score, *self._marks.captions(time)])):
            _caption(picture, row, text)
        return picture

    def _placed_camera(self) -> mujoco.MjvCamera:
        view = self._simulation.simulator.view
        if self._style.viewpoint in VIEWPOINTS:
            azimuth, elevation = VIEWPOINTS[self._style.viewpoint]
            distance = VIEWPOINT_DISTANCE_FACTOR * view.distance
            view = replace(view, distance=distance, azimuth_deg=azimuth, elevation_deg=elevation)
        camera = mujoco.MjvCamera()
        camera.lookat = view.target
        camera.distance = view.distance
        camera.azimuth = view.azimuth_deg
        camera.elevation = view.elevation_deg
        return camera

    def _add_to_scene(self, line: Polyline) -> None:
        scene = self.renderer.scene
        kind = mujoco.mjtGeom.mjGEOM_CYLINDER
        rgba = np.array(line.rgba, np.float32)
        for start, end in itertools.pairwise(line.points):
            geom = scene.geoms[scene.ngeom]
            mujoco.mjv_initGeom(geom, kind, np.zeros(3), start, np.zeros(9), rgba)
            mujoco.mjv_connector(geom, kind, PATH_RADIUS, start, end)
            scene.ngeom += 1


def _caption(picture: Frame, row: int, text: str) -> None:
    """Write a line of text in the top left corner, on a darkened strip."""
    size = max(round(TEXT_HEIGHT_SHARE * len(picture)), 9)
    thickness = max(size // 14, 1)
    scale = cv2.getFontScaleFromHeight(_FONT, size, thickness)
    (width, _), _ = cv2.getTextSize(text, _FONT, scale, thickness)
    margin = size // 2
    top = margin + 2 * size * row
    picture[top : top + 2 * size, margin : width + 3 * margin] //= 3
    start = (2 * margin, top + round(1.35 * size))
    cv2.putText(picture, text, start, _FONT, scale, TEXT_BGR, thickness, cv2.LINE_AA)


@contextmanager
def filming(simulation: Simulation, path: Path, style: VideoStyle = USUAL_STYLE) -> Iterator[None]:
    """Write an MP4 of everything that is simulated inside the block."""
    period = TICK * max(int(TICKS_PER_FRAME / style.slow_motion), 1)
    with writing_mp4(path, 1 / (period * style.slow_motion), style.size) as append:
        video = VideoRenderer(simulation, style)
        simulation.every(period, lambda: append(video.frame()))
        with closing(video.renderer):
            yield
