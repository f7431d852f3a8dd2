"""Measured flights: reading them, and the checks that catch wrong units and axes."""

import array
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.ball.physics import Z
from eyehand_core.errors import InputError
from eyehand_core.files import read_table, write_table

COLUMNS = ("flight", "t", "x", "y", "z")
FEWEST_SAMPLES = 5
LONGEST_INTERVAL_S = 0.15  # between samples; a longer one is in milliseconds or frames
LONGEST_GAP_S = 2.0  # from a sample to the nearest other; farther off, its stamp is broken
FARTHEST_M = 1e8  # beyond this a coordinate is a logger's placeholder
FASTEST_BALL_M_S = 60.0  # twice the hardest smash
CURVATURE_SPAN_S = 0.06  # between the samples that give an acceleration
MOST_REPEATED_TIMES = 0.2  # the share of a flight's samples
MOST_ROWS_REPORTED = 20
LEAST_NOISE_M = 2e-4  # the model itself is no better than this
_LOWER_QUARTILE_OF_STRAY = 0.39  # for unit noise: a sample strays by |N(0, 1.5)| from its chord

Report = Callable[[str], None]
"""Takes one line about a row or a flight that was left out."""


@dataclass(frozen=True, eq=False)
class Flight:
    """Positions (n, 3) in metres, z up, at increasing times (n,) in seconds."""

    name: str
    times: Array
    positions: Array

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, samples: slice | np.ndarray) -> "Flight":
        return Flight(self.name, self.times[samples], self.positions[samples])


def read_flights(path: Path, report: Report) -> list[Flight]:
    """Read a CSV file with the columns flight, t, x, y and z, and check it by `usable_flights`."""
    bad_rows: list[str] = []
    samples: dict[str, array.array[float]] = defaultdict(lambda: array.array("d"))
    for row in read_table(path, COLUMNS, on_bad_row=bad_rows.append):
        try:
            if not row.cells["flight"]:
                raise InputError(f"{row.place}: the flight has no name")
            numbers = [row.number(column) for column in COLUMNS[1:]]
        except InputError as error:
            bad_rows.append(str(error))
        else:
            samples[row.cells["flight"]].extend(numbers)
    if bad_rows and not samples:
        raise InputError(bad_rows[0])
    for problem in bad_rows[:MOST_ROWS_REPORTED]:
        report(f"{problem}; the row is left out")
    if len(bad_rows) > MOST_ROWS_REPORTED:
        report(f"{path}: {len(bad_rows) - MOST_ROWS_REPORTED} more rows are left out")
    flights = []
    for name, numbers_in_rows in samples.items():
        table = np.reshape(numbers_in_rows, (-1, len(COLUMNS[1:])))
        flights.append(Flight(name, times=table[:, 0], positions=table[:, 1:]))
    return usable_flights(flights, path, report)


def write_flights(path: Path, flights: Iterable[Flight]) -> int:
    """Write flights in the columns that `read_flights` reads, and return how many."""
    listed = list(flights)
    rows = (
        [flight.name, *sample]
        for flight in listed
        for sample in np.column_stack([flight.times, flight.positions]).tolist()
    )
    write_table(path, COLUMNS, rows, float_format=".6f")
    return len(listed)


def usable_flights(flights: Iterable[Flight], source: object, report: Report) -> list[Flight]:
    """Return the flights that can be used, in time order, and report the others.

    Raises:
        InputError: None can be used, or gravity does not point along -z.
    """
    usable = []
    problems = []
    for flight in flights:
        try:
            usable.append(_checked(flight))
        except InputError as error:
            problems.append(f"{source}: flight {flight.name[:60]!r} {error}")
    if not usable:
        others = f" (none of the {len(problems)} flights can be used)" if len(problems) > 1 else ""
        raise InputError(problems[0] + others if problems else f"{source}: it holds no samples")
    _check_gravity(usable, source)
    for problem in problems:
        report(f"{problem}; it is left out")
    return usable


def _checked(flight: Flight) -> Flight:
    """Return the flight in time order and without strays, or raise what is wrong with it."""
    _, first_at_each_time = np.unique(flight.times, return_index=True)
    ordered = flight[first_at_each_time]
    distinct = len(np.unique(np.column_stack([flight.times, flight.positions]), axis=0))
    if distinct - len(ordered) > MOST_REPEATED_TIMES * distinct:
        raise InputError(
            f"has {distinct - len(ordered)} samples at the time of another: t is rounded too "
            "coarsely, or two flights share the name"
        )
    if len(ordered) < FEWEST_SAMPLES:
        raise InputError(f"has too few samples: {len(ordered)}, and needs {FEWEST_SAMPLES}")
    interval = float(np.median(np.diff(ordered.times)))
    if interval > LONGEST_INTERVAL_S:
        raise InputError(
            f"has a sample every {interval:.3g} s: t must be in seconds, not milliseconds or frames"
        )
    ordered = _without_strays(ordered)
    velocities, _ = _slopes(ordered)
    speed = float(np.linalg.norm(np.median(np.abs(velocities), axis=0)))
    if not speed <= FASTEST_BALL_M_S:
        unit = "millimetres" if speed > 15 * FASTEST_BALL_M_S else "millimetres or centimetres"
        raise InputError(f"moves at {speed:.4g} m/s: x, y and z look like {unit}, not metres")
    return ordered


def _without_strays(flight: Flight) -> Flight:
    """Drop samples that a logger's placeholder or a broken stamp has put far from all others."""
    gaps = np.diff(flight.times, prepend=-np.inf, append=np.inf)
    is_alone = np.minimum(gaps[:-1], gaps[1:]) > LONGEST_GAP_S
    kept = flight[~is_alone & (np.abs(flight.positions).max(axis=1) < FARTHEST_M)]
    if len(kept) < FEWEST_SAMPLES:
        raise InputError(f"has too few samples within {FARTHEST_M:g} m and {LONGEST_GAP_S:g} s")
    return kept


def _slopes(flight: Flight) -> tuple[Array, Array]:
    """Return velocities and accelerations, from samples far enough apart to rise above noise."""
    interval = np.median(np.diff(flight.times))
    stride = int(np.clip(CURVATURE_SPAN_S / interval, 1, (len(flight) - 1) // 3))
    times = flight.times[:, None]
    positions = flight.positions
    velocities = (positions[stride:] - positions[:-stride]) / (times[stride:] - times[:-stride])
    spans = 0.5 * (times[2 * stride :] - times[: -2 * stride])
    before = velocities[:-stride]
    after = velocities[stride:]
    return 0.5 * (before + after), (after - before) / spans


def _check_gravity(flights: list[Flight], source: object) -> None:
    """Refuse flights whose acceleration, less the usual drag, is not about that of a fall."""
    model = BallModel()
    falls = []
    for flight in flights:
        if flight.times[-1] - flight.times[0] > 2.0 * CURVATURE_SPAN_S:
            velocities, accelerations = _slopes(flight)
            drag = model.drag * np.linalg.norm(velocities, axis=1, keepdims=True) * velocities
            falls.append(np.median(accelerations + drag, axis=0))
    if not falls:
        return
    fall = np.median(falls, axis=0)
    if -2.5 * model.gravity < fall[Z] < -0.4 * model.gravity:
        return
    axis = int(np.argmax(np.abs(fall)))
    if 0.5 * model.gravity < abs(fall[axis]) < 2.5 * model.gravity:
        up = f"{'-' if fall[axis] > 0 else '+'}{'xyz'[axis]}"
        raise InputError(f"{source}: the up axis is {up}, by the way the balls fall; it must be +z")
    raise InputError(
        f"{source}: the balls accelerate at {fall[Z]:.3g} m/s^2 along z, where a fall gives "
        f"{-model.gravity}: t must be in seconds, and x, y and z in metres with z up"
    )


def measurement_noise(flights: list[Flight]) -> Array:
    """Return the noise along x, y and z (m), from how samples stray from a chord."""
    strays = []
    for flight in flights:
        times = flight.times[:, None]
        positions = flight.positions
        share = (times[1:-1] - times[:-2]) / (times[2:] - times[:-2])
        stray = positions[1:-1] - (1.0 - share) * positions[:-2] - share * positions[2:]
        strays.append(stray - np.median(stray, axis=0))
    # The lower quartile stands even if most triples of samples hold an outlier.
    noise = np.percentile(np.abs(np.concatenate(strays)), 25, axis=0) / _LOWER_QUARTILE_OF_STRAY
    return np.maximum(noise, LEAST_NOISE_M)
