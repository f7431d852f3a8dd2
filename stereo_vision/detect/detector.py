"""Scored ball candidates in one frame, or in a window of it.

Spots are sought in two maps. The change from the background shows a ball in free flight,
whatever is behind it. The likeness to the ball's colour shows one in front of a moving player,
or to a moving camera.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import cv2
import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.images import Frame
from stereo_vision.detect.blobs import LEAST_CONTRAST, describe, find_seeds, fit_ellipse
from stereo_vision.detect.pixels import evidence_maps, matte_centre
from stereo_vision.detect.scoring import BallColor, Spot, score

CONVINCING = 0.8  # a spot with this score is not fitted again from another seed
DIMMEST_WHITE = 80.0  # grey levels
#: The most seeds that are fitted at each scale, which bounds the time that clutter can take.
SEEDS_IN_A_WINDOW = 4
PIXELS_PER_SEED, FEWEST_SEEDS_IN_A_FRAME = 8000, 40
#: A ball's usual radius as a share of the frame's width, for a camera that sees a whole table.
USUAL_RADII = (0.003, 0.0085)
USUAL_LARGEST = 14.0  # px, in frames too small for the shares to mean much


@dataclass(frozen=True)
class Candidate:
    """A possible ball: its centre and radius in pixels, and a score from 0 to 1."""

    u: float
    v: float
    radius: float
    score: float


@dataclass(frozen=True)
class SearchWindow:
    """Where a tracked ball must be: within `reach` pixels of (u, v), with about this radius."""

    u: float
    v: float
    reach: float
    radius: float


@dataclass(frozen=True)
class Detector:
    """Finds up to `most` balls of one colour. `radii` bounds their likely radius in pixels.

    If it finds fewer than `fewest`, it adds the places that changed most, with a score of 0.
    """

    color: BallColor = "white"
    most: int = 5
    fewest: int = 0
    least_score: float = 0.1
    radii: tuple[float, float] | None = None

    def detect(
        self, frame: Frame, background: Frame | None, window: SearchWindow | None = None
    ) -> list[Candidate]:
        """Return the candidates, best first. A moving camera has no background."""
        height, width = frame.shape[:2]
        left, top, right, bottom = 0, 0, width, height
        radii = self.radii or (
            max(USUAL_RADII[0] * width, 1.5),
            max(USUAL_RADII[1] * width, USUAL_LARGEST),
        )
        seeds = max(width * height // PIXELS_PER_SEED, FEWEST_SEEDS_IN_A_FRAME)
        if window is not None:
            seeds = SEEDS_IN_A_WINDOW
            radii = (0.75 * window.radius, 1.35 * window.radius + 0.5)
            reach = window.reach + 3.0 * window.radius
            left, right = max(int(window.u - reach), 0), min(int(window.u + reach) + 1, width)
            top, bottom = max(int(window.v - reach), 0), min(int(window.v + reach) + 1, height)
        if min(right - left, bottom - top) < 4:
            return []
        part = np.s_[top:bottom, left:right]
        search = _Search(
            frame[part],
            None if background is None else background[part],
            self.color if frame.ndim == 3 else None,
            radii,
            max(float(frame[:: height // 12 + 1, :: width // 16 + 1].max()), DIMMEST_WHITE),
        )
        found = search.best(self.most, self.least_score, seeds)
        while len(found) < self.fewest:
            found.append(search.most_changed(found))
        return [Candidate(c.u + left, c.v + top, c.radius, c.score) for c in found]

    def warm_up(self) -> None:
        """Compile or load the kernels, so that the first real frame is not late."""
        background = np.zeros((32, 32, 3), np.uint8)
        frame = background.copy()
        cv2.circle(frame, (16, 16), 4, (255, 255, 255), cv2.FILLED)
        Detector().detect(frame, background)


def _as_bgr(frame: Frame) -> Frame:
    """Return a packed, writable copy if need be: the kernels are compiled for that layout only."""
    if frame.ndim == 2:
        return np.asarray(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR))
    return frame if frame.flags.c_contiguous and frame.flags.writeable else frame.copy()


class _Search:
    """The maps of one frame, and the spots in them."""

    def __init__(
        self,
        frame: Frame,
        background: Frame | None,
        color: BallColor | None,
        radii: tuple[float, float],
        white: float,
    ) -> None:
        self._white = white
        self._color, self._radii, self._has_background = color, radii, background is not None
        self._frame = _as_bgr(frame)
        self._background = np.zeros_like(self._frame) if background is None else _as_bgr(background)
        self._change, self._likeness = evidence_maps(
            self._frame, self._background, color == "orange"
        )
        # A white line hides the part of a white ball that crosses it, and cuts the change in two.
        gap = 2 * round(0.5 * math.sqrt(radii[0] * radii[1])) + 1
        closed = cv2.morphologyEx(self._change, cv2.MORPH_CLOSE, np.ones((gap, gap), np.uint8))
        cv2.max(self._change, cv2.min(closed, self._likeness), dst=self._change)

    def best(self, most: int, least_score: float, most_seeds: int) -> list[Candidate]:
        """Return the best spots, one for each place."""
        chosen: list[Candidate] = []
        for value, spot, ellipse in sorted(self._spots(most_seeds), key=lambda entry: -entry[0]):
            if value < least_score or len(chosen) == most:
                break
            u, v = float(ellipse[0]), float(ellipse[1])
            if all(math.hypot(u - c.u, v - c.v) > spot.major + c.radius for c in chosen):
                if self._has_background and spot.change_around < LEAST_CONTRAST:
                    u, v = matte_centre(self._frame, self._background, ellipse, spot.bgr)
                chosen.append(Candidate(u, v, spot.minor, value))
        return chosen

    def most_changed(self, taken: list[Candidate]) -> Candidate:
        """Return the place that differs most from the background, away from those taken."""
        change = cv2.GaussianBlur(self._change, (0, 0), self._radii[0]) + np.float32(1.0)
        for other in taken:
            centre = (round(other.u), round(other.v))
            cv2.circle(change, centre, round(3 * self._radii[1]), (0.0,), cv2.FILLED)
        u, v = cv2.minMaxLoc(change)[3]
        return Candidate(u, v, self._radii[0], 0.0)

    def _spots(self, most_seeds: int) -> list[tuple[float, Spot, Array]]:
        """Return the score, the measurements and the ellipse of each seed whose fit succeeds."""
        spots: list[tuple[float, Spot, Array]] = []
        settled: list[tuple[float, float, float]] = []
        for image in (self._change, self._likeness)[0 if self._has_background else 1 :]:
            for u, v, radius in self._seeds(image, most_seeds):
                if any(math.hypot(u - at_u, v - at_v) < reach for at_u, at_v, reach in settled):
                    continue
                ellipse = np.array([u, v, radius, radius, 0.0])
                fit = fit_ellipse(image, ellipse, 1.6 * self._radii[1])
                if fit[0] > 0.0:
                    major, minor = ellipse[2:4].tolist()
                    looks = describe(self._frame, self._background, self._change, ellipse)
                    spot = Spot(major, minor, *fit, *looks)
                    value = score(spot, self._color, self._radii, self._white)
                    spots.append((value, spot, ellipse))
                    if value >= CONVINCING:
                        settled.append((ellipse[0], ellipse[1], major + 1.0))
        return spots

    def _seeds(self, image: Frame, most: int) -> list[tuple[float, float, float]]:
        """Return (u, v, radius) from each scale of a pyramid that may hold a ball, coarse first."""
        seeds: list[tuple[float, float, float]] = []
        cells, cell = image, 1
        while min(cells.shape) > 3:
            if 2.5 * cell >= self._radii[0]:
                strongest = sorted(find_seeds(cells, cell, self._change))[-most:]
                seeds += [(u, v, 1.8 * cell) for _, u, v in strongest]
            cell *= 2
            if cell > 1.2 * self._radii[1]:
                break
            cells = np.asarray(cv2.pyrDown(cells))
        return seeds[::-1]
