"""The markers of the board and of the gripper, to print."""

import math

import numpy as np

from eyehand_core.hanoi.markers import CELLS, black_cells
from eyehand_core.hanoi.profile import ArmProfile
from eyehand_core.hanoi.toy import Toy
from eyehand_core.sheets import MARGIN, Sheet

COLUMNS = 4
# The room for the caption under each cut-out.
CAPTION_M = 0.010
# A cut-out's side over its marker's: it has a white cell all round.
WITH_MARGIN = (CELLS + 2) / CELLS
# Outlines of unit width, about the origin.
_SQUARE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
_ANGLES = np.linspace(0.0, math.tau, 48, endpoint=False)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) / 2


def marker_sheet(toy: Toy, arm: ArmProfile, paper: str) -> Sheet:
    """Return the markers to cut out one by one, each with its place on the board."""
    markers = [
        (marker, toy.marker_size, f"{marker}: centre at x = {1e3 * x:g}, y = {1e3 * y:g} mm")
        for marker, (x, y) in toy.markers.items()
    ]
    markers.append((arm.marker_id, arm.marker_size, f"{arm.marker_id}: on the gripper"))
    pitch = WITH_MARGIN * max(toy.marker_size, arm.marker_size)
    title = "Hanoi markers. Keep them turned as here: x (to the camera) right, y up."
    rows = math.ceil(len(markers) / COLUMNS)
    sheet = Sheet.fitting(title, COLUMNS * pitch, rows * (pitch + CAPTION_M), paper)
    for index, (marker, size, caption) in enumerate(markers):
        row, column = divmod(index, COLUMNS)
        x = MARGIN + (column + 0.5) * pitch
        y = MARGIN + pitch / 2 + row * (pitch + CAPTION_M)
        _draw_cut_out(sheet, marker, size, (x, y), caption)
    return sheet


def board_sheet(toy: Toy, arm: ArmProfile, paper: str) -> Sheet:
    """Return the whole top of the board, with its pegs and markers in place."""
    width, height, _ = toy.board_size
    beside = CAPTION_M + WITH_MARGIN * arm.marker_size
    title = "Hanoi board. The camera stands on the right."
    sheet = Sheet.fitting(title, width + beside, height, paper)
    centre = MARGIN + np.array([width, height]) / 2
    sheet.polygon(centre + _SQUARE * (width, height), fill=None)
    for peg, (x, y) in toy.places.items():
        across, down = centre + np.array([x, -y])  # The sheet's y points down.
        sheet.polygon((across, down) + _CIRCLE * toy.place_width, fill=None)
        sheet.label(across - toy.place_width / 2 - CAPTION_M, down, peg, points=14)
    for marker, (x, y) in toy.markers.items():
        _draw_marker(sheet, marker, toy.marker_size, (centre[0] + x, centre[1] - y))
    beside_board = (MARGIN + width + (beside + CAPTION_M) / 2, MARGIN + beside / 2)
    _draw_cut_out(sheet, arm.marker_id, arm.marker_size, beside_board, "on the gripper")
    return sheet


def _draw_marker(sheet: Sheet, marker: int, size: float, centre: tuple[float, float]) -> None:
    sheet.cells(centre[0] - size / 2, centre[1] - size / 2, size / CELLS, black_cells(marker))


def _draw_cut_out(
    sheet: Sheet, marker: int, size: float, centre: tuple[float, float], caption: str
) -> None:
    side = WITH_MARGIN * size
    _draw_marker(sheet, marker, size, centre)
    sheet.polygon(centre + _SQUARE * side, fill=None)
    sheet.label(centre[0] - side / 2, centre[1] + side / 2 + CAPTION_M / 2, caption)
