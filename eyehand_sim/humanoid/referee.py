"""Judging a robot's balance from its true state."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull

from eyehand_core.arrays import Array
from eyehand_core.humanoid import Feet
from eyehand_sim.humanoid.truth import Truth

SETTLED_PITCH, SETTLED_CENTRE = math.radians(0.05), 0.001
FINAL_TIME = 1.0
# The support polygon is worked out anew once a sole's corner has moved this far, m.
MOVED = 2e-4


class BalanceReferee:
    """Sees a fall, and keeps the extremes since `start`, if that has been called."""

    def __init__(self, feet: Feet) -> None:
        self._corners = feet.corners
        self.falls = 0
        self._placed = np.full((8, 2), np.inf)
        self._edges = np.zeros((0, 3))
        self.start()
        self._started = False

    def start(self) -> None:
        """Take the next tick for the state of rest, and forget all but a fall."""
        self._started = True
        self._rest: Truth | None = None
        self._peaks = np.zeros(4)
        self._margin = math.inf

    def judge(self, truth: Truth, *, down: bool) -> None:
        """Take in one tick. Nothing counts after a fall."""
        self.falls |= down
        if self.falls or not self._started or math.isnan(truth.zmp[0]):
            return
        rest = self._rest = self._rest or truth
        turns = rest.sole_rotations[:, :, 1] * truth.sole_rotations[:, :, 0]
        changes = (
            abs(truth.pelvis_pitch - rest.pelvis_pitch),
            abs(foot_torque(truth) - foot_torque(rest)),
            math.dist(truth.zmp, rest.zmp),
            math.asin(min(max(abs(x + y) for x, y, _ in turns.tolist()), 1.0)),
        )
        self._peaks = np.maximum(self._peaks, changes)
        self._margin = min(self._margin, self.margin(truth))

    def corners(self, truth: Truth) -> Array:
        """Return both soles' corners (x, y)."""
        placed = self._corners @ truth.sole_rotations.transpose(0, 2, 1)
        return np.reshape((placed + truth.sole_positions[:, None])[:, :, :2], (8, 2))

    def margin(self, truth: Truth) -> float:
        """Return how far the ZMP lies inside both soles' convex hull."""
        placed = self.corners(truth)
        if np.abs(placed - self._placed).max() > MOVED:
            self._placed, self._edges = placed, ConvexHull(placed).equations
        return -float(np.max(self._edges[:, :2] @ truth.zmp + self._edges[:, 2]))

    def result(self) -> dict[str, float | None]:
        """Return the figures under their public names."""
        sway, torque, excursion, turn = self._peaks.tolist()
        return {
            "falls": int(self.falls),
            "sway_peak_deg": math.degrees(sway),
            "foot_torque_peak_nm": torque,
            "zmp_excursion_m": excursion,
            "zmp_margin_min_m": self._margin if self._rest else None,
            "yaw_drift_deg": math.degrees(turn),
        }


def foot_torque(truth: Truth) -> float:
    """Return the two feet's summed pitch torque."""
    return float(truth.wrenches[0, 4] + truth.wrenches[1, 4])


def settling_time(times: Array, trace: Sequence[Truth], since: float) -> float | None:
    """Return how long after `since` pitches and centre of mass stay near their final values.

    The final values are the last second's means. A body that strays even then has not settled.
    """
    values = np.array([[t.pelvis_pitch, t.chest_pitch, *t.centre_of_mass] for t in trace])
    final = times > times[-1] - FINAL_TIME
    errors = np.abs(values - values[final].mean(axis=0))
    astray = errors[:, :2].max(axis=1) > SETTLED_PITCH
    astray |= np.linalg.norm(errors[:, 2:], axis=1) > SETTLED_CENTRE
    if astray[final].any():
        return None
    settled = times[1:][astray[:-1]].max(initial=since)
    return round(float(settled - since), 6)


def zmp_error(truth: Truth) -> float:
    """Return the ZMP's distance from the soles' centre."""
    return math.dist(truth.zmp, truth.sole_positions[:, :2].mean(axis=0))
