"""High-speed frames with a motion-blurred ball.

Software OpenGL cannot render 200 frames a second, let alone several instants of each exposure. So
the scenery is rendered at a lower rate. The ball covers few pixels: it is ray-traced into every
frame, and tested against the scenery's depth.
"""

import math

import mujoco
import numpy as np

from eyehand_core.arrays import Array, Frame
from eyehand_core.camera import CameraModel
from eyehand_sim.cameras.render import Renderer
from eyehand_sim.cameras.rig import NEAREST

# The share of the ball's light that does not come from above.
AMBIENT_LIGHT_SHARE = 0.75
# Scenery that has moved less than this is not rendered again.
REDRAW_AFTER_MOVING_M = 0.002
# The instants at which the ball is traced, as shares of the exposure from its middle.
_INSTANTS = (np.arange(8) + 0.5) / 8 - 0.5


class ImageSensor:
    """The frames of one camera.

    Args:
        model: The scene, with the ball as a body of one sphere.
        ball_body: That body's id.
        camera: The true lens.
        random: The source of the noise.
        noise: One standard deviation, in grey levels.
        exposure: In seconds.
        scenery_period: The least time between two renderings of everything but the ball.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        ball_body: int,
        camera: CameraModel,
        random: np.random.Generator,
        *,
        noise: float,
        exposure: float,
        scenery_period: float,
    ) -> None:
        self._renderer = Renderer(
            model, camera, random, noise, multisamples=0, hidden_body=ball_body
        )
        self._camera = camera
        self._exposure = exposure
        self._scenery_period = scenery_period
        rays = np.dstack([self._renderer.rays, np.ones((camera.height, camera.width))])
        self._directions = rays / np.linalg.norm(rays, axis=2, keepdims=True)
        sphere = model.body_geomadr[ball_body]
        material = model.geom_matid[sphere]
        rgba = model.mat_rgba[material] if material >= 0 else model.geom_rgba[sphere]
        red, green, blue, _ = rgba
        self._bgr = 255.0 * np.array([blue, green, red])
        self._radius = float(model.geom_size[sphere, 0])
        self._scenery_geoms = model.geom_bodyid != ball_body
        self._scenery = np.zeros((camera.height, camera.width, 3), np.uint8)
        self._drawn_at = -math.inf
        self._drawn_places = np.full((self._scenery_geoms.sum() + 1, 3), np.inf)

    def expose(
        self,
        time: float,
        data: mujoco.MjData,
        camera_to_scene: Array,
        ball_in_scene: tuple[Array, Array] | None,
    ) -> Frame:
        """Return the frame whose exposure is centred on `time`.

        `ball_in_scene` is the ball's position and velocity, or None while there is no ball.
        """
        if abs(time - self._drawn_at) >= self._scenery_period - 1e-9:
            self._redraw_if_moved(time, data, camera_to_scene)
        frame = self._scenery.copy()
        if ball_in_scene is not None:
            position, velocity = ball_in_scene
            path = position + np.outer(self._exposure * _INSTANTS, velocity)
            rotation = camera_to_scene[:3, :3]
            self._trace_ball(frame, (path - camera_to_scene[:3, 3]) @ rotation, rotation[2])
        self._renderer.noise.add_to(frame)
        return frame

    def close(self) -> None:
        """Free the renderer."""
        self._renderer.close()

    def _redraw_if_moved(self, time: float, data: mujoco.MjData, camera_to_scene: Array) -> None:
        point_ahead = camera_to_scene[:3, 3] + camera_to_scene[:3, 2]
        places = np.vstack([data.geom_xpos[self._scenery_geoms], point_ahead])
        if np.abs(places - self._drawn_places).max() > REDRAW_AFTER_MOVING_M:
            self._scenery = self._renderer.clean_frame(data, camera_to_scene)
            self._drawn_at = time
            self._drawn_places = places

    def _trace_ball(self, frame: Frame, centres: Array, up: Array) -> None:
        """Blend in the mean of the ball's pictures at these centres, in the optical frame."""
        bounds = self._bounds(centres)
        if bounds is None:
            return
        directions = self._directions[bounds]
        # Each array below is indexed by row, column and instant.
        along = directions @ centres.T
        miss_squared = np.maximum((centres**2).sum(axis=1) - along**2, 0.0)
        pixel_size = along / self._camera.pinhole[0]
        cover = np.clip((self._radius - np.sqrt(miss_squared)) / pixel_size + 0.5, 0.0, 1.0)
        distance = along - np.sqrt(np.maximum(self._radius**2 - miss_squared, 0.0))
        cover *= distance * directions[..., 2:] < self._renderer.depth(*bounds)[..., None]
        normal_up = (distance * (directions @ up)[..., None] - centres @ up) / self._radius
        light = AMBIENT_LIGHT_SHARE + (1.0 - AMBIENT_LIGHT_SHARE) * np.clip(normal_up, 0.0, 1.0)
        frame[bounds] = np.rint(
            frame[bounds] * (1.0 - cover.mean(axis=2, keepdims=True))
            + (cover * light).mean(axis=2, keepdims=True) * self._bgr
        )

    def _bounds(self, centres: Array) -> tuple[slice, slice] | None:
        """Return the rows and columns that the blurred ball may cover; None if out of view."""
        depth = centres[:, 2].min()
        middle = centres[len(centres) // 2]
        if depth < NEAREST + self._radius or self._camera.visible_pixel(*middle) is None:
            return None
        pixels = self._camera.project(centres[[0, -1]])
        # Off the optical axis a sphere's image is longer than its radius suggests.
        margin = 1.5 * self._camera.pinhole[0] * self._radius / depth + 2.0
        left, top = np.maximum(pixels.min(axis=0) - margin, 0).astype(int)
        right, bottom = (pixels.max(axis=0) + margin + 1).astype(int)
        return slice(top, bottom), slice(left, right)
