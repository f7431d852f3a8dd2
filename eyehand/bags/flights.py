"""A bag's flights: unlabelled points, linked from instant to instant and cut at each hit."""

import math
from collections.abc import Iterator

import numpy as np

from eyehand.bags.ball_points import Points
from eyehand_core.arrays import Array, Mask
from stereo_vision.predict.flights import Flight

LONGEST_GAP_S = 0.06  # between two samples of one chain
GATE_M = 0.03  # A point continues a chain within this, plus what a hit could change in its step.
FASTEST_BALL = 30.0  # m/s, which bounds the step from a chain's first point
MOST_CHAINS = 64
LONGEST_CHAIN = 20_000  # samples
_SAMPLES_EXTRAPOLATED = 4
VELOCITY_SPAN_S = 0.03  # Velocities are taken over this long, to either side of a sample.
# A hit changes the horizontal velocity by more than a bounce can: this, plus a share of the speed.
HIT_CHANGE = 0.8  # m/s
HIT_SHARE = 0.6
LEAST_BOUNCE_CHANGE = 1.0  # m/s, upward
SHORTEST_FLIGHT_S = 0.15
FREE_FALL_RANGE = (4.0, 25.0)  # m/s^2 downward, with drag and spin; a carried ball has less
BELOW_THE_TABLE_M = 0.15  # A ball this far below its first bounce has left the table.

Chain = list[tuple[float, ...]]
"""Each sample's t, x, y and z."""


def flights_in(points: Points, *, table: bool) -> list[Flight]:
    """Return each free flight, named by its number. Without a `table`, a bounce ends one."""
    flights: list[Flight] = []
    for chain in _chains(points):
        samples = np.array(chain)
        flights += _free_flights(Flight("", samples[:, 0], samples[:, 1:]), table=table)
    flights.sort(key=lambda flight: flight.times[0])
    return [
        Flight(str(number), flight.times, flight.positions)
        for number, flight in enumerate(flights, start=1)
    ]


def _chains(points: Points) -> Iterator[Chain]:
    """Link each point to the chain that expects it, longest chains first, or start a new one."""
    chains: list[Chain] = []
    for time, positions in points:
        yield from [chain for chain in chains if not _is_open(chain, time)]
        chains = [chain for chain in chains if _is_open(chain, time)]
        unclaimed = positions.tolist()
        for chain in sorted(chains, key=len, reverse=True):
            if unclaimed and time > _end_time(chain):
                expected, gate = _expectation(chain, time)
                nearest = min(unclaimed, key=lambda position: math.dist(position, expected))
                if math.dist(nearest, expected) < gate:
                    chain.append((time, *nearest))
                    unclaimed.remove(nearest)
        room = MOST_CHAINS - len(chains)
        chains += [[(time, *position)] for position in unclaimed[:room]]
    yield from chains


def _end_time(chain: Chain) -> float:
    time, *_ = chain[-1]
    return time


def _is_open(chain: Chain, time: float) -> bool:
    return 0 <= time - _end_time(chain) < LONGEST_GAP_S and len(chain) < LONGEST_CHAIN


def _expectation(chain: Chain, time: float) -> tuple[list[float], float]:
    """Return where a chain's next point should be, and how far from there it may be."""
    recent = chain[-_SAMPLES_EXTRAPOLATED:]
    start, *first = recent[0]
    end, *last = recent[-1]
    if len(chain) == 1:
        return last, GATE_M + FASTEST_BALL * (time - end)
    share = (time - end) / (end - start)
    expected = [new + share * (new - old) for old, new in zip(first, last, strict=True)]
    step = share * math.dist(first, last)
    return expected, GATE_M + 2 * step  # A hit may turn the step right round.


def _free_flights(track: Flight, *, table: bool) -> Iterator[Flight]:
    """Yield the parts of a track between hits in which the ball falls freely."""
    if not _lasts(track):
        return
    before = _velocities(track, -VELOCITY_SPAN_S)
    after = _velocities(track, VELOCITY_SPAN_S)
    _, _, upward_change = (after - before).T
    slower = np.minimum(_horizontal_speeds(before), _horizontal_speeds(after))
    hit = _horizontal_speeds(after - before) > HIT_CHANGE + HIT_SHARE * slower
    bounce = (upward_change > LEAST_BOUNCE_CHANGE) & ~hit
    cut = hit if table else hit | bounce
    for part in np.split(np.arange(len(track)), 1 + np.flatnonzero(np.diff(cut))):
        if not cut[part].any():
            kept = part[_above_the_table(track[part], bounce[part])]
            if _lasts(track[kept]) and _falls_freely(-upward_change[kept] / VELOCITY_SPAN_S):
                yield track[kept]


def _above_the_table(flight: Flight, bounce: Mask) -> Mask:
    """Mark the samples until the ball drops well below its first bounce."""
    _, _, heights = flight.positions.T
    table_height = heights[bounce][0] if bounce.any() else -np.inf
    return np.logical_and.accumulate(heights >= table_height - BELOW_THE_TABLE_M)


def _lasts(flight: Flight) -> bool:
    return len(flight) > 0 and flight.duration >= SHORTEST_FLIGHT_S


def _falls_freely(downward_accelerations: Array) -> bool:
    least, most = FREE_FALL_RANGE
    known = downward_accelerations[np.isfinite(downward_accelerations)]
    return len(known) > 0 and bool(least < np.median(known) < most)


def _horizontal_speeds(velocities: Array) -> Array:
    x, y, _ = velocities.T
    return np.hypot(x, y)


def _velocities(track: Flight, span: float) -> Array:
    """Return the mean velocity over `span` from each sample; NaN where the track ends sooner."""
    times = track.times
    there = [np.interp(times + span, times, axis, np.nan, np.nan) for axis in track.positions.T]
    return (np.column_stack(there) - track.positions) / span
