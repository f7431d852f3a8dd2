"""The board's pose, from the markers on it."""

import math

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array
from eyehand_core.camera import CameraModel
from eyehand_core.hanoi.toy import FEWEST_MARKERS, Toy
from eyehand_core.registration import transform_points
from hanoi_planner.outcome import Reason, TaskError

# The root mean square, over the markers' corners, beyond which a fit is refused.
LARGEST_RESIDUAL_PX = 1.5


def pose_from_pixels(camera: CameraModel, points: Array, pixels: Array) -> Array:
    """Return the 4 x 4 pose, in the camera, of a frame with known points (n, 3) in its xy plane."""
    rays = camera.undistort(pixels)
    _, turn, shift = cv2.solvePnP(points, rays, np.eye(3), np.zeros(4), flags=cv2.SOLVEPNP_SQPNP)
    return pose_from_vector(np.concatenate([shift.ravel(), turn.ravel()]))


def pose_from_vector(vector: Array) -> Array:
    """Return the 4 x 4 pose with a position and a rotation vector."""
    pose = np.eye(4)
    pose[:3, 3] = vector[:3]
    pose[:3, :3] = Rotation.from_rotvec(vector[3:]).as_matrix()
    return pose


def locate_board(
    toy: Toy, markers: dict[int, Array], camera: CameraModel, camera_to_world: Array
) -> Array:
    """Return the board's 4 x 4 pose in the world.

    The board is taken to lie level, which pins its tilt better than a row of markers can. If it
    does not, or if the camera has been knocked since its calibration, the markers will not fit.
    """
    seen = [marker for marker in toy.markers if marker in markers]
    if len(seen) < FEWEST_MARKERS:
        raise TaskError(
            Reason.BOARD_HIDDEN,
            f"the camera sees {len(seen)} of the board's {len(toy.markers)} markers, "
            f"and needs {FEWEST_MARKERS}",
        )
    corners = np.vstack([toy.marker_corners(marker) for marker in seen])
    pixels = np.vstack([markers[marker] for marker in seen])
    rough = camera_to_world @ pose_from_pixels(camera, corners, pixels)
    world_to_camera = np.linalg.inv(camera_to_world)

    def level_pose(place: Array) -> Array:
        x, y, z, yaw = place
        return pose_from_vector(np.array([x, y, z, 0.0, 0.0, yaw]))

    def residuals(place: Array) -> Array:
        in_camera = transform_points(world_to_camera @ level_pose(place), corners)
        return np.ravel(camera.project(in_camera) - pixels)

    start = np.append(rough[:3, 3], math.atan2(rough[1, 0], rough[0, 0]))
    fit = least_squares(residuals, start, method="lm")
    residual = math.sqrt(np.mean(fit.fun**2))
    if residual > LARGEST_RESIDUAL_PX:
        raise TaskError(
            Reason.UNSURE,
            f"the markers are {residual:.1f} px from where a level board has them: the board is "
            "tilted, its file is wrong, or the camera has moved since its calibration",
        )
    return level_pose(fit.x)
