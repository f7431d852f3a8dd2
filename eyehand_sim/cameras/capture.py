"""What each camera of a rig captures of a MuJoCo scene and the true ball."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array, Frame
from eyehand_core.compiled import in_place
from eyehand_core.errors import InputError
from eyehand_core.geometry import WORLD
from eyehand_core.registration import invert
from eyehand_sim.cameras.rig import (
    NEAREST,
    CameraSettings,
    MountedCamera,
    load_rig,
    with_focal_error,
)
from eyehand_sim.draws import Draws
from eyehand_sim.physics import EngineName
from eyehand_sim.world import WORLD_BODY

if TYPE_CHECKING:
    from eyehand_sim.cameras.image_sensor import ImageSensor
    from eyehand_sim.gazebo.camera import GazeboFilm

Pixel = tuple[float, float]
Points = list[tuple[float, float, float]]
"""(u, v, score) of each detection."""

# MuJoCo's geom groups that are drawn, and can so hide the ball.
_DRAWN_GROUPS = np.array([1, 1, 1, 0, 0, 0], np.uint8)
# False detections get the same scores, so that a score does not tell them from true ones.
_LEAST_SCORE = 0.6


@dataclass(frozen=True, eq=False)
class _PlacedCamera:
    true: MountedCamera
    body: int
    camera_to_body: Array
    sensor: ImageSensor | GazeboFilm | None
    """What makes its frames; None if it gives detections."""
    pixel_noise: float

    def pose(self, data: mujoco.MjData) -> Array:
        """Return the transform from the optical frame to the scene."""
        if self.body == WORLD_BODY:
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
        draws: The source of each camera's own errors; without it, all have those of `settings`.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        settings: CameraSettings,
        random: np.random.Generator,
        body_prefix: str = "",
        world_to_scene: Array | None = None,
        engine: EngineName = "mujoco",
        draws: Draws | None = None,
    ) -> None:
        self._engine = engine
        self._model = model
        self._settings = settings
        self._random = random
        self._ball = self._body("ball")
        self._scratch = mujoco.MjData(model)
        self._scratch_poses = self._scratch.xmat, self._scratch.xpos
        self._hit_geom = np.zeros(1, np.int32)
        self._ray = np.zeros((2, 3))
        self._ray_origin, self._ray_to_ball = self._ray
        self.nominal = load_rig(settings)
        """The cameras as their drivers describe them."""
        self.true = [
            self._drawn(camera, draws.of(camera.name))
            if draws
            else camera.mismounted(settings, random)
            for camera in self.nominal
        ]
        """The cameras with their true poses and lenses."""
        self._cameras = []
        for camera in self.true:
            body = WORLD_BODY
            pose = camera.camera_to_parent
            if camera.parent != WORLD:
                body = self._body(body_prefix + camera.parent)
            elif world_to_scene is not None:
                pose = world_to_scene @ pose
            noise = draws.of(camera.name).value("pixel_noise") if draws else settings.pixel_noise
            sensor = self._image_sensor(camera)
            self._cameras.append(_PlacedCamera(camera, body, pose, sensor, noise))
        if draws and settings.mode == "images":
            draws.cannot_apply("pixel_noise", "the detector finds the ball in rendered frames")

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
            name = camera.true.name
            if camera.sensor:
                captured[name] = camera.sensor.expose(time, data, camera.pose(data), ball)
            elif ball:
                position, _ = ball
                captured[name] = self._detections(camera, self._pixel(camera, position))
            else:
                captured[name] = self._detections(camera, None)
        return captured

    def true_pixels(self, data: mujoco.MjData, ball: Array) -> dict[str, Pixel | None]:
        """Return where each camera has a ball at this position; None if it is out of sight."""
        self._posed(data)
        return {camera.true.name: self._pixel(camera, ball) for camera in self._cameras}

    def close(self) -> None:
        """Free the renderers."""
        for camera in self._cameras:
            if camera.sensor is not None:
                camera.sensor.close()

    def _drawn(self, nominal: MountedCamera, draws: Draws) -> MountedCamera:
        """Return a camera as it truly is."""
        deviations = replace(
            self._settings,
            mounting_error=draws.value("mounting_error"),
            mounting_error_deg=draws.value("mounting_error_deg"),
        )
        standard = draws.is_standard("mounting_error") and draws.is_standard("mounting_error_deg")
        true = nominal.mismounted(deviations, self._random if standard else draws.stream("mount"))
        error = invert(nominal.camera_to_parent) @ true.camera_to_parent
        turn = Rotation.from_matrix(error[:3, :3]).as_rotvec(degrees=True)
        draws.note("mounting_shift", error[:3, 3].tolist())
        draws.note("mounting_turn_deg", turn.tolist())
        return replace(true, model=with_focal_error(true.model, draws))

    def _posed(self, data: mujoco.MjData) -> mujoco.MjData:
        """Return a copy with up-to-date body poses: after a step, `data` has those of its start."""
        posed = self._scratch
        posed.qpos = data.qpos
        posed.mocap_pos = data.mocap_pos
        posed.mocap_quat = data.mocap_quat
        mujoco.mj_kinematics(self._model, posed)
        if self._settings.mode == "images":
            mujoco.mj_comPos(self._model, posed)
            mujoco.mj_camlight(self._model, posed)
        return posed

    def _pixel(self, camera: _PlacedCamera, ball: Array) -> Pixel | None:
        """Return the ball's true pixel, as last `_posed`; None if it is out of view or hidden."""
        x, y, z = _line_of_sight(
            *self._scratch_poses, camera.body, camera.camera_to_body, ball, self._ray
        )
        pixel = camera.true.model.visible_pixel(x, y, z) if z > NEAREST else None
        if pixel is None:
            return None
        ray = self._ray_origin, self._ray_to_ball
        blocked_at = mujoco.mj_ray(
            self._model, self._scratch, *ray, _DRAWN_GROUPS, 1, self._ball, self._hit_geom
        )
        return None if 0.0 <= blocked_at < 1.0 else pixel

    def _detections(self, camera: _PlacedCamera, pixel: Pixel | None) -> Points:
        """Return the noisy pixel, and now and then a false detection, the best score first."""
        random = self._random
        points = []
        if pixel:
            u, v = pixel
            u += camera.pixel_noise * random.standard_normal()
            v += camera.pixel_noise * random.standard_normal()
            points.append((u, v, self._score()))
        if random.random() < self._settings.false_detections:
            lens = camera.true.model
            u = (lens.width - 1) * random.random()
            v = (lens.height - 1) * random.random()
            points.append((u, v, self._score()))
            points.sort(key=lambda point: point[-1], reverse=True)
        return points

    def _score(self) -> float:
        return _LEAST_SCORE + (1.0 - _LEAST_SCORE) * self._random.random()

    def _image_sensor(self, camera: MountedCamera) -> ImageSensor | GazeboFilm | None:
        if self._settings.mode != "images":
            return None
        # These load OpenCV, which points do without.
        from eyehand_sim.cameras.image_sensor import ImageSensor
        from eyehand_sim.gazebo.camera import GazeboFilm, GazeboRenderer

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


@in_place("(f8[:, :], f8[:, :], i8, f8[:, :], f8[:], f8[:, :])")
def _line_of_sight(
    xmat: Array, xpos: Array, body: int, camera_to_body: Array, ball: Array, ray: Array
) -> tuple[float, float, float]:
    """Return the ball in the optical frame, and fill `ray`: from the near plane, to the ball."""
    x = 0.0
    y = 0.0
    z = 0.0
    for i in range(3):
        along_x = 0.0
        along_y = 0.0
        along_z = 0.0
        offset = 0.0
        for k in range(3):
            rotation = xmat[body, 3 * i + k]
            along_x += rotation * camera_to_body[k, 0]
            along_y += rotation * camera_to_body[k, 1]
            along_z += rotation * camera_to_body[k, 2]
            offset += rotation * camera_to_body[k, 3]
        to_ball = ball[i] - (offset + xpos[body, i])
        ray[1, i] = to_ball
        x += to_ball * along_x
        y += to_ball * along_y
        z += to_ball * along_z
    for i in range(3):
        ray[1, i] *= 1.0 - NEAREST / max(z, NEAREST)
        ray[0, i] = ball[i] - ray[1, i]
    return x, y, z
