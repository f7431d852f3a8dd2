"""A Tower of Hanoi toy, as a lab describes it in YAML. Lengths are in metres.

The board's frame lies at the centre of its top face, with z up and x toward the camera.
"""

import itertools
import math
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.hanoi.markers import MarkerId, marker_corners
from eyehand_core.paths import find_config
from eyehand_core.settings import parse, read_yaml, within

PEGS = ("A", "B", "C")
# In an arrangement, the peg of a disk that is not on the board.
ABSENT = "-"
MOST_DISKS = 12
FEWEST_MARKERS = 3
# Two colours closer than this, as directions in RGB, cannot be told apart in every light.
LEAST_COLOUR_ANGLE_RAD = math.radians(12.0)
GREY = (1, 1, 1)
# How far a box may lie off the centre of its pad.
PAD_PLAY_M = 0.003

Length = Annotated[float, within(1e-5, 2.0, "m")]
Channel = Annotated[int, within(0, 255)]
Colour = tuple[Channel, Channel, Channel]
_Coordinate = Annotated[float, within(-2.0, 2.0, "m")]


@dataclass(frozen=True)
class Disk:
    """A round disk, or a square box."""

    width: Length
    """The diameter of a disk, or the side of a box."""
    colour: Colour
    """Red, green and blue, as the camera sees them where white is 255."""


@dataclass(frozen=True)
class Toy:
    """Round disks on pegs, or square boxes on flat pads."""

    kind: Literal["pegs", "pads"]
    """What the disks are put on."""
    board_size: tuple[Length, Length, Length]
    """The board's sides along x and y, and its thickness."""
    places: dict[str, tuple[_Coordinate, _Coordinate]]
    """The centre of each peg or pad on the board."""
    place_width: Length
    """A peg's diameter or a pad's."""
    place_height: Length
    """A peg's height or a pad's, above the board."""
    disks: tuple[Disk, ...]
    """Smallest first."""
    disk_thickness: Length
    """Of every disk."""
    markers: dict[MarkerId, tuple[_Coordinate, _Coordinate]]
    """The centre of each marker on the board."""
    marker_size: Length
    """The side of a marker's black square."""
    hole_width: Length | None = None
    """The diameter of a disk's hole. Boxes have none."""
    format: Literal[1] = 1
    """The version of this file's format."""

    def __post_init__(self) -> None:
        if sorted(self.places) != list(PEGS):
            raise ValueError(f"places: expected A, B and C, not {', '.join(self.places)}")
        if len(self.markers) < FEWEST_MARKERS:
            raise ValueError(f"markers: at least {FEWEST_MARKERS} are needed")
        self._check_disks()
        if self.kind == "pegs":
            self._check_pegs()

    def _check_disks(self) -> None:
        widths = [disk.width for disk in self.disks]
        if not 0 < len(widths) <= MOST_DISKS or sorted(set(widths)) != widths:
            raise ValueError(f"disks: list 1 to {MOST_DISKS}, each wider than the one before")
        for number, disk in enumerate(self.disks, 1):
            if _alike(disk.colour, GREY):
                raise ValueError(f"disk {number} is too near grey; put coloured tape on its rim")
        for (first, one), (second, other) in itertools.combinations(enumerate(self.disks, 1), 2):
            if _alike(one.colour, other.colour):
                raise ValueError(f"disks {first} and {second} are too alike in hue to tell apart")
        for peg, neighbour in itertools.combinations(PEGS, 2):
            if math.dist(self.places[peg], self.places[neighbour]) < widths[-1]:
                raise ValueError(f"places {peg} and {neighbour} are closer than a disk is wide")

    def _check_pegs(self) -> None:
        if not self.place_width < (self.hole_width or 0.0) < self.disks[0].width:
            raise ValueError("hole_width must be between a peg's width and the smallest disk's")
        if self.place_height < len(self.disks) * self.disk_thickness:
            raise ValueError(f"pegs of {self.place_height} m do not hold {len(self.disks)} disks")

    @property
    def play(self) -> float:
        """How far a disk may lie off the centre of its place."""
        return (self.hole_width - self.place_width) / 2 if self.hole_width else PAD_PLAY_M

    @property
    def top(self) -> float:
        """The height above the board that a carried disk must clear."""
        return max(self.place_height, self.underside(len(self.disks)))

    def underside(self, level: int) -> float:
        """Return the height of a disk's underside when `level` disks lie beneath it."""
        return (self.place_height if self.kind == "pads" else 0.0) + level * self.disk_thickness

    def seat(self, peg: str, level: int) -> Array:
        """Return the centre of that underside on a peg, in the board's frame."""
        return np.array([*self.places[peg], self.underside(level)])

    def marker_corners(self, marker: int) -> Array:
        """Return a marker's corners (4, 3) in the board's frame, whose axes it shares."""
        return marker_corners(self.marker_size) + np.array([*self.markers[marker], 0.0])

    def peg(self, name: str) -> str:
        """Return a peg's name as it is written here, whatever its letter case."""
        if name.strip().upper() not in PEGS:
            raise InputError(f"unknown peg {name[:20]!r}; the pegs are A, B and C")
        return name.strip().upper()

    def check_count(self, disks: int) -> None:
        """Refuse a number of disks that this toy does not have."""
        if not 1 <= disks <= len(self.disks):
            raise InputError(f"the board holds 1 to {len(self.disks)} disks, not {disks}")


def _alike(one: Colour, other: Colour) -> bool:
    lengths = math.hypot(*one) * math.hypot(*other)
    return bool(np.dot(one, other) >= math.cos(LEAST_COLOUR_ANGLE_RAD) * lengths)


def load_toy(name_or_path: str) -> Toy:
    """Load `pegs` or `pads`, or a lab's own file."""
    path = find_config("toy", name_or_path)
    return parse(Toy, read_yaml(path), path)
