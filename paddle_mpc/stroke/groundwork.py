"""The part of a stroke's quadratic program that concerns the arm alone, and not the ball.

It is half of the work. So, as in the real-time iteration of model-predictive control, it can be
prepared while the next prediction is still on its way.
"""

import math
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke.approach import CONSTANT, AffineProgram, Approach
from paddle_mpc.stroke.arm import Effects, PlayingArm
from paddle_mpc.stroke.checks import ACCELERATION, POSITION, VELOCITY
from paddle_mpc.stroke.protocol import Situation
from paddle_mpc.stroke.swing import Swings

# Each of these costs as much as any other, here or in `optimiser.py`.
INTRUSION_M = 0.001
STEP_RAD = 0.25
DELAY_SHARE = 0.02  # of the time until the hit
EFFORT_S = 0.3  # a joint at its acceleration limit for this long
LAST_EFFORT_SHARE = 0.5  # of an acceleration limit, at the last knot: a servo lags behind a change
HIT_SPEED_SHARE = 1.5  # of a joint's speed limit, at the hit
# The most that one program changes the return's time of flight.
LONGEST_FLYING_STEP_S = 0.15
# A brush has a long backswing, so its ranges and its clearance are kept at so many instants a span.
BRUSH_INSTANTS = 4

# The unknowns after the approach's own.
ADDED_DELAY, ADDED_FLYING_TIME, INTRUSION, NET_SHORTFALL, OTHERS = range(5)


@dataclass(frozen=True)
class Groundwork:
    """A program with the arm's costs and limits. Its hit cannot yet be delayed."""

    approach: Approach
    program: AffineProgram
    at_hit: Array
    """The joints' affine positions and speeds, behind any lag of the driver."""
    others: Array
    """Each of the other unknowns, as an affine value."""


class Preparer:
    """Lays the groundwork for a hit at `time`, linearised about a `motion` and its `posture`."""

    def __init__(self, arm: PlayingArm, swings: Swings) -> None:
        self._arm = arm
        self._swings = swings
        self._prepared: dict[tuple[object, ...], Groundwork] = {}
        """One at most, by all that it follows from."""

    def prepare(self, situation: Situation, time: float, motion: Spline, posture: Array) -> None:
        """Lay it now, for the next `take`."""
        grounds = _grounds(situation, time, motion, posture)
        self._prepared = {grounds: self._lay(situation, time, motion, posture)}

    def take(self, situation: Situation, time: float, motion: Spline, posture: Array) -> Groundwork:
        """Return what was prepared if that still holds, and else lay it now."""
        prepared = self._prepared
        self._prepared = {}
        found = prepared.get(_grounds(situation, time, motion, posture)) if prepared else None
        return found or self._lay(situation, time, motion, posture)

    def _lay(self, situation: Situation, time: float, motion: Spline, posture: Array) -> Groundwork:
        arm = self._arm
        swings = self._swings
        instants = BRUSH_INSTANTS if situation.is_special else 1
        approach = Approach(arm, swings, situation.start, situation.state, time, OTHERS, instants)
        program = AffineProgram(
            np.array([*approach.size * [-1.0], 0.0, -LONGEST_FLYING_STEP_S, 0.0, 0.0]),
            np.array([*approach.size * [1.0], 0.0, LONGEST_FLYING_STEP_S, math.inf, math.inf]),
        )
        others = np.eye(OTHERS, approach.size + OTHERS + 1, approach.size)
        at_hit = approach.at_hit(swings.settings.driver_lag, situation.trailing)
        effects = arm.effects(posture)
        step = at_hit[POSITION].copy()
        step[:, CONSTANT] -= posture

        self._penalise_effort(program, approach, effects)
        program.penalise(at_hit[VELOCITY] / (HIT_SPEED_SHARE * swings.top_speed[:, None]))
        program.penalise(step / (STEP_RAD * arm.chain.per_radian[:, None]))
        program.penalise(others[ADDED_DELAY] / (DELAY_SHARE * (time - situation.start)))
        program.penalise(others[INTRUSION] / INTRUSION_M)

        if situation.serving:
            approach.keep_twist(program, motion, effects)
        approach.keep_limits(program, motion, effects)
        approach.keep_lean(program, motion, swings.most_lean(situation.body))
        approach.keep_clear(program, motion, _root_to_world(situation, time), others[INTRUSION])
        return Groundwork(approach, program, at_hit, others)

    def _penalise_effort(
        self, program: AffineProgram, approach: Approach, effects: Effects
    ) -> None:
        settings = self._swings.settings
        accelerations = approach.knots[1:-1, ACCELERATION]
        shares = accelerations / self._swings.top_acceleration[:, None]
        moments = effects.tilting @ accelerations
        durations = (approach.spans[:-1] + approach.spans[1:]) / 2
        weights = np.sqrt(durations / EFFORT_S)[:, None, None]
        program.penalise(weights * shares)
        program.penalise(weights * moments[:, :2] / settings.tilt_cost)
        program.penalise(weights * moments[:, 2:] / settings.twist_cost)
        program.penalise(shares[-1] / LAST_EFFORT_SHARE)


def _root_to_world(situation: Situation, time: float) -> Array:
    body = situation.body.at(time) if situation.body.path else situation.body
    return body.root_to_world


def _grounds(
    situation: Situation, time: float, motion: Spline, posture: Array
) -> tuple[object, ...]:
    """Return all that the groundwork follows from."""
    kind = situation.is_special, situation.serving, situation.body.staggered
    arrays = [situation.state, motion.times, motion.knots, posture, _root_to_world(situation, time)]
    if situation.trailing is not None:
        arrays.append(situation.trailing)
    return situation.start, time, *kind, *(each.tobytes() for each in arrays)
