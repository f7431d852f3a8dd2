"""Synthetic images of a printed calibration board through a known camera, to test calibration."""

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from eyehand_core.arrays import Array, Frame
from eyehand_core.camera import CameraModel
from eyehand_core.images import decode_image, to_grey
from eyehand_core.sheets import MARGIN, Sheet
from eyehand_sim.cameras.render import SensorNoise

INK_GREY = 30
PAPER_GREY = 220
BACKGROUND_GREY = 120
LENS_BLUR_PX = 0.6
_NOISE_GREY = 2.0
_SUPERSAMPLING = 2
_PRINT_WIDTH_PX = 1200
# A hand-held board is tilted by up to this much about each axis.
_MOST_TILT_RAD = 0.55
# Its centre visits a 3 x 3 grid, which starts at and spans these shares of the image.
_GRID_MARGIN = 0.22
_GRID_SPAN = 0.56


class SheetCamera:
    """Images a sheet, whose frame is at the centre of its printable area: x right, y up, z out."""

    def __init__(self, sheet: Sheet, camera: CameraModel, random: np.random.Generator) -> None:
        page = to_grey(decode_image(sheet.render("png", _PRINT_WIDTH_PX / sheet.width)))
        self._page = cv2.convertScaleAbs(page, alpha=(PAPER_GREY - INK_GREY) / 255, beta=INK_GREY)
        scale = _PRINT_WIDTH_PX / sheet.width
        across, down = MARGIN + np.array(sheet.room) / 2
        # The page's height was rounded down to whole pixels, and it is drawn from the bottom.
        centre_row = len(page) - scale * (sheet.height - down)
        self._sheet_to_page = np.array(
            [[scale, 0, scale * across - 0.5], [0, -scale, centre_row - 0.5], [0, 0, 1]]
        )
        self._size = (camera.width, camera.height)
        rays = camera.undistort(np.indices(self._size).T).reshape(camera.height, camera.width, 2)
        self._rays = cv2.resize(rays.astype(np.float32), None, fx=_SUPERSAMPLING, fy=_SUPERSAMPLING)
        self._noise = SensorNoise(camera.width * camera.height, _NOISE_GREY, random)

    def photograph(self, sheet_to_camera: Array) -> Frame:
        """Return the grey frame in which the sheet has this 4 x 4 pose."""
        ray_to_page = self._sheet_to_page @ np.linalg.inv(sheet_to_camera[:3, [0, 1, 3]])
        places = cv2.perspectiveTransform(self._rays, ray_to_page)
        fine = cv2.remap(self._page, places, None, cv2.INTER_LINEAR, borderValue=(BACKGROUND_GREY,))
        blurred = cv2.GaussianBlur(fine, (0, 0), LENS_BLUR_PX * _SUPERSAMPLING)
        frame = np.asarray(cv2.resize(blurred, self._size, interpolation=cv2.INTER_AREA))
        self._noise.add_to(frame)
        return frame


def waved_poses(
    camera: CameraModel, distances: tuple[float, float], count: int, random: np.random.Generator
) -> list[Array]:
    """Return poses in the optical frame of a sheet that is held, tilted, all over the image."""
    poses = []
    for index in range(count):
        row, column = divmod(index % 9, 3)
        in_grid = np.array([column, row]) / 2 + random.uniform(-0.05, 0.05, 2)
        pixel = (_GRID_MARGIN + _GRID_SPAN * in_grid) * (camera.width, camera.height)
        ray = camera.undistort(pixel)[0]
        tilt = Rotation.from_rotvec(random.uniform(-_MOST_TILT_RAD, _MOST_TILT_RAD, 3)).as_matrix()
        pose = np.eye(4)
        pose[:3, :3] = np.diag([1.0, -1.0, -1.0]) @ tilt
        pose[:3, 3] = random.uniform(*distances) * np.append(ray, 1.0)
        poses.append(pose)
    return poses
