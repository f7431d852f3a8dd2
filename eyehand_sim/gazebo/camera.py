"""Frames from a camera sensor of Gazebo's, which Ogre draws.

Each camera has a server of its own, which holds the scene's looks and is told the poses. So a frame
shows exactly the step that it is stamped with, and the physics never waits for an idle renderer.
"""

import math
import time

import mujoco
import numpy as np

from eyehand_core.arrays import Array, Frame
from eyehand_core.camera import CameraModel
from eyehand_core.geometry import wxyz_of
from eyehand_sim.cameras.render import Lens
from eyehand_sim.cameras.rig import FARTHEST, NEAREST
from eyehand_sim.gazebo import sdf
from eyehand_sim.gazebo.process import LONGEST_SILENCE_S, GazeboProcess
from eyehand_sim.gazebo.shapes import add
from eyehand_sim.world import WORLD_BODY

CAMERA = "camera_mount"
# As a sensor's `update_rate`.
EVERY_STEP = 0
# Gazebo's cameras look along x, with z up.
SENSOR_TO_OPTICAL = np.array([[0.0, -1.0, 0.0], [0.0, 0.0, -1.0], [1.0, 0.0, 0.0]])


def camera_sensor(
    topic: str, width: int, height: int, focal: float, rate: float
) -> dict[str, object]:
    """Return the content of a pinhole camera's `sensor`."""
    camera = {
        "horizontal_fov": 2 * math.atan(width / 2 / focal),
        "image": {"width": width, "height": height, "format": "R8G8B8", "anti_aliasing": 0},
        "clip": {"near": NEAREST, "far": FARTHEST},
    }
    return {"topic": topic, "update_rate": rate, "always_on": True, "camera": camera}


class GazeboRenderer(Lens):
    """Gazebo draws a pinhole view, which is then bent."""

    def __init__(
        self,
        model: mujoco.MjModel,
        camera: CameraModel,
        random: np.random.Generator,
        noise: float = 2.0,
    ) -> None:
        super().__init__(camera, random, noise)
        self._process = GazeboProcess()
        scene = sdf.SdfWriter(model, self._process.folder)
        world = sdf.new_world()
        sdf.add_rendering(world)
        self._links = scene.links
        for body in scene.links:
            scene.add_visuals(sdf.add_static(world, scene.name(body)), body)
        width, height = self.size.tolist()
        focal, _, _, _ = camera.pinhole
        sensor = camera_sensor("image", width, height, focal, rate=EVERY_STEP)
        add(sdf.add_static(world, CAMERA), "sensor", sensor, name="camera", type="camera")
        models = [*map(scene.name, scene.links), CAMERA]
        self._process.start(world, models=models, sensors=[("image", "/image")])

    def clean_frame(self, data: mujoco.MjData, camera_to_scene: Array) -> Frame:
        poses = np.hstack([data.xpos[self._links], data.xquat[self._links]]).tolist()
        wxyz = wxyz_of(camera_to_scene[:3, :3] @ SENSOR_TO_OPTICAL)
        poses.append([*camera_to_scene[:3, 3].tolist(), *wxyz.tolist()])
        placements = dict(enumerate(poses))
        del placements[WORLD_BODY]
        width, height = self.size
        rows = np.frombuffer(self._draw(placements), np.uint8).reshape(height, width, 3)
        # `bend` takes the bottom row first, as OpenGL gives it.
        return self.bend(rows[::-1])

    def _draw(self, placements: dict[int, list[float]]) -> bytes:
        """Step until the sensor answers, which at first it does not."""
        deadline = time.monotonic() + LONGEST_SILENCE_S
        while True:
            _, [pixels] = self._process.step(placements=placements, sensing=True)
            if pixels:
                return pixels
            if time.monotonic() > deadline:
                self._process.fail("its camera gives no frames; is Mesa's EGL installed?")

    def close(self) -> None:
        self._process.close()


class GazeboFilm:
    """The frames of one camera, ball and all. Gazebo's shutter is instant, so there is no blur."""

    def __init__(self, renderer: GazeboRenderer) -> None:
        self._renderer = renderer

    def expose(
        self, _time: float, data: mujoco.MjData, camera_to_scene: Array, _ball: object
    ) -> Frame:
        return self._renderer.frame(data, camera_to_scene)

    def close(self) -> None:
        self._renderer.close()
