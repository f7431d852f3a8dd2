"""The protocol that a user's predictor follows, and the example of one."""

import pathlib
from dataclasses import replace

import numpy as np
import pytest

import eyehand
from eyehand_core.ball import BallModel
from eyehand_core.errors import InputError
from eyehand_core.plugins import load_implementation
from eyehand_sim.flights import Venue
from stereo_vision.predict.path import BOUNCE_POINT
from stereo_vision.predict.predictor import BallEstimate, ModelPredictor, Predictor, checked_path

EXAMPLE = str(pathlib.Path(__file__).parents[3] / "examples" / "own_predictor.py")
SHOT = np.array([1.3, 0.1, 1.1, -5.5, -0.3, 1.6, 10.0, -50.0, 0.0])
BALL = BallEstimate(0.0, 1, 0, 0, SHOT, 1e-6 * np.eye(9), np.zeros(5), np.zeros((5, 14)))


@pytest.mark.parametrize("reference", ["stereo_vision.predict.predictor", EXAMPLE])
def test_a_predictor_follows_the_simulators_ball_through_its_bounce(reference):
    predictor = load_implementation(reference, Predictor)(BallModel())
    path = checked_path(predictor.predict(BALL, 0.7, 0.01, 0.02), BALL, reference)
    truth = Venue().flight(SHOT, 0.001 * np.arange(691), np.random.default_rng(0))
    assert np.abs(path.states[:70, :3] - truth[::10, :3]).max() < 0.03
    (landing,) = path.bounces[:, BOUNCE_POINT]
    assert landing == pytest.approx(truth[np.argmin(truth[:, 2]), :2], abs=0.02)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.states, "ndarray, not a .*Path"),
        (lambda path: None, "NoneType"),
        (lambda path: replace(path, step=0.0), "a step of 0.0"),
        (lambda path: replace(path, states=path.states[:, :3]), r"\(11, 3\), not \(n, 9\)"),
        (lambda path: replace(path, states=[[1.0], [1.0, 2.0]]), "no array of numbers"),
        (lambda path: replace(path, states=np.nan * path.states), "NaN .* row 0 of its states"),
        (lambda path: replace(path, states=1000 * path.states), "in metres"),
        (lambda path: replace(path, deviations=path.deviations[1:]), "11 states and 10"),
        (lambda path: replace(path, deviations=-path.deviations), "negative"),
        (lambda path: replace(path, bounces=[0.1, 0.2]), "bounces of shape"),
    ],
)
def test_what_is_wrong_with_a_path_is_named(spoil, cause):
    path = ModelPredictor(BallModel()).predict(BALL, 0.1, 0.01, 0.0)
    with pytest.raises(InputError, match=f"Mine.predict returned .*{cause}"):
        checked_path(spoil(path), BALL, "Mine.predict")


@pytest.mark.nodes
def test_the_robot_returns_a_ball_with_the_example():
    use = {"trajectory_predictor": EXAMPLE}
    assert eyehand.run("table-tennis", shots=1, use=use, tables=False)["returns"] == 1
