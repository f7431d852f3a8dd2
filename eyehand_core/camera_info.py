"""The camera that a `CameraInfo` describes, whether it comes from ROS or from a bag."""

from dataclasses import replace
from typing import Any

import numpy as np

from eyehand_core.camera import CameraModel


def camera_from_message(message: Any, name: str = "") -> CameraModel:
    """Return the model of the images as they are streamed, after any cropping and binning.

    Raises:
        InputError: The camera is uncalibrated, or its calibration is impossible.
    """
    sensor = CameraModel(
        message.width,
        message.height,
        np.array(message.k, dtype=float).reshape(3, 3),
        np.array(message.d, dtype=float),
        message.distortion_model or "plumb_bob",
        np.array(message.r, dtype=float).reshape(3, 3) if np.any(message.r) else np.eye(3),
        np.array(message.p, dtype=float).reshape(3, 4),
        name or message.header.frame_id or "camera",
    )
    across, down, region = max(message.binning_x, 1), max(message.binning_y, 1), message.roi
    sensor_to_image = np.array(
        [
            [1 / across, 0, (0.5 - region.x_offset) / across - 0.5],
            [0, 1 / down, (0.5 - region.y_offset) / down - 0.5],
            [0, 0, 1],
        ]
    )
    return replace(
        sensor,
        width=(region.width or sensor.width) // across,
        height=(region.height or sensor.height) // down,
        matrix=sensor_to_image @ sensor.matrix,
        projection=sensor_to_image @ sensor.projection,
    )
