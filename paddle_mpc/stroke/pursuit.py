"""From a plain stroke toward the pace and the spin that are asked for, a step at each replan.

A fast brush is too far from any first guess for the optimiser to find at once. So the robot sets
off on a plain return, and each replan asks for a little more. Every stroke on the way is a checked
return, and where the steps end is the nearest shot that can be made.
"""

import math
from dataclasses import replace

import numpy as np

from paddle_mpc.stroke.aim import FLIGHT_TIME, LONG_SERVE_X_M, fly_to_landing
from paddle_mpc.stroke.brush import spin_of_shot
from paddle_mpc.stroke.protocol import Situation, Stroke
from paddle_mpc.stroke.rubber import Rubber

# A whole step.
SPIN_STEP_RAD_S = 40.0
PACE_STEP_M_S = 0.8
SERVE_STEP_M = 0.2
# A plain serve lands here. A longer one needs a fast paddle, and a shorter one a fine touch.
PLAIN_SERVE_X_M = 0.6
# The pace of a long, flat serve, unless another is asked for.
LONG_SERVE_PACE_M_S = 4.4
# After a replan that fails, the step is halved and this share of a whole one is taken off, so that
# it soon leads backward. After one that succeeds, as much is added.
STEP_CHANGE = 0.3
# This shortly before the hit, a step is no longer than this share: more would jerk the arm.
LATE_S = 0.25
LATE_STEP = 0.2
# So many replans in a row may fail before another strike is looked for.
TOLERATED_FAILURES = 3
# A replan that has gained this share of a whole step is followed by another at once.
GAINING_STEP = 0.2


def plain(situation: Situation) -> Situation:
    """Return the same question for a flat hit at the usual pace."""
    x, y = situation.target
    target = np.array([PLAIN_SERVE_X_M if situation.serving else x, y])
    return replace(situation, target=target, pace=0.0, spin=None)


class Pursuit:
    """The length of the next step, for one strike."""

    def __init__(self, rubber: Rubber) -> None:
        self.is_gaining = True
        """Whether the last replan came nearer to what is asked for, or may have."""
        self._rubber = rubber
        self._step = 1.0
        self._failures = 0
        self._missing = math.inf

    @property
    def is_retrying(self) -> bool:
        """Whether the last replan failed, and a shorter step is still to be tried."""
        return 0 < self._failures <= TOLERATED_FAILURES

    def next_step(self, situation: Situation, stroke: Stroke) -> tuple[Situation, float]:
        """Return what to ask of the next replan, and how long the stroke's ball flies now."""
        leaving = self._rubber.leaving(stroke.ball, stroke.contact, stroke.blade)
        bounces = 2 if situation.serving else 1
        flight = fly_to_landing(leaving, bounces, situation.flight.coefficients)
        flying_time = float(flight[FLIGHT_TIME])
        late = stroke.time - situation.start < LATE_S
        step = min(self._step, LATE_STEP) if late else self._step
        missing = 0.0
        if situation.spin:
            spin = np.array(spin_of_shot(leaving))
            steps_away = math.dist(situation.spin, spin) / SPIN_STEP_RAD_S
            topspin, sidespin = spin + _share(step, steps_away) * np.subtract(situation.spin, spin)
            situation = replace(situation, spin=(topspin, sidespin))
            missing += steps_away
        if situation.serving:
            if not (situation.pace or situation.spin) and situation.target[0] >= LONG_SERVE_X_M:
                situation = replace(situation, pace=LONG_SERVE_PACE_M_S)
            landing = flight[:2]
            steps_away = math.dist(situation.target, landing) / SERVE_STEP_M
            share = _share(max(step, LATE_STEP), steps_away)
            situation = replace(situation, target=landing + share * (situation.target - landing))
            missing += steps_away
        if situation.pace:
            pace = math.dist(leaving[:2], situation.target) / flying_time
            steps_away = abs(situation.pace - pace) / PACE_STEP_M_S
            pace += _share(step, steps_away) * (situation.pace - pace)
            situation = replace(situation, pace=pace)
            missing += steps_away
        self.is_gaining = GAINING_STEP < missing < self._missing - GAINING_STEP
        self._missing = missing
        return situation, flying_time

    def note(self, *, succeeded: bool) -> None:
        """Take the outcome of the replan."""
        if succeeded:
            self._failures = 0
            self._step = min(max(self._step, 0.0) + STEP_CHANGE, 1.0)
        else:
            self._failures += 1
            self._step = self._step / 2 - STEP_CHANGE


def _share(step: float, steps_away: float) -> float:
    """Return the share of the way that a step covers; negative for one that leads backward."""
    return step / max(steps_away, abs(step), 1e-9)
