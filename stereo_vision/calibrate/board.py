"""The calibration board: its geometry, its printed sheet, and its corners in a picture.

The board's frame lies at its centre: x to the right as printed, y up, z out of the paper.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from eyehand_core.arrays import Array, Frame, Indices
from eyehand_core.aruco import black_cells, find_markers, marker_count
from eyehand_core.errors import InputError
from eyehand_core.images import to_grey
from eyehand_core.sheets import MARGIN, Sheet
from stereo_vision.calibrate.corners import refine_corners

MARKER_SHARE = 0.75  # of a square's side
FEWEST_CORNERS = 8
FEWEST_MARKERS = 4
LARGEST_LAYOUT_ERROR = 0.2  # squares; markers that fit worse are some other board's
# The half side, in squares, of what is symmetric about a corner. On a ChArUco board that is the
# white margin and most of the markers' black border.
CHARUCO_PATCH = 0.18
CHESSBOARD_PATCH = 0.3
_LEAST_BREADTH = 0.15  # squares², the corners' variance across their longest axis
# Whether a white square's column plus its row is odd (1) or even (0).
_BLACK_FIRST = 1
_WHITE_FIRST = 0
_QUICK_SEARCH = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_FAST_CHECK
_FULL_SEARCH = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE
_LARGEST_FULL_SEARCH_PX = 800  # on a larger picture with no board it can take a minute


@dataclass(frozen=True, eq=False)
class BoardSighting:
    """The inner corners that one picture shows: their numbers, in order, and pixels (n, 2)."""

    ids: Indices
    pixels: Array


@dataclass(frozen=True)
class CalibrationBoard:
    """A ChArUco board in OpenCV's layout or, with no `dictionary`, a plain chessboard.

    `columns` and `rows` count squares, and `square` is their side in metres.
    """

    columns: int = 7
    rows: int = 5
    square: float = 0.035
    dictionary: str | None = "4x4_250"

    def __post_init__(self) -> None:
        if not (min(self.columns, self.rows) >= 4 and max(self.columns, self.rows) <= 40):
            raise InputError(
                f"a board has 4 to 40 squares a side, not {self.columns} x {self.rows}"
            )
        if not 0.002 <= self.square <= 0.5:
            raise InputError(f"a square's side is 0.002 to 0.5 in metres, not {self.square:g}")
        if self.dictionary is None:
            if self.columns == self.rows:
                raise InputError(
                    "a square chessboard looks the same on its side; use an oblong one"
                )
        elif self.columns * self.rows // 2 > marker_count(self.dictionary):
            raise InputError(f"the dictionary {self.dictionary} has too few markers for this board")

    def __str__(self) -> str:
        kind = f"ChArUco board ({self.dictionary})" if self.dictionary else "chessboard"
        return f"{kind} of {self.columns} x {self.rows} squares of {1e3 * self.square:g} mm"

    @property
    def is_symmetric(self) -> bool:
        """Whether it looks the same upside down."""
        return self.dictionary is None and (self.columns + self.rows) % 2 == 0

    @cached_property
    def points(self) -> Array:
        """The inner corners (n, 3) in the board's frame, row by row from the top left."""
        across, down = (self._corners - (self.columns / 2, self.rows / 2)).T
        return self.square * np.column_stack([across, -down, np.zeros_like(down)])

    def sheet(self, paper: str) -> Sheet:
        """Return the board on a page, centred in the room above the footer."""
        size = self.square * np.array([self.columns, self.rows])
        width, height = size
        sheet = Sheet.fitting(f"{self}. +x is to the right, +y up.", width, height, paper)
        left, top = MARGIN + (sheet.room - size) / 2
        sheet.cells(left, top, self.square, np.indices((self.rows, self.columns)).sum(0) % 2 == 0)
        if self.dictionary:
            for number, place in enumerate(self._white_squares(_BLACK_FIRST)):
                across, down = self.square * (place + (1 - MARKER_SHARE) / 2)
                black = black_cells(self.dictionary, number)
                cell = MARKER_SHARE * self.square / len(black)
                sheet.cells(left + across, top + down, cell, black)
        return sheet

    def find(self, frame: Frame) -> BoardSighting | None:
        """Return the corners in a picture, or None if it shows too little of the board."""
        grey = to_grey(frame)
        if not self.dictionary:
            return self._find_chessboard(grey)
        # A board that is engraved, or shown on a screen, is often white on black.
        return self._find_charuco(grey) or self._find_charuco(np.invert(grey))

    @cached_property
    def _corners(self) -> Array:
        """The inner corners as (column, row), in squares from the board's top left."""
        return np.indices((self.columns - 1, self.rows - 1), dtype=float).T.reshape(-1, 2) + 1

    def _white_squares(self, parity: int) -> Array:
        """Return the (column, row) of the squares that hold the markers, in their order."""
        places = np.indices((self.columns, self.rows)).T.reshape(-1, 2)
        return np.asarray(places[places.sum(axis=1) % 2 == parity], dtype=float)

    def _find_charuco(self, grey: Frame) -> BoardSighting | None:
        markers = find_markers(grey, str(self.dictionary))
        numbers = [number for number in markers if number < self.columns * self.rows // 2]
        if len(numbers) < FEWEST_MARKERS:
            return None
        outlines = np.array([markers[number] for number in numbers])
        places = self._marker_places(numbers, outlines)
        if places is None:
            return None

        # Guess each corner, and the patch about it, from the two markers that touch it.
        ids = []
        guesses = []
        patches = []
        for number, corner in enumerate(self._corners):
            beside = np.abs(places + 0.5 - corner).max(axis=1) < 1.0
            if beside.sum() == 2:
                to_pixels, _ = _homography(places[beside], outlines[beside])
                ends = corner + CHARUCO_PATCH * np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
                centre, *sides = cv2.perspectiveTransform(ends[None], to_pixels)[0]
                ids.append(number)
                guesses.append(centre)
                patches.append(np.transpose(sides - centre))
        if len(ids) < FEWEST_CORNERS:
            return None
        return self._sighting(grey, np.array(ids), np.array(guesses), np.array(patches))

    def _marker_places(self, numbers: list[int], outlines: Array) -> Array | None:
        """Return the squares of the markers seen, or None if they are some other board's."""
        # Boards with an even number of rows began with a white square before OpenCV 4.6.
        parities = [_BLACK_FIRST] if self.rows % 2 else [_BLACK_FIRST, _WHITE_FIRST]
        for parity in parities:
            places = self._white_squares(parity)[numbers]
            _, error = _homography(places, outlines)
            if error < LARGEST_LAYOUT_ERROR * _spacing(outlines):
                return places
        return None

    def _find_chessboard(self, grey: Frame) -> BoardSighting | None:
        corners = _chessboard_corners(grey, (self.columns - 1, self.rows - 1))
        if corners is None:
            return None
        unordered = np.reshape(corners, (self.rows - 1, self.columns - 1, 2)).astype(float)
        grid = self._in_printed_order(unordered, grey)
        square_sides = [np.gradient(grid, axis=axis) for axis in (0, 1)]
        patches = CHESSBOARD_PATCH * np.stack(square_sides, axis=-1)
        ids = np.arange(len(self.points))
        return self._sighting(grey, ids, grid.reshape(-1, 2), patches.reshape(-1, 2, 2))

    def _in_printed_order(self, grid: Array, grey: Frame) -> Array:
        """Return a grid of pixels (rows, columns, 2) flipped to start at the board's top left."""
        across_u, across_v = grid[0, -1] - grid[0, 0]
        down_u, down_v = grid[-1, 0] - grid[0, 0]
        is_mirrored = across_u * down_v < across_v * down_u
        if is_mirrored:
            grid = grid[::-1]
        if self.is_symmetric:
            is_upside_down = across_u < 0.0
        else:
            centres = np.rint((grid[:-1, :-1] + grid[1:, 1:]) / 2).astype(int)
            levels = grey[centres[..., 1], centres[..., 0]]
            should_be_black = np.indices(levels.shape).sum(axis=0) % 2 == 0
            is_upside_down = levels[should_be_black].mean() > levels[~should_be_black].mean()
        return grid[::-1, ::-1] if is_upside_down else grid

    def _sighting(
        self, grey: Frame, ids: Indices, guesses: Array, patches: Array
    ) -> BoardSighting | None:
        """Refine the corners, and return the sound ones if they are enough and not in a line."""
        pixels, sound = refine_corners(grey, guesses, patches)
        ids = ids[sound]
        if len(ids) < FEWEST_CORNERS:
            return None
        breadth = np.linalg.eigvalsh(np.cov(self._corners[ids].T)).min()
        return BoardSighting(ids, pixels[sound]) if breadth > _LEAST_BREADTH else None


def _chessboard_corners(grey: Frame, inner_corners: tuple[int, int]) -> Array | None:
    """Return rough pixels. The quick search misses dim, small and strongly distorted boards."""
    found, corners = cv2.findChessboardCorners(grey, inner_corners, None, _QUICK_SEARCH)
    if found:
        return corners
    scale = min(1.0, _LARGEST_FULL_SEARCH_PX / max(grey.shape))
    small = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    found, corners = cv2.findChessboardCorners(small, inner_corners, None, _FULL_SEARCH)
    return (corners + 0.5) / scale - 0.5 if found else None


def _homography(places: Array, outlines: Array) -> tuple[Array, float]:
    """Return the map from squares to pixels that fits these markers, and its median error."""
    outline = 0.5 + 0.5 * MARKER_SHARE * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    on_board = (places[:, None] + outline).reshape(-1, 1, 2)
    pixels = outlines.reshape(-1, 1, 2)
    matrix, _ = cv2.findHomography(on_board, pixels)
    if matrix is None:
        return np.eye(3), np.inf
    errors = np.linalg.norm(cv2.perspectiveTransform(on_board, matrix) - pixels, axis=2)
    return np.asarray(matrix), float(np.median(errors))


def _spacing(outlines: Array) -> float:
    """Return the side of a square in pixels, where it is shortest."""
    sides = np.linalg.norm(outlines - np.roll(outlines, 1, axis=1), axis=2)
    return float(np.median(sides.min(axis=1))) / MARKER_SHARE
