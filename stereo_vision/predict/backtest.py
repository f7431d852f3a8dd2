"""Holds a model's stated uncertainty to the errors that it makes on a rig's own flights."""

import math
from contextlib import suppress

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.errors import InputError
from stereo_vision.predict.extend import REGION_SHARE, PredictedPath, extend
from stereo_vision.predict.flights import FEWEST_SAMPLES, Flight

OBSERVED_S = 0.2  # of each flight, from which the rest is predicted
HORIZON_S = 0.4
MOST_FLIGHTS = 120
FEWEST_FLIGHTS = 8
SCALE_RANGE = (0.7, 5.0)


def prediction_scale(flights: list[Flight], model: BallModel) -> float:
    """Return the factor on the stated deviations with which the stated regions hold their share."""
    ratios = []
    for flight in flights[:: math.ceil(len(flights) / MOST_FLIGHTS)]:
        seen = flight[flight.times <= flight.times[0] + OBSERVED_S]
        if FEWEST_SAMPLES <= len(seen) < len(flight):
            with suppress(InputError):
                ratios.append(error_ratios(extend(seen, model, HORIZON_S), flight))
    ratios = [each for each in ratios if len(each)]
    if len(ratios) < FEWEST_FLIGHTS:
        return 1.0
    scale = np.quantile(np.concatenate(ratios), REGION_SHARE)
    return float(np.clip(scale, *SCALE_RANGE))


def error_ratios(path: PredictedPath, measured: Flight) -> Array:
    """Return each measured sample's distance from a path, over the radius of its stated region."""
    later = measured[(measured.times >= path.times[0]) & (measured.times <= path.times[-1])]
    guesses = np.column_stack(
        [np.interp(later.times, path.times, axis) for axis in path.positions.T]
    )
    errors = np.linalg.norm(later.positions - guesses, axis=1)
    return np.asarray(errors / np.interp(later.times, path.times, path.radii))
