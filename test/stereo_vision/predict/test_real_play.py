"""What real flights bring: late stamps, the net, and errors that must be stated truly."""

import csv

import numpy as np
import pytest
from typer.testing import CliRunner

from eyehand.commands.cli import application
from eyehand.flights.estimation import measure_shots, predict_flight
from eyehand.flights.shot_table import shot_row
from eyehand_core.ball import BallModel
from eyehand_sim.flights import Venue
from eyehand_sim.table_tennis import court
from stereo_vision.predict.backtest import error_ratios
from stereo_vision.predict.extend import PredictedPath
from stereo_vision.predict.fit import fit_model
from stereo_vision.predict.flights import Flight, write_flights
from stereo_vision.predict.net import net_of
from stereo_vision.predict.path import predict_path
from stereo_vision.predict.stamps import sample_period, with_even_stamps
from stereo_vision.track.belief import BALL, Dynamics

TIMES = np.arange(90) / 145


def flight(start, noise=0.001, seed=0):
    random = np.random.default_rng(seed)
    return Flight(
        str(seed), TIMES, random.normal(Venue().flight(start, TIMES, random)[:, :3], noise)
    )


def shots(seeds):
    starts = (
        np.random.default_rng(seed).normal(
            [1.3, 0, 1.15, -5, 0, 1.3, 0, -30, 0], [0.05, 0.1, 0.02, 0.2, 0.2, 0.1, 20, 30, 20]
        )
        for seed in seeds
    )
    return [flight(start, 0.002, seed) for start, seed in zip(starts, seeds, strict=True)]


@pytest.fixture(scope="module")
def model():
    return fit_model(shots(range(16)), pytest.fail).model


def test_late_stamps_are_mended_and_true_uneven_ones_are_kept():
    true = flight([1.3, 0, 1.1, -6, 0, 1, 0, 0, 0])[np.delete(np.arange(90), [20, 41, 42])]
    delays = np.random.default_rng(0).exponential(0.0006, len(true))
    delays[30] = 0.006
    mended = with_even_stamps(Flight("late", true.times + delays, true.positions))
    assert np.ptp(mended.times - true.times) < 0.0004

    uneven = TIMES + np.random.default_rng(1).uniform(0.0, 0.002, len(TIMES))
    states = Venue().flight([1.3, 0, 1.1, -6, 0, 1, 0, 0, 0], uneven, np.random.default_rng(0))
    assert with_even_stamps(Flight("uneven", uneven, states[:, :3])).times == pytest.approx(uneven)


def test_the_rigs_period_mends_a_stall_and_is_not_forced_on_another_sensor():
    random = np.random.default_rng(0)
    true = flight([1.3, 0, 1.1, -6, 0, 1, 0, 0, 0])
    jittered = Flight("", true.times + random.exponential(0.0004, len(true)), true.positions)
    stalled = Flight("", jittered.times + 0.005 * (np.arange(90) > 14), true.positions)[:30]
    period = sample_period([jittered, stalled, jittered[30:]])
    assert np.abs(with_even_stamps(stalled, period).times - true.times[:30]).max() < 0.0006
    assert np.ptp(with_even_stamps(jittered, 1 / 150).times - true.times) < 0.0004


@pytest.mark.parametrize(
    ("y", "climb", "is_stopped"), [(0.0, -0.1, True), (0.0, 1.2, False), (1.0, -0.1, False)]
)
def test_the_net_stops_a_ball_that_is_too_low(model, y, climb, is_stopped):
    seen = flight([1.3, y, 1.15, -6, 0, climb, 0, 0, 0])[:25]
    for known in (None, model):
        assert (predict_flight(seen, 0.3, known).positions[:, 0].min() > 0.0) == is_stopped


def at_the_net(climb):
    """The simulator's ball at 200 Hz, and the number of its first sample after touching the net."""
    table = court.Court(np.random.default_rng(0), paddles=[])
    ball = np.array([1.3, 0, 1.1, -6, 0, climb, 0, 0, 0.0])
    states = []
    events = []
    for _ in range(600):
        states.append(ball.copy())
        events.append(table.step(ball))
    return np.array(states[::5]), events.index(court.NET) // 5 + 1


@pytest.mark.parametrize(("climb", "farthest"), [(0.1, 0.08), (0.39, 0.15)], ids=["mesh", "cord"])
@pytest.mark.parametrize("samples_after", [-10, 2, 8])
def test_a_touch_of_the_net_is_predicted_and_followed(climb, farthest, samples_after):
    states, touch = at_the_net(climb)
    assert (states[touch, 2] > 0.9125) == (farthest > 0.1)
    noisy = np.random.default_rng(0).normal(states[:, :3], 0.001)
    whole = Flight("", np.arange(len(states)) / 200, noisy)
    seen = touch + samples_after
    path = predict_flight(whole[:seen], 0.2)
    assert np.linalg.norm(path.positions[-1] - states[seen + 39, :3]) < farthest
    assert np.mean(error_ratios(path, whole) < 1.0) > 0.8


@pytest.mark.parametrize(("deviation", "touches"), [(0.0, True), (0.02, False)])
def test_a_player_is_ready_for_a_ball_that_may_yet_clear_the_net(deviation, touches):
    states, touch = at_the_net(0.39)
    belief = Dynamics.of(BallModel()).prior(0.0)
    belief.mean[BALL] = states[touch - 10]
    belief.covariance[2, 2] = deviation**2
    path = predict_path(belief, 0.1, 0.01, net=net_of(BallModel()))
    assert path.touches_net == touches
    assert np.linalg.norm(path.states[-1, 3:6]) < np.linalg.norm(path.states[0, 3:6])


def test_a_bounce_on_an_edge_is_followed_from_its_third_sample():
    whole = flight([-0.1, 0, 1.15, -3, 0, 0, 0, 0, 0])
    bounce = int(np.argmin(whole.positions[:, 2]))
    whole.positions[bounce:] += np.outer(TIMES[bounce:] - TIMES[bounce], (0.0, 1.0, 1.0))
    path = predict_flight(whole[: bounce + 4], 0.1)
    (truth,) = whole[np.abs(TIMES - path.times[-1]) < 0.5 / 145].positions
    assert np.linalg.norm(path.positions[-1] - truth) < 0.04


def test_a_rig_in_a_frame_of_its_own_gets_no_net():
    moved = [
        Flight(each.name, each.times, np.add(each.positions, (0.8, 0, 0)))
        for each in shots(range(6))
    ]
    assert not fit_model(moved, pytest.fail).model.in_world


def test_a_rig_that_is_not_level_is_found_out_and_allowed_for(model):
    def leaning(each):
        return Flight(each.name, each.times, each.positions @ [[1, 0, 0], [0, 1, 0.03], [0, 0, 1]])

    def spread(seeds):
        for each in shots(seeds):
            aside = 0.15 * (int(each.name) % 8 - 4)
            yield leaning(Flight(each.name, each.times, np.add(each.positions, (0, aside, 0))))

    notes = []
    fitted = fit_model(list(spread(range(16))), notes.append).model
    assert fitted.table_slope[1] == pytest.approx(0.03, abs=0.003)
    assert "leans by 1.7 degrees" in notes[0]
    (unseen,) = spread([104])
    assert (error_ratios(predict_flight(unseen[:70], 0.1, fitted), unseen) < 2.0).all()
    assert not any(model.table_slope)


def test_the_stated_region_holds_its_share(model):
    ratios = [
        error_ratios(predict_flight(each[:30], 0.4, model), each) for each in shots(range(100, 130))
    ]
    assert 0.8 < np.mean(np.concatenate(ratios) < 1.0) < 0.98


@pytest.mark.parametrize("deviations", [(1.0, 1.0, 1.0), (3.0, 1.0, 0.1)])
def test_the_radius_is_that_of_nine_in_ten(deviations):
    (radius,) = PredictedPath("", np.zeros(1), np.zeros((1, 3)), np.array([deviations])).radii
    errors = np.random.default_rng(0).normal(0.0, deviations, (20_000, 3))
    assert np.mean(np.linalg.norm(errors, axis=1) < radius) == pytest.approx(0.9, abs=0.015)


def test_uncertainty_adds_columns_that_grow(tmp_path):
    write_flights(tmp_path / "in.csv", [each[:30] for each in shots([0])])
    words = [
        "predict",
        f"{tmp_path}/in.csv",
        "--horizon",
        "0.3",
        "--uncertainty",
        "--out",
        f"{tmp_path}/out.csv",
    ]
    CliRunner().invoke(application(), words, catch_exceptions=False)
    first, *_, last = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert list(first) == ["flight", "t", "x", "y", "z", "x_sd", "y_sd", "z_sd", "radius_90"]
    assert float(last["radius_90"]) > 3.0 * float(first["radius_90"])


def test_what_a_short_flight_cannot_show_is_marked():
    whole = flight([1.3, 0, 1.15, -5, 0, 1.0, 0, -80, 0], noise=0.004)
    full, short = map(shot_row, measure_shots([whole, whole[:18]], BallModel(in_world=True)))
    assert full["unmeasured"] == ""
    assert full["topspin"] == pytest.approx(80.0, abs=3.0 * full["topspin_sd"])
    assert np.isnan(short["topspin"])
    assert {"topspin", "net_clearance"} <= set(short["unmeasured"].split())
    assert np.isfinite(short["wy"])
