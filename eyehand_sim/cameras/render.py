"""Frames of a MuJoCo scene as a real camera gives them: through a distorting lens, with noise."""

from __future__ import annotations

import importlib
import math
import os
from typing import Any

import cv2
import mujoco
import numpy as np
from numpy.typing import NDArray

from eyehand_core.arrays import Array, Frame
from eyehand_core.camera import CameraModel
from eyehand_sim.cameras.rig import FARTHEST, NEAREST

_MOST_GEOMS = 2000
_NOISE_SHIFTS = 1 << 16


class SensorNoise:
    """Gaussian read noise.

    Drawing it anew costs more than rendering, so each frame takes a random window of one pool.
    """

    def __init__(self, values: int, deviation: float, random: np.random.Generator) -> None:
        pool = np.rint(deviation * random.standard_normal(values + _NOISE_SHIFTS, np.float32))
        self._up = np.clip(pool, 0, 255).astype(np.uint8)
        self._down = np.clip(-pool, 0, 255).astype(np.uint8)
        self._random = random

    def add_to(self, frame: Frame) -> None:
        """Add noise to the frame in place."""
        start = int(self._random.integers(_NOISE_SHIFTS))
        part = slice(start, start + frame.size)
        cv2.add(frame, self._up[part].reshape(frame.shape), dst=frame)
        cv2.subtract(frame, self._down[part].reshape(frame.shape), dst=frame)


class Lens:
    """Distorts an engine's pinhole view into a real camera's frame.

    The view must have `size` (width, height) pixels, which covers the distorted frame.
    """

    def __init__(self, camera: CameraModel, random: np.random.Generator, noise: float) -> None:
        self.noise = SensorNoise(3 * camera.width * camera.height, noise, random)
        pixels = np.indices((camera.width, camera.height)).T
        self.rays = camera.undistort(pixels).reshape(camera.height, camera.width, 2)
        """(x/z, y/z) of each pixel's ray."""
        focal = camera.pinhole[0]
        self.size = 2 * np.ceil(focal * np.abs(self.rays).max(axis=(0, 1)) + 1).astype(int)
        # OpenGL's rows run upward.
        self._lens = (self.rays * (focal, -focal) + (self.size - 1) / 2).astype(np.float32)

    def frame(self, data: mujoco.MjData, camera_to_scene: Array) -> Frame:
        """Return the BGR frame from this 4 x 4 pose of the optical frame, with noise."""
        frame = self.clean_frame(data, camera_to_scene)
        self.noise.add_to(frame)
        return frame

    def clean_frame(self, data: mujoco.MjData, camera_to_scene: Array) -> Frame:
        """Return the BGR frame without noise."""
        raise NotImplementedError

    def bend(self, view: Frame) -> Frame:
        """Return the distorted BGR frame of a pinhole RGB view whose rows run upward."""
        bent = cv2.remap(view, self._lens, None, cv2.INTER_LINEAR)
        return np.asarray(cv2.cvtColor(bent, cv2.COLOR_RGB2BGR))


class Renderer(Lens):
    """Renders one camera model from any pose. MuJoCo draws a pinhole view, which `Lens` distorts.

    Args:
        model: The scene. Geoms of groups 0 to 2 are drawn.
        camera: The true lens.
        random: The source of the noise.
        noise: One standard deviation, in grey levels.
        multisamples: Samples a pixel against jagged edges; 0 is much faster in software.
        hidden_body: The id of a body that is not drawn.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        camera: CameraModel,
        random: np.random.Generator,
        noise: float = 2.0,
        multisamples: int = 4,
        hidden_body: int = -1,
    ) -> None:
        self._model = model
        self._hidden_geoms = np.flatnonzero(model.geom_bodyid == hidden_body)
        super().__init__(camera, random, noise)
        width, height = self.size
        focal = camera.pinhole[0]
        self._viewport = mujoco.MjrRect(0, 0, width, height)
        self._half_height = 0.5 * height / focal
        self._color = np.empty((height, width, 3), np.uint8)
        self._depth = np.empty((height, width), np.float32)

        self._gl = _gl_context(width, height)
        self._gl.make_current()
        model.vis.global_.offwidth = width
        model.vis.global_.offheight = height
        model.vis.quality.offsamples = multisamples
        self._context = mujoco.MjrContext(model, mujoco.mjtFontScale.mjFONTSCALE_50)
        self._context.readDepthMap = mujoco.mjtDepthMap.mjDEPTH_ZEROFAR
        mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, self._context)
        self._options = mujoco.MjvOption()
        self._options.sitegroup[:] = 0
        self._scene = mujoco.MjvScene(model, _MOST_GEOMS)
        self._scene.flags[mujoco.mjtRndFlag.mjRND_SHADOW] = False
        self._scene.flags[mujoco.mjtRndFlag.mjRND_REFLECTION] = False

    def clean_frame(self, data: mujoco.MjData, camera_to_scene: Array) -> Frame:
        self._gl.make_current()
        self._update_scene(data, camera_to_scene)
        mujoco.mjr_render(self._viewport, self._scene, self._context)
        mujoco.mjr_readPixels(self._color, self._depth, self._viewport, self._context)
        return self.bend(self._color)

    def depth(self, rows: slice, columns: slice) -> NDArray[np.float32]:
        """Return z in metres for a part of the last frame."""
        nearness = cv2.remap(self._depth, self._lens[rows, columns], None, cv2.INTER_NEAREST)
        return np.asarray(NEAREST * FARTHEST / (NEAREST + nearness * (FARTHEST - NEAREST)))

    def close(self) -> None:
        """Free the OpenGL resources."""
        self._gl.make_current()
        self._context.free()
        self._gl.free()

    def _update_scene(self, data: mujoco.MjData, camera_to_scene: Array) -> None:
        """Pose the geoms and the camera, and move any hidden geoms behind the camera."""
        _, down, forward, position = camera_to_scene[:3].T
        viewer = mujoco.MjvCamera()  # it places the headlight
        viewer.lookat = position + forward
        viewer.distance = 1.0
        viewer.azimuth = math.degrees(math.atan2(forward[1], forward[0]))
        viewer.elevation = math.degrees(math.atan2(forward[2], math.hypot(*forward[:2])))
        everything = mujoco.mjtCatBit.mjCAT_ALL
        mujoco.mjv_updateScene(
            self._model, data, self._options, None, viewer, everything, self._scene
        )
        for eye in self._scene.camera:
            eye.pos = position
            eye.forward = forward
            eye.up = -down
            eye.frustum_near = NEAREST
            eye.frustum_far = FARTHEST
            eye.frustum_top = NEAREST * self._half_height
            eye.frustum_bottom = -eye.frustum_top
            eye.frustum_center = 0.0
            eye.frustum_width = 0.0
        if len(self._hidden_geoms):
            hidden = {(int(mujoco.mjtObj.mjOBJ_GEOM), geom) for geom in self._hidden_geoms}
            for geom in self._scene.geoms[: self._scene.ngeom]:
                if (geom.objtype, geom.objid) in hidden:
                    geom.pos = position - FARTHEST * forward


def _gl_context(width: int, height: int) -> Any:
    was_put_off = os.environ.get("MUJOCO_GL") == "disable"
    backend = importlib.import_module("mujoco.osmesa") if was_put_off else mujoco
    return backend.GLContext(width, height)
