"""How the body rings, from the ZMP's answer to a small shake of the pelvis with no feedback.

The model is that of `full.prediction`. With the pelvis's shift `u`, on each axis:

    inertia s'' + damping s' + (stiffness - height) s = centre u - momentum u''
    zmp = stiffness s + damping s'
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.linalg import solve_banded
from scipy.optimize import least_squares

from balance_control.axes import POSITION, VELOCITY, Z
from balance_control.biped import Biped
from balance_control.calibration import CalibrationError, NamedEstimate, SwayCalibration
from balance_control.full.modes import CENTRE, SHIFT, TIPPING, Modes
from balance_control.law import PlannedMotion, Stance, at_rest
from balance_control.zmp import measured_zmp
from eyehand_core.arrays import Array

WAYS = ("forward", "sideways")
# The robot first settles without feedback. It is then shaken so many times, and left to ring.
SETTLING_TIME_S = 1.5
SHAKES = 2
SHAKE_CYCLES = 1.25  # of the profile's ringing, for each shake
SHAKE_PERIOD_S = 1.5
# A shake would move a rigid robot's ZMP by this share of a sole's length.
SHAKE_SHARE = 0.06
# The fit starts from each of these multiples of the profile's frequency, and stays between them.
FREQUENCY_FACTORS = (0.4, 0.7, 1.0, 1.4, 2.5)
DAMPING_RANGE = (0.01, 1.0)
# A fit is used if it explains this share of the ZMP's variance, and gives the frequency this well.
LEAST_EXPLAINED_SHARE = 0.5
LARGEST_DEVIATION_SHARE = 0.15
# A person is advised of a frequency that is this share away from the profile's.
NOTABLE_SHARE = 0.15


class SwayProbe:
    """A law that shakes the pelvis and records the ZMP. Once `done`, call `fit`."""

    def __init__(self, biped: Biped, period: float, lead: int) -> None:
        self._biped = biped
        self._period = period
        self._lead = lead
        self._modes = Modes(biped)
        self._centre = np.diag(self._modes.effect[CENTRE, SHIFT])
        self._momentum = np.diag(self._modes.effect[TIPPING, SHIFT])
        self._toppling = biped.home_centre_of_mass()[Z] * biped.weight / biped.tipping_inertia()
        times = np.arange(0, SETTLING_TIME_S + SHAKES * SHAKE_PERIOD_S, period)
        self._shifts = np.stack([self._shakes(times, axis) for axis in range(len(WAYS))], axis=-1)
        """Shaped (tick, position or velocity or acceleration, axis)."""
        self.restart()

    def _shakes(self, times: Array, axis: int) -> Array:
        """Return a shift that goes out and back smoothly in each shake, and its derivatives."""
        sole_length, _ = self._biped.feet.size
        duration = min(SHAKE_CYCLES / self._biped.body.ringing[axis], SHAKE_PERIOD_S)
        phase = np.minimum((times - SETTLING_TIME_S) % SHAKE_PERIOD_S / duration, 1.0)
        shift = np.sin(np.pi * phase) ** 4 * (times > SETTLING_TIME_S)
        speed = np.gradient(shift, self._period)
        acceleration = np.gradient(speed, self._period)
        rigid_zmp = self._centre[axis] * shift - self._momentum[axis] * acceleration
        scale = SHAKE_SHARE * sole_length / np.abs(rigid_zmp).max()
        return np.array(scale * np.column_stack([shift, speed, acceleration]))

    def restart(self) -> None:
        """Forget everything, and stand at rest in the home pose."""
        self._zmps: list[Array] = []
        self._motion = at_rest(self._biped.robot.home)

    @property
    def done(self) -> bool:
        """Whether the whole answer is recorded."""
        return len(self._zmps) >= len(self._shifts)

    def step(self, stance: Stance, strokes: Sequence[PlannedMotion]) -> Array:
        """Return all joints' positions and velocities for the lead's end."""
        del strokes
        tick = len(self._zmps) + self._lead
        if not self.done:
            self._zmps.append(measured_zmp(stance.ground))
        state = np.zeros((3, self._modes.count))
        if tick < len(self._shifts):
            state[:, SHIFT] = self._shifts[tick]
        self._motion[POSITION] += self._period * self._motion[VELOCITY]
        self._modes.to_joints(state, self._motion)
        return self._motion

    def fit(self) -> tuple[SwayCalibration, list[NamedEstimate]]:
        """Return the frequencies and damping ratios that explain the ZMP best."""
        ringing = []
        damping = []
        findings = []
        for axis, way in enumerate(WAYS):
            (frequency, ratio), (frequency_deviation, ratio_deviation) = self._fit_axis(axis)
            if not frequency_deviation < LARGEST_DEVIATION_SHARE * frequency:
                raise CalibrationError(
                    f"after a shake {way} the ZMP does not oscillate: is the robot held?"
                )
            differs = abs(frequency / self._biped.body.ringing[axis] - 1) > NOTABLE_SHARE
            advice = "put it in the profile's body.ringing" if differs else ""
            findings.append(
                NamedEstimate(f"ringing {way}", frequency, "Hz", frequency_deviation, advice)
            )
            findings.append(NamedEstimate(f"damping {way}", ratio, "", ratio_deviation))
            ringing.append(frequency)
            damping.append(ratio)
        return SwayCalibration(tuple(ringing), tuple(damping)), findings  # type: ignore[arg-type]

    def _fit_axis(self, axis: int) -> tuple[list[float], list[float]]:
        """Return a frequency and a damping ratio, and their standard deviations."""
        first = round(SETTLING_TIME_S / self._period)
        measured = np.array(self._zmps)[first:, axis]
        shift, _, acceleration = self._shifts[first:, :, axis].T
        drive = self._centre[axis] * shift - self._momentum[axis] * acceleration

        def misfit(values: Array) -> Array:
            forced, *free = self._answers(axis, drive, *values.tolist())
            others = np.column_stack([*free, np.ones(len(drive))])
            rest = measured - forced
            return np.array(rest - others @ np.linalg.lstsq(others, rest, rcond=None)[0])

        body = self._biped.body
        frequencies = body.ringing[axis] * np.array(FREQUENCY_FACTORS)
        ratio = float(np.clip(body.damping[axis], *DAMPING_RANGE))
        bounds = np.transpose([frequencies[[0, -1]], DAMPING_RANGE])
        fits = [least_squares(misfit, [each, ratio], bounds=bounds) for each in frequencies[1:-1]]
        best = min(fits, key=lambda fit: fit.cost)
        explained = 1 - best.fun.var() / max(measured.var(), np.finfo(float).tiny)
        if explained < LEAST_EXPLAINED_SHARE:
            return best.x.tolist(), [math.inf, math.inf]
        variances = best.fun.var() * np.diag(np.linalg.pinv(best.jac.T @ best.jac))
        return best.x.tolist(), np.sqrt(variances).tolist()

    def _answers(self, axis: int, drive: Array, frequency: float, ratio: float) -> Array:
        """Return the ZMP under `drive`, and in two free swings that span any initial sway."""
        angular = 2 * np.pi * frequency
        decay = 2 * ratio * angular
        # Tustin's images of s^2, s and 1. SciPy's own filters take a third of a second to import.
        rate = 2 / self._period
        powers = np.array([[rate**2], [rate], [1.0]]) * [[1, -2, 1], [1, 0, -1], [1, 2, 1]]
        denominator = np.array([1, decay, angular**2]) @ powers
        numerator = np.array([0, decay, angular**2 + self._toppling[axis]]) @ powers
        driven = np.convolve(numerator / denominator[0], drive)[: len(drive)]
        inputs = np.vstack([driven, np.eye(2, len(drive))])
        recursion = np.outer(denominator / denominator[0], np.ones(len(drive)))
        return np.asarray(solve_banded((2, 0), recursion, inputs.T).T)
