import numpy as np
import pytest
from std_msgs.msg import Header

from eyehand_core.camera import CameraModel
from eyehand_core.errors import InputError
from eyehand_core.ros.images import camera_from_message, camera_info_message

SENSOR = CameraModel.from_field_of_view(1280, 960, 60, (-0.1, 0, 0, 0, 0))


def cropped(left, top, width, height):
    info = camera_info_message(SENSOR, Header())
    info.roi.x_offset, info.roi.y_offset, info.roi.width, info.roi.height = left, top, width, height
    return info


@pytest.mark.parametrize("corner", [(0, 0), (960, 0), (0, 720), (960, 720)])
def test_a_region_beside_the_principal_point_sees_what_the_sensor_does(corner):
    camera = camera_from_message(cropped(*corner, 320, 240))
    pixels = np.array([[0.0, 0.0], [160.0, 120.0], [319.0, 239.0]])
    rays = camera.undistort(pixels)
    np.testing.assert_allclose(rays, SENSOR.undistort(pixels + corner), atol=1e-9)
    points = np.column_stack([rays, np.ones(3)])
    np.testing.assert_allclose(camera.project(points), pixels, atol=1e-3)


def test_a_region_past_the_sensor_and_a_calibration_of_another_size_are_still_refused():
    with pytest.raises(InputError, match="does not lie within the 1280 x 960 sensor"):
        camera_from_message(cropped(1000, 0, 320, 240))
    info = cropped(0, 0, 320, 240)
    info.width = 640 // 2
    with pytest.raises(InputError, match="principal point"):
        camera_from_message(info)
