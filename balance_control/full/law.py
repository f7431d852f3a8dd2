"""Model-predictive balance: each tick, the modes' best motion against sway, push and stroke."""

import copy
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np

from balance_control.axes import ACCELERATION, POSITION, VELOCITY
from balance_control.biped import Biped
from balance_control.full.modes import EFFECTS, SHIFT, SWING, TILT, TURN, Modes
from balance_control.full.observer import PushObserver
from balance_control.full.prediction import KNOTS, PREVIEW, known, predict
from balance_control.full.solver import BoundedLeastSquares
from balance_control.law import (
    LEAD_TICKS,
    Bandwidth,
    Metres,
    PlannedMotion,
    Radians,
    Share,
    Stance,
    TimeConstant,
    at_rest,
)
from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from eyehand_core.settings import within
from eyehand_core.trajectory import Spline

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

# The phases of support.
STANDING, ONE_FOOT, BOTH_FEET = range(3)
# Two feet in a stride are so many times stiffer than side by side, forward and sideways.
STRIDE_FIRMNESS = (2.0, 1.3)
# The free arm's tolerance while it follows a planned motion, which keeps the law from using it.
HELD_ARM_RAD = 1e-4
# A mode always stays able to stop within its travel at this share of its top acceleration.
BRAKING_SHARE = 0.5
# The time constant with which the modes come to rest when the sensors fail.
BRAKING_TIME_S = 0.06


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

    def tune(self, gains: FullGains, *, aims: bool = False) -> None:
        """Make `solvers`, for a free arm and for a held one.

        They return the modes' accelerations, and with `aims` also the coming ZMP.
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
        self.solvers = [
            BoundedLeastSquares(self._cost(swing), bounded, wanted, ahead.known, firmness)
            for swing in (gains.swing, HELD_ARM_RAD)
        ]

    def confine_zmp(self, lower: complex, upper: complex) -> None:
        """Move the bounds of the ZMP, forward + i left, until the next `tune`."""
        for bounds, value in zip(self.bounds, (lower, upper), strict=True):
            bounds[: 2 * len(ZMP_TICKS)].reshape(-1, 2)[:] = value.real, value.imag

    def _cost(self, swing: float) -> Array:
        """Return the quadratic cost, in which each signal is divided by its tolerance."""
        gains = self.gains
        travel = np.empty(self._modes.count)
        travel[SHIFT] = gains.shift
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


class FullLaw:
    """The controller `full`. `observer.push` is its estimate of the outside force.

    Each command is for `lead` ticks after its stance. It predicts through those sent before.
    """

    def __init__(
        self, biped: Biped, gains: FullGains, period: float, lead: int = LEAD_TICKS
    ) -> None:
        self._lead = lead
        self._biped = biped
        self._period = period
        modes = Modes(biped)
        self.modes = modes
        self._extent = np.array([0.0, biped.half_stance]) + np.array(biped.feet.size) / 2
        self._supports = [Support(biped, modes, period, np.ones(2), self._extent, lead)]
        self._limits = np.array([modes.lower, modes.upper, modes.top_speed, modes.top_acceleration])
        self._no_stroke = np.zeros((len(PREVIEW), EFFECTS))
        self._preview_times = PREVIEW * period
        self.tune(gains)
        self.restart()
        still = PlannedMotion(modes.arm[:0], Spline.at_rest(0.0, np.zeros(0)))
        self.step(Stance.blank(), [still])
        self.restart()  # The step above has compiled the loops.

    def tune(self, gains: FullGains) -> None:
        """Change the gains. They act on accelerations, so the motion stays smooth."""
        self._supports[STANDING].tune(gains)

    def tune_wide(self, gains: FullGains, stepping: FullGains, stiffness: float) -> None:
        """Set the gains for feet so far apart that they are `stiffness` Nm/rad stiffer sideways.

        The phase `BOTH_FEET` has the gains `stepping`, and serves for a whole quick step.
        """
        biped = self._biped
        firmness = 1 + np.array([0.0, stiffness]) / biped.sway_stiffness()
        wide = Support(biped, self.modes, self._period, firmness, self._extent, self._lead)
        strict = copy.copy(wide)
        wide.tune(gains)
        strict.tune(stepping, aims=True)
        self._supports = [wide, strict, strict]

    def confine_zmp(self, phase: int, lower: complex, upper: complex) -> None:
        """Say how far the ZMP may depart from a pattern's in a phase, forward + i left."""
        self._supports[phase].confine_zmp(lower, upper)

    def tune_stepping(self, gains: FullGains, stiffness: Array) -> None:
        """Set the gains while stepping, on a foot of a stiffness (Nm/rad) forward and sideways."""
        biped = self._biped
        firmness = stiffness / biped.sway_stiffness()
        extent = np.array(biped.feet.size) / 2
        self._supports[ONE_FOOT:] = [
            Support(biped, self.modes, self._period, firmness, extent, self._lead),
            Support(biped, self.modes, self._period, np.array(STRIDE_FIRMNESS), extent, self._lead),
        ]
        for support in self._supports[ONE_FOOT:]:
            support.tune(gains, aims=True)

    def restart(self) -> None:
        """Forget everything, and stand at rest in the home pose."""
        self.observer = PushObserver(self._biped.weight, self._period)
        self.aim = np.zeros(2)
        """While stepping, the ZMP that the law means to reach next."""
        self._sent = deque(np.zeros((self._lead, 3, self.modes.count)), maxlen=self._lead)
        """The modes' commanded states, a tick apart, from the time of the coming stance on."""
        self._motion = at_rest(self._biped.robot.home)
        for support in self._supports:
            for solver in support.solvers:
                solver.excess[:] = 0.0

    def resume(self, stance: Stance) -> None:
        """Go on, from rest, in the pose in which a standing robot was held."""
        self.observer.resume(stance)
        held = np.zeros_like(self._sent[-1])
        held[POSITION] = self._sent[-1][POSITION]
        self._sent.extend(held.copy() for _ in range(self._lead))
        self._motion[VELOCITY] = 0.0

    def step(self, stance: Stance, strokes: Sequence[PlannedMotion]) -> Array:
        """Return all joints' positions and velocities for the lead's end."""
        state = self.advance(stance, strokes)
        self._motion[POSITION] += self._period * self._motion[VELOCITY]
        self.modes.to_joints(state, self._motion)
        return self._motion

    def advance(
        self, stance: Stance, strokes: Sequence[PlannedMotion], phase: int = STANDING
    ) -> Array:
        """Return the modes' positions, velocities and accelerations for the lead's end."""
        observer = self.observer
        support = self._supports[phase]
        observer.update(stance, support.gains.observer_bandwidth)
        sway = np.array([observer.momentum, observer.centre + observer.push, observer.zmp])
        preview = self._no_stroke
        if strokes:
            preview = self.modes.stroke_effect(strokes, stance.time + self._preview_times)
        solver, held_arm_solver = support.solvers
        if any(stroke.free_arm for stroke in strokes):
            solver = held_arm_solver
            for state in self._sent:
                state[:, SWING] = 0.0
        now, *coming = self._sent
        start = np.concatenate([now, *(state[ACCELERATION:] for state in coming)])
        solved = solver.solve(known(sway, start, preview), *support.bounds)
        if phase != STANDING:
            self.aim = solved[self.modes.count :]
        return self._accelerate(solved[: self.modes.count])

    def brake(self) -> Array:
        """Slow the modes to rest, for want of sensors, and return them as `advance` does."""
        return self._accelerate(-self._sent[-1][VELOCITY] / BRAKING_TIME_S)

    @property
    def tilt(self) -> Array:
        """The pelvis's roll and pitch that were commanded for the time of the next stance."""
        return self._sent[0][POSITION, TILT]

    def lean(self, forward: float, left: float) -> None:
        """Count the modes in a frame in which the present pose leans by so much more, rad."""
        height = self._biped.height
        for state in self._sent:
            state[POSITION, SHIFT] += height * forward, height * left
            state[POSITION, TILT] += -left, forward

    def _accelerate(self, acceleration: Array) -> Array:
        self._sent.append(_advance(self._sent[-1], acceleration, self._limits, self._period))
        return self._sent[-1]


@njit(cache=True)
def _advance(state: Array, wanted: Array, limits: Array, period: float) -> Array:
    """Return the modes' state a tick later, their acceleration changing evenly toward `wanted`.

    Whatever the solver wants, every mode stays slow enough to stop within its travel.
    """
    later = np.empty_like(state)
    for mode in range(len(wanted)):
        position, velocity, current = state[:, mode]
        lower, upper, top_speed, top = limits[:, mode]
        coming = velocity + period / 2 * current
        reached = position + 2 * period * coming
        # The speeds, backward and forward, from which it can still stop.
        back = min(math.sqrt(2 * BRAKING_SHARE * top * max(reached - lower, 0.0)), top_speed)
        forth = min(math.sqrt(2 * BRAKING_SHARE * top * max(upper - reached, 0.0)), top_speed)
        safe = min(max(wanted[mode], (-back - coming) / period), (forth - coming) / period)
        safe = min(max(safe, -top), top)
        later[POSITION, mode] = position + period * velocity + period**2 / 6 * (2 * current + safe)
        later[VELOCITY, mode] = coming + period / 2 * safe
        later[ACCELERATION, mode] = safe
    return later


def _squares(signal: Array) -> Array:
    """Return each axis's sum of squares over the horizon, as a quadratic form in the variables."""
    by_axis = signal.transpose(1, 0, 2).copy()
    by_axis[:, -1] *= np.sqrt(END_WEIGHT)
    return by_axis.transpose(0, 2, 1) @ by_axis
