"""Model-predictive balance: each tick, the modes' best motion against sway, push and stroke."""

import copy
import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from balance_control.axes import ACCELERATION, POSITION, VELOCITY
from balance_control.biped import Biped
from balance_control.full.modes import EFFECTS, SHIFT, SWING, TILT, Modes
from balance_control.full.observer import PushObserver
from balance_control.full.prediction import PREVIEW, known
from balance_control.full.support import FullGains as FullGains  # noqa: PLC0414
from balance_control.full.support import Support
from balance_control.law import (
    LEAD_TICKS,
    PlannedMotion,
    Stance,
    at_rest,
)
from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from eyehand_core.trajectory import Spline

# The phases of support.
STANDING, ONE_FOOT, BOTH_FEET = range(3)
# Two feet in a stride are so many times stiffer than side by side, forward and sideways.
STRIDE_FIRMNESS = (2.0, 1.3)
# A mode always stays able to stop within its travel at this share of its top acceleration.
BRAKING_SHARE = 0.5
# The time constant with which the modes come to rest when the sensors fail.
BRAKING_TIME_S = 0.06
# The modes' effects are those at home. On a turned or bowed chest the free arm swings another way,
# and would tip the robot. So it stays quiet from when a stroke is to take the waist further than
# the first angle, until that is back within the second.
QUIET_ARM_FROM_RAD = 0.6
QUIET_ARM_UNTIL_RAD = 0.2
# On feet side by side the pelvis then gives way so many times more, to keep the ZMP off its bound.
QUIET_ARM_SHIFT = 2.0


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
        self._omega = np.sqrt(biped.weight / biped.tipping_inertia()).tolist()
        self._no_stroke = np.zeros((len(PREVIEW), EFFECTS))
        self._preview_times = PREVIEW * period
        self.tune(gains)
        self.restart()
        still = PlannedMotion(modes.arm[:0], Spline.at_rest(0.0, np.zeros(0)))
        self.step(Stance.blank(), [still])
        self.restart()  # The step above has compiled the loops.

    def tune(self, gains: FullGains) -> None:
        """Change the gains. They act on accelerations, so the motion stays smooth."""
        self._supports[STANDING].tune(gains, quiet_shift=QUIET_ARM_SHIFT)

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
        self._arm_is_quiet = False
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
        if strokes:
            momentum, centre, _ = self.observer.sway
            forward, left = self._omega
            ahead = complex(forward * momentum.real, left * momentum.imag)
            self._supports[STANDING].outreach(centre + ahead)
        state = self.advance(stance, strokes)
        self.modes.to_joints(state, self._motion, self._period)
        return self._motion

    def advance(
        self, stance: Stance, strokes: Sequence[PlannedMotion], phase: int = STANDING
    ) -> Array:
        """Return the modes' positions, velocities and accelerations for the lead's end."""
        observer = self.observer
        support = self._supports[phase]
        observer.update(stance, support.gains.observer_bandwidth)
        sway = np.array(observer.sway).view(float)
        preview = self._no_stroke
        waist_turn = 0.0
        if strokes:
            preview = self.modes.stroke_effect(strokes, stance.time + self._preview_times)
            waist_turn = self.modes.waist_turn
        most_turn = QUIET_ARM_UNTIL_RAD if self._arm_is_quiet else QUIET_ARM_FROM_RAD
        self._arm_is_quiet = waist_turn > most_turn
        free_arm_solver, quiet_arm_solver, held_arm_solver = support.solvers
        solver = quiet_arm_solver if self._arm_is_quiet else free_arm_solver
        if any(stroke.free_arm for stroke in strokes):
            solver = held_arm_solver
            for state in self._sent:
                state[:, SWING] = 0.0
        now, *coming = self._sent
        commanded = [state[ACCELERATION] for state in coming]
        solved = solver.solve(known(sway, now, preview, commanded), *support.bounds)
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
