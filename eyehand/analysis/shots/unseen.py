"""Finding balls that were never tracked: in one camera's detections, or in a launcher's rhythm."""

import math
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eyehand.analysis.shots.causes import Cause
from eyehand.analysis.shots.hindsight import AnalysedShot, Outcome
from eyehand.analysis.window import MessageWindow

# What makes a camera's detections a glimpse of a ball.
LONGEST_FRAME_GAP_S = 0.04
FASTEST_PX_S = 4000.0
LONGEST_STEP_S = 0.01
"""Detections that are further apart in time may still be no further apart than in this time."""
SHORTEST_GLIMPSE_S = 0.25
SHORTEST_GLIMPSE_PX = 80.0
LOOK_BACK_S = 0.1
"""What was already in view this long before a search's start is not new."""

# A glimpse this long before a shot's start, or after its strike, is of the same ball.
BEFORE_A_SHOT_S = 0.8
AFTER_A_STRIKE_S = 0.6
SAME_GLIMPSE_WITHIN_S = 1.2
"""Several cameras glimpse one ball."""

REGULAR_SHARE = 0.7
"""Balls come from a launcher if this share of their intervals is regular."""
INTERVAL_TOLERANCE = 0.08
"""A regular interval is within this share of the median one."""
FEWEST_INTERVALS = 4
MOST_SKIPPED_BALLS = 2
"""In a row. A longer silence is a pause of the launcher."""


class _Detection(NamedTuple):
    stamp: float
    pixel: tuple[float, float]


def untracked_shots(
    spans: Sequence[tuple[float, float]], glimpse_times: Sequence[float]
) -> list[AnalysedShot]:
    """Return the balls that only a camera's glimpse, or only a launcher's rhythm, tells of.

    `spans` holds the start and the strike time of each tracked ball, on the glimpses' clock.
    """
    spans = sorted(spans)
    starts = [start for start, _ in spans]
    glimpsed: list[float] = []
    for time in sorted(glimpse_times):
        begun = bisect_right(starts, time + BEFORE_A_SHOT_S)
        _, last_strike = spans[begun - 1] if begun else (None, -math.inf)
        was_tracked = time < last_strike + AFTER_A_STRIKE_S
        was_glimpsed = bool(glimpsed) and time < glimpsed[-1] + SAME_GLIMPSE_WITHIN_S
        if not (was_tracked or was_glimpsed):
            glimpsed.append(time)
    due = skipped_beats(sorted(glimpsed + starts))
    return [
        *_not_seen(glimpsed, "a camera saw something fly, and no track came of it"),
        *_not_seen(due, "by the launcher's rhythm a ball was due, and no camera saw one"),
    ]


def glimpses(camera: MessageWindow, start: float, end: float) -> Iterator[float]:
    """Yield when each thing appeared that crossed a camera's image within a span of time."""
    for path in _paths(camera, start - LOOK_BACK_S, end):
        appeared = path[0].stamp
        duration = path[-1].stamp - appeared
        extent = math.hypot(*np.ptp([detection.pixel for detection in path], axis=0))
        if appeared > start and duration > SHORTEST_GLIMPSE_S and extent > SHORTEST_GLIMPSE_PX:
            yield appeared


def skipped_beats(starts: Sequence[float]) -> list[float]:
    """Return the times at which a launcher's ball was due, and none of `starts` lies."""
    intervals = np.diff(starts)
    if len(intervals) < FEWEST_INTERVALS:
        return []
    period = float(np.median(intervals))
    if period <= 0 or np.mean(np.abs(intervals / period - 1) < INTERVAL_TOLERANCE) < REGULAR_SHARE:
        return []
    due = []
    for start, periods in zip(starts, (intervals / period).tolist(), strict=False):
        skipped = round(periods) - 1
        if abs(periods - round(periods)) < INTERVAL_TOLERANCE and skipped <= MOST_SKIPPED_BALLS:
            due += [start + period * beat for beat in range(1, skipped + 1)]
    return due


def _paths(camera: MessageWindow, start: float, end: float) -> Iterator[list[_Detection]]:
    """Link a camera's detections from frame to frame, each to the nearest."""
    path: list[_Detection] = []
    for stamp, frame in camera.between(start, end):
        if path and stamp - path[-1].stamp > LONGEST_FRAME_GAP_S:
            yield path
            path = []
        pixels = list(zip(frame.u.tolist(), frame.v.tolist(), strict=True))
        if not pixels:
            continue
        if not path:
            path.append(_Detection(stamp, pixels[0]))
            continue
        last = path[-1]
        distance, nearest = min((math.dist(pixel, last.pixel), pixel) for pixel in pixels)
        if distance < FASTEST_PX_S * min(stamp - last.stamp, LONGEST_STEP_S):
            path.append(_Detection(stamp, nearest))
    if path:
        yield path


def _not_seen(times: Sequence[float], explanation: str) -> list[AnalysedShot]:
    return [AnalysedShot(time, time, Outcome.LET_GO, Cause.NOT_SEEN, explanation) for time in times]
