"""The camera that a `CameraInfo` describes, whether it comes from ROS or from a bag."""

from dataclasses import replace
from typing import Any

import numpy as np

from eyehand_core.camera import CameraModel
from eyehand_core.errors import InputError


def camera_from_message(message: Any, name: str = "") -> CameraModel:
    """Return the model of the images as they are streamed, after any cropping and binning.

    Raises:
        InputError: The camera is uncalibrated, or its calibration or region is impossible.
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
    region = message.roi
    width = region.width or sensor.width
    height = region.height or sensor.height
    if region.x_offset + width > sensor.width or region.y_offset + height > sensor.height:
        raise InputError(
            f"{sensor.name}: the region of interest, {width} x {height} at ({region.x_offset}, "
            f"{region.y_offset}), does not lie within the {sensor.width} x {sensor.height} sensor"
        )
    # How many of the sensor's pixels make one of the image's; a driver that bins none may say 0.
    across = max(message.binning_x, 1)
    down = max(message.binning_y, 1)
    sensor_to_image = np.array(
        [
            [1 / across, 0, (0.5 - region.x_offset) / across - 0.5],
            [0, 1 / down, (0.5 - region.y_offset) / down - 0.5],
            [0, 0, 1],
        ]
    )
    return replace(
        sensor,
        width=width // across,
        height=height // down,
        matrix=sensor_to_image @ sensor.matrix,
        projection=sensor_to_image @ sensor.projection,
        cropped=(width, height) != (sensor.width, sensor.height),
    )
