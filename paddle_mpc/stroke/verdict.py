"""What became of a shot: the ball after the hit, and what it teaches of the paddle."""

import math
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel, step
from eyehand_core.ball.physics import WX
from paddle_mpc.stroke.aim import FLIGHT_TIME, fly_to_landing
from paddle_mpc.stroke.brush import spin_of_shot
from paddle_mpc.stroke.drill import ShotSpec
from paddle_mpc.stroke.flight import PredictedFlight
from paddle_mpc.stroke.protocol import Stroke
from paddle_mpc.stroke.rubber import Rubber
from paddle_mpc.stroke.shot import OUTGOING_SPEED_M_S, Shot

# A return tells about the paddle once it has been followed this long.
RETURN_MEASURED_AFTER_S = 0.22
# The shot that was seen is reported only if its spin is then known this well.
MEASURED_SPIN_RAD_S = 30.0
# Its state is then integrated back to the hit in this many steps.
STEPS_BACK_TO_HIT = 10
# The verdict is given at the latest this long after the hit.
VERDICT_AFTER_HIT_S = 1.0


class ShotOutcome(IntEnum):
    """As in `ShotReport`."""

    RETURNED = 0
    OUT = 1
    MISSED = 2
    LET_GO = 3


@dataclass(frozen=True)
class Verdict:
    """What became of a shot, as far as the robot saw."""

    number: int
    outcome: ShotOutcome
    reason: str
    target: Array
    landing: Array | None = None
    detail: str = ""
    """For a ball that was let go: the joint or the link that forbade a stroke, and the margin."""
    asked: ShotSpec = ShotSpec()
    planned: ShotSpec | None = None
    """The shot that the stroke was to give, which is the nearest that could be made."""
    seen: ShotSpec | None = None
    """The shot as the ball was measured to leave."""

    @property
    def shortfall(self) -> str:
        """How the planned shot differs from the one that was asked for; empty if it does not."""
        return self.asked.shortfall(self.planned) if self.planned else ""


class Return:
    """A ball after the planned hit: where it lands, and how it left the paddle."""

    def __init__(self, shot: Shot, stroke: Stroke, table: BallModel) -> None:
        self.shot = shot
        self.stroke = stroke
        self._table = table
        self._before_bounce: PredictedFlight | None = None
        """The last estimate of the arc from the paddle, once that is well measured."""
        self._flight: PredictedFlight | None = None
        self._landing: Array | None = None
        self._landed = False

    def follow(self, flight: PredictedFlight) -> None:
        """Take a prediction if it is of this ball."""
        if (
            flight.time < self.stroke.time
            or flight.velocity[0] < OUTGOING_SPEED_M_S
            or self._landed
        ):
            return
        self._flight = flight
        bounces_before_landing = 1 if self.shot.serving else 0
        remaining = bounces_before_landing - flight.bounces
        if remaining < 0:
            self._landed = True
        elif remaining < len(flight.bounce_points):
            self._landing = flight.bounce_points[remaining]
        else:
            self._landing = None
        measured = flight.seen_for >= RETURN_MEASURED_AFTER_S and not flight.bounces
        if measured and (self._before_bounce is None or flight.continues(self._before_bounce)):
            self._before_bounce = flight

    def verdict(self, now: float) -> Verdict | None:
        """Return the verdict once the ball has landed or should have."""
        if not self._landed and now < self.stroke.time + VERDICT_AFTER_HIT_S:
            return None
        outcome, reason = self._outcome()
        shot = self.shot
        return Verdict(shot.number, outcome, reason, shot.target, self._landing, asked=shot.asked)

    def conclude(self, now: float, rubber: Rubber, *, learn: bool) -> Verdict | None:
        """Return the verdict with the planned and the seen shot, and let `rubber` learn from it."""
        verdict = self.verdict(now)
        if verdict is None:
            return None
        stroke = self.stroke
        leaving = rubber.leaving(stroke.ball, stroke.contact, stroke.blade)
        planned = self._shot_of(leaving)
        flight = self._before_bounce
        if flight is None:
            return replace(verdict, planned=planned)
        is_measured = flight.spin_doubt < MEASURED_SPIN_RAD_S
        state = flight.now
        if self.shot.asked.spin and not is_measured:
            # The flight hardly shows the rate of a heavy spin. The plan knows it better, and a
            # wrong lift on the way back to the hit would be learned as the paddle's grip.
            state = np.append(state[:WX], leaving[WX:])
        state = self._back_to_hit(flight, state)
        if learn:
            covariance = flight.covariance + self._doubt_from_incoming(rubber)
            rubber.learn(stroke.ball, stroke.contact, state, covariance, stroke.blade)
        return replace(verdict, planned=planned, seen=self._shot_of(state) if is_measured else None)

    def _back_to_hit(self, flight: PredictedFlight, state: Array) -> Array:
        """Return the state just after the hit of a ball that has `state` at the flight's time."""
        back = (self.stroke.time - flight.time) / STEPS_BACK_TO_HIT
        for _ in range(STEPS_BACK_TO_HIT):
            state = step(state, back, flight.coefficients)
        return state

    def _doubt_from_incoming(self, rubber: Rubber) -> Array:
        """Return what the doubt about the ball's spin before the hit leaves of its state after."""
        stroke = self.stroke
        balls = [stroke.ball, *(stroke.ball + np.eye(len(stroke.ball))[WX:])]
        leaving, *probed = (rubber.leaving(ball, stroke.contact, stroke.blade) for ball in balls)
        slopes: Array = np.array(probed) - leaving
        return slopes.T @ self.shot.flight.covariance[WX:, WX:] @ slopes

    def _shot_of(self, leaving: Array) -> ShotSpec:
        """Return the place, the pace and the spin of a ball that leaves the paddle so."""
        shot = self.shot
        flight = fly_to_landing(leaving, 2 if shot.serving else 1, shot.flight.coefficients)
        x, y = flight[:2].tolist()
        pace = math.dist(leaving[:2], (x, y)) / float(flight[FLIGHT_TIME])
        topspin, sidespin = spin_of_shot(leaving)
        return replace(shot.asked, target=(x, y), pace=pace, topspin=topspin, sidespin=sidespin)

    def _outcome(self) -> tuple[ShotOutcome, str]:
        if self._flight is None:
            return ShotOutcome.MISSED, "no hit was seen"
        table_corner = np.array([self._table.table_length, self._table.table_width]) / 2
        if self._landing is None or (np.abs(self._landing) > table_corner).any():
            return ShotOutcome.OUT, "long or wide"
        crossed_net = self._landed or self._flight.position[0] > 0
        if self._landing[0] < 0 or not crossed_net:
            return ShotOutcome.OUT, "short or in the net"
        return ShotOutcome.RETURNED, ""
