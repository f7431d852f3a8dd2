"""Reproduce the figures in docs/tracking.md: `python benchmarks/tracking.py STUDY FILE`."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import typer
from _costs import costed

from eyehand_core.arrays import Array
from eyehand_sim.flights import Venue
from eyehand_sim.table_tennis.launchers import read_shots
from stereo_vision.predict.backtest import error_ratios
from stereo_vision.predict.extend import PredictedPath, extend_all
from stereo_vision.predict.fit import fit_model, with_unbounded_table
from stereo_vision.predict.flights import Flight, read_flights, write_flights

STRIKE_LEADS = (0.4, 0.1)  # s
STRIKE_X = -1.45  # m; where a ball that the robot leaves alone is judged
OBSERVED = 0.2  # s
AHEAD = (0.2, 0.4)  # s
UNPREDICTED_MISS_M = 10.0

studies = typer.Typer(help=__doc__, add_completion=False)


@studies.command()
def strike(shots_file: Path, first_seed: int = 101, seeds: int = 10, shots: int = 10) -> None:
    """The whole table-tennis graph: the predicted ball against the true one at the strike."""
    rows = read_shots(shots_file)
    errors = []
    for seed in range(first_seed, first_seed + seeds):
        with tempfile.TemporaryDirectory() as folder:
            chosen = Path(folder, "shots.csv")
            drawn = np.random.default_rng(seed).permutation(rows)[: 2 * shots]
            np.savetxt(chosen, drawn, delimiter=",", header="x,y,z,vx,vy,vz,wx,wy,wz", comments="")
            errors += _strike_errors(*_play(chosen, shots, seed))
    for lead, column in zip(STRIKE_LEADS, np.transpose(errors), strict=True):
        median, p90 = 1e3 * np.percentile(column, [50, 90], method="higher")
        print(f"{lead} s before: median {median:.1f} mm, p90 {p90:.1f} mm, {len(column)} shots")


def _play(
    shots_file: Path, shots: int, seed: int
) -> tuple[Array, dict[float, tuple[Array, Array]]]:
    """Return rows of the true time, position, x velocity and shot, and each tick's prediction."""
    from eyehand.graphs.table_tennis import graph
    from eyehand.runtime.overrides import seeded
    from eyehand.runtime.simulation import Simulation
    from eyehand_core.ros.convert import seconds, vector

    truth: list[list[float]] = []
    predictions: dict[float, tuple[Array, Array]] = {}

    def listen(topic: str, message: Any) -> None:
        if topic == "/truth/ball":
            position = vector(message.pose.pose.position)
            shot = simulation.simulator.referee.shots
            truth.append([simulation.time, *position, message.twist.twist.linear.x, shot])
        elif topic == "/ball/prediction":
            path = np.reshape(message.states, (-1, 9))[:, :3].copy()
            times = seconds(message.header.stamp) + message.step * np.arange(len(path))
            predictions[simulation.time] = times, path

    with Simulation(seeded(graph(shots=shots, shots_file=shots_file), seed)) as simulation:
        simulation.taps.append(listen)
        while not simulation.finished:
            simulation.step()
    return np.array(truth), predictions


def _strike_errors(
    truth: Array, predictions: dict[float, tuple[Array, Array]]
) -> list[list[float]]:
    """Judge each shot at the last tick before its hit. A missing prediction counts as infinite."""
    errors = []
    for shot in np.split(truth[:, :5], 1 + np.flatnonzero(np.diff(truth[:, 5]))):
        turned = np.flatnonzero(shot[:, 4] > 0.0)
        time, *position, _ = shot[
            turned[0] - 1 if len(turned) else np.argmin(np.abs(shot[:, 1] - STRIKE_X))
        ]
        known = [predictions.get(round(time - lead, 9)) for lead in STRIKE_LEADS]
        errors.append([_miss(*path, time, position) if path else np.inf for path in known])
    return errors


def _miss(times: Array, path: Array, time: float, position: Any) -> float:
    guess = [np.interp(time, times, column) for column in path.T]
    return float(np.linalg.norm(np.subtract(guess, position)))


@studies.command()
def shots(shots_file: Path, seed: int = 101, count: int = 200) -> None:
    """Fit and predict on recorded shots, flown by the simulator and measured by several rigs."""
    random = np.random.default_rng(seed)
    starts = random.permutation(read_shots(shots_file))[:count]
    for rate, noise in ((200, 0.002), (125, 0.003), (60, 0.005)):
        venue = Venue.drawn(random)
        times = np.arange(round(0.9 * rate)) / rate
        flights = [
            Flight(str(name), times, random.normal(venue.flight(s, times, random)[:, :3], noise))
            for name, s in enumerate(starts)
        ]
        _score(f"{rate} Hz, {1e3 * noise:g} mm", flights, flights)


@studies.command()
def measured(flights_file: Path, seed: int = 0) -> None:
    """Fit and predict on measured flights. A seed other than 0 splits them anew."""
    flights = read_flights(flights_file, print)
    if seed:
        flights = [flights[each] for each in np.random.default_rng(seed).permutation(len(flights))]
    _score(f"{len(flights)} flights", flights, flights)


@studies.command()
def outliers(flights_file: Path, seed: int = 101) -> None:
    """Fit and predict on measured flights, with some of their samples thrown aside."""
    random = np.random.default_rng(seed)
    clean = read_flights(flights_file, print)
    for share, size, run in ((0, 0, 1), (0.05, 0.3, 1), (0.2, 0.05, 1), (0.1, 0.1, 5)):
        spoilt = []
        for flight in clean:
            positions = flight.positions.copy()
            for first in np.flatnonzero(random.random(len(flight)) < share / run):
                positions[first : first + run] += random.normal(0.0, size, 3)
            spoilt.append(Flight(flight.name, flight.times, positions))
        _score(f"{share:.0%} off by {size} m, in runs of {run}", spoilt, clean)


def _score(title: str, seen: list[Flight], measured: list[Flight]) -> None:
    """Fit on every other flight, and predict the rest from their start."""
    paths: dict[str, PredictedPath] = {}
    for fold in (0, 1):
        model = with_unbounded_table(fit_model(seen[1 - fold :: 2], print).model)
        title += f"; friction {model.table.friction:.2f}"
        starts = [flight[flight.times <= flight.times[0] + OBSERVED] for flight in seen[fold::2]]
        paths |= {path.name: path for path in extend_all(starts, model, 0.45, print)}
    for ahead in AHEAD:
        median, p90 = 1e3 * np.percentile(list(_misses(paths, measured, ahead)), [50, 90])
        title += f"; +{ahead} s: median {median:.0f}, p90 {p90:.0f} mm"
    ratios = [error_ratios(paths[each.name], each) for each in measured if each.name in paths]
    print(f"{title}; the 90% region holds {np.mean(np.concatenate(ratios) < 1.0):.0%}")


def _misses(paths: dict[str, Flight], measured: list[Flight], ahead: float) -> Iterator[float]:
    for flight in measured:
        gaps = np.abs(flight.times - flight.times[0] - OBSERVED - ahead)
        if gaps[index := np.argmin(gaps)] < 0.008:
            path = paths.get(flight.name)
            truth = flight.times[index], flight.positions[index]
            yield _miss(path.times, path.positions, *truth) if path else UNPREDICTED_MISS_M


@studies.command()
def scaling(flights_file: Path) -> None:
    """The processor time and the memory of both commands, on a file and on ten copies of it."""
    flights = read_flights(flights_file, print)
    for copies in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            tracks, model, out = (f"{folder}/{name}" for name in ("in.csv", "m.yaml", "out.csv"))
            write_flights(
                Path(tracks),
                (
                    Flight(f"{f.name}-{i}", f.times, f.positions)
                    for i in range(copies)
                    for f in flights
                ),
            )
            for call in (
                ["fit", tracks, "--out", model],
                ["predict", tracks, "--model", model, "--horizon", "0.45", "--out", out],
            ):
                print(f"{call[0]}, {copies * len(flights)} flights: {costed(*call)[1]}")


if __name__ == "__main__":
    studies()
