"""Conversions between ROS's camera messages and our frames and camera models."""

import array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from eyehand_msgs.msg import BallCandidates
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from std_msgs.msg import Header

from eyehand_core.arrays import Frame
from eyehand_core.camera import CameraModel
from eyehand_core.camera_info import camera_from_message as camera_from_message  # noqa: PLC0414
from eyehand_core.ros.adapted import Adapted
from eyehand_core.ros.cdr import deserialize

#: Matches any camera driver. The queue is short, so a slow reader skips frames and does not lag.
FRAME_QOS = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)


@dataclass(slots=True, eq=False)
class BorrowedImage(Adapted):
    """An `Image` whose pixels are not copied out of the bytes that came, and are read-only."""

    kind: ClassVar[type] = Image

    message: Image

    @classmethod
    def from_message(cls, message: Image) -> Self:
        return cls(message)

    @classmethod
    def from_bytes(cls, serialized: bytes) -> Self:
        return cls(deserialize(serialized, Image, borrow=True))


def frame_from_message(message: Image | CompressedImage) -> Frame:
    """Return the message's picture as grey or BGR, or raise `InputError` for a broken one."""
    from eyehand_core.images import decode_image, unpack_image  # Only this needs OpenCV.

    if isinstance(message, CompressedImage):
        frame = decode_image(memoryview(message.data))
        encoding = message.format.partition(";")[0]
        if not (encoding.startswith("bayer") and frame.ndim == 2):
            return frame
        # image_transport compresses a Bayer mosaic as it is, and it has been decoded to 8 bits.
        height, width = frame.shape
        mosaic = encoding.removesuffix("16").removesuffix("8") + "8"
        return unpack_image(frame.tobytes(), width, height, width, mosaic)
    return unpack_image(
        memoryview(message.data),
        message.width,
        message.height,
        message.step,
        message.encoding,
        bool(message.is_bigendian),
    )


def image_message(frame: Frame, header: Header) -> Image:
    """Return a `mono8` or `bgr8` message of the frame."""
    height, width = frame.shape[:2]
    message = Image(header=header, height=height, width=width)
    message.encoding = "mono8" if frame.ndim == 2 else "bgr8"
    message.step = frame[0].size
    data = array.array("B")  # any other type is checked byte by byte
    data.frombytes(np.ascontiguousarray(frame).data.cast("B"))
    message.data = data
    return message


def camera_info_message(camera: CameraModel, header: Header) -> CameraInfo:
    """Return the message that a driver of this camera publishes."""
    return CameraInfo(
        header=header,
        width=camera.width,
        height=camera.height,
        distortion_model=camera.distortion_model,
        d=camera.distortion.tolist(),
        k=camera.matrix.ravel().tolist(),
        r=camera.rectification.ravel().tolist(),
        p=camera.projection.ravel().tolist(),
    )


def candidates_message(
    candidates: Sequence[tuple[float, float, float]],
    header: Header,
    reused: BallCandidates | None = None,
) -> BallCandidates:
    """Return the message of one frame's candidates, each given as (u, v, score)."""
    message = reused or BallCandidates()
    message.header = header
    us = message.u
    vs = message.v
    scores = message.score
    del us[:], vs[:], scores[:]
    for u, v, score in candidates:
        us.append(u)
        vs.append(v)
        scores.append(score)
    return message
