"""Finds the table in measured flights: its level before there is a model, and then its slope."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import find_objects, label, median_filter

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.ball.physics import Z
from stereo_vision.predict.arcs import Arc
from stereo_vision.predict.flights import Flight
from stereo_vision.track.motion import HEIGHT_INDEX

# A bounce falls and then rises for at least this long, and this fast.
BOUNCE_SPAN_S = 0.04
BOUNCE_SPEED_M_S = 0.6
TABLE_BAND_M = 0.04  # bounces within it are on one surface
LEAST_TABLE_SUPPORT = 0.6  # of the bounces on the busiest level, which may be the floor
LONGEST_STAY_S = 0.25  # within the band; a ball that stays longer rolls or lies there
FEWEST_SLOPE_BOUNCES = 12
SLOPE_DEVIATION = 0.01  # of a rig's table, before its bounces are seen
HEIGHT_SCATTER_M = 0.002  # of one bounce about the table's plane
LEAST_SLOPE_RISE_M = 0.002  # root mean square over the bounces; a table with less is level
_REWEIGHTINGS = 5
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


def with_table_slope(model: BallModel, arcs: list[Arc]) -> BallModel:
    """Return a level model with the slope that its arcs' bounces show, if that matters."""
    once = [arc for arc in arcs if arc.bounces == 1]
    if len(once) < FEWEST_SLOPE_BOUNCES:
        return model
    paths = [arc.samples.positions - arc.residuals for arc in once]
    places = np.array([path[np.argmin(path[:, Z]), :Z] for path in paths])
    heights = np.array([arc.parameters[HEIGHT_INDEX] for arc in once])
    origin = np.median(places, axis=0)
    design = np.column_stack([places - origin, np.ones(len(once))])
    stiffness = np.diag([1.0, 1.0, 0.0]) * (HEIGHT_SCATTER_M / SLOPE_DEVIATION) ** 2
    plane = np.array([0.0, 0.0, np.median(heights)])
    for _ in range(_REWEIGHTINGS):
        weighted = design.T / (1.0 + np.square((heights - design @ plane) / HEIGHT_SCATTER_M))
        plane = np.linalg.solve(weighted @ design + stiffness, weighted @ heights)
    if np.std(design @ plane) < LEAST_SLOPE_RISE_M:
        return model
    along_x, along_y, height = plane.tolist()
    x, y = origin.tolist()
    return replace(model, table_height=height, table_slope=(along_x, along_y), slope_origin=(x, y))


def table_rise(positions: Array, model: BallModel) -> Array:
    """Return how far (n, 3) the table's slope lifts positions (n, 3)."""
    rises = np.zeros_like(positions)
    rises[:, Z] = (positions[:, :Z] - model.slope_origin) @ model.table_slope
    return rises


def levelled(flight: Flight, model: BallModel) -> Flight:
    """Return the flight over a level table. A shear does that, and leaves gravity upright."""
    return Flight(flight.name, flight.times, flight.positions - table_rise(flight.positions, model))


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
