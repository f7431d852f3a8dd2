"""Frames from a camera sensor of Gazebo's, which Ogre draws.

Each camera has a server of its own, which holds the scene's looks and is told the poses. So a frame
shows exactly the step that it is stamped with, and the physics never waits for an idle renderer.
"""

import math
import time

import mujoco
import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.camera import CameraModel
from eyehand_core.images import Frame
from eyehand_sim.cameras.render import FARTHEST, NEAREST, Lens
from eyehand_sim.gazebo import sdf
from eyehand_sim.gazebo.process import LONGEST_SILENCE, GazeboProcess
from eyehand_sim.gazebo.shapes import add

CAMERA = "camera_mount"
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
        scene, world = sdf.SdfWriter(model, self._process.folder), sdf.new_world()
        sdf.add_rendering(world)
        self._links = scene.links
        for body in scene.links:
            scene.add_visuals(sdf.add_static(world, scene.name(body)), body)
        width, height = self.size.tolist()
        sensor = camera_sensor("image", width, height, camera.pinhole[0], rate=0)
        add(sdf.add_static(world, CAMERA), "sensor", sensor, name="camera", type="camera")
        models = [*map(scene.name, scene.links), CAMERA]
        self._process.start(world, models=models, sensors=[("image", "/image")])

    def clean_frame(self, data: mujoco.MjData, camera_to_scene: Array) -> Frame:
        poses = np.hstack([data.xpos[self._links], data.xquat[self._links]]).tolist()
        wxyz = np.zeros(4)
        mujoco.mju_mat2Quat(wxyz, (camera_to_scene[:3, :3] @ SENSOR_TO_OPTICAL).ravel())
        poses.append([*camera_to_scene[:3, 3].tolist(), *wxyz.tolist()])
        # The room stays where it is.
        placements = dict(list(enumerate(poses))[1:])
        deadline = time.monotonic() + LONGEST_SILENCE
        while not (pixels := self._process.step(placements=placements, sensing=True)[1][0]):
            if time.monotonic() > deadline:
                self._process.fail("its camera gives no frames; is Mesa's EGL installed?")
        return self.bend(np.frombuffer(pixels, np.uint8).reshape(*self.size[::-1], 3)[::-1])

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
