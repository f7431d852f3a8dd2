"""Finds the videos' clocks from the ball.

Two cameras and the ball span a plane, which turns about the line between the cameras as the ball
flies. Both see the same angle of that plane, so their records of it differ only by their clocks.
That gives the offset and the ratio of their rates.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from stereo_vision.videos.camera import VideoCamera, VideoClock

PLAY_CENTRE = np.array([0.0, 0.0, 1.0])  # m
SHORTEST_BASELINE_M = 0.02
MOST_VOTERS = 400  # of the first camera's steps
MOST_COMPARED = 3000
PEAKS_TRIED = 6
SPEED_TOLERANCE = 0.35  # of the plane's turning, between two steps that may be the same
RAY_TOLERANCE_RAD = 0.004  # by which two rays to one ball miss each other in a rough calibration
REFINEMENTS = 6
STEPS_AT_ONCE = 4  # of one camera, that are compared with a step of the other
LEAST_SUPPORT = 8.0  # matching steps
LEAST_MATCHED_SHARE = 0.15  # of the steps that the other camera has a step for
AMBIGUOUS_SHARE = 0.9  # of the best support, at which another offset is as good
DISTINCT_FRAMES = 10.0  # between two offsets that are not the same one
CLOCK_DRIFT = 1e-3  # the most that is expected: 30 frames a second against 29.97


class _Sweep(NamedTuple):
    """The plane's angle in the middle of each of a camera's steps."""

    stamps: Array
    half_lengths: Array
    """Of the steps, in s."""
    angles: Array
    speeds: Array
    """In rad/s."""
    levers: Array
    """The angle by which a ray turns with the plane, as a share of the plane's."""

    def some(self, most: int) -> "_Sweep":
        stride = math.ceil(len(self.stamps) / most)
        return _Sweep(*(column[::stride] for column in self))


@dataclass(frozen=True)
class ClockMatch:
    """How a video's stamps map to the first video's: `offset + ratio * stamp`."""

    offset: float
    ratio: float
    support: float
    """About how many steps agree."""
    share: float
    """Of the steps that could agree."""
    miss: float
    """The median angle by which their rays miss each other, in rad."""
    is_ambiguous: bool = False
    """Whether another offset fits about as well."""

    @property
    def merit(self) -> float:
        """By which matches compare: a long overlap counts only as far as it agrees."""
        return self.support * self.share

    @property
    def is_convincing(self) -> bool:
        """Whether the two videos show the same ball."""
        return self.support >= LEAST_SUPPORT and self.share >= LEAST_MATCHED_SHARE


NO_MATCH = ClockMatch(0.0, 1.0, 0.0, 0.0, math.inf)


class _Baseline:
    """Two cameras' records of the plane through them."""

    def __init__(self, first: VideoCamera, other: VideoCamera) -> None:
        line = other.position - first.position
        along = line / np.linalg.norm(line)
        sideways = np.cross(along, PLAY_CENTRE - first.position)
        sideways /= np.linalg.norm(sideways)
        self._axes = np.column_stack([along, np.cross(sideways, along), sideways])
        self.first = self._sweep(first)
        self.other = self._sweep(other)
        self._period = first.seen.period

    def _sweep(self, camera: VideoCamera) -> _Sweep:
        steps = camera.seen.steps
        _, toward, sideways = (camera.directions(steps.ravel()) @ self._axes).T
        angles = np.unwrap(np.arctan2(sideways, toward).reshape(-1, 2), axis=1)
        stamps = camera.seen.stamps[steps]
        lengths = np.diff(stamps).ravel()
        return _Sweep(
            stamps.mean(axis=1),
            0.5 * lengths,
            angles.mean(axis=1),
            np.diff(angles).ravel() / lengths,
            np.hypot(toward, sideways)[::2],
        )

    def likely_offsets(self, ratio: float) -> Array:
        """Let each step vote for every offset at which the other camera saw the same angle."""
        other = self.other
        reaches = np.abs(other.speeds) * other.half_lengths
        votes = [np.empty(0)]
        voters = self.first.some(MOST_VOTERS)
        for stamp, angle, speed in zip(voters.stamps, voters.angles, voters.speeds, strict=True):
            crossing = np.flatnonzero(np.abs(other.angles - angle) < reaches)
            speeds = other.speeds[crossing]
            crossed_at = other.stamps[crossing] + (angle - other.angles[crossing]) / speeds
            is_alike = np.abs(speeds / ratio - speed) < SPEED_TOLERANCE * abs(speed)
            votes.append(stamp - ratio * crossed_at[is_alike])
        offsets = np.concatenate(votes)
        if not len(offsets):
            return offsets
        start = offsets.min() - DISTINCT_FRAMES * self._period
        bins = np.round((offsets - start) / self._period).astype(int)
        counts = np.bincount(bins, minlength=bins.max() + round(DISTINCT_FRAMES))
        tally = gaussian_filter1d(counts.astype(float), 1.0)
        highest_near = maximum_filter1d(tally, 2 * round(DISTINCT_FRAMES) - 1)
        peaks = np.flatnonzero((tally == highest_near) & (np.diff(tally, prepend=0.0) > 0.0))
        return np.asarray(start + self._period * peaks[np.argsort(-tally[peaks])[:PEAKS_TRIED]])

    def refined(self, offset: float, ratio: float) -> ClockMatch:
        """Return the nearest match, by reweighted least squares on the angles."""
        first = self.first.some(MOST_COMPARED)
        middle = float(first.stamps.mean())
        levers = first.levers
        # The offset, the drift, and the constant angle that a rough calibration leaves.
        slopes = np.column_stack(
            [first.speeds, first.speeds * (first.stamps - middle), np.ones_like(levers)]
        )
        slopes *= levers[:, None] / RAY_TOLERANCE_RAD
        stiffness = np.diag([1e-9, CLOCK_DRIFT**-2, RAY_TOLERANCE_RAD**-2])
        tilt = 0.0
        match = NO_MATCH
        for _ in range(REFINEMENTS):
            angles = self._other_at(first, offset, ratio)
            errors = levers * (angles - first.angles - tilt) / RAY_TOLERANCE_RAD
            is_paired = np.isfinite(errors)
            errors = errors[is_paired]
            weights = 1.0 / (1.0 + errors**2)
            if weights.sum() < 1.0:
                return NO_MATCH
            miss = RAY_TOLERANCE_RAD * float(
                np.median(np.abs(errors[weights > 0.1 * weights.max()]))
            )
            match = ClockMatch(offset, ratio, float(weights.sum()), float(weights.mean()), miss)
            weighted = slopes[is_paired].T * weights
            later, faster, more_tilt = np.linalg.solve(
                weighted @ slopes[is_paired] + stiffness, weighted @ errors
            ).tolist()
            offset += later + faster * (offset - middle)
            ratio *= 1.0 + faster
            tilt += more_tilt
        return match

    def _other_at(self, first: _Sweep, offset: float, ratio: float) -> Array:
        """Return the other camera's nearest angle at each step; NaN where it has no step."""
        other = self.other
        stamps = (first.stamps - offset) / ratio
        nearby = np.searchsorted(other.stamps, stamps)[:, None] + np.arange(
            -STEPS_AT_ONCE, STEPS_AT_ONCE
        )
        nearby = np.clip(nearby, 0, len(other.stamps) - 1)
        since = stamps[:, None] - other.stamps[nearby]
        since[np.abs(since) > 1.01 * other.half_lengths[nearby]] = np.nan
        angles = other.angles[nearby] + since * other.speeds[nearby]
        misses = np.nan_to_num(np.abs(angles - first.angles[:, None]), nan=np.inf)
        return np.asarray(angles[np.arange(len(stamps)), misses.argmin(axis=1)])


def match_clocks(first: VideoCamera, other: VideoCamera) -> ClockMatch:
    """Return the best match of another video's stamps to the first's."""
    is_apart = math.dist(first.position, other.position) > SHORTEST_BASELINE_M
    if not (is_apart and len(first.seen.steps) and len(other.seen.steps)):
        return NO_MATCH
    baseline = _Baseline(first, other)
    ratios = {own / its for own in first.seen.slowdowns for its in other.seen.slowdowns}
    matches = [
        baseline.refined(offset, ratio)
        for ratio in sorted(ratios)
        for offset in baseline.likely_offsets(ratio).tolist()
    ]
    best = max(matches, key=lambda each: each.merit, default=NO_MATCH)
    distinct = DISTINCT_FRAMES * first.seen.period
    rivals = [each.merit for each in matches if abs(each.offset - best.offset) > distinct]
    return replace(best, is_ambiguous=max(rivals, default=0.0) > AMBIGUOUS_SHARE * best.merit)


def synchronised(
    cameras: Sequence[VideoCamera], matches: Sequence[ClockMatch]
) -> Iterator[list[VideoCamera]]:
    """Yield the cameras on one clock, for each way in which they may have been slowed.

    `matches` are those of all but the first.

    Raises:
        InputError: A video does not show the same ball as the first.
    """
    first, *others = cameras
    for other, match in zip(others, matches, strict=True):
        if not match.is_convincing:
            raise InputError(
                f"{first.name} and {other.name} show no ball in common: check that they overlap in "
                "time, that each has its own camera's calibration, and --ball-color"
            )
    # Of the first video's slowdowns, those that leave one of its own for each other video.
    possible = [
        slowdown
        for slowdown in first.seen.slowdowns
        if all(
            np.isclose(other.seen.slowdowns, slowdown / match.ratio, rtol=0.05).any()
            for other, match in zip(others, matches, strict=True)
        )
    ] or list(first.seen.slowdowns)
    for slowdown in possible:
        clocks = [VideoClock(match.offset / slowdown, match.ratio / slowdown) for match in matches]
        clocks.insert(0, VideoClock(0.0, 1.0 / slowdown))
        yield [replace(each, clock=clock) for each, clock in zip(cameras, clocks, strict=True)]
