"""Holds a model's stated uncertainty to the errors that it makes on a rig's own flights."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.errors import InputError
from stereo_vision.predict.arcs import Arc
from stereo_vision.predict.extend import REGION_SHARE, SCALED_HORIZONS_S, PredictedPath, extend
from stereo_vision.predict.flights import FEWEST_SAMPLES, Flight
from stereo_vision.predict.kinds import fall_into_groups, find_kinds

OBSERVED_S = 0.2  # of each flight, from which the rest is predicted
HORIZON_REACH_S = 0.07  # to either side of a horizon, in which errors count for it
MOST_FLIGHTS = 60  # of each half
FEWEST_FLIGHTS = 8
SCALE_RANGE = (0.6, 6.0)


def prediction_scales(
    flights: list[Flight], arcs: list[list[Arc]], model: BallModel
) -> tuple[float, float]:
    """Return the factors on the stated deviations with which the regions hold their share.

    `arcs` are each flight's. A kind of varied play is made of so few flights that it flatters them,
    so each half of the flights is predicted with the kinds of the other.
    """
    is_grouped = fall_into_groups(list(chain(*arcs)))
    trials = []
    for half in (0, 1):
        others = list(chain(*arcs[1 - half :: 2]))
        blind = model if is_grouped else replace(model, kinds=find_kinds(model, others))
        own = flights[half::2]
        for flight in own[:: 1 + len(own) // MOST_FLIGHTS]:
            seen = flight[flight.times <= flight.times[0] + OBSERVED_S]
            if FEWEST_SAMPLES <= len(seen) < len(flight):
                with suppress(InputError):
                    path = extend(seen, blind, SCALED_HORIZONS_S[-1] + HORIZON_REACH_S)
                    trials.append((path, flight))
    near = _scale_at(SCALED_HORIZONS_S[0], trials) or 1.0
    return near, _scale_at(SCALED_HORIZONS_S[1], trials) or near


def _scale_at(horizon: float, trials: list[tuple[PredictedPath, Flight]]) -> float | None:
    """Return the factor for one horizon, if enough flights last that long."""
    ratios = [
        error_ratios(path, flight[np.abs(flight.times - path.times[0] - horizon) < HORIZON_REACH_S])
        for path, flight in trials
    ]
    if np.count_nonzero([len(each) for each in ratios]) < FEWEST_FLIGHTS:
        return None
    return float(np.clip(np.quantile(np.concatenate(ratios), REGION_SHARE), *SCALE_RANGE))


def error_ratios(path: PredictedPath, measured: Flight) -> Array:
    """Return each measured sample's distance from a path, over the radius of its stated region."""
    later = measured[(measured.times >= path.times[0]) & (measured.times <= path.times[-1])]
    guesses = np.column_stack(
        [np.interp(later.times, path.times, axis) for axis in path.positions.T]
    )
    errors = np.linalg.norm(later.positions - guesses, axis=1)
    return np.asarray(errors / np.interp(later.times, path.times, path.radii))
