"""The zero-moment point, measured and modelled, on a floor at z = 0."""

import numpy as np
from scipy.spatial import ConvexHull

from balance_control.axes import XY, X, Y
from eyehand_core.arrays import Array, Mask
from eyehand_core.humanoid import FORCE_Z, GRAVITY, TORQUE_X, TORQUE_Y


def tipping(moment: Array) -> Array:
    """Turn a moment about x and y into the directions (forward, left) in which it tips a body."""
    return np.array([moment[Y], -moment[X]])


def measured_zmp(ground: Array) -> Array:
    """Return the ZMP (x, y) from the floor's force and its torque about the origin."""
    return np.array([-ground[TORQUE_Y], ground[TORQUE_X]]) / float(ground[FORCE_Z])


def model_zmp(mass: float, centre_of_mass: Array, momentum_rate: Array, outside: Array) -> Array:
    """Return the ZMP (x, y) that a motion needs under an outside force and its moment.

    `momentum_rate` is the derivative of the linear and the angular momentum. Moments are about the
    origin. Summed over links, this is Hwang et al.'s equation 1, for a level push F at height L:

        x = (sum m (z'' + g) x - sum m x'' z - sum I w'_y + F L) / sum m (z'' + g)
    """
    x, y, _ = centre_of_mass
    gravity = mass * GRAVITY * np.array([0.0, 0.0, -1.0, -y, x, 0.0])
    return measured_zmp(momentum_rate - gravity - outside)


def support_polygon(corners: Array, loaded: Mask) -> Array:
    """Return the hull (x, y), anticlockwise, of the loaded soles' corners (sole, corner, xyz)."""
    points = corners[loaded, :, XY].reshape(-1, 2)
    return points[ConvexHull(points).vertices] if len(points) else points
