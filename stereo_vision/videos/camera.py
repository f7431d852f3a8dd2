"""A fixed camera with a clock of its own, and what it saw."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.camera import CameraModel
from stereo_vision.videos.candidates import VideoCandidates

# The entries of a change to a camera, as `VideoCamera.changed` takes it.
TURN = slice(0, 3)  # rad, about the axes of `world`
SHIFT = slice(3, 6)  # m
ZOOM = 6  # the logarithm of the focal length
DISTORTION = 7  # the first radial coefficient
OFFSET = 8  # s, in the middle of the video
DRIFT = 9  # the share by which the clock's rate changes
READOUT = 10  # s
CHANGE_SIZE = 11
POSE = slice(TURN.start, SHIFT.stop)
LENS = slice(ZOOM, DISTORTION + 1)

NEAREST_DEPTH_M = 0.05
FARTHEST_M = 100.0  # along each axis; a fit that has run away must not overflow


@dataclass(frozen=True)
class VideoClock:
    """Turns a video's stamps into real seconds since the first video's first frame."""

    offset: float = 0.0
    """The time of the stamp 0, in s."""
    scale: float = 1.0
    """Real seconds for each of playback."""
    readout: float = 0.0
    """How much later a rolling shutter takes the image's last line than its first, in s."""


@dataclass(frozen=True, eq=False)
class VideoCamera:
    """One video's camera, in `world`."""

    name: str
    lens: CameraModel
    camera_to_world: Array
    seen: VideoCandidates
    clock: VideoClock = VideoClock()
    noise: float = 1.0
    """Of a candidate's u and v, and of what else the ball model misses, in px."""

    @property
    def position(self) -> Array:
        """Of the optical centre, in m."""
        return self.camera_to_world[:3, 3]

    @property
    def period(self) -> float:
        """The usual real time between frames, in s."""
        return self.clock.scale * self.seen.period

    @cached_property
    def frame_times(self) -> Array:
        """When the middle of each candidate's frame was taken, in s. They never decrease."""
        return self.clock.offset + self.clock.scale * self.seen.stamps

    def times(self, candidates: np.ndarray) -> Array:
        """Return when these candidates' own lines were taken. Lines run along the longer side."""
        clock = self.clock
        u, v = self.seen.pixels[candidates].T
        width = self.lens.width
        height = self.lens.height
        line = v / height if width >= height else u / width
        frame_times = clock.offset + clock.scale * self.seen.stamps[candidates]
        return np.asarray(frame_times + clock.readout * (line - 0.5))

    def directions(self, candidates: np.ndarray) -> Array:
        """Return the unit vectors (n, 3) of these candidates' rays, in `world`."""
        rays = self.lens.undistort(self.seen.pixels[candidates])
        directions = np.column_stack([rays, np.ones(len(rays))]) @ self.camera_to_world[:3, :3].T
        return np.asarray(directions / np.linalg.norm(directions, axis=1, keepdims=True))

    def project(self, points_in_world: Array) -> Array:
        """Return the pixels (..., 2) of points (..., 3). Those behind it fall far outside."""
        offsets = (points_in_world - self.position).clip(-FARTHEST_M, FARTHEST_M)
        points = offsets @ self.camera_to_world[:3, :3]
        points[..., 2] = np.maximum(points[..., 2], NEAREST_DEPTH_M)
        return self.lens.project(points)

    def project_with_slopes(self, points_in_world: Array) -> tuple[Array, Array]:
        """Return the pixels (n, 2) of points (n, 3), and their derivatives (n, 2, 3) in px/m."""
        step = 1e-6
        pixels = self.project(points_in_world + step * np.eye(4, 3, -1)[:, None])
        return pixels[0], (pixels[1:] - pixels[0]).transpose(1, 2, 0) / step

    def changed(self, change: Array) -> VideoCamera:
        """Return the camera after a change of its pose, its lens and its clock."""
        camera_to_world = self.camera_to_world.copy()
        turn, _ = cv2.Rodrigues(change[TURN])
        camera_to_world[:3, :3] = turn @ camera_to_world[:3, :3]
        camera_to_world[:3, 3] += change[SHIFT]

        lens = self.lens
        if change[LENS].any():
            matrix = lens.matrix.copy()
            matrix[:2, :2] *= np.exp(change[ZOOM])
            distortion = lens.distortion.copy()
            distortion[0] += change[DISTORTION]
            projection = matrix @ np.eye(3, 4)
            lens = replace(lens, matrix=matrix, distortion=distortion, projection=projection)

        middle = 0.5 * self.seen.stamps[-1] if len(self.seen) else 0.0
        scale_change = self.clock.scale * change[DRIFT]
        clock = VideoClock(
            offset=float(self.clock.offset + change[OFFSET] - scale_change * middle),
            scale=float(self.clock.scale + scale_change),
            readout=float(self.clock.readout + change[READOUT]),
        )
        return replace(self, lens=lens, camera_to_world=camera_to_world, clock=clock)
