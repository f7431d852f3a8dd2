"""Fitting and predicting flights that the simulator's own physics made, and measured ones."""

import csv

import numpy as np
import pytest
from typer.testing import CliRunner

from eyehand.commands.cli import application
from eyehand_core.ball import BallModel, load_ball_model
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
