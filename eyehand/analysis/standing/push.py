"""Finding a push on a standing robot."""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from eyehand_core.arrays import Array
from eyehand_core.robot.state import TICK

FORCE_SMOOTHING_S = 0.25
FORCE_ZEROED_OVER_S = 0.5
"""The force sensors' offset is their mean over this long at the start."""
LEAST_PUSH_TO_NOISE = 6.0
"""A force that stays below this many deviations of the smoothed noise is no push."""
PUSH_EDGE_SHARE = 0.2
"""A push lasts for as long as it is above this share of its peak."""


class FoundPush(NamedTuple):
    """Times are seconds from the bag's start."""

    start: float
    end: float
    force: float
    """Its median while above half its peak, or the mean of a sudden one that was only felt, N."""


def felt_force(floor_force: Array) -> tuple[Array, float]:
    """Return the outside force that the floor's level force implies, and its noise, N.

    The two balance while the robot is at rest. While it accelerates, its inertia adds to them.
    """
    ticks = round(FORCE_SMOOTHING_S / TICK)
    offset = floor_force[: round(FORCE_ZEROED_OVER_S / TICK)].mean(axis=0)
    # For white noise, the median step from one sample to the next is about its deviation.
    noise = np.median(abs(np.diff(floor_force, axis=0))) / np.sqrt(ticks)
    return uniform_filter1d(offset - floor_force, ticks, axis=0), float(noise)


def find_push(times: Array, force: Array, noise: float = 0.0) -> FoundPush | None:
    """Return the span around the largest level force, unless that is lost in the noise."""
    size = np.nan_to_num(np.linalg.norm(force, axis=1))
    peak = size.argmax()
    if size[peak] <= LEAST_PUSH_TO_NOISE * noise:
        return None
    # The force reverses as the robot recovers, which is no part of the push.
    along = force @ force[peak] / size[peak]
    quiet = np.flatnonzero(along < PUSH_EDGE_SHARE * size[peak])
    first = quiet[quiet < peak].max(initial=-1) + 1
    past_last = quiet[quiet > peak].min(initial=len(times))
    during = size[first:past_last]
    is_strong = during > size[peak] / 2
    strength = np.median(during[is_strong])
    is_sudden = times[first + is_strong.argmax()] - times[first] < FORCE_SMOOTHING_S
    if noise and is_sudden:
        # Leaning into it adds to the floor's force, and then takes as much from it.
        gone = np.flatnonzero(along < LEAST_PUSH_TO_NOISE * noise)
        past_last = gone[gone > peak].min(initial=len(times))
        strength = size[first:past_last].mean()
    return FoundPush(float(times[first]), float(times[past_last - 1]), float(strength))
