"""Finds the table in measured flights, before there is a model to fit them with."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import label, median_filter

from eyehand_core.ball import BallModel
from eyehand_core.ball.physics import Z
from stereo_vision.predict.flights import Flight, Report

# A bounce falls and then rises for at least this long, and this fast.
BOUNCE_SPAN_S = 0.04
BOUNCE_SPEED_M_S = 0.6
TABLE_BAND_M = 0.04  # bounces within it are on one surface
LEAST_TABLE_SUPPORT = 0.6  # of the bounces on the busiest level, which may be the floor
_MEDIAN_WINDOW = 5  # samples


def with_table(model: BallModel, flights: list[Flight], report: Report) -> BallModel:
    """Return the model with its table near the highest level on which many flights bounce."""
    heights = np.sort([height for flight in flights for height in _bounce_heights(flight)])
    if not len(heights):
        lowest = np.percentile(np.concatenate([flight.positions[:, Z] for flight in flights]), 1)
        if lowest < model.table_height:
            report("no flight bounces, so the model has no table")
            return replace(model, table_length=0.0)
        report(f"no flight bounces, so the table keeps its usual height, {model.table_height} m")
        return model
    support = np.searchsorted(heights, heights + TABLE_BAND_M) - np.arange(len(heights))
    highest = np.flatnonzero(support > LEAST_TABLE_SUPPORT * support.max())[-1]
    band = heights[np.abs(heights - heights[highest]) < TABLE_BAND_M]
    # The lowest sample of a bounce lies a little above the contact, hence a low percentile.
    return replace(model, table_height=float(np.percentile(band, 20)) - model.radius)


def above_table(flight: Flight, model: BallModel) -> Flight:
    """Leave out falls past the table's edge, which would bounce on the unbounded plane."""
    if not model.table_length:
        return flight
    heights = median_filter(flight.positions[:, Z], _MEDIAN_WINDOW) - model.table_height
    low_stretches, _ = label(heights < model.radius + TABLE_BAND_M)
    is_falling_past = np.isin(low_stretches, low_stretches[heights < -TABLE_BAND_M])
    return flight[~is_falling_past]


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
