"""Stereo pairs as a rig file describes them, and the faults that all simulated cameras have."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import numpy as np
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array
from eyehand_core.camera import CameraModel, as_stereo_pair, look_at
from eyehand_core.errors import InputError, unknown_name
from eyehand_core.paths import find_config
from eyehand_core.registration import invert
from eyehand_core.settings import parse, read_yaml, within
from eyehand_sim.conditions import STANDARD
from eyehand_sim.draws import Draws

NEAREST = 0.05  # m; nearer things, such as the camera's own housing, are not seen
FARTHEST = 40.0  # m

Probability = Annotated[float, within(0, 1)]
Pixels = Annotated[int, within(16, 4096, "px")]
_Place = Annotated[float, within(-30, 30, "m")]
_AimPoint = Annotated[float, within(-1000, 1000, "m")]
_Distortion = Annotated[float, within(-100, 100)]


@dataclass(frozen=True)
class CameraSettings:
    """Which cameras are on, what they publish, and their errors, as standard deviations.

    In a simulator, the rate, the latency, the mounting errors and the pixels' noise are the
    conditions', unless they are set here.
    """

    rig: str = "table_tennis"
    """The name of a shipped rig, or a rig file."""
    mode: Literal["points", "images"] = "points"
    """Whether the cameras publish ball detections or rendered frames."""
    pairs: tuple[str, ...] = ("hung", "head")
    """The rig's stereo pairs that are on."""
    rate: Annotated[float, within(1, 1000, "Hz")] = max(STANDARD.camera_rate)
    """The frame rate."""
    latency: Annotated[float, within(0, 0.9, "s")] = max(STANDARD.camera_latency)
    """From the middle of an exposure until its message is published."""
    lost_frames: Probability = 0.02
    """The share of the frames that is dropped."""
    mounting_error: Annotated[float, within(0, 0.1, "m")] = max(STANDARD.mounting_error)
    """The error of a camera's calibrated position, along each axis."""
    mounting_error_deg: Annotated[float, within(0, 10, "deg")] = max(STANDARD.mounting_error_deg)
    """The error of a camera's calibrated orientation, about each axis."""
    pixel_noise: Annotated[float, within(0, 50, "px")] = max(STANDARD.pixel_noise)
    """The noise on a detection, in mode `points`."""
    false_detections: Probability = 0.01
    """The share of the frames with a false detection, in mode `points`."""
    exposure: Annotated[float, within(0, 0.1, "s")] = 0.003
    """The exposure time, in mode `images`."""
    sensor_noise: Annotated[float, within(0, 100, "grey levels")] = 2.0
    """The read noise, in mode `images`."""
    scenery_rate: Annotated[float, within(0.01, 1000, "Hz")] = 20.0
    """How often everything but the ball is rendered, in mode `images`."""


@dataclass(frozen=True)
class Pair:
    """Two equal cameras, level with each other and aimed at one point."""

    parent: str
    """The frame that they are mounted on: `world`, or a robot's link."""
    centre: tuple[_Place, _Place, _Place]
    """The point halfway between them, in the parent's frame."""
    aim: tuple[_AimPoint, _AimPoint, _AimPoint]
    """The point at which both look, in the parent's frame."""
    baseline: Annotated[float, within(0.01, 10, "m")]
    """The distance between them."""
    field_of_view_deg: Annotated[float, within(2, 139, "deg")]
    """The horizontal field of view."""
    distortion: tuple[_Distortion, _Distortion, _Distortion, _Distortion, _Distortion]
    """OpenCV's k1, k2, p1, p2 and k3."""
    width: Pixels = 640
    """The frames' width."""
    height: Pixels = 480
    """The frames' height."""


@dataclass(frozen=True)
class _RigFile:
    format: Literal[1]
    pairs: dict[str, Pair]


@dataclass(frozen=True, eq=False)
class MountedCamera:
    """A camera, such as `hung/left`, and the 4 x 4 pose of its optical frame."""

    name: str
    model: CameraModel
    parent: str
    camera_to_parent: Array

    def mismounted(self, settings: CameraSettings, random: np.random.Generator) -> MountedCamera:
        """Return the camera at its true pose: the nominal one, with a random mounting error."""
        error = np.eye(4)
        turn = random.normal(0.0, math.radians(settings.mounting_error_deg), 3)
        error[:3, :3] = Rotation.from_rotvec(turn).as_matrix()
        error[:3, 3] = random.normal(0.0, settings.mounting_error, 3)
        return replace(self, camera_to_parent=self.camera_to_parent @ error)


def with_focal_error(lens: CameraModel, draws: Draws) -> CameraModel:
    """Return the true lens behind a calibrated one."""
    scale = 1 + draws.value("focal_error")
    return replace(lens, matrix=lens.matrix @ np.diag([scale, scale, 1.0]))


def load_rig(settings: CameraSettings) -> list[MountedCamera]:
    """Return the cameras that are on, at their nominal poses."""
    path = find_config("rig", settings.rig)
    pairs = parse(_RigFile, read_yaml(path), path).pairs
    for name in settings.pairs:
        if name not in pairs:
            raise InputError(f"{path}: {unknown_name('camera pair', name, pairs)}")
    return [camera for name in settings.pairs for camera in _mount(name, pairs[name])]


def _mount(name: str, pair: Pair) -> list[MountedCamera]:
    to_right = 0.5 * pair.baseline * look_at(pair.centre, pair.aim)[:3, 0]
    left_pose = look_at(np.subtract(pair.centre, to_right), pair.aim)
    right_pose = look_at(np.add(pair.centre, to_right), pair.aim)
    lens = CameraModel.from_field_of_view(
        pair.width, pair.height, pair.field_of_view_deg, pair.distortion
    )
    left_model, right_model = as_stereo_pair(lens, lens, invert(left_pose) @ right_pose)

    def mounted(camera: str, model: CameraModel, pose: Array) -> MountedCamera:
        return MountedCamera(camera, replace(model, name=camera), pair.parent, pose)

    return [
        mounted(f"{name}/left", left_model, left_pose),
        mounted(f"{name}/right", right_model, right_pose),
    ]
