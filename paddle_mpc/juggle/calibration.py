"""Finding the motion-capture frame from a ball that rides on the paddle to several places."""

from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import yaml
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write
from eyehand_core.guard.effort import MARGIN, Workspace
from eyehand_core.registration import register
from eyehand_core.settings import NonNegative, Vector3, parse, read_yaml

FEWEST_PLACES, MOST_PLACES = 4, 50
LEAST_THICKNESS = 0.005
"""Root-mean-square distance of the places from their best plane, in metres."""
SAME_MARKER = 0.01
"""Markers this close, in metres, are sightings of one thing."""
DEFAULT_REACH = 0.6


@dataclass(frozen=True)
class Calibration:
    """The motion-capture frame's pose in `world`, as it is stored."""

    frame: str
    translation: Vector3
    xyzw: tuple[float, float, float, float]
    residual: NonNegative
    """Root mean square over the places, in metres."""
    format: Literal[1] = 1

    def __post_init__(self) -> None:
        if self.frame.strip("/") in ("", "world"):
            raise InputError(f"the markers' frame is {self.frame!r}; name it with marker_frame")
        if abs(np.linalg.norm(self.xyzw) - 1.0) > 1e-3:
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
    if (thickness := spreads[-1] / np.sqrt(len(places))) < LEAST_THICKNESS:
        raise InputError(
            f"the places are {1e3 * thickness:.1f} mm from one plane; "
            f"spread them by {1e3 * LEAST_THICKNESS:g} mm or more"
        )


def steady_markers(frames: list[Array]) -> Array:
    """Return the mean position (n, 3) of each marker that most of the frames show in one place."""
    markers = np.vstack([np.empty((0, 3)), *frames])
    markers = markers[np.isfinite(markers).all(axis=1) & markers.any(axis=1)]
    steady = []
    while 2 * len(markers) > len(frames):
        same = np.linalg.norm(markers - markers[0], axis=1) < SAME_MARKER
        if 2 * same.sum() > len(frames):
            steady.append(markers[same].mean(axis=0))
        markers = markers[~same]
    return np.array(steady).reshape(-1, 3)


def riding_markers(steady: list[Array]) -> Array:
    """Pick the ball from each place's steady markers: the one that is not seen at most others.

    Raises:
        InputError: At some place there is no such marker, or more than one.
    """
    everything, ridden = np.vstack(steady), []
    for number, markers in enumerate(steady, start=1):
        distances = np.linalg.norm(markers[:, None] - everything, axis=2)
        moved = markers[2 * (distances < SAME_MARKER).sum(axis=1) <= len(steady)]
        if len(moved) != 1:
            raise InputError(
                f"{len(moved)} markers came with the paddle to place {number}; "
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
    if (residual := registration.residuals[worst]) > tolerance:
        raise InputError(
            f"place {worst + 1} is {1e3 * residual:.1f} mm off, and {1e3 * tolerance:g} mm is "
            "allowed: the ball moved on the paddle, or the markers' frame is mirrored or scaled"
        )
    frame_to_world = registration.source_to_target
    return Calibration(
        frame=frame,
        translation=tuple(frame_to_world[:3, 3].tolist()),
        xyzw=tuple(Rotation.from_matrix(frame_to_world[:3, :3]).as_quat().tolist()),
        residual=registration.rms,
    )
