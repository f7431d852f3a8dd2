"""The estimator's signals on one time base, and the figures of balance that follow from them."""

import math
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.integrate import cumulative_trapezoid
from scipy.ndimage import uniform_filter1d

from eyehand_core.arrays import Array
from eyehand_core.robot.state import TICK

REST_S = 0.2
"""Changes count from the mean over this long before a disturbance."""
FINAL_S = 1.0
"""A final value is the mean over this long."""
SETTLED_PITCH_RAD = math.radians(0.05)
SETTLED_CENTRE_M = 0.001
SMOOTHED_TICKS = 15
"""The sensors' noise is as large as those two bands, so they apply to a mean over some ticks."""
GYRO_TRUSTED_FOR_S = 0.5
"""Pitch follows the gyro over shorter times, and the attitude over longer ones."""
PITCH_TORQUE = 4
"""Its index in a wrench."""


class Peaks(NamedTuple):
    """The largest changes from rest: of pitch, of the feet's summed pitch torque, of the ZMP."""

    sway_peak_deg: float
    foot_torque_peak_nm: float
    zmp_excursion_m: float


@dataclass(frozen=True)
class StanceSignals:
    """Each has a row for each time. Positions are x and y from the soles' centre, m."""

    times: Array
    """Seconds from the bag's start."""
    wrenches: Array
    """The floor's force (N) and torque (Nm) on the left and the right foot: 2 x 6."""
    pitch: Array
    """Of the pelvis, rad."""
    zmp: Array
    centre_of_mass: Array

    def between(self, start: float, end: float) -> Self:
        """Return the part from `start` up to `end`."""
        rows = slice(*np.searchsorted(self.times, [start, end]))
        return type(self)(*(getattr(self, signal.name)[rows] for signal in fields(self)))

    def peaks(self) -> Peaks:
        """Return the peaks of signals that start with `REST_S` of rest."""
        torque = self.wrenches[:, :, PITCH_TORQUE].sum(axis=1)
        return Peaks(
            sway_peak_deg=math.degrees(abs(from_rest(self.pitch)).max()),
            foot_torque_peak_nm=float(abs(from_rest(torque)).max()),
            zmp_excursion_m=float(np.linalg.norm(from_rest(self.zmp), axis=1).max()),
        )

    def least_zmp_margin(self, support: Array) -> float:
        """Return the ZMP's least distance inside a convex polygon around the origin, m."""
        edge_x, edge_y = (np.roll(support, -1, axis=0) - support).T
        normals = np.column_stack([edge_y, -edge_x]) / np.hypot(edge_x, edge_y)[:, None]
        edge_offsets = np.sum(normals * support, axis=1)
        outward = normals * np.sign(edge_offsets)[:, None]
        return float((abs(edge_offsets) - self.zmp @ outward.T).min())

    def settling_time(self, since: float) -> float | None:
        """Return how long after `since` pitch and centre of mass stay near their final values.

        A robot that strays from them even in the final second has not settled.
        """
        is_final = self._is_final()

        def error(signal: Array) -> Array:
            return uniform_filter1d(signal - signal[is_final].mean(axis=0), SMOOTHED_TICKS, axis=0)

        astray = abs(error(self.pitch)) > SETTLED_PITCH_RAD
        astray |= np.linalg.norm(error(self.centre_of_mass), axis=1) > SETTLED_CENTRE_M
        if astray[is_final].any():
            return None
        return round(float(self.times[astray].max(initial=since) - since), 2)

    def final_zmp_error(self) -> float:
        """Return the final ZMP's distance from the soles' centre, m."""
        return float(np.linalg.norm(self.zmp[self._is_final()].mean(axis=0)))

    def _is_final(self) -> NDArray[np.bool_]:
        return self.times > self.times[-1] - FINAL_S


def from_rest(signal: Array) -> Array:
    """Return a signal less its mean over its first `REST_S`."""
    return signal - signal[: round(REST_S / TICK)].mean(axis=0)


def fused_pitch(times: Array, pitch: Array, pitch_rate: Array) -> Array:
    """Return the pitch by a complementary filter with no lag.

    A well balanced robot sways about as much as an IMU's attitude jitters. A mean would flatten the
    sway with the jitter, so the gyro's integral gives the shape, and the attitude only its drift.
    """
    turned = cumulative_trapezoid(pitch_rate, times, initial=0.0)
    return turned + uniform_filter1d(pitch - turned, round(GYRO_TRUSTED_FOR_S / TICK))
