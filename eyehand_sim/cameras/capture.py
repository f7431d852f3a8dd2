"""What each camera of a rig captures of a MuJoCo scene and the true ball."""

from __future__ import annotations

from dataclasses import dataclass

import mujoco
import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.images import Frame
from eyehand_sim.cameras.film import Film
from eyehand_sim.cameras.render import NEAREST
from eyehand_sim.cameras.rig import CameraSettings, MountedCamera, load_rig
from eyehand_sim.gazebo.camera import GazeboFilm, GazeboRenderer
from eyehand_sim.physics import EngineName

Pixel = tuple[float, float]
#: (u, v, score) of each detection.
Points = list[tuple[float, float, float]]

_DRAWN_GROUPS = np.array([1, 1, 1, 0, 0, 0], np.uint8)
_SCORES = (0.6, 1.0)  # for false detections too, so that the score gives nothing away


@dataclass(frozen=True, eq=False)
class _Camera:
    true: MountedCamera
    body: int
    camera_to_body: Array
    film: Film | GazeboFilm | None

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
        self._hit = np.zeros(1, np.int32)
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
        camera_to_scene = camera.pose(data)
        sight = ball - camera_to_scene[:3, 3]
        x, y, z = (sight @ camera_to_scene[:3, :3]).tolist()
        pixel = camera.true.model.visible_pixel(x, y, z) if z > NEAREST else None
        if pixel is None:
            return None
        ray = sight * (1.0 - NEAREST / z)
        share = mujoco.mj_ray(
            self._model, data, ball - ray, ray, _DRAWN_GROUPS, 1, self._ball, self._hit
        )
        return None if 0.0 <= share < 1.0 else pixel

    def _points(self, camera: _Camera, pixel: Pixel | None) -> Points:
        random, points, lens = self._random, [], camera.true.model
        if pixel:
            u, v = (random.normal(centre, self._settings.pixel_noise) for centre in pixel)
            points.append((u, v, random.uniform(*_SCORES)))
        if random.random() < self._settings.false_detections:
            u, v = random.uniform(0, (lens.width - 1, lens.height - 1)).tolist()
            points.append((u, v, random.uniform(*_SCORES)))
        return sorted(points, key=lambda point: -point[2])

    def _film(self, camera: MountedCamera) -> Film | GazeboFilm | None:
        if self._settings.mode != "images":
            return None
        if self._engine == "gazebo":
            noise = self._settings.sensor_noise
            return GazeboFilm(GazeboRenderer(self._model, camera.model, self._random, noise))
        return Film(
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
