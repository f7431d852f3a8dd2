"""Which disk is where, from the colours at the places where disks can be.

A disk at one level shows its colour on the rim that faces the camera, and not just below that
rim. The second half matters: seen from above, a disk's top face covers the next level's rim.
"""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array, Indices
from eyehand_core.camera import CameraModel
from eyehand_core.hanoi.markers import CELLS
from eyehand_core.hanoi.toy import ABSENT, PEGS, Toy
from eyehand_core.images import Frame
from eyehand_core.registration import transform_points
from hanoi_planner.outcome import Reason, TaskError

SURE = 0.55  # of a rim's samples
DOUBTFUL = 0.3
WIDEST_COLOUR_ANGLE = math.radians(15.0)
DARKEST = 0.25  # of a colour's stated brightness
RIM_ANGLES = np.radians(np.linspace(-50.0, 50.0, 15))
RIM_HEIGHTS = np.array([0.25, 0.4, 0.55])  # of a disk's thickness; as far again below it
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
    places = {}
    for disk, by_place in enumerate(scores):
        if by_place.max() > DOUBTFUL:
            peg, level = np.unravel_index(by_place.argmax(), by_place.shape)
            places[disk] = PEGS[peg], int(level)
    arrangement = "".join(places.get(disk, ABSENT)[0] for disk in range(len(toy.disks)))
    for name in PEGS:
        stack = sorted((level, disk) for disk, (peg, level) in places.items() if peg == name)
        _check_stack(name, stack, arrangement)
    for disk, (name, _) in places.items():
        if scores[disk].max() < SURE:
            raise TaskError(Reason.UNSURE, f"disk {disk + 1} on {name} is partly hidden")
        if np.count_nonzero(scores[disk].max(axis=1) > DOUBTFUL) > 1:
            raise TaskError(Reason.UNSURE, f"the colour of disk {disk + 1} is on two pegs")
    return arrangement, min((float(scores[disk].max()) for disk in places), default=1.0)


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
    points = np.empty((count, len(PEGS), *heights.shape, len(RIM_ANGLES), 3))
    points[..., :2] = rims[:, :, None, None, None]
    points[..., 2] = heights[..., None]
    labels = _classify(toy, view.colours(points) / _white(toy, view))
    shares = (np.arange(count) == labels.T).T.mean(axis=(-2, -1))
    return np.asarray(shares[..., 0] - shares[..., 1])


def _rim(toy: Toy, disk: int, peg: str, eye: Array) -> Array:
    """Return points (angle, 2) on the side of a disk or box that faces the camera."""
    toward = eye - toy.places[peg]
    angles = math.atan2(toward[1], toward[0]) + RIM_ANGLES
    directions = np.column_stack([np.cos(angles), np.sin(angles)])
    if toy.kind == "pads":
        directions /= np.abs(directions).max(axis=1, keepdims=True)
    return np.asarray(toy.places[peg] + toy.disks[disk].width / 2 * directions)


def _white(toy: Toy, view: _View) -> Array:
    """Return the light's colour, from the paper around the markers."""
    centres = np.array([[*centre, 0.0] for centre in toy.markers.values()])
    sides = np.array([[1.0, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])
    paper = view.colours(centres[:, None] + sides * toy.marker_size * (0.5 + 0.5 / CELLS))
    return np.asarray(np.maximum(np.percentile(paper, 70, axis=(0, 1)), 1.0) / 255)


def _classify(toy: Toy, colours: Array) -> Indices:
    """Return the disk whose colour each sample has, in any shade, or `NO_DISK`."""
    stated = np.array([disk.colour for disk in toy.disks], dtype=float)
    lengths, brightness = np.linalg.norm(stated, axis=1), np.linalg.norm(colours, axis=-1)
    # Grey competes too, so that a pale disk does not claim the board.
    hues = np.vstack([stated / lengths[:, None], np.full(3, 1 / math.sqrt(3))])
    along = colours @ hues.T
    nearest = along[..., :-1].argmax(axis=-1)
    best = along[..., :-1].max(axis=-1)
    alike = best > np.maximum(along[..., -1], math.cos(WIDEST_COLOUR_ANGLE) * brightness)
    return np.where(alike & (brightness > DARKEST * lengths[nearest]), nearest, NO_DISK)
