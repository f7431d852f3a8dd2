"""Measured flights: reading them, and the checks that catch wrong units and axes."""

import array
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError, Report
from eyehand_core.tables import read_table, write_table
from stereo_vision.predict.gravity import check_gravity, slopes

COLUMNS = ("flight", "t", "x", "y", "z")
FEWEST_SAMPLES = 5
LONGEST_INTERVAL_S = 0.15  # between samples; a longer one is in milliseconds or frames
LONGEST_GAP_S = 2.0  # from a sample to the nearest other; farther off, its stamp is broken
FARTHEST_M = 1e8  # beyond this a coordinate is a logger's placeholder
FASTEST_BALL_M_S = 60.0  # twice the hardest smash
MOST_REPEATED_TIMES = 0.2  # the share of a flight's samples
MOST_ROWS_REPORTED = 20
LEAST_NOISE_M = 2e-4  # the model itself is no better than this
_LOWER_QUARTILE_OF_STRAY = 0.39  # for unit noise: a sample strays by |N(0, 1.5)| from its chord

Result = TypeVar("Result")


@dataclass(frozen=True, eq=False)
class Flight:
    """Positions (n, 3) in metres, z up, at increasing times (n,) in seconds."""

    name: str
    times: Array
    positions: Array

    def __len__(self) -> int:
        return len(self.times)

    @property
    def duration(self) -> float:
        """From the first sample to the last, in s."""
        return float(self.times[-1] - self.times[0])

    @property
    def strays(self) -> Array:
        """(n - 2, 3): each sample's offset from its neighbours' chord, less the usual one."""
        times = self.times[:, None]
        positions = self.positions
        share = (times[1:-1] - times[:-2]) / (times[2:] - times[:-2])
        strays = positions[1:-1] - (1.0 - share) * positions[:-2] - share * positions[2:]
        return np.asarray(strays - np.median(strays, axis=0))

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
    hidden = 0
    for flight in flights:
        seen = _without_zeros(flight)
        hidden += len(flight) - len(seen)
        try:
            usable.append(_checked(seen))
        except InputError as error:
            problems.append(f"{source}: flight {flight.name[:60]!r} {error}")
    if not usable:
        others = f" (none of the {len(problems)} flights can be used)" if len(problems) > 1 else ""
        raise InputError(problems[0] + others if problems else f"{source}: it holds no samples")
    check_gravity(usable, measurement_noise(usable), source, report)
    if hidden:
        report(f"{source}: {hidden} samples at exactly 0, 0, 0 are left out, as a hidden marker's")
    for problem in problems:
        report(f"{problem}; it is left out")
    return usable


def each_usable(
    flights: Sequence[Flight], work: Callable[[Flight], Result], report: Report
) -> Iterator[Result]:
    """Yield each flight's result, and report those that `work` refuses; raise if it refuses all."""
    problems = []
    for flight in flights:
        try:
            yield work(flight)
        except InputError as error:
            problems.append(str(error))
    if len(problems) == len(flights):
        raise InputError(problems[0])
    for problem in problems:
        report(f"{problem}; it is left out")


def _without_zeros(flight: Flight) -> Flight:
    """Drop the zeros that motion capture writes for a hidden marker. One may be a real start."""
    is_zero = np.count_nonzero(flight.positions, axis=1) == 0
    return flight[~is_zero] if is_zero.sum() > 1 else flight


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
    velocities, _ = slopes(ordered)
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


def measurement_noise(flights: list[Flight]) -> Array:
    """Return the noise along x, y and z (m), from how samples stray from a chord."""
    strays = [flight.strays for flight in flights]
    # The lower quartile stands even if most triples of samples hold an outlier.
    noise = np.percentile(np.abs(np.concatenate(strays)), 25, axis=0) / _LOWER_QUARTILE_OF_STRAY
    return np.maximum(noise, LEAST_NOISE_M)
