"""Chessboard corners to a small fraction of a pixel.

A corner is the point about which its surroundings are symmetric under a half turn. That stays
true under blur and tilt, and beside the markers of a ChArUco board, whose edges bias the usual
gradient method when squares are only 20 or 30 pixels wide.
"""

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from eyehand_core.arrays import Array, Frame, Mask

ITERATIONS = 8
SMOOTHING_PX = 0.7
LARGEST_ASYMMETRY = 0.5  # of the patch's contrast; more means that something covers the corner
# Points (2, n) over half of a square patch; the other half is their mirror image.
_HALF_PATCH = np.mgrid[-1:1:14j, 1 / 13 : 1 : 7j].reshape(2, -1)


def refine_corners(grey: Frame, guesses: Array, patches: Array) -> tuple[Array, Mask]:
    """Return the corners (n, 2) near the guesses, and which of them are sound.

    The columns of each of `patches` (n, 2, 2) are the half sides, in pixels, of the symmetric part.
    """
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), SMOOTHING_PX)
    slope_v, slope_u = np.gradient(smooth)
    layers = [smooth, slope_u, slope_v]
    offsets = patches @ _HALF_PATCH
    corners = guesses.copy()

    def sample(places: Array) -> Array:
        rows_columns = [places[:, 1], places[:, 0]]
        return np.stack([map_coordinates(layer, rows_columns, order=1) for layer in layers], 1)

    for _ in range(ITERATIONS):  # Gauss-Newton on the difference between the halves.
        one_half = sample(corners[..., None] + offsets)
        other_half = sample(corners[..., None] - offsets)
        asymmetry, slopes = np.split(one_half - other_half, [1], axis=1)
        normal = slopes @ slopes.swapaxes(1, 2) + 1e-3 * np.eye(2)
        corners -= np.linalg.solve(normal, slopes @ asymmetry.swapaxes(1, 2))[..., 0]

    reach = np.abs(offsets).max(axis=2)
    inside = ((corners >= reach) & (corners + reach + 1 <= grey.shape[::-1])).all(axis=1)
    near = (np.abs(corners - guesses) < reach).all(axis=1)
    mismatch = np.sqrt(np.mean(asymmetry[:, 0] ** 2, axis=1))
    contrast = one_half[:, 0].std(axis=1)
    return corners, inside & near & (mismatch < LARGEST_ASYMMETRY * contrast)
