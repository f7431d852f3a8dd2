"""Where a robot has walked to: the feet that bear its weight are taken not to move."""

import cmath

import numpy as np

from balance_control.estimator import Estimate
from balance_control.planar import wrap
from eyehand_core.arrays import Array


class LegOdometry:
    """Follows the stance frame. `place` is its x, y, z and yaw in the frame where it first lay."""

    def __init__(self) -> None:
        self.place = np.zeros(4)
        self._last: tuple[list[list[float]], float | None] | None = None

    def update(self, estimate: Estimate, shares: Array, *, by_imu: bool) -> None:
        """Take in a tick, trusting each foot by its share, and for turns the IMU if told."""
        soles, heading = estimate.stance.poses[:2].tolist(), estimate.imu_heading
        (before, headed), self._last = self._last or (soles, heading), (soles, heading)
        feet = list(zip(shares.tolist(), before, soles, strict=True))
        if by_imu and heading is not None and headed is not None:
            turn = wrap(heading - headed)
        else:
            turn = sum(share * (old[5] - new[5]) for share, old, new in feet)
        yaw = self.place.item(3)
        was, now = cmath.rect(1.0, yaw), cmath.rect(1.0, yaw + turn)
        for share, old, new in feet:
            moved = share * (was * complex(*old[:2]) - now * complex(*new[:2]))
            self.place[:3] += moved.real, moved.imag, share * (old[2] - new[2])
        self.place[3] += turn


def bearing_shares(estimate: Estimate, *, sound: bool) -> Array:
    """Return each foot's share of the load, or all for the lower if the sensors are not sound."""
    loads = estimate.stance.wrenches[:, 2] * estimate.loaded
    if sound and estimate.loaded.any():
        return loads / loads.sum()
    return np.eye(2)[np.argmin(estimate.stance.poses[:2, 2])]
