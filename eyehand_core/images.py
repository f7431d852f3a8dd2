"""Reads camera frames from drivers' buffers, compressed images and files."""

import re
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from eyehand_core.arrays import Frame
from eyehand_core.errors import InputError

IMAGE_SUFFIXES = (".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
_JPEG_START = b"\xff\xd8"
_JPEG_SCAN = b"\xff\xda"
_JPEG_END = b"\xff\xd9"


@dataclass(frozen=True)
class _Encoding:
    """How one of ROS's image encodings lays out a pixel."""

    channels: int
    depth: int
    """Bytes a channel."""
    to_bgr: int | None = None
    """OpenCV's conversion code, if it needs one."""


# OpenCV names a Bayer pattern by its second row, from the second column; ROS by its first cell.
_ENCODINGS = {
    f"{name}{8 * depth}": _Encoding(channels, depth, to_bgr)
    for depth in (1, 2)
    for name, channels, to_bgr in (
        ("mono", 1, None),
        ("bgr", 3, None),
        ("rgb", 3, cv2.COLOR_RGB2BGR),
        ("bgra", 4, cv2.COLOR_BGRA2BGR),
        ("rgba", 4, cv2.COLOR_RGBA2BGR),
        ("bayer_rggb", 1, cv2.COLOR_BayerBG2BGR),
        ("bayer_bggr", 1, cv2.COLOR_BayerRG2BGR),
        ("bayer_gbrg", 1, cv2.COLOR_BayerGR2BGR),
        ("bayer_grbg", 1, cv2.COLOR_BayerGB2BGR),
    )
} | {
    "8uc1": _Encoding(1, 1),
    "8uc3": _Encoding(3, 1),
    "16uc1": _Encoding(1, 2),
    "uyvy": _Encoding(2, 1, cv2.COLOR_YUV2BGR_UYVY),
    "yuv422": _Encoding(2, 1, cv2.COLOR_YUV2BGR_UYVY),
    "yuyv": _Encoding(2, 1, cv2.COLOR_YUV2BGR_YUY2),
    "yuv422_yuy2": _Encoding(2, 1, cv2.COLOR_YUV2BGR_YUY2),
}


def unpack_image(
    data: bytes | memoryview,
    width: int,
    height: int,
    step: int,
    encoding: str,
    big_endian: bool = False,
) -> Frame:
    """Return the frame in a driver's buffer, whose rows are `step` bytes apart.

    `mono8` and `bgr8` come back as views of the buffer. 16-bit channels keep their upper 8 bits.
    """
    layout = _ENCODINGS.get(encoding.lower())
    if layout is None:
        raise InputError(
            f"unknown image encoding {encoding!r}; the known ones are {', '.join(_ENCODINGS)}"
        )
    row_bytes = width * layout.channels * layout.depth
    if min(width, height) < 2 or step < row_bytes or len(data) < step * (height - 1) + row_bytes:
        raise InputError(
            f"broken image: {len(data)} bytes in rows of {step} do not make "
            f"{width} x {height} pixels of {encoding}"
        )
    if layout.channels == 2 and width % 2:
        raise InputError(f"broken image: {encoding} needs an even width, not {width}")
    upper_byte = 0 if big_endian else layout.depth - 1
    pixels: Frame = np.ndarray(
        (height, width, layout.channels),
        np.uint8,
        buffer=data,
        offset=upper_byte,
        strides=(step, layout.channels * layout.depth, layout.depth),
    )
    if layout.to_bgr is not None:
        return np.asarray(cv2.cvtColor(pixels, layout.to_bgr))
    return pixels[:, :, 0] if layout.channels == 1 else pixels


def decode_image(data: bytes | memoryview) -> Frame:
    """Return the frame in a JPEG, PNG or other compressed image."""
    data = bytes(data)
    # Older OpenCV fills in the rest of a JPEG whose last scan has no end marker.
    if data.startswith(_JPEG_START) and data.rfind(_JPEG_END) < data.rfind(_JPEG_SCAN):
        raise InputError(f"broken image: the JPEG is cut off after {len(data)} bytes")
    try:
        frame = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_ANYCOLOR)
    except cv2.error:
        frame = None
    if frame is None:
        raise InputError(f"broken image: its {len(data)} bytes are not a picture that decodes")
    return np.asarray(frame)


def read_image(path: Path) -> Frame:
    """Return the frame in an image file."""
    try:
        return decode_image(path.read_bytes())
    except (OSError, InputError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}") from error


def list_images(folder: Path) -> list[Path]:
    """Return the folder's image files, with `2.png` before `10.png`."""
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}") from None
    images = [path for path in paths if path.suffix.lower() in IMAGE_SUFFIXES]
    if not images:
        raise InputError(f"{folder}: it holds no images ({', '.join(IMAGE_SUFFIXES)})")
    return sorted(images, key=_with_padded_numbers)


def _with_padded_numbers(path: Path) -> str:
    return re.sub(r"\d+", lambda digits: digits.group().zfill(20), path.name)


def to_grey(frame: Frame) -> Frame:
    """Return the frame's brightness."""
    return frame if frame.ndim == 2 else np.asarray(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY))
