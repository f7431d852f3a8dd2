"""The law of "Impedance Control and its Effects on a Humanoid Robot Playing Table Tennis".

Each foot gives way to the floor's wrench F as `M x'' + D x' + K x = F - F0`, on the selected axes,
where x is its displacement against the pelvis. Axes are x, y, z, roll, pitch and yaw, at the ankle.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pinocchio as pin
from scipy.linalg import expm

from balance_control.axes import POSITION, VELOCITY
from balance_control.biped import Biped
from balance_control.law import Gain, PlannedMotion, Stance, at_rest
from eyehand_core.arrays import Array
from eyehand_core.humanoid import LEFT

Axes = tuple[Gain, Gain, Gain, Gain, Gain, Gain]
# The legs' joints move at no more than this share of their speed limits.
SPEED_SHARE = 0.5
# An axis's state is x and x', which are followed by the force on it.
_FORCE = 2


@dataclass(frozen=True)
class FootImpedance:
    """The diagonals of M, D and K, in SI units."""

    mass: Axes = (100.0, 100.0, 100.0, 10.0, 10.0, 10.0)
    """M for x, y, z (kg) and roll, pitch, yaw (kg m^2)."""
    damping: Axes = (2e4, 2e4, 4e4, 400.0, 400.0, 400.0)
    """D for x, y, z (N s/m) and roll, pitch, yaw (Nm s/rad)."""
    stiffness: Axes = (1e5, 1e5, 2e5, 2000.0, 400.0, 2000.0)
    """K for x, y, z (N/m) and roll, pitch, yaw (Nm/rad)."""


@dataclass(frozen=True)
class ImpedanceGains:
    """The paper's setting: pitch only, the left foot soft and viscous, the right stiff."""

    selection: tuple[bool, bool, bool, bool, bool, bool] = (False, False, False, False, True, False)
    """Which of x, y, z, roll, pitch and yaw give way."""
    left: FootImpedance = FootImpedance()
    """The left foot's impedance."""
    right: FootImpedance = FootImpedance(
        damping=(2e4, 2e4, 4e4, 400.0, 200.0, 400.0),
        stiffness=(1e5, 1e5, 2e5, 2000.0, 1600.0, 2000.0),
    )
    """The right foot's impedance."""


def discretise(foot: FootImpedance, period: float) -> Array:
    """Return, for each axis, the exact map from (x, x', force) to (x, x') one period later."""
    rates = np.zeros((6, 3, 3))
    rates[:, POSITION, VELOCITY] = 1.0
    rates[:, VELOCITY] = np.column_stack([foot.stiffness, foot.damping, -np.ones(6)])
    rates[:, VELOCITY] /= -np.array(foot.mass)[:, None]
    return np.array(expm(rates * period)[:, :_FORCE])


class ImpedanceLaw:
    """Turns each foot's displacement into joint speeds through its leg's Jacobian."""

    def __init__(self, biped: Biped, gains: ImpedanceGains, period: float) -> None:
        self._biped = biped
        self._period = period
        soles_in_ankles = [biped.model.frames[sole].placement for sole in biped.soles]
        # The impedance acts at each ankle, along its sole's axes.
        ankles = [
            pin.SE3(np.eye(3), -sole.rotation.T @ sole.translation) for sole in soles_in_ankles
        ]
        self._twist_to_sole = np.array([ankle.action for ankle in ankles])
        self._twist_to_stance = [sole.action for sole in biped.home_soles] @ self._twist_to_sole
        self._rest = self._rest_wrenches()
        self._top_speed = SPEED_SHARE * biped.robot.limits.velocity[biped.legs]
        self.tune(gains)
        self.restart()
        biped.reach(LEFT, biped.robot.home, np.eye(3, 4), np.zeros(6))  # Compiles it.

    def _rest_wrenches(self) -> Array:
        """Return F0, the share of the weight that each sole bears in the home pose."""
        forward, left, _ = self._biped.home_centre_of_mass()
        share = 0.5 + 0.5 * left / self._biped.half_stance
        loads = self._biped.weight * np.array([share, 1 - share])
        return np.outer(loads, [0, 0, 1, 0, -forward, 0])

    def tune(self, gains: ImpedanceGains) -> None:
        """Change the gains. A deselected axis returns smoothly to home."""
        self._selection = np.array(gains.selection, dtype=float)
        self._steps = np.array([discretise(f, self._period) for f in (gains.left, gains.right)])

    def restart(self) -> None:
        """Forget everything, and stand at rest in the home pose."""
        self._state = np.zeros((2, 6, 3))  # foot, axis, (x, x', force)
        self._motion = at_rest(self._biped.robot.home)

    def step(self, stance: Stance, strokes: Sequence[PlannedMotion]) -> Array:
        """Return all joints' positions and velocities for two ticks ahead."""
        del strokes
        at_ankles = np.einsum("fij,fi->fj", self._twist_to_sole, stance.wrenches - self._rest)
        self._state[..., _FORCE] = self._selection * at_ankles
        self._state[..., :_FORCE] = np.einsum("faij,faj->fai", self._steps, self._state)
        for foot, leg in enumerate(self._biped.legs):
            displacement, twist = self._state[foot, :, :_FORCE].T @ self._twist_to_stance[foot].T
            # Closing the whole gap, not integrating the twist, lets no drift build up.
            target = np.ascontiguousarray(pin.exp6(displacement).homogeneous[:3])
            step, speed = self._biped.reach(foot, self._motion[POSITION], target, twist)
            wanted = np.maximum(np.abs(step) / self._period, np.abs(speed))
            slowing = max(1.0, float(np.max(wanted / self._top_speed[foot])))
            self._motion[POSITION, leg] += step / slowing
            self._motion[VELOCITY, leg] = speed / slowing
        return self._motion
