"""A bag's flights: unlabelled points, linked from instant to instant and cut at each hit."""

import math
from collections.abc import Iterator

import numpy as np

from eyehand.bags.ball_points import Points
from eyehand_core.arrays import Array
from stereo_vision.predict.flights import Flight

LONGEST_GAP = 0.06  # s
# A point continues a chain within this many metres, plus what a hit could change in its step.
GATE, FASTEST = 0.03, 30.0
MOST_CHAINS, LONGEST_CHAIN = 64, 20_000
# Velocities are taken over this many seconds, to either side of a sample.
SPAN = 0.03
# A hit changes the velocity over the ground by more than a bounce can: m/s, and a share of it.
HIT_CHANGE, HIT_SHARE = 0.8, 0.6
BOUNCE = 1.0  # m/s upward
SHORTEST_FLIGHT = 0.15  # s
# A free ball's usual acceleration downward, m/s^2.
FALLING = (4.0, 25.0)
# A bounce this far below a flight's first, in metres, is on the floor.
BELOW_THE_TABLE = 0.15

Chain = list[tuple[float, ...]]
"""Each sample's t, x, y and z."""


def flights_in(points: Points, *, table: bool) -> list[Flight]:
    """Return each free flight, named by its number. Without a `table`, a bounce ends one."""
    parts = [
        part for chain in _chains(points) for part in _free_parts(np.array(chain), table=table)
    ]
    parts.sort(key=lambda part: part[0, 0])
    return [Flight(str(n), part[:, 0], part[:, 1:]) for n, part in enumerate(parts, start=1)]


def _chains(points: Points) -> Iterator[Chain]:
    chains: list[Chain] = []
    for time, places in points:
        going = [0 <= time - c[-1][0] < LONGEST_GAP and len(c) < LONGEST_CHAIN for c in chains]
        yield from (chain for chain, goes in zip(chains, going, strict=True) if not goes)
        chains = [chain for chain, goes in zip(chains, going, strict=True) if goes]
        free = places.tolist()
        for chain in sorted(chains, key=len, reverse=True):
            if free and time > chain[-1][0]:
                expected, gate = _expectation(chain, time)
                nearest = min(free, key=lambda place: math.dist(place, expected))
                if math.dist(nearest, expected) < gate:
                    chain.append((time, *nearest))
                    free.remove(nearest)
        chains += [[(time, x, y, z)] for x, y, z in free[: MOST_CHAINS - len(chains)]]
    yield from chains


def _expectation(chain: Chain, time: float) -> tuple[list[float], float]:
    (start, *first), (end, *last) = chain[max(len(chain) - 4, 0)], chain[-1]
    if len(chain) == 1:
        return last, GATE + FASTEST * (time - end)
    share = (time - end) / (end - start)
    expected = [b + share * (b - a) for a, b in zip(first, last, strict=True)]
    return expected, GATE + 2 * share * math.dist(first, last)


def _free_parts(chain: Array, *, table: bool) -> Iterator[Array]:
    times = chain[:, 0]
    if times[-1] - times[0] < SHORTEST_FLIGHT:
        return
    before, after = (_velocities(chain, side) for side in (-SPAN, SPAN))
    change = after - before
    slower = np.minimum(*(np.hypot(*velocity.T[:2]) for velocity in (before, after)))
    hit = np.hypot(*change.T[:2]) > HIT_CHANGE + HIT_SHARE * slower
    bounce = (change[:, 2] > BOUNCE) & ~hit
    cut = hit if table else hit | bounce
    for part in np.split(np.arange(len(times)), 1 + np.flatnonzero(np.diff(cut))):
        if cut[part[0]]:
            continue
        level = chain[part[bounce[part]][:1], 3].max(initial=-np.inf) - BELOW_THE_TABLE
        above = part[np.cumsum(chain[part, 3] < level) == 0]
        falls = -change[above, 2] / SPAN
        lasts = len(above) and times[above[-1]] - times[above[0]] >= SHORTEST_FLIGHT
        if lasts and np.isfinite(falls).any() and FALLING[0] < np.nanmedian(falls) < FALLING[1]:
            yield chain[above]


def _velocities(chain: Array, span: float) -> Array:
    """Return the mean velocity over `span` from each sample; NaN where the chain ends sooner."""
    times = chain[:, 0]
    there = [np.interp(times + span, times, axis, np.nan, np.nan) for axis in chain.T[1:]]
    return (np.column_stack(there) - chain[:, 1:]) / span
