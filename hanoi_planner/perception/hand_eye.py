"""A fixed camera's pose, from views of a marker that the arm carries."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array
from eyehand_core.camera import CameraModel, optical_frame
from eyehand_core.errors import InputError
from eyehand_core.files import atomic_write
from eyehand_core.geometry import WORLD
from eyehand_core.hanoi.markers import marker_corners
from eyehand_core.hanoi.toy import Toy
from eyehand_core.poses import SavedPose
from eyehand_core.registration import register, transform_points
from eyehand_core.settings import Vector3, parse, read_yaml
from hanoi_planner.outcome import Reason, TaskError
from hanoi_planner.perception.board_pose import pose_from_pixels, pose_from_vector

FEWEST_VIEWS = 7
# Between the tool and the top of the pegs during a tour.
TOUR_CLEARANCE_M = 0.04
# The root mean square, over the marker's corners, beyond which a fit is refused.
LARGEST_RESIDUAL_PX = 1.0
# The unknowns of the fit. Each pose is a position and a rotation vector.
_CAMERA_CORRECTION = slice(0, 6)
_MARKER_TO_TOOL = slice(6, 12)
_MARKER_SCALE = 12
# From the home pose: x and y in m, z in m above the lowest view, then a rotation vector in rad.
TOUR = np.array(
    [
        [0.08, 0.00, 0.00, 0.0, -0.4, 0.0],
        [0.07, 0.12, 0.04, 0.3, -0.2, -0.4],
        [0.03, 0.20, 0.00, -0.3, -0.3, 0.1],
        [-0.07, 0.17, 0.03, 0.4, 0.0, -0.5],
        [-0.08, 0.06, 0.00, 0.0, 0.2, 0.3],
        [-0.08, -0.06, 0.00, 0.0, 0.0, -0.3],
        [-0.07, -0.17, 0.03, -0.4, 0.0, 0.5],
        [0.03, -0.20, 0.00, 0.3, -0.3, -0.1],
        [0.07, -0.12, 0.04, -0.3, -0.2, 0.4],
        [0.00, 0.00, 0.06, 0.0, 0.2, 0.0],
    ]
)


@dataclass(frozen=True)
class MarkerView:
    """The measured pose of the tool, and the marker's corner pixels (4, 2) at that pose."""

    tool_to_world: Array
    pixels: Array


@dataclass(frozen=True)
class _CalibrationFile:
    """The camera's pose in the world, in the shorter of the two forms that are read."""

    format: Literal[1]
    position: Vector3
    rotation_vector: Vector3


def lowest_view(toy: Toy, table_height: float) -> float:
    """Return the height that the tool keeps above in a tour, wherever the board may be."""
    _, _, board_thickness = toy.board_size
    return table_height + board_thickness + toy.top + TOUR_CLEARANCE_M


def tour(home: Array, lowest: float) -> list[Array]:
    """Return tool poses around the 4 x 4 home pose, none under the height `lowest`."""
    poses = [pose_from_vector(stop) for stop in TOUR]
    for pose in poses:
        pose[:3, :3] = pose[:3, :3] @ home[:3, :3]
        pose[:3, 3] += (*home[:2, 3], lowest)
    return poses


def calibrate(
    views: Sequence[MarkerView], camera: CameraModel, marker_size: float, marker_in_tool: Array
) -> tuple[Array, float]:
    """Return the 4 x 4 pose of the camera in the world, and the residual in pixels.

    The marker's size and its place on the tool need only be rough. They are fitted together with
    the camera's pose, by the distance between the corners seen and the corners predicted.
    """
    if len(views) < FEWEST_VIEWS:
        raise TaskError(
            Reason.CALIBRATION_FAILED,
            f"the gripper's marker was seen from {len(views)} poses, and {FEWEST_VIEWS} are "
            "needed: at the home posture it must face the camera",
        )
    corners = marker_corners(marker_size)
    tools = np.array([view.tool_to_world for view in views])
    pixels = np.array([view.pixels for view in views])
    markers = np.array([pose_from_pixels(camera, corners, seen) for seen in pixels])
    centres = tools[:, :3, :3] @ marker_in_tool + tools[:, :3, 3]
    try:
        rough = register(centres, markers[:, :3, 3]).source_to_target
    except InputError as error:
        raise TaskError(Reason.CALIBRATION_FAILED, f"is marker_size right? {error}") from None
    mounting = Rotation.from_matrix((np.linalg.inv(rough @ tools) @ markers)[:, :3, :3]).mean()

    def residuals(unknowns: Array) -> Array:
        marker_to_tool = pose_from_vector(unknowns[_MARKER_TO_TOOL])
        on_tool = transform_points(marker_to_tool, corners * unknowns[_MARKER_SCALE])
        tool_to_camera = pose_from_vector(unknowns[_CAMERA_CORRECTION]) @ rough @ tools
        in_camera = on_tool @ tool_to_camera[:, :3, :3].swapaxes(1, 2)
        return np.ravel(camera.project(in_camera + tool_to_camera[:, None, :3, 3]) - pixels)

    start = np.concatenate([np.zeros(6), marker_in_tool, mounting.as_rotvec(), [1.0]])
    fit = least_squares(residuals, start, method="lm")
    residual = math.sqrt(np.mean(fit.fun**2))
    if residual > LARGEST_RESIDUAL_PX:
        raise TaskError(
            Reason.CALIBRATION_FAILED,
            f"no camera pose fits the views better than {residual:.1f} px: the marker or the "
            "camera is loose, or the lens calibration or the URDF is wrong",
        )
    world_to_camera = pose_from_vector(fit.x[_CAMERA_CORRECTION]) @ rough
    return np.linalg.inv(world_to_camera).astype(float), residual


def save_camera_pose(path: Path, camera_to_world: Array, residual_px: float = 0.0) -> None:
    """Write the pose of the camera's optical frame in the world."""
    saved = SavedPose.of(camera_to_world, WORLD, optical_frame("camera"), residual_px)
    with atomic_write(path) as draft:
        draft.write_text(saved.text())


def load_camera_pose(path: Path) -> Array:
    """Read a pose as `eyehand calibrate` writes one, or as a position and a rotation vector."""
    content = read_yaml(path)
    if "rotation_vector" in content:
        stored = parse(_CalibrationFile, content, path)
        return pose_from_vector(np.array([*stored.position, *stored.rotation_vector]))
    saved = parse(SavedPose, content, path)
    if saved.parent != WORLD:
        raise InputError(f"{path}: parent is {saved.parent!r}; the camera must be fixed in world")
    return saved.child_to_parent
