"""The gains of `full`, and the optimisation problem that they set for one phase of support."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from balance_control.biped import Biped
from balance_control.full.modes import SHIFT, SWING, TILT, TURN, Modes
from balance_control.full.prediction import KNOTS, predict
from balance_control.full.solver import BoundedLeastSquares
from balance_control.law import (
    LEAD_TICKS,
    Bandwidth,
    Metres,
    Radians,
    Share,
    TimeConstant,
)
from eyehand_core.arrays import Array
from eyehand_core.settings import within

# The ticks ahead at which each bound is enforced. A longer lead puts them off by as much.
ZMP_TICKS = [4, 7, 10, 14, 18, 23, 29, 36, 44, 54, 66, 82, 100]
YAW_TICKS = [3, 5, 8, 12, 16, 21, 26, 33, 40]
TRAVEL_TICKS = [6, 12, 20, 30, 45, 65]
EFFORT_TICKS = KNOTS[2:7]
# While stepping, the feet are asked for the predicted ZMP's mean over these ticks.
AIM_TICKS = slice(8, 28)
# The penalties on passing each bound, as `BoundedLeastSquares` defines them.
ZMP_FIRMNESS = 30.0
YAW_FIRMNESS = 10.0
JOINT_FIRMNESS = 100.0
# The cost of the horizon's last tick, against that of any other.
END_WEIGHT = 20.0
# The free arm's tolerance while it follows a planned motion, which keeps the law from using it.
HELD_ARM_RAD = 1e-4
# Its tolerance while the waist is far from home, which keeps it near its own home.
QUIET_ARM_RAD = 0.06
# The ZMP may go this share of the support beyond a capture point that has passed its bound.
OUTREACH_SHARE = 0.2


@dataclass(frozen=True)
class FullGains:
    """The first six are tolerances: departures that count as equally bad. Smaller is stricter."""

    zmp: Metres = 0.035
    """The tolerance on the ZMP's distance from the soles' centre: about 0.15 sole lengths.

    Lower it for more margin, at the price of more pelvis motion.
    """
    yaw_torque: Metres = 0.05
    """The tolerance on the floor's torque about the vertical, divided by the weight."""
    shift: Metres = 0.01
    """The tolerance on the pelvis's distance from where it will rest.

    Raise it, with `shift_time`, if the legs are restless or the robot is mainly pushed.
    """
    tilt: Radians = 0.002
    """The tolerance on the pelvis's roll and pitch. Raise it if the hips buzz."""
    turn: Radians = 0.01
    """The tolerance on the pelvis's yaw. Raise it if the hips buzz."""
    swing: Radians = 0.6
    """The tolerance on the free arm's joints' distance from home. Lower it for a calmer arm."""
    shift_time: TimeConstant = 0.07
    """About how long a shift of the pelvis takes; longer is smoother."""
    tilt_time: TimeConstant = 0.03
    """About how long a change of the pelvis's attitude takes. Raise it if the hips buzz."""
    swing_time: TimeConstant = 0.12
    """About how long a swing of the free arm takes."""
    observer_bandwidth: Bandwidth = 10.0
    """How fast the estimate of the outside force follows.

    Raise it to meet pushes sooner; lower it if the ZMP is noisy at rest.
    """
    support: Share = 0.65
    """The share of the way to the soles' edge that the ZMP may go."""
    friction: Annotated[float, within(0.001, 3)] = 0.45
    """The floor's friction coefficient that is relied on against yaw.

    Lower it, and `yaw_torque`, if the feet turn on the floor.
    """


class _Bound(NamedTuple):
    """Soft bounds on a predicted signal, which is shaped (tick, axis, variable)."""

    signal: Array
    lower: Array
    upper: Array
    firmness: float

    def by_row(self, values: Array | float) -> Array:
        """Repeat a value for each axis over the ticks, in the order of the signal's rows."""
        return np.broadcast_to(values, self.signal.shape[:-1]).ravel()


class Support:
    """The optimisation problem for one phase of support.

    The support is `firmness` times as stiff as both feet side by side, and reaches `extent` (m)
    from its centre. Both are forward and sideways.
    """

    def __init__(
        self,
        biped: Biped,
        modes: Modes,
        period: float,
        firmness: Array,
        extent: Array,
        lead: int = LEAD_TICKS,
    ) -> None:
        self._lead = lead
        self._biped = biped
        self._modes = modes
        self._extent = extent
        self._prediction = predict(biped, modes, period, firmness, lead)
        self._squares = {
            name: _squares(getattr(self._prediction, name))
            for name in ("zmp", "yaw_torque", "departure", "velocity", "acceleration")
        }

    def tune(self, gains: FullGains, *, aims: bool = False, quiet_shift: float = 1.0) -> None:
        """Make `solvers`, for a free arm, a quiet one and a held one.

        They return the modes' accelerations, and with `aims` also the coming ZMP. For want of a
        quiet arm's help, the pelvis may shift `quiet_shift` times as far.
        """
        self.gains = gains
        ahead = self._prediction
        modes = self._modes
        reach = gains.support * self._extent
        grip = np.array([gains.friction * self._biped.half_stance])
        effort = modes.top_acceleration
        later = slice(self._lead - LEAD_TICKS, None)
        swings = ahead.position[later][TRAVEL_TICKS, SWING]
        bounds = [
            _Bound(ahead.zmp[later][ZMP_TICKS], -reach, reach, ZMP_FIRMNESS),
            _Bound(ahead.yaw_torque[later][YAW_TICKS], -grip, grip, YAW_FIRMNESS),
            _Bound(swings, modes.lower[SWING], modes.upper[SWING], JOINT_FIRMNESS),
            _Bound(ahead.acceleration[later][EFFORT_TICKS], -effort, effort, JOINT_FIRMNESS),
        ]
        variables = ahead.zmp.shape[-1]
        bounded = np.vstack([bound.signal.reshape(-1, variables) for bound in bounds])
        lower = np.concatenate([bound.by_row(bound.lower) for bound in bounds])
        upper = np.concatenate([bound.by_row(bound.upper) for bound in bounds])
        firmness = np.concatenate([bound.by_row(bound.firmness) for bound in bounds])
        self.bounds = lower, upper
        wanted = ahead.acceleration[self._lead]
        if aims:
            wanted = np.vstack([wanted, ahead.zmp[later][AIM_TICKS].mean(axis=0)])
        self._reach = reach
        self._is_outreaching = False
        costs = [
            self._cost(gains.swing, gains.shift),
            self._cost(min(gains.swing, QUIET_ARM_RAD), quiet_shift * gains.shift),
            self._cost(HELD_ARM_RAD, gains.shift),
        ]
        self.solvers = [
            BoundedLeastSquares(cost, bounded, wanted, ahead.known, firmness) for cost in costs
        ]

    def confine_zmp(self, lower: complex, upper: complex) -> None:
        """Move the bounds of the ZMP, forward + i left, until the next `tune`."""
        for bounds, value in zip(self.bounds, (lower, upper), strict=True):
            bounds[: 2 * len(ZMP_TICKS)].reshape(-1, 2)[:] = value.real, value.imag

    def outreach(self, capture: complex) -> None:
        """Let the ZMP go further than a capture point that has passed its bound.

        Nothing else brings that point back. Within the bound, the solver would run after it with
        the pelvis until the robot fell.
        """
        forward, left = self._reach.tolist()
        has_passed = abs(capture.real) > forward or abs(capture.imag) > left
        if has_passed or self._is_outreaching:
            away = np.abs([capture.real, capture.imag])
            passed = away > self._reach
            beyond = np.minimum(away + OUTREACH_SHARE * self._extent, self._extent)
            reach = complex(*np.where(passed, beyond, self._reach))
            self.confine_zmp(-reach, reach)
        self._is_outreaching = has_passed

    def _cost(self, swing: float, shift: float) -> Array:
        """Return the quadratic cost, in which each signal is divided by its tolerance."""
        gains = self.gains
        travel = np.empty(self._modes.count)
        travel[SHIFT] = shift
        travel[TILT] = gains.tilt
        travel[TURN] = gains.turn
        travel[SWING] = swing
        time = np.full(self._modes.count, gains.tilt_time)
        time[SHIFT] = gains.shift_time
        time[SWING] = gains.swing_time
        tolerances = {
            "zmp": np.full(2, gains.zmp),
            "yaw_torque": np.array([gains.yaw_torque]),
            "departure": travel,
            "velocity": travel / time,
            "acceleration": travel / time**2,
        }
        terms = [
            np.tensordot(tolerances[name] ** -2, squares, axes=1)
            for name, squares in self._squares.items()
        ]
        return np.array(sum(terms))


def _squares(signal: Array) -> Array:
    """Return each axis's sum of squares over the horizon, as a quadratic form in the variables."""
    by_axis = signal.transpose(1, 0, 2).copy()
    by_axis[:, -1] *= np.sqrt(END_WEIGHT)
    return by_axis.transpose(0, 2, 1) @ by_axis
