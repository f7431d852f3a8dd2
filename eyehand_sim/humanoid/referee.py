"""Judging a robot's balance from its true state."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull

from eyehand_core.arrays import Array
from eyehand_core.humanoid import LEFT, RIGHT, TORQUE_Y, Feet
from eyehand_sim.humanoid.truth import Truth

# The body has settled once it stays this near to its final pitch and centre of mass.
SETTLED_PITCH_RAD = math.radians(0.05)
SETTLED_CENTRE_M = 0.001
# The final values are the means over this time.
FINAL_WINDOW_S = 1.0
# The support polygon is computed anew once a sole's corner has moved this far.
POLYGON_TOLERANCE_M = 2e-4


class BalanceReferee:
    """Detects a fall. After `start`, it also keeps the largest departures from rest."""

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
        self._rest = self._rest or truth
        rest = self._rest
        # The sine of a sole's turn is its x axis now, along its y axis at rest.
        products = rest.sole_rotations[:, :, 1] * truth.sole_rotations[:, :, 0]
        turn_sine = max(abs(x + y) for x, y, _ in products.tolist())
        changes = (
            abs(truth.pelvis_pitch - rest.pelvis_pitch),
            abs(foot_torque(truth) - foot_torque(rest)),
            math.dist(truth.zmp, rest.zmp),
            math.asin(min(turn_sine, 1.0)),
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
        if np.abs(placed - self._placed).max() > POLYGON_TOLERANCE_M:
            self._placed = placed
            self._edges = ConvexHull(placed).equations
        outward_normals = self._edges[:, :2]
        offsets = self._edges[:, 2]
        return -float(np.max(outward_normals @ truth.zmp + offsets))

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
    return float(truth.wrenches[LEFT, TORQUE_Y] + truth.wrenches[RIGHT, TORQUE_Y])


def settling_time(times: Array, trace: Sequence[Truth], since: float) -> float | None:
    """Return how long after `since` pitches and centre of mass stay near their final values.

    The final values are the last second's means. A body that strays even then has not settled.
    """
    values = np.array([[t.pelvis_pitch, t.chest_pitch, *t.centre_of_mass] for t in trace])
    final = times > times[-1] - FINAL_WINDOW_S
    errors = np.abs(values - values[final].mean(axis=0))
    pitch_error = errors[:, :2].max(axis=1)
    centre_error = np.linalg.norm(errors[:, 2:], axis=1)
    astray = (pitch_error > SETTLED_PITCH_RAD) | (centre_error > SETTLED_CENTRE_M)
    if astray[final].any():
        return None
    settled = times[1:][astray[:-1]].max(initial=since)
    return round(float(settled - since), 6)


def zmp_error(truth: Truth) -> float:
    """Return the ZMP's distance from the soles' centre."""
    return math.dist(truth.zmp, truth.sole_positions[:, :2].mean(axis=0))
