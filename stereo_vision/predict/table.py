"""Finds the table in measured flights, before there is a model to fit them with."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import find_objects, label, median_filter

from eyehand_core.ball import BallModel
from eyehand_core.ball.physics import Z
from stereo_vision.predict.flights import Flight

# A bounce falls and then rises for at least this long, and this fast.
BOUNCE_SPAN_S = 0.04
BOUNCE_SPEED_M_S = 0.6
TABLE_BAND_M = 0.04  # bounces within it are on one surface
LEAST_TABLE_SUPPORT = 0.6  # of the bounces on the busiest level, which may be the floor
LONGEST_STAY_S = 0.25  # within the band; a ball that stays longer rolls or lies there
_MEDIAN_WINDOW = 5  # samples


@dataclass(frozen=True)
class BounceLevel:
    """A level at which balls turn from falling to rising: a table, or a juggler's hands."""

    height: float
    """Of the ball's centre, in m."""
    turns: int
    """How often they do."""


def find_bounce_level(flights: list[Flight]) -> BounceLevel | None:
    """Return the highest level at which many flights turn upward, if any flight does."""
    heights = np.sort([height for flight in flights for height in _bounce_heights(flight)])
    if not len(heights):
        return None
    support = np.searchsorted(heights, heights + TABLE_BAND_M) - np.arange(len(heights))
    highest = np.flatnonzero(support > LEAST_TABLE_SUPPORT * support.max())[-1]
    band = heights[np.abs(heights - heights[highest]) < TABLE_BAND_M]
    # The lowest sample of a bounce lies a little above the contact, hence a low percentile.
    return BounceLevel(float(np.percentile(band, 20)), len(band))


def above_table(flight: Flight, model: BallModel) -> Flight:
    """Leave out where the ball lies on the table, and where it falls past the table's edge.

    The fitted plane has no edges, and would explain both as bounces.
    """
    if not model.table_length:
        return flight
    heights = median_filter(flight.positions[:, Z], _MEDIAN_WINDOW) - model.table_height
    low_stretches, _ = label(heights < model.radius + TABLE_BAND_M)
    is_falling_past = np.isin(low_stretches, low_stretches[heights < -TABLE_BAND_M])
    is_lying = np.zeros(len(flight), bool)
    for (stretch,) in find_objects(low_stretches):
        is_lying[stretch] = flight[stretch].duration > LONGEST_STAY_S
    return flight[~(is_falling_past | is_lying)]


def _bounce_heights(flight: Flight) -> list[float]:
    """Return z at each sharp minimum that the ball passes without turning back."""
    times = flight.times
    smooth = median_filter(flight.positions, (_MEDIAN_WINDOW, 1), mode="nearest")
    reach = max(3, round(BOUNCE_SPAN_S / np.median(np.diff(times))))
    heights = []
    index = reach
    while index < len(times) - reach:
        before = smooth[index - reach] - smooth[index]
        after = smooth[index + reach] - smooth[index]
        least_rise = 0.5 * BOUNCE_SPEED_M_S * (times[index + reach] - times[index - reach])
        goes_on = before[:Z] @ after[:Z] < least_rise * least_rise
        if goes_on and min(before[Z], after[Z]) > least_rise:
            around = flight.positions[index - 1 : index + reach, Z]
            lowest = smooth[index - 1 : index + reach, Z].min()
            heights.append(float(around[around > lowest - 2.0 * TABLE_BAND_M].min()))
            index += 2 * reach
        index += 1
    return heights
