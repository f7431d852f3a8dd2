"""The law of "Impedance Control and its Effects on a Humanoid Robot Playing Table Tennis".

Each foot gives way to the floor's wrench F as `M x'' + D x' + K x = F - F0`, on the selected axes,
where x is its displacement against the pelvis. Axes are x, y, z, roll, pitch and yaw, at the ankle.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pinocchio as pin
from scipy.linalg import expm

from balance_control.biped import Biped
from balance_control.law import Gain, PlannedMotion, Stance
from eyehand_core.arrays import Array

Axes = tuple[Gain, Gain, Gain, Gain, Gain, Gain]
SPEED_SHARE = 0.5


@dataclass(frozen=True)
class FootImpedance:
    """The diagonals of M, D and K, in SI units."""

    mass: Axes = (100.0, 100.0, 100.0, 10.0, 10.0, 10.0)
    damping: Axes = (2e4, 2e4, 4e4, 400.0, 400.0, 400.0)
    stiffness: Axes = (1e5, 1e5, 2e5, 2000.0, 400.0, 2000.0)


@dataclass(frozen=True)
class ImpedanceGains:
    """The paper's setting: pitch only, the left foot soft and viscous, the right stiff."""

    selection: tuple[bool, bool, bool, bool, bool, bool] = (False, False, False, False, True, False)
    left: FootImpedance = FootImpedance()
    right: FootImpedance = FootImpedance(
        damping=(2e4, 2e4, 4e4, 400.0, 200.0, 400.0),
        stiffness=(1e5, 1e5, 2e5, 2000.0, 1600.0, 2000.0),
    )


def discretise(foot: FootImpedance, period: float) -> Array:
    """Return, for each axis, the exact map from (x, x', force) to (x, x') one period later."""
    rates = np.zeros((6, 3, 3))
    rates[:, 0, 1] = 1.0
    rates[:, 1] = np.column_stack([foot.stiffness, foot.damping, -np.ones(6)])
    rates[:, 1] /= -np.array(foot.mass)[:, None]
    return np.array(expm(rates * period)[:, :2])


class ImpedanceLaw:
    """Turns each foot's displacement into joint speeds through its leg's Jacobian."""

    def __init__(self, biped: Biped, gains: ImpedanceGains, period: float) -> None:
        self._biped, self._period = biped, period
        soles = [biped.model.frames[sole].placement.translation for sole in biped.soles]
        turns = [biped.model.frames[sole].placement.rotation for sole in biped.soles]
        ankles = [pin.SE3(np.eye(3), -turn.T @ at) for turn, at in zip(turns, soles, strict=True)]
        self._twist_to_sole = np.array([ankle.action for ankle in ankles])
        self._twist_to_stance = [sole.action for sole in biped.home_soles] @ self._twist_to_sole
        self._rest = self._rest_wrenches()
        self._top_speed = SPEED_SHARE * biped.robot.limits.velocity[biped.legs]
        self.tune(gains)
        self.restart()
        biped.reach(0, biped.robot.home, np.eye(3, 4), np.zeros(6))

    def _rest_wrenches(self) -> Array:
        """Return F0, the share of the weight that each sole bears in the home pose."""
        forward, left, _ = self._biped.home_centre_of_mass()
        share = 0.5 + 0.5 * left / self._biped.home_soles[0].translation[1]
        loads = self._biped.weight * np.array([share, 1 - share])
        return np.outer(loads, [0, 0, 1, 0, -forward, 0])

    def tune(self, gains: ImpedanceGains) -> None:
        """Change the gains. A deselected axis glides home."""
        self._selection = np.array(gains.selection, dtype=float)
        self._steps = np.array([discretise(f, self._period) for f in (gains.left, gains.right)])

    def restart(self) -> None:
        """Forget everything, and stand at rest in the home pose."""
        self._state = np.zeros((2, 6, 3))  # foot, axis, (x, x', force)
        self._motion = np.array([self._biped.robot.home, np.zeros_like(self._biped.robot.home)])

    def step(self, stance: Stance, strokes: Sequence[PlannedMotion]) -> Array:
        """Return all joints' positions and velocities for two ticks ahead."""
        del strokes
        at_ankles = np.einsum("fij,fi->fj", self._twist_to_sole, stance.wrenches - self._rest)
        self._state[..., 2] = self._selection * at_ankles
        self._state[..., :2] = np.einsum("faij,faj->fai", self._steps, self._state)
        for foot, leg in enumerate(self._biped.legs):
            displacement, twist = self._state[foot, :, :2].T @ self._twist_to_stance[foot].T
            # Closing the whole gap, not integrating the twist, lets no drift build up.
            target = np.ascontiguousarray(pin.exp6(displacement).homogeneous[:3])
            step, speed = self._biped.reach(foot, self._motion[0], target, twist)
            wanted = np.maximum(np.abs(step) / self._period, np.abs(speed))
            slowing = max(1.0, float(np.max(wanted / self._top_speed[foot])))
            self._motion[0, leg] += step / slowing
            self._motion[1, leg] = speed / slowing
        return self._motion
