"""Leg odometry: the feet that bear the weight are taken not to move."""

import cmath

import numpy as np

from balance_control.axes import SOLES, XYZ, YAW, X, Y, Z
from balance_control.estimator import StanceEstimate
from balance_control.planar import wrap
from eyehand_core.arrays import Array
from eyehand_core.humanoid import FORCE_Z

_PLACE_YAW = 3


class LegOdometry:
    """Follows the stance frame. `place` is its x, y, z and yaw in the frame where it first lay."""

    def __init__(self) -> None:
        self.place = np.zeros(4)
        self._last_soles: list[list[float]] | None = None
        self._last_heading: float | None = None

    def update(self, estimate: StanceEstimate, shares: Array, *, by_imu: bool) -> None:
        """Take in a tick, weighting each foot by its share. With `by_imu`, the IMU gives turns."""
        soles = estimate.stance.poses[SOLES].tolist()
        heading = estimate.imu_heading
        feet = list(zip(shares.tolist(), self._last_soles or soles, soles, strict=True))
        if by_imu and heading is not None and self._last_heading is not None:
            turn = wrap(heading - self._last_heading)
        else:
            turn = sum(share * (old[YAW] - new[YAW]) for share, old, new in feet)
        self._last_soles = soles
        self._last_heading = heading

        yaw = self.place.item(_PLACE_YAW)
        old_forward = cmath.rect(1.0, yaw)
        new_forward = cmath.rect(1.0, yaw + turn)
        for share, old, new in feet:
            old_point = old_forward * complex(old[X], old[Y])
            new_point = new_forward * complex(new[X], new[Y])
            moved = share * (old_point - new_point)
            self.place[XYZ] += moved.real, moved.imag, share * (old[Z] - new[Z])
        self.place[_PLACE_YAW] += turn


def bearing_shares(estimate: StanceEstimate, *, sound: bool) -> Array:
    """Return each foot's share of the load, or all for the lower if the sensors are not sound."""
    loads = estimate.stance.wrenches[:, FORCE_Z] * estimate.loaded
    if sound and estimate.loaded.any():
        return loads / loads.sum()
    lower_foot = np.argmin(estimate.stance.poses[SOLES, Z])
    return np.eye(2)[lower_foot]
