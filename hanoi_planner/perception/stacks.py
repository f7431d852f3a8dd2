"""Which disk is where, from the colours at the places where disks can be.

A disk at one level shows its colour on the rim that faces the camera, and not just below that
rim. The second half matters: seen from above, a disk's top face covers the next level's rim.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array, Frame, Indices
from eyehand_core.camera import CameraModel
from eyehand_core.hanoi.markers import CELLS
from eyehand_core.hanoi.toy import ABSENT, PEGS, Toy
from eyehand_core.registration import transform_points
from hanoi_planner.outcome import Reason, TaskError

# A disk is seen for sure if this share of its rim's samples have its colour,
SURE_SHARE = 0.55
# and may be there if this share do.
DOUBTFUL_SHARE = 0.3
# A sample has a disk's colour if it lies within this angle of it, as a direction in RGB,
WIDEST_COLOUR_ANGLE_RAD = math.radians(15.0)
# and has at least this share of its stated brightness.
DARKEST_SHARE = 0.25
# Where a rim is sampled: at these angles from the direction of the camera,
RIM_ANGLES_RAD = np.radians(np.linspace(-50.0, 50.0, 15))
# and these shares of a disk's thickness above its underside, and as far below it.
RIM_HEIGHTS = np.array([0.25, 0.4, 0.55])
# White is this percentile of the paper around the markers, some of which is shaded or hidden.
WHITE_PERCENTILE = 70
NO_DISK = -1


@dataclass(frozen=True)
class _View:
    frame: Frame
    camera: CameraModel
    board_to_camera: Array

    def colours(self, points_in_board: Array) -> Array:
        """Return red, green and blue at points (..., 3); black outside the frame."""
        pixels = self.camera.project(transform_points(self.board_to_camera, points_in_board))
        inside = pixels.clip(0, (self.camera.width - 1, self.camera.height - 1))
        columns, rows = np.moveaxis(np.rint(inside).astype(int), -1, 0)
        visible = (inside == pixels).all(axis=-1, keepdims=True)
        return np.where(visible, self.frame[rows, columns, ::-1], 0.0)


def read_stacks(
    toy: Toy, frame: Frame, camera: CameraModel, board_to_camera: Array
) -> tuple[str, float]:
    """Return the arrangement (see `puzzle`), and the least share of any disk's rim that was seen.

    Raises:
        TaskError: `UNSURE`, or `ILLEGAL_STACK`.
    """
    if frame.ndim != 3:
        raise TaskError(Reason.UNSURE, "the image is grey, and disks are told apart by colour")
    scores = _score_places(toy, _View(frame, camera, board_to_camera))
    pegs = [ABSENT] * len(toy.disks)
    levels = {}
    for disk, by_place in enumerate(scores):
        if by_place.max() > DOUBTFUL_SHARE:
            peg_index, level = np.unravel_index(by_place.argmax(), by_place.shape)
            pegs[disk] = PEGS[peg_index]
            levels[disk] = int(level)
    arrangement = "".join(pegs)
    for peg in PEGS:
        stack = sorted((level, disk) for disk, level in levels.items() if pegs[disk] == peg)
        _check_stack(peg, stack, arrangement)
    for disk in levels:
        if scores[disk].max() < SURE_SHARE:
            raise TaskError(Reason.UNSURE, f"disk {disk + 1} on {pegs[disk]} is partly hidden")
        if np.count_nonzero(scores[disk].max(axis=1) > DOUBTFUL_SHARE) > 1:
            raise TaskError(Reason.UNSURE, f"the colour of disk {disk + 1} is on two pegs")
    return arrangement, min((float(scores[disk].max()) for disk in levels), default=1.0)


def _check_stack(peg: str, stack: list[tuple[int, int]], arrangement: str) -> None:
    """Check the (level, disk) pairs of one peg, from the bottom up."""
    for (_, lower), (_, upper) in itertools.pairwise(stack):
        if upper > lower:
            raise TaskError(
                Reason.ILLEGAL_STACK,
                f"disk {upper + 1} lies on the smaller disk {lower + 1} on {peg}",
            )
    for beneath, (level, disk) in enumerate(stack):
        if level > beneath and ABSENT in arrangement[:disk]:
            raise TaskError(
                Reason.ILLEGAL_STACK,
                f"disk {disk + 1} on {peg} seems to lie on a smaller disk, which it hides",
            )
        if level != beneath:
            raise TaskError(
                Reason.UNSURE,
                f"disk {disk + 1} is at level {level + 1} on {peg}, with {beneath} seen beneath it",
            )


def _score_places(toy: Toy, view: _View) -> Array:
    """Return, as (disk, peg, level), the share of a rim in the disk's colour less that below."""
    eye = np.linalg.inv(view.board_to_camera)[:2, 3].astype(float)
    count = len(toy.disks)
    rims = np.array([[_rim(toy, disk, peg, eye) for peg in PEGS] for disk in range(count)])
    undersides = np.array([toy.underside(level) for level in range(count)])
    heights = undersides[:, None, None] + toy.disk_thickness * np.outer([1, -1], RIM_HEIGHTS)
    # The axes are disk, peg, level, on or below the rim, height, and angle.
    points = np.empty((count, len(PEGS), *heights.shape, len(RIM_ANGLES_RAD), 3))
    points[..., :2] = rims[:, :, None, None, None]
    points[..., 2] = heights[..., None]
    labels = _classify(toy, view.colours(points) / _white(toy, view))
    own_label = np.arange(count).reshape(-1, 1, 1, 1, 1, 1)
    shares = (labels == own_label).mean(axis=(-2, -1))
    on_rim, below_rim = np.moveaxis(shares, -1, 0)
    return np.asarray(on_rim - below_rim)


def _rim(toy: Toy, disk: int, peg: str, eye: Array) -> Array:
    """Return points (angle, 2) on the side of a disk or box that faces the camera."""
    toward = eye - toy.places[peg]
    angles = math.atan2(toward[1], toward[0]) + RIM_ANGLES_RAD
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    if toy.kind == "pads":
        directions /= np.abs(directions).max(axis=1, keepdims=True)
    return np.asarray(toy.places[peg] + toy.disks[disk].width / 2 * directions)


def _white(toy: Toy, view: _View) -> Array:
    """Return the light's colour, from the paper around the markers."""
    centres = np.array([[*centre, 0.0] for centre in toy.markers.values()])
    sides = np.array([[1.0, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])
    half_a_cell_outside = 0.5 + 0.5 / CELLS
    paper = view.colours(centres[:, None] + sides * toy.marker_size * half_a_cell_outside)
    return np.asarray(np.maximum(np.percentile(paper, WHITE_PERCENTILE, axis=(0, 1)), 1.0) / 255)


def _classify(toy: Toy, colours: Array) -> Indices:
    """Return the disk whose colour each sample has, in any shade, or `NO_DISK`."""
    stated = np.array([disk.colour for disk in toy.disks], dtype=float)
    lengths = np.linalg.norm(stated, axis=1)
    brightness = np.linalg.norm(colours, axis=-1)
    along_disks = colours @ (stated / lengths[:, None]).T
    nearest = along_disks.argmax(axis=-1)
    # Grey competes too, so that a pale disk does not claim the board.
    along_grey = colours @ np.full(3, 1 / math.sqrt(3))
    least = np.maximum(along_grey, math.cos(WIDEST_COLOUR_ANGLE_RAD) * brightness)
    alike = along_disks.max(axis=-1) > least
    return np.where(alike & (brightness > DARKEST_SHARE * lengths[nearest]), nearest, NO_DISK)
