"""Stereo pairs as a rig file describes them, and the faults that all simulated cameras have."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Annotated, Literal

import msgspec
import numpy as np
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array
from eyehand_core.camera import CameraModel, as_stereo_pair, look_at
from eyehand_core.errors import InputError, unknown_name
from eyehand_core.paths import find_config
from eyehand_core.registration import invert
from eyehand_core.settings import NonNegative, Positive, Vector3, parse, read_yaml

Probability = Annotated[float, msgspec.Meta(ge=0, le=1)]
Pixels = Annotated[int, msgspec.Meta(ge=16, le=4096)]


@dataclass(frozen=True)
class CameraSettings:
    """Which cameras are on, what they give, and how badly. Deviations are one sigma."""

    rig: str = "table_tennis"  # a shipped rig, or a file
    mode: Literal["points", "images"] = "points"
    pairs: tuple[str, ...] = ("hung", "head")
    rate: Positive = 200.0  # Hz
    latency: NonNegative = 0.010  # s
    lost_frames: Probability = 0.02
    mounting_error: NonNegative = 0.001  # m, along each axis
    mounting_error_deg: NonNegative = 0.05  # about each axis
    pixel_noise: NonNegative = 0.3  # points
    false_detections: Probability = 0.01  # points
    exposure: NonNegative = 0.003  # s; images
    sensor_noise: NonNegative = 2.0  # grey levels; images
    scenery_rate: Positive = 20.0  # Hz at which all but the ball is redrawn; images


@dataclass(frozen=True)
class Pair:
    """Two equal cameras, level with each other and aimed at one point."""

    parent: str
    centre: Vector3
    aim: Vector3
    baseline: Positive
    field_of_view_deg: Annotated[float, msgspec.Meta(gt=1, lt=140)]
    distortion: tuple[float, float, float, float, float]
    width: Pixels = 640
    height: Pixels = 480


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
        """Return the camera where it really is."""
        error = np.eye(4)
        turn = random.normal(0.0, math.radians(settings.mounting_error_deg), 3)
        error[:3, :3] = Rotation.from_rotvec(turn).as_matrix()
        error[:3, 3] = random.normal(0.0, settings.mounting_error, 3)
        return replace(self, camera_to_parent=self.camera_to_parent @ error)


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
    poses = [look_at(np.add(pair.centre, side * to_right), pair.aim) for side in (-1, 1)]
    lens = CameraModel.from_field_of_view(
        pair.width, pair.height, pair.field_of_view_deg, pair.distortion
    )
    models = as_stereo_pair(lens, lens, invert(poses[0]) @ poses[1])
    return [
        MountedCamera(f"{name}/{side}", replace(model, name=f"{name}/{side}"), pair.parent, pose)
        for side, model, pose in zip(("left", "right"), models, poses, strict=True)
    ]
