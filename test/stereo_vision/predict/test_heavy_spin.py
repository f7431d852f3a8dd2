"""Varied, heavy spin: the curves of lift and drag, and one path for several hypotheses."""

from dataclasses import replace

import numpy as np
import pytest

from eyehand_core.ball import BallModel, acceleration
from eyehand_core.ball.model import SpinPrior
from stereo_vision.predict.arcs import PARAMETER_COUNT, ArcFitter, fly_arc
from stereo_vision.predict.curves import learn_curves
from stereo_vision.predict.extend import extend
from stereo_vision.predict.fit import SATURATING_AIR, with_noise, with_unbounded_table
from stereo_vision.predict.flights import Flight
from stereo_vision.predict.kinds import find_kinds
from stereo_vision.predict.mixture import PathMixture
from stereo_vision.predict.path import Path
from stereo_vision.track.belief import COEFFICIENTS, Dynamics

TIMES = np.arange(75) / 150
NOISE = 0.0007
SMOOTH = with_noise(
    with_unbounded_table(BallModel(spin=SpinPrior((0, 150, 0), (60, 150, 60)), **SATURATING_AIR)),
    np.full(3, NOISE),
)
# A valley that is deeper than the prior's, and lies earlier.
VALLEY = np.exp(-np.square((0.1 * np.arange(15) - 0.85) / 0.25))
TRUE = replace(
    SMOOTH,
    lift_curves=3 * (tuple(1.1 - 0.2 * VALLEY),),
    drag_curves=3 * (tuple(1.05 - 0.25 * VALLEY),),
)


def loops(count, seed):
    """Topspin shots whose corkscrew spin goes with their sidespin, each with its parameters."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        speed, sidespin = random.normal((7.0, 0.0), (0.7, 50.0))
        topspin = random.uniform(0.0, 1.1) * speed / TRUE.radius
        parameters = np.zeros(PARAMETER_COUNT)
        parameters[:9] = 0, 0, 1.1, speed, 0, 0, -0.8 * sidespin, topspin, sidespin
        parameters[COEFFICIENTS] = Dynamics.of(TRUE).prior_mean[COEFFICIENTS]
        positions = np.empty((len(TIMES), 3))
        fly_arc(parameters, TIMES, TRUE.coefficients, positions)
        yield Flight("", TIMES, random.normal(positions, NOISE))


@pytest.fixture(scope="module")
def learned():
    arcs = [arc for flight in loops(40, seed=0) for arc in ArcFitter(SMOOTH).split(flight)]
    model, arcs = learn_curves(SMOOTH, arcs)
    return replace(model, kinds=find_kinds(model, arcs))


@pytest.mark.parametrize("ratio", [0.3, 0.85])
def test_lift_and_drag_are_learned_in_the_valley_and_before_it(learned, ratio):
    state = (6.0, 0.0, 0.0, 0.0, 0.0, ratio * 6.0 / TRUE.radius)
    assert acceleration(*state, learned.coefficients) == pytest.approx(
        acceleration(*state, TRUE.coefficients), rel=0.06
    )


def test_an_unseen_bounce_is_predicted_better_than_by_the_smooth_law(learned):
    def median_miss(model):
        paths = ((extend(each[:31], model, 0.2), each) for each in loops(15, seed=1))
        return np.median([np.linalg.norm(a.positions[-1] - b.positions[60]) for a, b in paths])

    assert median_miss(learned) < 0.6 * median_miss(SMOOTH)


def resting_at(x):
    return Path(0.01, np.tile(np.eye(9)[0] * x, (3, 1)), np.full((3, 3), 0.01), np.empty((0, 5)))


def test_the_likelier_of_two_paths_is_taken_and_the_other_widens_the_region():
    mixture = PathMixture.of([(resting_at(0.0), np.log(0.7)), (resting_at(1.0), np.log(0.3))])
    positions, variances = mixture.median()
    assert np.abs(positions).max() < 0.01
    assert variances[0] == pytest.approx([0.3, 1e-4, 1e-4], rel=0.03)

    samples = np.array([[1.0, 0.0, 0.0], [50.0, 0.0, 0.0]])  # The second is an outlier.
    positions, _ = mixture.given(np.array([0.01, 0.02]), samples, np.full(3, 0.002)).median()
    assert positions[:, 0] == pytest.approx(1.0, abs=0.001)
