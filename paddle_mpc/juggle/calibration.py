"""Finding the motion-capture frame from a ball that rides on the paddle to several places."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import yaml

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write
from eyehand_core.geometry import WORLD, xyzw_of
from eyehand_core.guard.effort import MARGIN, Workspace
from eyehand_core.registration import register
from eyehand_core.settings import parse, read_yaml, within

FEWEST_PLACES = 4
MOST_PLACES = 50
# The least root-mean-square distance of the places from their best plane.
LEAST_THICKNESS_M = 0.005
# Markers this close are sightings of one thing.
SAME_MARKER_M = 0.01
# The default places lie at this share of the workspace's radius and height.
DEFAULT_REACH = 0.6
# How far a stored quaternion's length may be from 1.
UNIT_TOLERANCE = 1e-3

_Coordinate = Annotated[float, within(-1000.0, 1000.0, "m")]


@dataclass(frozen=True)
class Calibration:
    """The motion-capture frame's pose in `world`, as it is stored."""

    frame: str
    """The name of the markers' frame."""
    translation: tuple[_Coordinate, _Coordinate, _Coordinate]
    """Where its origin is."""
    xyzw: tuple[float, float, float, float]
    """Its orientation, as a unit quaternion."""
    residual: Annotated[float, within(0.0, 1.0, "m")]
    """The fit's root mean square over the places."""
    format: Literal[1] = 1
    """The version of this file's format."""

    def __post_init__(self) -> None:
        if self.frame.strip("/") in ("", WORLD):
            raise InputError(f"the markers' frame is {self.frame!r}; name it with marker_frame")
        if abs(np.linalg.norm(self.xyzw) - 1.0) > UNIT_TOLERANCE:
            raise InputError(f"xyzw is {list(self.xyzw)}, not a unit quaternion")

    def save(self, path: Path) -> None:
        """Replace the file, or leave it as it was."""
        with suppress(OSError):  # Writing then says what is wrong.
            path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as draft:
            draft.write_text(yaml.safe_dump(asdict(self), default_flow_style=None))

    @classmethod
    def load(cls, path: Path) -> "Calibration":
        return parse(cls, read_yaml(path), path)


def default_places(workspace: Workspace) -> Array:
    """Return six places around the centre, high and low by turns."""
    angles = np.arange(6) * np.pi / 3.0
    heights = 0.5 * workspace.height * np.array([1.0, -1.0] * 3)
    around = workspace.radius * np.column_stack([np.cos(angles), np.sin(angles)])
    return DEFAULT_REACH * np.column_stack([around, heights])


def check_places(places: Array, workspace: Workspace) -> None:
    """Refuse places that are too few, too many, out of reach or in one plane."""
    if not FEWEST_PLACES <= len(places) <= MOST_PLACES:
        raise InputError(f"{len(places)} places given; use {FEWEST_PLACES} to {MOST_PLACES}")
    for place in places:
        if not workspace.contains(place, 2.0 * MARGIN):
            raise InputError(
                f"the place {place.tolist()} is not {2e3 * MARGIN:g} mm inside the workspace"
            )
    spreads = np.linalg.svd(places - places.mean(axis=0), compute_uv=False)
    thickness = spreads[-1] / np.sqrt(len(places))
    if thickness < LEAST_THICKNESS_M:
        raise InputError(
            f"the places are {1e3 * thickness:.1f} mm from one plane; "
            f"spread them by {1e3 * LEAST_THICKNESS_M:g} mm or more"
        )


def steady_markers(frames: list[Array]) -> Array:
    """Return the mean position (n, 3) of each marker that most of the frames show in one place."""
    markers = np.vstack([np.empty((0, 3)), *frames])
    markers = markers[np.isfinite(markers).all(axis=1) & markers.any(axis=1)]
    steady = []
    while 2 * len(markers) > len(frames):
        same = np.linalg.norm(markers - markers[0], axis=1) < SAME_MARKER_M
        if 2 * same.sum() > len(frames):
            steady.append(markers[same].mean(axis=0))
        markers = markers[~same]
    return np.array(steady).reshape(-1, 3)


def riding_markers(steady: list[Array]) -> Array:
    """Pick the ball from each place's steady markers: the one that is not seen at most others.

    Raises:
        InputError: At some place there is no such marker, or more than one.
    """
    everything = np.vstack(steady)
    ridden = []
    for number, markers in enumerate(steady, start=1):
        distances = np.linalg.norm(markers[:, None] - everything, axis=2)
        places_seen_at = (distances < SAME_MARKER_M).sum(axis=1)
        moved = markers[places_seen_at <= len(steady) / 2]
        if len(moved) != 1:
            raise InputError(
                f"{len(moved)} markers moved with the paddle to place {number}; "
                "put one ball on its centre, and keep other markers still"
            )
        ridden.append(moved[0])
    return np.array(ridden)


def fit(markers: Array, balls_in_world: Array, frame: str, tolerance: float) -> Calibration:
    """Return the rigid motion between the two.

    Raises:
        InputError: It leaves some place more than `tolerance` metres off.
    """
    registration = register(markers, balls_in_world)
    worst = int(np.argmax(registration.residuals))
    residual = registration.residuals[worst]
    if residual > tolerance:
        raise InputError(
            f"place {worst + 1} is {1e3 * residual:.1f} mm off, and {1e3 * tolerance:g} mm is "
            "allowed: the ball moved on the paddle, or the markers' frame is mirrored or scaled"
        )
    frame_to_world = registration.source_to_target
    return Calibration(
        frame=frame,
        translation=tuple(frame_to_world[:3, 3].tolist()),
        xyzw=tuple(xyzw_of(frame_to_world).tolist()),
        residual=registration.rms,
    )
