import cv2
import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from eyehand_core.camera import CameraModel
from eyehand_core.errors import InputError
from eyehand_core.images import list_images
from eyehand_core.ros.images import (
    camera_from_message,
    camera_info_message,
    frame_from_message,
    image_message,
)

BGR = np.random.default_rng(0).integers(0, 256, (4, 5, 3), np.uint8)


def message(pixels, encoding, padding=0, big_endian=False):
    rows = [row.tobytes() + b"\xff" * padding for row in pixels]
    image = Image(height=len(rows), width=pixels.shape[1], encoding=encoding, step=len(rows[0]))
    image.data, image.is_bigendian = b"".join(rows), int(big_endian)
    return image


@pytest.mark.parametrize(
    ("image", "expected"),
    [
        (image_message(BGR, Header()), BGR),
        (image_message(BGR[..., 1], Header()), BGR[..., 1]),
        (message(BGR[..., ::-1], "rgb8", padding=1), BGR),
        (message(BGR, "bgr8", padding=1), BGR),
        (message(BGR[..., [2, 1, 0, 0]], "rgba8"), BGR),
        (message((BGR[..., 0] * 256.0 + 7).astype(">u2"), "mono16", 3, True), BGR[..., 0]),
        (message((BGR[..., ::-1] * 256.0 + 7).astype("<u2"), "rgb16"), BGR),
        (CompressedImage(format="png", data=cv2.imencode(".png", BGR)[1].tobytes()), BGR),
    ],
)
def test_every_layout_gives_the_same_frame(image, expected):
    np.testing.assert_array_equal(frame_from_message(image), expected)


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer_mosaics_keep_their_colour(pattern):
    orange = {"b": 20, "g": 140, "r": 250}
    mosaic = np.tile(np.uint8([orange[cell] for cell in pattern]).reshape(2, 2), (4, 4))
    compressed = CompressedImage(
        format=f"bayer_{pattern}8; png compressed", data=cv2.imencode(".png", mosaic)[1].tobytes()
    )
    for image in (message(mosaic, f"bayer_{pattern}8", padding=2), compressed):
        assert (frame_from_message(image) == (20, 140, 250)).all()


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (Image(height=4, width=5, step=15, encoding="rgb8", data=bytes(59)), "59 bytes"),
        (Image(height=4, width=5, step=5, encoding="rgb8", data=bytes(60)), "rows of 5"),
        (message(BGR, "32FC1"), "32FC1"),
        (CompressedImage(format="jpeg", data=b"not a picture"), "broken image"),
        (CompressedImage(), "broken image"),
    ],
)
def test_a_broken_image_is_named(image, cause):
    with pytest.raises(InputError, match=cause):
        frame_from_message(image)


def test_cropping_and_binning_move_the_pixels_of_camera_info():
    sensor = CameraModel.from_field_of_view(1280, 960, 60, (-0.1, 0, 0, 0, 0))
    info = camera_info_message(sensor, Header())
    info.binning_x = info.binning_y = 2
    info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height = 100, 40, 1000, 800
    streamed, point = camera_from_message(info), (0.2, -0.1, 1.0)
    assert (streamed.width, streamed.height) == (500, 400)
    expected = (sensor.project(point) - (100, 40) + 0.5) / 2 - 0.5
    np.testing.assert_allclose(streamed.project(point), expected)


def test_images_are_listed_in_counting_order(tmp_path):
    for name in ("10.png", "2.JPG", "._2.JPG", "labels.csv"):
        (tmp_path / name).touch()
    assert [path.name for path in list_images(tmp_path)] == ["2.JPG", "10.png"]
