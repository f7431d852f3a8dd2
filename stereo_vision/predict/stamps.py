"""Mends the stamps of a sensor that samples evenly, but is stamped as its data arrive.

A millisecond of jitter moves a ball by 5 mm, which is more than most rigs' noise. After a stall the
stamps stay late for many frames, and a line through them all makes the ball seem slower than it is.
"""

import numpy as np
from scipy.ndimage import median_filter

from eyehand_core.arrays import Array
from stereo_vision.predict.flights import Flight

FEWEST_MENDED = 10  # samples
USUAL_INTERVAL_SHARE = 0.35  # by which an interval may be off the period and still be one frame
LONGEST_COUNTED_GAP = 3  # frames; the distance flown does not tell the length of a longer gap
LATE_DEVIATIONS = 3.0  # beyond which a stamp says nothing of the period
ON_TIME_SHARE = 0.4  # of a flight's stamps, at least
PERIOD_DOUBT = 2.0  # a rig's period is taken unless a flight's own fits this many times better
SMOOTHER_SHARE = 0.8  # of the path's roughness, below which even stamps are the truer ones
_NEIGHBOURS = 5  # steps, whose median is the distance of one frame
_TRIMMING_ROUNDS = 3


def sample_period(flights: list[Flight]) -> float:
    """Return the time from one of a rig's frames to the next, or 0 if no flight is long enough."""
    periods = [
        _own_period(_frame_numbers(flight), flight.times - flight.times[0])
        for flight in flights
        if len(flight) >= FEWEST_MENDED
    ]
    return float(np.median(periods)) if periods else 0.0


def with_even_stamps(flight: Flight, rig_period: float = 0.0) -> Flight:
    """Return the flight on an even grid of times, if its path is clearly smoother there.

    The grid has the rig's `sample_period`, unless the stamps show that they are another sensor's.
    """
    if len(flight) < FEWEST_MENDED:
        return flight
    frames = _frame_numbers(flight)
    elapsed = flight.times - flight.times[0]
    period = _own_period(frames, elapsed)
    own_jitter = _jitter(elapsed - period * frames)
    if rig_period and _jitter(elapsed - rig_period * frames) < PERIOD_DOUBT * own_jitter:
        period = rig_period
    delays = elapsed - period * frames
    prompt_delay = np.quantile(delays, 0.5 * ON_TIME_SHARE, method="lower")
    is_on_time = np.abs(delays - prompt_delay) < USUAL_INTERVAL_SHARE * period
    start = flight.times[0] + delays[is_on_time].mean()
    even = Flight(flight.name, start + period * frames, flight.positions)
    return even if _roughness(even) < SMOOTHER_SHARE * _roughness(flight) else flight


def _frame_numbers(flight: Flight) -> Array:
    """Count frames. A long interval is a lost frame only if the ball also flew farther."""
    intervals = np.diff(flight.times)
    in_periods = intervals / np.median(intervals)
    by_time = np.maximum(np.round(in_periods), 1.0)
    steps = np.linalg.norm(np.diff(flight.positions, axis=0), axis=1)
    usual_steps = median_filter(steps / by_time, _NEIGHBOURS, mode="mirror")
    by_distance = np.maximum(np.round(steps / (usual_steps + 1e-9)), 1.0)
    is_odd = np.abs(in_periods - 1.0) > USUAL_INTERVAL_SHARE
    is_short = np.maximum(by_time, by_distance) <= LONGEST_COUNTED_GAP
    return np.concatenate([[0.0], np.cumsum(np.where(is_odd & is_short, by_distance, by_time))])


def _own_period(frames: Array, times: Array) -> float:
    """Return the slope of the straight line through the stamps, less the late ones."""
    is_kept = np.ones(len(frames), bool)
    for _ in range(_TRIMMING_ROUNDS):
        period, start = np.polyfit(frames[is_kept], times[is_kept], 1).tolist()
        errors = np.abs(times - start - period * frames)
        is_kept = errors <= LATE_DEVIATIONS * np.median(errors) + 1e-9
    return float(period)


def _jitter(delays: Array) -> float:
    """Return the narrowest span that holds `ON_TIME_SHARE` of the stamps' delays."""
    ordered = np.sort(delays)
    count = round(ON_TIME_SHARE * len(ordered))
    return float((ordered[count:] - ordered[:-count]).min())


def _roughness(flight: Flight) -> float:
    """Return how far samples stray from their neighbours' chord, outliers aside, in m."""
    return float(np.percentile(np.linalg.norm(flight.strays, axis=1), 75))
