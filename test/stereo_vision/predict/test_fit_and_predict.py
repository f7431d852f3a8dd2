"""Fitting and predicting flights that the simulator's own physics made, and measured ones."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from typer.testing import CliRunner

from eyehand.commands.cli import application
from eyehand.flights.estimation import fit_ball_model, flight_spin, predict_flight
from eyehand_core.ball import BallModel, advance, load_ball_model
from eyehand_core.errors import InputError
from eyehand_sim.ball import Air, TrueSurface
from eyehand_sim.flights import Venue
from stereo_vision.predict.extend import extend
from stereo_vision.predict.fit import fit_model, with_unbounded_table
from stereo_vision.predict.flights import Flight, read_flights, usable_flights, write_flights

VENUE = Venue(Air(drag=0.8, magnus=1.1), TrueSurface(0.93, 0.02, 0.2, 0.0), height=-0.3)
TIMES = np.arange(120) / 150
NOISE = 0.002


def true_flights(count, seed=0, spins=(40.0,), spread=35.0):
    """Shots in all directions, on a clock that started long ago."""
    random, flights = np.random.default_rng(seed), []
    for index in range(count):
        heading = random.uniform(0, 2 * np.pi)
        forward = np.array([np.cos(heading), np.sin(heading), 0.0])
        velocity = random.normal(5.0, spread / 50) * forward + [0, 0, random.normal(1.0, 0.3)]
        topspin = spins[index % len(spins)] * np.cross([0, 0, 1], forward)
        start = [*random.normal((5, 5, 0), 0.05), *velocity, *random.normal(topspin, spread)]
        flights.append(
            Flight(f"shot {index}", 1.7e9 + TIMES, VENUE.flight(start, TIMES, random)[:, :3])
        )
    return flights


def measured(flights, outliers=0.0):
    random = np.random.default_rng(1)

    def spoil(positions):
        wild = random.random((len(positions), 1)) < outliers
        return random.normal(positions, np.where(wild, 0.2, NOISE))

    return [Flight(flight.name, flight.times, spoil(flight.positions)) for flight in flights]


def miss(path, flight, index):
    guess = [np.interp(flight.times[index], path.times, column) for column in path.positions.T]
    return np.linalg.norm(guess - flight.positions[index])


@pytest.fixture(scope="module")
def fit():
    return fit_model(measured(true_flights(30), outliers=0.1), pytest.fail)


@pytest.fixture(scope="module")
def model(fit):
    return with_unbounded_table(fit.model)


def test_the_fit_finds_the_rig_through_outliers(fit):
    model, usual = fit.model, BallModel()
    assert model.drag == pytest.approx(0.8 * usual.drag, rel=0.03)
    assert model.magnus == pytest.approx(1.1 * usual.magnus, rel=0.1)
    assert model.table.restitution == pytest.approx(0.93, abs=0.01)
    assert model.table.friction == pytest.approx(0.2, abs=0.02)
    assert model.table_height == pytest.approx(-0.3, abs=0.001)
    assert model.deviations.position == pytest.approx(3 * [NOISE], rel=0.1)
    assert model.spin.mean[1] == pytest.approx(40.0, abs=15.0)
    assert model.spin.deviation[1] == pytest.approx(35.0, rel=0.35)
    assert fit.outlier_share == pytest.approx(0.1, abs=0.02)
    assert not model.kinds


def test_two_launcher_settings_are_two_kinds():
    flights = measured(true_flights(16, spins=(-80.0, 100.0), spread=5.0))
    kinds = fit_model(flights, pytest.fail).model.kinds
    assert sorted(kind.spin.mean[1] for kind in kinds) == pytest.approx([-80, 100], rel=0.25)


@pytest.mark.parametrize("outliers", [0.0, 0.2])
def test_unseen_flights_are_predicted_through_the_bounce(model, outliers):
    truth = true_flights(20, seed=5)
    paths = [extend(flight[:31], model, 0.45) for flight in measured(truth, outliers)]
    misses = [miss(path, flight, 90) for path, flight in zip(paths, truth, strict=True)]
    assert np.median(misses) < 0.04
    assert max(misses) < 0.2
    assert paths[0].times - truth[0].times[30] == pytest.approx(0.005 * np.arange(1, 91), abs=1e-6)


def test_a_run_of_outliers_at_the_end_is_ignored_but_a_hit_is_followed(model):
    (truth,) = true_flights(1)
    (seen,) = measured([truth[:45]])
    seen.positions[-6:] += [0.0, 0.1, 0.1]
    assert miss(extend(seen, model, 0.2), truth, 60) < 0.03

    start = [*truth.positions[-1], 1.0, 4.0, 2.0, 0.0, 0.0, 0.0]
    back = VENUE.flight(start, TIMES, np.random.default_rng(0))[1:, :3]
    rally = Flight("rally", np.arange(239) / 150, np.vstack([truth.positions, back]))
    assert miss(extend(measured([rally[:140]])[0], model, 0.2), rally, 160) < 0.04


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda t, p: (t, 1000 * p), "look like millimetres"),
        (lambda t, p: (t, 100 * p), "centimetres"),
        (lambda t, p: (1000 * t, p), "not milliseconds"),
        (lambda t, p: (t, p[:, [0, 2, 1]]), r"up axis is \+y"),
        (lambda t, p: (t, p[:, [2, 0, 1]]), r"up axis is \+x"),
        (lambda t, p: (t, p * [1, -1, -1]), "up axis is -z"),
        (lambda t, p: (t, p / 0.3048), "in metres"),
        (lambda t, p: (t[:3], p[:3]), "too few samples: 3"),
        (lambda t, p: (t.round(1), p), "rounded too coarsely"),
    ],
)
@pytest.mark.parametrize("samples", [31, 120])
def test_wrong_units_and_axes_are_named(change, cause, samples):
    flights = [flight[:samples] for flight in measured(true_flights(5), outliers=0.05)]
    changed = [Flight(f.name, *change(f.times, f.positions)) for f in flights]
    with pytest.raises(InputError, match=cause):
        usable_flights(changed, "tracks.csv", pytest.fail)


@pytest.mark.parametrize(
    ("change", "cause"),
    [(lambda p: p[:, [0, 2, 1]], "up axis is +y"), (lambda p: p / 0.3048, "feet"), (np.copy, None)],
)
def test_flights_of_a_tenth_of_a_second_are_warned_of_only_if_wrong(change, cause):
    notes = []
    flights = [flight[:17] for flight in measured(true_flights(6))]
    usable_flights(
        [Flight(f.name, f.times, change(f.positions)) for f in flights], "", notes.append
    )
    assert [cause in note for note in notes] == ([True] if cause else [])


def test_a_rising_ball_in_feet_is_refused():
    start = [0.0, 0.0, 0.0, 5.0, 0.0, 3.5, 0.0, 0.0, 0.0]
    feet = VENUE.flight(start, TIMES[:25], np.random.default_rng(0))[:, :3] / 0.3048
    with pytest.raises(InputError, match="look like feet"):
        usable_flights([Flight("lob", TIMES[:25], feet)], "tracks.csv", pytest.fail)


def test_zeros_for_a_hidden_marker_are_left_out():
    notes, (flight,) = [], measured(true_flights(1))
    flight.positions[np.arange(120) % 3 > 0] = 0.0
    (kept,) = usable_flights([flight], "tracks.csv", notes.append)
    assert np.array_equal(kept.positions, flight.positions[::3])
    assert "80 samples at exactly 0, 0, 0" in notes[0]


def test_a_ball_at_rest_does_not_bounce():
    flights = measured(true_flights(6))
    lying = [Flight("rest", np.arange(300) / 150, np.tile([5.0, 5.0, -0.28], (300, 1)))]
    notes = []
    with_rest = fit_ball_model(flights + 7 * measured(lying), notes.append)
    assert with_rest.bounces == fit_model(flights, pytest.fail).bounces
    assert with_rest.flights == 6
    assert "'rest'" in notes[0]


@pytest.mark.parametrize("hand_height", [0.6, 1.1])
def test_a_jugglers_hands_are_no_table(hand_height):
    times = np.arange(450) / 150
    phase = times % 0.95
    in_hand = phase - 0.8
    thrown = 0.5 * 9.81 * phase * (0.8 - phase)
    caught = -0.4 * 9.81 * in_hand * (1.0 - in_hand / 0.15)
    x = np.where(in_hand < 0.0, 0.5 * phase, 0.4 * (1.0 - in_hand / 0.15))
    z = hand_height + np.where(in_hand < 0.0, thrown, caught)
    notes = []
    fit = fit_model(measured([Flight("1", times, np.column_stack([x, 0 * x, z]))]), notes.append)
    assert fit.model.table_length == 0.0
    assert "caught and thrown" in notes[0]


def test_heavy_spin_on_a_ball_of_another_lift_gives_the_true_friction():
    truth = replace(BallModel(), magnus=0.0028, magnus_fade=0.0005)
    random, flights = np.random.default_rng(0), []
    for number in range(16):
        spin = random.normal((0.0, 60.0, 0.0), (120.0, 180.0, 120.0))
        states = [np.array([-1.1, 0.0, 1.08, random.uniform(4.0, 6.0), 0.0, 0.0, *spin])]
        for _ in TIMES[1:75]:
            states.append(advance(states[-1], TIMES[1], truth.coefficients)[0])
        flights.append(Flight(str(number), TIMES[:75], random.normal(states, 8e-4)[:, :3]))
    assert fit_model(flights, pytest.fail).model.table.friction == pytest.approx(0.25, abs=0.015)


def test_a_flights_spin_lies_within_its_stated_uncertainty(model):
    random, scores = np.random.default_rng(0), []
    for _ in range(10):
        spin = random.normal(0.0, 60.0, 3)
        states = VENUE.flight([5.0, 5.0, 0.0, 0.0, 5.0, 1.0, *spin], TIMES, random)
        flight = Flight("shot", TIMES, random.normal(states[:, :3], NOISE))
        estimate = flight_spin(flight, model)
        corkscrew_topspin_sidespin = [spin[1], -spin[0], spin[2]]
        scores.append((estimate.shot_spin - corkscrew_topspin_sidespin) / estimate.shot_deviation)
        assert estimate.is_measured.all()
    assert 0.5 < np.sqrt(np.mean(np.square(scores))) < 1.6
    assert "corkscrew unknown" in str(flight_spin(flight[:30], model))


def test_a_fall_past_the_tables_edge_is_not_taken_for_spin(model):
    states = [np.array([5.0, 5.0, 0.0, 3.0, 0.0, 1.0, 0.0, 40.0, 0.0])]
    for _ in TIMES[1:]:
        states.append(advance(states[-1], TIMES[1], replace(model, table_length=0).coefficients)[0])
    (flight,) = measured([Flight("out", TIMES, np.array(states)[:, :3])])
    assert flight_spin(flight, model).shot_spin[1:] == pytest.approx([40.0, 0.0], abs=15.0)


def test_a_saved_model_predicts_as_the_fitted_one(fit, tmp_path):
    (flight,) = measured(true_flights(1, seed=3))
    fit.save(tmp_path / "model.yaml")
    paths = [predict_flight(flight[:40], 0.3, m) for m in (fit.model, tmp_path / "model.yaml")]
    assert np.array_equal(paths[0].positions, paths[1].positions)
    with pytest.raises(InputError, match="horizon is 300"):
        predict_flight(flight, 300.0)


def test_a_name_like_a_formula_stays_text(tmp_path):
    (flight,) = true_flights(1)
    write_flights(tmp_path / "out.csv", [replace(flight, name="=1+1")])
    assert (tmp_path / "out.csv").read_text().splitlines()[1].startswith("'=1+1,")
    assert read_flights(tmp_path / "out.csv", pytest.fail)[0].name == "=1+1"


def test_a_spreadsheets_file_reads_like_a_clean_one(tmp_path):
    write_flights(tmp_path / "clean.csv", measured(true_flights(2)))
    header, *rows = csv.reader((tmp_path / "clean.csv").read_text().splitlines())
    lines = [";".join(row[::-1]).replace(".", ",") for row in rows[::-1]]
    text = "\r\n".join(["Monday's shots", ";".join(header[::-1]).upper(), ";;;;", *lines, ""])
    (tmp_path / "saved.csv").write_text(text, encoding="utf-8-sig")
    clean, saved = (
        read_flights(tmp_path / name, pytest.fail) for name in ("clean.csv", "saved.csv")
    )
    for one, other in zip(clean, saved[::-1], strict=True):
        assert np.array_equal(one.times, other.times)
        assert np.array_equal(one.positions, other.positions)


def test_bad_rows_and_flights_do_not_cost_the_others(tmp_path):
    good = measured(true_flights(6))
    noise = Flight("noise", TIMES, np.random.default_rng(0).uniform(0, 1, (120, 3)))
    bad = [Flight("short", TIMES[:2], good[0].positions[:2]), noise]
    bad.append(Flight("mm", TIMES, 1000 * good[0].positions))
    tracks, model, out = (str(tmp_path / name) for name in ("in.csv", "model.yaml", "out.csv"))
    write_flights(tmp_path / "in.csv", bad + good)
    with (tmp_path / "in.csv").open("a") as file:
        file.write("shot 5,1700000001,nan,0,0\nshot 5,17000")
    for call in (
        ["fit", tracks, "--out", model],
        ["predict", tracks, "--model", model, "--horizon", "0.3", "--out", out],
    ):
        result = CliRunner().invoke(application(), call, catch_exceptions=False)
        assert result.exit_code == 0
        for named in ("'short'", "'noise'", "'mm'", "line 964", "line 965"):
            assert named in result.output
    assert load_ball_model(model).table_height == pytest.approx(-0.3, abs=0.002)
    predicted = read_flights(tmp_path / "out.csv", pytest.fail)
    assert [flight.name for flight in predicted] == [flight.name for flight in good]


def test_measured_flights_are_predicted_from_a_fit_to_the_others(shared_data):
    flights = read_flights(shared_data / "flights" / "launcher.csv", pytest.fail)
    model = with_unbounded_table(fit_model(flights[::2], pytest.fail).model)
    misses = [
        miss(extend(f[f.times <= 0.2], model, 0.45), f, np.searchsorted(f.times, 0.6))
        for f in flights[1::2]
        if f.times[-1] > 0.6
    ]
    assert np.all(np.percentile(misses, [50, 90]) < [0.035, 0.07])
    assert model.table_height + model.radius == pytest.approx(0.759, abs=0.002)
