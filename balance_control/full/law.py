"""Predictive balance: each tick, the modes' best motion for the sway, the push and the stroke."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from balance_control.biped import Biped
from balance_control.full.modes import EFFECTS, SHIFT, SWING, TILT, TURN, Modes
from balance_control.full.observer import PushObserver
from balance_control.full.prediction import KNOTS, PREVIEW, known, predict
from balance_control.full.solver import BoundedLeastSquares
from balance_control.law import PlannedMotion, Stance, Tolerance
from eyehand_core.arrays import Array
from eyehand_core.settings import Fraction
from eyehand_core.trajectory import Spline

# The ticks ahead at which the bounds are held.
ZMP_TICKS = [4, 7, 10, 14, 18, 23, 29, 36, 44, 54, 66, 82, 100]
YAW_TICKS = [3, 5, 8, 12, 16, 21, 26, 33, 40]
TRAVEL_TICKS = [6, 12, 20, 30, 45, 65]
EFFORT_TICKS = KNOTS[2:7]
AIM_TICKS = slice(8, 28)
STRIDE_FIRMNESS = (2.0, 1.3)
ZMP_FIRMNESS, YAW_FIRMNESS, JOINT_FIRMNESS = 30.0, 10.0, 100.0
STANDING, ONE_FOOT, BOTH_FEET = range(3)
END_WEIGHT = 20.0
HELD_ARM = 1e-4  # rad
BRAKING_SHARE, BRAKING_TIME = 0.5, 0.06  # of the acceleration, and s


@dataclass(frozen=True)
class FullGains:
    """The first six are tolerances: departures that count as equally bad. Smaller is stricter."""

    zmp: Tolerance = 0.035
    """The ZMP from the soles' centre, m."""
    yaw_torque: Tolerance = 0.05
    """The floor's torque about the vertical, divided by the weight, m."""
    shift: Tolerance = 0.01
    """The pelvis from where it will rest, m."""
    tilt: Tolerance = 0.002
    """The pelvis's roll and pitch, rad."""
    turn: Tolerance = 0.01
    """The pelvis's yaw, rad."""
    swing: Tolerance = 0.6
    """The free arm's joints from home, rad."""
    shift_time: Tolerance = 0.07
    """About how long a shift of the pelvis takes; longer is smoother, s."""
    tilt_time: Tolerance = 0.03
    """The same for its roll, pitch and yaw, s."""
    swing_time: Tolerance = 0.12
    """The same for the free arm, s."""
    observer_bandwidth: Tolerance = 10.0
    """How fast the estimate of the outside force follows, rad/s."""
    support: Fraction = 0.65
    """The share of the way to the soles' edge that the ZMP may go."""
    friction: Tolerance = 0.45
    """The floor's friction coefficient that is relied on against yaw."""


class Support:
    """The law's problem for one way of standing.

    The ground is `firmness` times as stiff as under both feet, and reaches `extent` from its
    centre. Both are forward and sideways.
    """

    def __init__(
        self, biped: Biped, modes: Modes, period: float, firmness: Array, extent: Array
    ) -> None:
        self._biped, self._modes, self._extent = biped, modes, extent
        self._prediction = ahead = predict(biped, modes, period, firmness)
        self._squares = {
            name: _squares(getattr(ahead, name))
            for name in ("zmp", "yaw_torque", "departure", "velocity", "acceleration")
        }

    def tune(self, gains: FullGains, *, aims: bool = False) -> None:
        """Make the solvers, for a free arm and a held one. With `aims` they add the coming ZMP."""
        self.gains = gains
        ahead, modes = self._prediction, self._modes
        reach = gains.support * self._extent
        grip = np.array([gains.friction * self._biped.home_soles[0].translation[1]])
        effort, swings = modes.top_acceleration, ahead.position[TRAVEL_TICKS, SWING]
        groups = [
            (ahead.zmp[ZMP_TICKS], -reach, reach, ZMP_FIRMNESS),
            (ahead.yaw_torque[YAW_TICKS], -grip, grip, YAW_FIRMNESS),
            (swings, modes.lower[SWING], modes.upper[SWING], JOINT_FIRMNESS),
            (ahead.acceleration[EFFORT_TICKS], -effort, effort, JOINT_FIRMNESS),
        ]
        bounded = np.vstack([group[0].reshape(-1, ahead.zmp.shape[-1]) for group in groups])
        lower, upper, firmness = (
            np.concatenate([np.broadcast_to(g[part], g[0].shape[:2]).ravel() for g in groups])
            for part in (1, 2, 3)
        )
        self.bounds = lower, upper
        wanted = ahead.acceleration[2]
        if aims:
            wanted = np.vstack([wanted, ahead.zmp[AIM_TICKS].mean(axis=0)])
        self.solvers = [
            BoundedLeastSquares(self._cost(swing), bounded, wanted, ahead.known, firmness)
            for swing in (gains.swing, HELD_ARM)
        ]

    def _cost(self, swing: float) -> Array:
        gains = self.gains
        travel, time = np.empty((2, self._modes.count))
        travel[SHIFT], travel[TILT], travel[TURN] = gains.shift, gains.tilt, gains.turn
        time[:] = gains.tilt_time
        time[SHIFT], time[SWING], travel[SWING] = gains.shift_time, gains.swing_time, swing
        tolerances = {
            "zmp": np.full(2, gains.zmp),
            "yaw_torque": np.array([gains.yaw_torque]),
            "departure": travel,
            "velocity": travel / time,
            "acceleration": travel / time**2,
        }
        terms = [np.tensordot(tolerances[n] ** -2, s, axes=1) for n, s in self._squares.items()]
        return np.array(sum(terms))


class FullLaw:
    """`observer.push` is the estimate of the outside force."""

    def __init__(self, biped: Biped, gains: FullGains, period: float) -> None:
        self._biped, self._period = biped, period
        self.modes = modes = Modes(biped)
        sole = biped.home_soles[0].translation[:2]
        extent = np.abs(sole) * [0, 1] + np.array(biped.feet.size) / 2
        self._supports = [Support(biped, modes, period, np.ones(2), extent)]
        self._limits = np.array([modes.lower, modes.upper, modes.top_speed, modes.top_acceleration])
        self._no_stroke = np.zeros((len(PREVIEW), EFFECTS))
        self._preview_times = PREVIEW * period
        self.tune(gains)
        self.restart()
        still = PlannedMotion(modes.arm[:0], Spline.at_rest(0.0, np.zeros(0)))
        self.step(Stance(0.0, np.zeros((2, 6)), np.zeros(6), np.zeros(3), np.zeros(3)), [still])
        self.restart()  # The step above has compiled the loops.

    def tune(self, gains: FullGains) -> None:
        """Change the gains. They act on accelerations, so the motion stays smooth."""
        self._supports[0].tune(gains)

    def tune_stepping(self, gains: FullGains, stiffness: Array) -> None:
        """Set the gains while stepping, on a foot of a stiffness (Nm/rad) forward and sideways."""
        biped = self._biped
        firmness, extent = stiffness / biped.sway_stiffness(), np.array(biped.feet.size) / 2
        self._supports[ONE_FOOT:] = [
            Support(biped, self.modes, self._period, firmness, extent),
            Support(biped, self.modes, self._period, np.array(STRIDE_FIRMNESS), extent),
        ]
        for support in self._supports[ONE_FOOT:]:
            support.tune(gains, aims=True)

    def restart(self) -> None:
        """Forget everything, and stand at rest in the home pose."""
        self.observer = PushObserver(self._biped.weight, self._period)
        self.aim = np.zeros(2)
        """While stepping, the ZMP that the law means to reach next."""
        self._now = np.zeros((3, self.modes.count))
        self._next = self._now.copy()
        self._motion = np.array([self._biped.robot.home, np.zeros_like(self._biped.robot.home)])
        for support in self._supports:
            for solver in support.solvers:
                solver.excess[:] = 0.0

    def step(self, stance: Stance, strokes: Sequence[PlannedMotion]) -> Array:
        """Return all joints' positions and velocities for two ticks ahead."""
        state = self.advance(stance, strokes)
        self._motion[0] += self._period * self._motion[1]
        self.modes.to_joints(state, self._motion)
        return self._motion

    def advance(
        self, stance: Stance, strokes: Sequence[PlannedMotion], phase: int = STANDING
    ) -> Array:
        """Return the modes' positions, velocities and accelerations for two ticks ahead."""
        observer, support = self.observer, self._supports[phase]
        observer.update(stance, support.gains.observer_bandwidth)
        sway = np.array(
            [observer.momentum, stance.centre_of_mass[:2] + observer.push, observer.zmp]
        )
        preview, solver = self._no_stroke, support.solvers[0]
        if strokes:
            preview = self.modes.stroke_effect(strokes, stance.time + self._preview_times)
        if any(stroke.free_arm for stroke in strokes):
            solver = support.solvers[1]
            self._now[:, SWING] = self._next[:, SWING] = 0.0
        start = np.concatenate([self._now, self._next[2:]])
        solved = solver.solve(known(sway, start, preview), *support.bounds)
        if phase != STANDING:
            self.aim = solved[-2:]
        return self._accelerate(solved[: self.modes.count])

    def brake(self) -> Array:
        """Slow the modes to rest, for want of sensors, and return them as `advance` does."""
        return self._accelerate(-self._next[1] / BRAKING_TIME)

    @property
    def tilt(self) -> Array:
        """The pelvis's roll and pitch that were commanded for the time of the next stance."""
        return self._now[0, TILT]

    def lean(self, forward: float, left: float) -> None:
        """Count the modes in a frame in which the present pose leans by so much more, rad."""
        height = self._biped.height
        for state in (self._now, self._next):
            state[0, : TILT.stop] += height * forward, height * left, -left, forward

    def _accelerate(self, acceleration: Array) -> Array:
        self._now = self._next
        self._next = _advance(self._now, acceleration, self._limits, self._period)
        return self._next


@njit(cache=True)
def _advance(state: Array, wanted: Array, limits: Array, period: float) -> Array:
    """Return the modes' state a tick later, their acceleration changing evenly toward `wanted`.

    Whatever the solver wants, every mode stays slow enough to stop within its travel.
    """
    later = np.empty_like(state)
    for mode in range(len(wanted)):
        position, velocity, current = state[0, mode], state[1, mode], state[2, mode]
        lower, upper = limits[0, mode], limits[1, mode]
        top_speed, top = limits[2, mode], limits[3, mode]
        coming = velocity + period / 2 * current
        reached = position + 2 * period * coming
        back = min(math.sqrt(2 * BRAKING_SHARE * top * max(reached - lower, 0.0)), top_speed)
        forth = min(math.sqrt(2 * BRAKING_SHARE * top * max(upper - reached, 0.0)), top_speed)
        safe = min(max(wanted[mode], (-back - coming) / period), (forth - coming) / period)
        safe = min(max(safe, -top), top)
        later[0, mode] = position + period * velocity + period**2 / 6 * (2 * current + safe)
        later[1, mode], later[2, mode] = coming + period / 2 * safe, safe
    return later


def _squares(signal: Array) -> Array:
    """Return each axis's sum of squares over the horizon, as a quadratic form in the variables."""
    by_axis = signal.transpose(1, 0, 2).copy()
    by_axis[:, -1] *= np.sqrt(END_WEIGHT)
    return by_axis.transpose(0, 2, 1) @ by_axis
