"""The tracker's compiled undistortion, against the lens's own formula."""

import numpy as np
import pytest
from std_msgs.msg import Header

from eyehand_core.camera import CameraModel
from eyehand_core.ros.images import candidates_message
from stereo_vision.nodes._camera import Camera

pytestmark = pytest.mark.nodes


@pytest.mark.parametrize(
    "distortion", [(), (-0.25, 0.08, 1e-3, -2e-3, 0.01), (0.3, 0.1, 0, 0, 0, 0.5, 0.1, 0.01)]
)
def test_rays_project_back_onto_their_pixels(distortion):
    model = CameraModel.from_field_of_view(640, 480, 60.0, distortion)
    pixels = np.random.default_rng(0).integers((640, 480), size=(40, 2)).astype(float)
    message = candidates_message([(u, v, 1.0) for u, v in pixels], Header())
    rays, _ = Camera("left", model).rays(message, least_score=0.5)
    assert model.project(np.column_stack([rays, np.ones(40)])) == pytest.approx(pixels, abs=1e-5)
