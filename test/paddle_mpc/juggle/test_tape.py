import math
import re

import numpy as np
import pytest

from eyehand_core.errors import InputError
from paddle_mpc.juggle.tape import gore, tape_sheet


@pytest.mark.parametrize(("radius", "segments"), [(0.02, 24), (0.033, 7)])
def test_the_segments_have_the_area_of_the_sphere(radius, segments):
    x, y = gore(radius, segments).T
    area = 0.5 * abs(x @ np.roll(y, 1) - y @ np.roll(x, 1))
    assert segments * area == pytest.approx(4 * math.pi * radius**2, rel=1e-3)


def test_the_page_is_true_to_scale():
    page = tape_sheet(0.02, 24, "a4").render("svg").decode()
    outlines = [re.findall(r"[\d.]+", path) for path in re.findall(r' d="([^"]+)"', page)]
    gores = [np.array(numbers, float).reshape(-1, 2) for numbers in outlines if len(numbers) > 200]
    millimetres = np.ptp(np.vstack(gores[:24]), axis=0) * 25.4 / 72
    np.testing.assert_allclose(millimetres, [40 * math.pi, 20 * math.pi], atol=0.01)


@pytest.mark.parametrize(
    ("radius", "segments", "cause"),
    [(20.0, 24, "does not fit"), (math.nan, 24, "radius"), (-1, 24, "radius"), (0.02, 2, "2 segm")],
)
def test_impossible_patterns_are_refused(radius, segments, cause):
    with pytest.raises(InputError, match=cause):
        tape_sheet(radius, segments, "a4")
