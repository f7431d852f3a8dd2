"""Balls that were never tracked: from one camera's detections, or from a launcher's rhythm."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from eyehand.analysis.shots.window import MessageWindow

# A ball in one camera's image: s between its frames, pixels a second, and its least s and pixels.
LONGEST_GAP, FASTEST, SHORTEST_TIME, SHORTEST_WAY = 0.04, 4000.0, 0.25, 80.0
LOOK_BACK = 0.1  # s
# A launcher keeps this share of its intervals within this share of the usual one.
REGULAR_SHARE, TOLERANCE, FEWEST_INTERVALS, MOST_SKIPPED = 0.7, 0.08, 4, 2


def glimpses(camera: MessageWindow, start: float, end: float) -> Iterator[float]:
    """Yield when each thing appeared that crossed the image while no ball was tracked."""
    run: list[tuple[float, float, float]] = []
    frames: list[tuple[float, Any]] = camera.between(start - LOOK_BACK, end)
    for stamp, frame in [*frames, (math.inf, None)]:
        if run and stamp - run[-1][0] > LONGEST_GAP:
            yield from _ball_in(run, start)
            run = []
        if frame is None or not len(frame.u):
            continue
        points = list(zip(frame.u.tolist(), frame.v.tolist(), strict=True))
        point = min(points, key=lambda p: math.dist(p, run[-1][1:])) if run else points[0]
        if not run or math.dist(point, run[-1][1:]) < FASTEST * min(stamp - run[-1][0], 0.01):
            run.append((stamp, *point))


def skipped_beats(starts: Sequence[float]) -> list[float]:
    """Return the times at which balls that came like clockwork were due, and none was seen."""
    intervals = np.diff(starts)
    if len(intervals) < FEWEST_INTERVALS or not (usual := float(np.median(intervals))) > 0:
        return []
    if np.mean(np.abs(intervals / usual - 1) < TOLERANCE) < REGULAR_SHARE:
        return []
    return [
        start + usual * beat
        for start, beats in zip(starts, (intervals / usual).tolist(), strict=False)
        if abs(beats - round(beats)) < TOLERANCE and beats < MOST_SKIPPED + 1.5
        for beat in range(1, round(beats))
    ]


def _ball_in(run: list[tuple[float, float, float]], start: float) -> Iterator[float]:
    span = np.ptp(run, axis=0)
    if run[0][0] > start and span[0] > SHORTEST_TIME and math.hypot(*span[1:]) > SHORTEST_WAY:
        yield run[0][0]
