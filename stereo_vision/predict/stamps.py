"""Mends the stamps of a sensor that samples evenly, but is stamped as its data arrive.

A millisecond of jitter moves a ball by 5 mm, which is more than most rigs' noise.
"""

import numpy as np
from scipy.ndimage import median_filter

from eyehand_core.arrays import Array
from stereo_vision.predict.flights import Flight

FEWEST_MENDED = 10  # samples
USUAL_INTERVAL_SHARE = 0.35  # by which an interval may be off the period and still be one frame
LONGEST_COUNTED_GAP = 3  # frames; the distance flown does not tell the length of a longer gap
LATE_DEVIATIONS = 3.0  # beyond which a stamp says nothing of the period
SMOOTHER_SHARE = 0.8  # of the path's roughness, below which even stamps are the truer ones
_NEIGHBOURS = 5  # steps, whose median is the distance of one frame
_TRIMMING_ROUNDS = 3


def with_even_stamps(flight: Flight) -> Flight:
    """Return the flight on an even grid of times, if its path is clearly smoother there."""
    if len(flight) < FEWEST_MENDED:
        return flight
    times = _grid_through(_frame_numbers(flight), flight.times - flight.times[0])
    even = Flight(flight.name, flight.times[0] + times, flight.positions)
    is_ordered = (np.diff(even.times) > 0.0).all()
    return even if is_ordered and _roughness(even) < SMOOTHER_SHARE * _roughness(flight) else flight


def _frame_numbers(flight: Flight) -> Array:
    """Count frames. A long interval is a lost frame only if the ball also flew farther."""
    intervals = np.diff(flight.times)
    by_time = intervals / np.median(intervals)
    steps = np.linalg.norm(np.diff(flight.positions, axis=0), axis=1)
    by_distance = np.round(steps / (median_filter(steps, _NEIGHBOURS, mode="mirror") + 1e-9))
    is_odd = np.abs(by_time - 1.0) > USUAL_INTERVAL_SHARE
    frames = np.where(is_odd & (by_distance <= LONGEST_COUNTED_GAP), by_distance, np.round(by_time))
    return np.concatenate([[0.0], np.cumsum(np.maximum(frames, 1.0))])


def _grid_through(frames: Array, times: Array) -> Array:
    """Return the straight line through the stamps, of which the late ones are left out."""
    is_kept = np.ones(len(frames), bool)
    grid = times
    for _ in range(_TRIMMING_ROUNDS):
        period, start = np.polyfit(frames[is_kept], times[is_kept], 1).tolist()
        grid = start + period * frames
        errors = np.abs(times - grid)
        is_kept = errors <= LATE_DEVIATIONS * np.median(errors) + 1e-9
    return grid


def _roughness(flight: Flight) -> float:
    """Return how far samples stray from their neighbours' chord, outliers aside, in m."""
    return float(np.percentile(np.linalg.norm(flight.strays, axis=1), 75))
