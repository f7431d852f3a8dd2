import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from eyehand_core.trajectory import Spline, side_by_side

law = settings(derandomize=True, deadline=None, database=None, max_examples=50)
shares = st.floats(0.05, 0.95)


@st.composite
def splines(draw, derivatives=(1, 2, 3)):
    count = draw(st.integers(2, 6))
    shape = (count, draw(st.sampled_from(derivatives)), draw(st.integers(1, 4)))
    spans = draw(arrays(int, count - 1, elements=st.integers(10, 50))) / 100
    knots = draw(arrays(float, shape, elements=st.floats(-3, 3), fill=st.nothing()))
    return Spline(np.append(0.0, np.cumsum(spans)), knots)


@law
@given(splines())
def test_passes_through_its_knots(spline):
    states = spline.sample(spline.times)[:, : spline.knots.shape[1]]
    np.testing.assert_allclose(states, spline.knots, atol=1e-9)


@law
@given(splines(), shares)
def test_derivatives_match_finite_differences(spline, share):
    step = 1e-6
    times = spline.times[:-1] + share * np.diff(spline.times)
    slopes = (spline.sample(times + step) - spline.sample(times - step)) / (2 * step)
    np.testing.assert_allclose(spline.sample(times)[:, 1:], slopes[:, :2], rtol=1e-5, atol=1e-5)


@law
@given(splines())
def test_rests_before_and_after(spline):
    states = spline.sample(np.array([-1.0, 99.0]))
    np.testing.assert_array_equal(states[:, 0], spline.knots[[0, -1], 0])
    assert not states[:, 1:].any()


@law
@given(splines([3]), splines([3]), st.integers(0, 9))
def test_cutting_and_merging_keep_the_motion(one, other, hundredths):
    start = hundredths / 100
    times = np.linspace(start, min(one.end, other.end), 40)
    np.testing.assert_allclose(one.since(start).sample(times), one.sample(times), atol=1e-6)
    both = np.concatenate([one.sample(times), other.sample(times)], axis=2)
    np.testing.assert_allclose(side_by_side([one, other], start).sample(times), both, atol=1e-6)


@law
@given(splines([3]), st.integers(1, 9))
def test_a_motion_followed_by_its_own_rest_is_the_same_motion(spline, hundredths):
    joined = spline.then(spline.since(hundredths / 100))
    times = np.linspace(0.0, spline.end, 40)
    np.testing.assert_allclose(joined.sample(times), spline.sample(times), atol=1e-6)
