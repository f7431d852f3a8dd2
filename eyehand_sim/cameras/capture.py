"""What each camera of a rig captures of a MuJoCo scene and the true ball."""

from __future__ import annotations

from dataclasses import dataclass

import mujoco
import numpy as np
from numba import njit

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.images import Frame
from eyehand_sim.cameras.film import ImageSensor
from eyehand_sim.cameras.render import NEAREST
from eyehand_sim.cameras.rig import CameraSettings, MountedCamera, load_rig
from eyehand_sim.gazebo.camera import GazeboFilm, GazeboRenderer
from eyehand_sim.physics import EngineName

Pixel = tuple[float, float]
#: (u, v, score) of each detection.
Points = list[tuple[float, float, float]]

_DRAWN_GROUPS = np.array([1, 1, 1, 0, 0, 0], np.uint8)
_LEAST_SCORE = 0.6  # for false detections too, so that the score gives nothing away


@dataclass(frozen=True, eq=False)
class _Camera:
    true: MountedCamera
    body: int
    camera_to_body: Array
    film: ImageSensor | GazeboFilm | None

    def pose(self, data: mujoco.MjData) -> Array:
        """Return the transform from the optical frame to the scene."""
        if not self.body:
            return self.camera_to_body
        body_to_scene = np.eye(4)
        body_to_scene[:3, :3] = data.xmat[self.body].reshape(3, 3)
        body_to_scene[:3, 3] = data.xpos[self.body]
        return body_to_scene @ self.camera_to_body


class SimulatedCameras:
    """The cameras of one robot.

    Args:
        model: The scene, in which the ball is the body `ball`.
        settings: The rig and its faults.
        random: The source of all errors.
        body_prefix: What stands before this robot's link names in the scene.
        world_to_scene: The 4 x 4 pose of this robot's `world`, if it is not the scene's.
        engine: What draws the frames.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        settings: CameraSettings,
        random: np.random.Generator,
        body_prefix: str = "",
        world_to_scene: Array | None = None,
        engine: EngineName = "mujoco",
    ) -> None:
        self._engine = engine
        self._model, self._settings, self._random = model, settings, random
        self._ball = self._body("ball")
        self._scratch = mujoco.MjData(model)
        self._hit, self._ray = np.zeros(1, np.int32), np.zeros((2, 3))
        #: The cameras as their drivers describe them.
        self.nominal = load_rig(settings)
        #: And where they are.
        self.true = [camera.mismounted(settings, random) for camera in self.nominal]
        self._cameras = []
        for camera in self.true:
            body, pose = 0, camera.camera_to_parent
            if camera.parent != "world":
                body = self._body(body_prefix + camera.parent)
            elif world_to_scene is not None:
                pose = world_to_scene @ pose
            self._cameras.append(_Camera(camera, body, pose, self._film(camera)))

    def capture(
        self, time: float, data: mujoco.MjData, ball: tuple[Array, Array] | None
    ) -> dict[str, Points | Frame]:
        """Return each camera's points or frame by its name; a lost frame is left out.

        `ball` holds the position and velocity in the scene, or is None while there is no ball.
        """
        if ball or self._settings.mode == "images":
            data = self._posed(data)
        captured: dict[str, Points | Frame] = {}
        for camera in self._cameras:
            if self._random.random() < self._settings.lost_frames:
                continue
            captured[camera.true.name] = (
                camera.film.expose(time, data, camera.pose(data), ball)
                if camera.film
                else self._points(camera, self._pixel(camera, data, ball[0]) if ball else None)
            )
        return captured

    def true_pixels(self, data: mujoco.MjData, ball: Array) -> dict[str, Pixel | None]:
        """Return where each camera has a ball at this position; None if it is out of sight."""
        posed = self._posed(data)
        return {camera.true.name: self._pixel(camera, posed, ball) for camera in self._cameras}

    def close(self) -> None:
        """Free the renderers."""
        for camera in self._cameras:
            if camera.film is not None:
                camera.film.close()

    def _posed(self, data: mujoco.MjData) -> mujoco.MjData:
        """Return the scene as it is now: after a step, its own poses are those of the start."""
        posed = self._scratch
        posed.qpos, posed.mocap_pos, posed.mocap_quat = data.qpos, data.mocap_pos, data.mocap_quat
        mujoco.mj_kinematics(self._model, posed)
        if self._settings.mode == "images":
            mujoco.mj_comPos(self._model, posed)
            mujoco.mj_camlight(self._model, posed)
        return posed

    def _pixel(self, camera: _Camera, data: mujoco.MjData, ball: Array) -> Pixel | None:
        x, y, z = _sight(data.xmat, data.xpos, camera.body, camera.camera_to_body, ball, self._ray)
        pixel = camera.true.model.visible_pixel(x, y, z) if z > NEAREST else None
        if pixel is None:
            return None
        share = mujoco.mj_ray(
            self._model, data, self._ray[0], self._ray[1], _DRAWN_GROUPS, 1, self._ball, self._hit
        )
        return None if 0.0 <= share < 1.0 else pixel

    def _points(self, camera: _Camera, pixel: Pixel | None) -> Points:
        random, points, noise = self._random, [], self._settings.pixel_noise
        if pixel:
            u = pixel[0] + noise * random.standard_normal()
            v = pixel[1] + noise * random.standard_normal()
            points.append((u, v, self._score()))
        if random.random() < self._settings.false_detections:
            lens = camera.true.model
            u, v = random.uniform(0, (lens.width - 1, lens.height - 1)).tolist()
            points.append((u, v, self._score()))
            points.sort(key=lambda point: -point[2])
        return points

    def _score(self) -> float:
        return _LEAST_SCORE + (1.0 - _LEAST_SCORE) * self._random.random()

    def _film(self, camera: MountedCamera) -> ImageSensor | GazeboFilm | None:
        if self._settings.mode != "images":
            return None
        if self._engine == "gazebo":
            noise = self._settings.sensor_noise
            return GazeboFilm(GazeboRenderer(self._model, camera.model, self._random, noise))
        return ImageSensor(
            self._model,
            self._ball,
            camera.model,
            self._random,
            noise=self._settings.sensor_noise,
            exposure=self._settings.exposure,
            scenery_period=1.0 / self._settings.scenery_rate,
        )

    def _body(self, name: str) -> int:
        body = mujoco.mj_name2id(self._model, mujoco.mjtObj.mjOBJ_BODY, name)
        if body < 0:
            raise InputError(f"the rig {self._settings.rig} needs a link {name!r}; there is none")
        return int(body)


@njit("(f8[:, :], f8[:, :], i8, f8[:, :], f8[:], f8[:, :])", cache=True)
def _sight(
    xmat: Array, xpos: Array, body: int, camera_to_body: Array, ball: Array, ray: Array
) -> tuple[float, float, float]:
    """Return the ball in the optical frame, and fill `ray`: from the near plane, to the ball."""
    x = y = z = 0.0
    for i in range(3):
        along_x = along_y = along_z = offset = 0.0
        for k in range(3):
            turn = xmat[body, 3 * i + k]
            along_x += turn * camera_to_body[k, 0]
            along_y += turn * camera_to_body[k, 1]
            along_z += turn * camera_to_body[k, 2]
            offset += turn * camera_to_body[k, 3]
        sight = ray[1, i] = ball[i] - (offset + xpos[body, i])
        x, y, z = x + sight * along_x, y + sight * along_y, z + sight * along_z
    for i in range(3):
        ray[1, i] *= 1.0 - NEAREST / max(z, NEAREST)
        ray[0, i] = ball[i] - ray[1, i]
    return x, y, z
