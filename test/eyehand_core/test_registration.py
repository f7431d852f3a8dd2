import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from eyehand_core.errors import InputError
from eyehand_core.registration import register, transform_points

CUBE = np.random.default_rng(0).uniform(-1, 1, (8, 3))


@pytest.mark.parametrize("seed", range(10))
def test_any_motion_is_recovered_even_from_points_in_a_plane(seed):
    motion = np.eye(4)
    motion[:3] = np.column_stack([Rotation.random(random_state=seed).as_matrix(), CUBE[0]])
    points = CUBE * (1, 1, seed % 2)
    result = register(points, transform_points(motion, points))
    np.testing.assert_allclose(result.source_to_target, motion, atol=1e-12)
    assert result.rms < 1e-12


def test_a_mirror_image_shows_in_the_residual_and_not_in_the_rotation():
    result = register(CUBE, CUBE * (1, 1, -1))
    assert np.linalg.det(result.source_to_target) == pytest.approx(1.0)
    assert result.rms > 0.1


@pytest.mark.parametrize(
    ("source", "target", "cause"),
    [
        (CUBE[:2], CUBE[:2], "at least 3"),
        (CUBE * (1, 0, 0), CUBE * (1, 0, 0), "one line"),
        (CUBE, 0 * CUBE, "one line"),
        (CUBE, 1000 * CUBE, "metres"),
        (CUBE, np.nan * CUBE, "NaN"),
        (CUBE, CUBE[1:], "shapes"),
    ],
)
def test_degenerate_sets_are_refused(source, target, cause):
    with pytest.raises(InputError, match=cause):
        register(source, target)
