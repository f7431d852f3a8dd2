"""Scored ball candidates in one frame, or in a window of it.

Spots are sought in two maps. The change from the background shows a ball in free flight,
whatever is behind it. The likeness to the ball's colour shows one in front of a moving player,
or to a moving camera.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from eyehand_core.arrays import Array, Frame
from stereo_vision.detect.blobs import (
    LEAST_CONTRAST,
    MAJOR,
    MINOR,
    U,
    V,
    describe,
    find_seeds,
    fit_ellipse,
)
from stereo_vision.detect.pixels import bridge_gaps, evidence_maps, matte_centre
from stereo_vision.detect.regions import Region, changed_regions, whole
from stereo_vision.detect.scoring import BallColor, Spot, score

CONVINCING_SCORE = 0.8  # a spot with this score is not fitted again from another seed
DIMMEST_WHITE = 80.0  # grey levels
# The most seeds that are fitted at each scale, which bounds the time that clutter can take.
SEEDS_IN_A_WINDOW = 4
PIXELS_PER_SEED = 8000
FEWEST_SEEDS_IN_A_FRAME = 40
FEWEST_SEEDS_IN_A_REGION = 8
# A ball's usual radius as a share of the frame's width, for a camera that sees a whole table.
USUAL_RADII = (0.003, 0.0085)
USUAL_LARGEST_RADIUS_PX = 14.0  # in frames too small for the shares to mean much
LEAST_RADIUS_PX = 1.5
SMALLEST_SEARCH_PX = 4  # the side of a window that the frame's edge has cut down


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
    radius_range: tuple[float, float] | None = None
    """The least and the largest radius, for a ball whose distance is not known."""

    @property
    def radii(self) -> tuple[float, float]:
        """The least and the largest radius that the ball may show."""
        return self.radius_range or (0.75 * self.radius, 1.35 * self.radius + 0.5)

    def region(self, width: int, height: int) -> Region:
        """Return the rows and the columns to search, with room for the ball's surroundings."""
        reach = self.reach + 3.0 * self.radius
        rows = slice(max(int(self.v - reach), 0), min(int(self.v + reach) + 1, height))
        columns = slice(max(int(self.u - reach), 0), min(int(self.u + reach) + 1, width))
        return rows, columns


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
        if window is None:
            regions = [whole(frame)]
            if background is not None and not self.fewest:
                regions = changed_regions(frame, background)
            radii = self.radii or _usual_radii(width)
        else:
            regions = [window.region(width, height)]
            radii = window.radii
        white = white_level(frame)
        found: list[Candidate] = []
        for region in regions:
            most_seeds = SEEDS_IN_A_WINDOW if window else _most_seeds(frame, region)
            behind = None if background is None else background[region]
            found += [
                each
                for each in self.search_region(
                    frame[region], behind, region, radii, white, most_seeds
                )
                # The boxes of two regions can overlap.
                if all(math.hypot(each.u - it.u, each.v - it.v) > it.radius for it in found)
            ]
        return sorted(found, key=lambda each: -each.score)[: max(self.most, self.fewest)]

    def search_region(
        self,
        pixels: Frame,
        behind: Frame | None,
        region: Region,
        radii: tuple[float, float],
        white: float,
        most_seeds: int = SEEDS_IN_A_WINDOW,
    ) -> list[Candidate]:
        """Return the candidates among a region's pixels, in a frame with this `white_level`."""
        rows, columns = region
        if min(rows.stop - rows.start, columns.stop - columns.start) < SMALLEST_SEARCH_PX:
            return []
        search = _Search(pixels, behind, self.color if pixels.ndim == 3 else None, radii, white)
        found = search.best(self.most, self.least_score, most_seeds)
        while len(found) < self.fewest:
            found.append(search.most_changed(found))
        return [
            Candidate(each.u + columns.start, each.v + rows.start, each.radius, each.score)
            for each in found
        ]

    def warm_up(self) -> None:
        """Compile or load the kernels, so that the first real frame is not late."""
        background = np.zeros((32, 32, 3), np.uint8)
        frame = background.copy()
        cv2.circle(frame, (16, 16), 4, (255, 255, 255), cv2.FILLED)
        Detector().detect(frame, background)


def _most_seeds(frame: Frame, region: Region) -> int:
    """Return a region's share of the frame's seeds."""
    height, width = frame.shape[:2]
    in_frame = max(width * height // PIXELS_PER_SEED, FEWEST_SEEDS_IN_A_FRAME)
    return max(in_frame * frame[region].size // frame.size, FEWEST_SEEDS_IN_A_REGION)


def _usual_radii(width: int) -> tuple[float, float]:
    least_share, largest_share = USUAL_RADII
    least = max(least_share * width, LEAST_RADIUS_PX)
    return least, max(largest_share * width, USUAL_LARGEST_RADIUS_PX)


def white_level(frame: Frame) -> float:
    """Return the level of the brightest things in a frame, from a coarse grid of pixels."""
    height, width = frame.shape[:2]
    return max(float(frame[:: height // 12 + 1, :: width // 16 + 1].max()), DIMMEST_WHITE)


def _as_bgr(frame: Frame) -> Frame:
    """Return a packed, writable copy if need be: the kernels are compiled for that layout only."""
    if frame.ndim == 2:
        return np.asarray(cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR))
    return frame if frame.flags.c_contiguous and frame.flags.writeable else frame.copy()


class _ScoredSpot(NamedTuple):
    score: float
    spot: Spot
    ellipse: Array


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
        self._color = color
        self._radii = radii
        self._least_radius, self._largest_radius = radii
        self._has_background = background is not None
        self._frame = _as_bgr(frame)
        self._background = np.zeros_like(self._frame) if background is None else _as_bgr(background)
        self._change, self._likeness = evidence_maps(
            self._frame, self._background, color == "orange"
        )
        reach = round(0.5 * math.sqrt(self._least_radius * self._largest_radius))
        bridge_gaps(self._change, self._likeness, reach)

    def best(self, most: int, least_score: float, most_seeds: int) -> list[Candidate]:
        """Return the best spots, one for each place."""
        chosen: list[Candidate] = []
        for value, spot, ellipse in sorted(self._spots(most_seeds), key=lambda each: -each.score):
            if value < least_score or len(chosen) == most:
                break
            u = float(ellipse[U])
            v = float(ellipse[V])
            if all(math.hypot(u - it.u, v - it.v) > spot.major + it.radius for it in chosen):
                if self._has_background and spot.change_around < LEAST_CONTRAST:
                    u, v = matte_centre(self._frame, self._background, ellipse, spot.bgr)
                chosen.append(Candidate(u, v, spot.minor, value))
        return chosen

    def most_changed(self, taken: list[Candidate]) -> Candidate:
        """Return the place that differs most from the background, away from those taken."""
        change = cv2.GaussianBlur(self._change, (0, 0), self._least_radius) + np.float32(1.0)
        for other in taken:
            centre = (round(other.u), round(other.v))
            cv2.circle(change, centre, round(3 * self._largest_radius), (0.0,), cv2.FILLED)
        _, _, _, (u, v) = cv2.minMaxLoc(change)
        return Candidate(u, v, self._least_radius, 0.0)

    def _spots(self, most_seeds: int) -> list[_ScoredSpot]:
        """Return the spot of each seed whose fit succeeds."""
        maps = [self._change, self._likeness] if self._has_background else [self._likeness]
        spots = []
        settled: list[tuple[float, float, float]] = []  # The convincing spots' u, v and reach.
        for image in maps:
            for u, v, radius in self._seeds(image, most_seeds):
                if any(math.hypot(u - at_u, v - at_v) < reach for at_u, at_v, reach in settled):
                    continue
                found = self._fit(image, np.array([u, v, radius, radius, 0.0]))
                if found is None:
                    continue
                spots.append(found)
                if found.score >= CONVINCING_SCORE:
                    settled.append((found.ellipse[U], found.ellipse[V], found.spot.major + 1.0))
        return spots

    def _fit(self, image: Frame, ellipse: Array) -> _ScoredSpot | None:
        """Move the ellipse onto the spot under it, and measure and score that."""
        contrast, misfit, clutter = fit_ellipse(image, ellipse, 1.6 * self._largest_radius)
        if not contrast > 0.0:
            return None
        looks = describe(self._frame, self._background, self._change, ellipse)
        spot = Spot(float(ellipse[MAJOR]), float(ellipse[MINOR]), contrast, misfit, clutter, *looks)
        return _ScoredSpot(score(spot, self._color, self._radii, self._white), spot, ellipse)

    def _seeds(self, image: Frame, most: int) -> list[tuple[float, float, float]]:
        """Return (u, v, radius) from each scale of a pyramid that may hold a ball, coarse first."""
        seeds: list[tuple[float, float, float]] = []
        cells = image
        cell = 1  # The side of one of `cells`, in pixels.
        while min(cells.shape) > 3:
            if 2.5 * cell >= self._least_radius:
                strongest = sorted(find_seeds(cells, cell, self._change))[-most:]
                seeds += [(u, v, 1.8 * cell) for _, u, v in strongest]
            cell *= 2
            if cell > 1.2 * self._largest_radius:
                break
            cells = np.asarray(cv2.pyrDown(cells))
        return seeds[::-1]
