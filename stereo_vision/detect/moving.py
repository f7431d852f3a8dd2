"""The detector on a large video, in about the time that decoding it takes.

A thinned copy of each frame shows where something small and ball-coloured has just moved. Only
those places are searched, and the place that the fastest candidate is heading for.
"""

from collections import deque
from itertools import chain
from typing import NamedTuple

import cv2
import numpy as np

from eyehand_core.arrays import Frame
from stereo_vision.detect.background import RunningBackground
from stereo_vision.detect.blobs import find_seeds
from stereo_vision.detect.detector import (
    USUAL_LARGEST_RADIUS_PX,
    Candidate,
    Detector,
    SearchWindow,
    white_level,
)
from stereo_vision.detect.picture import Picture
from stereo_vision.detect.pixels import evidence_maps

RADII = (0.002, 0.0085)  # of a ball, as shares of the frame's longer side
FRAMES_BACK = 2  # to the frame from which a ball must have moved
MOST_WINDOWS = 3  # in a frame
LEAST_MOTION = 14.0  # grey levels
FOLLOWED_SCORE = 0.15
FOLLOWED_STEP = 0.08  # of the frame's longer side: the farthest that a ball moves in a frame
# While a candidate this good and this fast is followed, only one frame in three is searched afresh.
SURE_SCORE = 0.7
SURE_STEP = 0.004  # of the frame's longer side
FRAMES_PER_SEARCH = 3
MOST_SPOTS = 12  # that are considered in a frame
RING_RADIUS = 9  # cells from a spot to its surroundings
EDGE_SHARE = 0.5  # of a spot's motion; if any of its surroundings moves more, it is on an edge
CHANGED_LEVELS = 12  # if most of its surroundings have changed more, it is on or before a player
_RING = np.unique(np.round(RING_RADIUS * np.exp(2j * np.pi * np.arange(64) / 64)))
_CELLS = (1, 2)  # the scales of the thinned frame at which spots are sought


class _MovingSpot(NamedTuple):
    is_alone: bool
    """Whether it is in the open, and not on or before something that moves."""
    pixel: complex
    """u + iv."""


class MovingBallSearch:
    """The frames of one fixed camera, in order. A ball that lies still is not found."""

    def __init__(self, detector: Detector, first: Picture) -> None:
        self._side = max(first.width, first.height)
        least, largest = detector.radii or (
            RADII[0] * self._side,
            max(RADII[1] * self._side, USUAL_LARGEST_RADIUS_PX),
        )
        self._detector = detector
        self._radii = least, largest
        self._stride = max(1, round(least))
        self._window_radius = 0.7 * largest
        self._background = RunningBackground(first[:, :], 0.0)
        thinned = first.thinned(self._stride)
        self._white = white_level(thinned)
        self._thinned_background = RunningBackground(thinned, 0.0)
        self._earlier = deque([thinned], maxlen=FRAMES_BACK)
        self._frames = 0
        self._steps: dict[complex, complex] = {}
        """By the last frame's candidates, how far each had moved."""

    def search(self, frame: Picture, stamp: float) -> list[Candidate]:
        """Return the candidates in the next frame, best first."""
        thinned = frame.thinned(self._stride)
        self._white = white_level(thinned)
        found: list[Candidate] = []
        searched: list[complex] = []
        followed_score = 0.0
        step = 0j
        if any(self._steps.values()):
            last, step = max(self._steps.items(), key=lambda item: abs(item[1]))
            searched.append(last + step)
            found = self._search_around(last + step, frame)
            on_course = [
                each for each in found if abs(_pixel(each) - last - step) < 0.3 * abs(step)
            ]
            followed_score = on_course[0].score if on_course else 0.0
        self._frames += 1
        is_sure = followed_score >= SURE_SCORE and abs(step) > SURE_STEP * self._side
        is_spared = is_sure and self._frames % FRAMES_PER_SEARCH
        for spot in [] if is_spared else self._moving_spots(thinned):
            if len(searched) == MOST_WINDOWS or (is_sure and not spot.is_alone):
                break
            if all(abs(spot.pixel - other) > 2.0 * self._window_radius for other in searched):
                searched.append(spot.pixel)
                found += [
                    each
                    for each in self._search_around(spot.pixel, frame)
                    if all(abs(_pixel(each) - _pixel(other)) > other.radius for other in found)
                ]
        found.sort(key=lambda each: -each.score)
        likely = [_pixel(each) for each in found if each.score >= FOLLOWED_SCORE]
        self._steps = {pixel: self._step_to(pixel) for pixel in likely}
        self._earlier.append(thinned)
        self._background.update(frame, stamp)
        self._thinned_background.update(thinned, stamp)
        return found[: self._detector.most]

    def _search_around(self, pixel: complex, frame: Picture) -> list[Candidate]:
        window = SearchWindow(pixel.real, pixel.imag, self._stride, self._window_radius)
        region = window.region(frame.width, frame.height)
        behind = self._background.image[region]
        return self._detector.search_region(frame[region], behind, region, self._radii, self._white)

    def _step_to(self, pixel: complex) -> complex:
        """Return the step from the last frame's candidate that was heading nearest to a pixel."""
        steps = self._steps
        last = min(steps, key=lambda each: abs(each + steps[each] - pixel), default=pixel)
        return pixel - last if abs(pixel - last) < FOLLOWED_STEP * self._side else 0j

    def _moving_spots(self, thinned: Frame) -> list[_MovingSpot]:
        """Return the compact spots, first those in the open, and the strongest first."""
        is_orange = self._detector.color == "orange"
        change, likeness = evidence_maps(thinned, self._thinned_background.image, is_orange)
        recent_change, _ = evidence_maps(thinned, self._earlier[0], is_orange)
        motion = np.asarray(cv2.min(cv2.min(change, recent_change), likeness))
        seeds = []
        for cell in _CELLS:
            cells = motion if cell == 1 else np.asarray(cv2.pyrDown(motion))
            seeds += find_seeds(cells, cell, motion)
        contrast, u, v = np.fromiter(chain.from_iterable(seeds), int).reshape(-1, 3).T
        height, width = motion.shape
        ring = (
            np.clip(v[:, None] + _RING.imag.astype(int), 0, height - 1),
            np.clip(u[:, None] + _RING.real.astype(int), 0, width - 1),
        )
        prominence = contrast - motion[ring].max(axis=1, initial=0)
        is_in_open = (change[ring] > CHANGED_LEVELS).mean(axis=1) < 0.5
        is_alone = is_in_open & (prominence > EDGE_SHARE * contrast)
        order = np.lexsort((-prominence, ~is_alone))
        return [
            _MovingSpot(bool(is_alone[each]), self._stride * complex(u[each], v[each]))
            for each in order[contrast[order] >= LEAST_MOTION][:MOST_SPOTS]
        ]


def _pixel(candidate: Candidate) -> complex:
    return complex(candidate.u, candidate.v)
