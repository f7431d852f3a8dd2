"""One ball, from its first sight to the verdict on its return."""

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
from paddle_mpc.stroke.refusal import Refusal, RefusalReason
from paddle_mpc.stroke.rubber import Rubber

# A ball is incoming once it has been seen for this long,
INCOMING_AFTER_S = 0.03
# if it moves toward the robot at this speed,
INCOMING_SPEED_M_S = 0.8
# and has not yet passed this x.
LATEST_INCOMING_X_M = -1.2
# A ball that has not been seen for this long is lost.
LONGEST_UNSEEN_S = 0.25
# A new track continues a shot if its ball is within this distance of where that one should be.
SAME_BALL_M = 0.2
# A ball first seen this low and rising over our court has just bounced there.
JUST_BOUNCED_HEIGHT_M = 0.35
# A ball that moves away from the robot at this speed has been hit.
OUTGOING_SPEED_M_S = 1.0
# A return tells about the paddle once it has been followed this long.
RETURN_MEASURED_AFTER_S = 0.22
# The shot that was seen is reported only if its spin is then known this well.
MEASURED_SPIN_RAD_S = 30.0
# Its state is then integrated back to the hit in this many steps.
STEPS_BACK_TO_HIT = 10
# The verdict is given at the latest this long after the hit.
VERDICT_AFTER_HIT_S = 1.0
# A tossed ball is hit on its way down, once it has fallen for this long.
FALL_BEFORE_SERVE_S = 0.08
# All of it must then be behind the end line, by this much.
END_LINE_ROOM_M = 0.005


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


def is_incoming(flight: PredictedFlight) -> bool:
    """Return whether a ball flies freely toward the robot, and is not nearly there already."""
    return (
        not flight.carried
        and flight.seen_for >= INCOMING_AFTER_S
        and -flight.velocity[0] > INCOMING_SPEED_M_S
        and flight.position[0] > LATEST_INCOMING_X_M
    )


class Shot:
    """A ball on its way to the paddle. `stroke` is the latest plan for it, if there is one."""

    def __init__(
        self,
        number: int,
        flight: PredictedFlight,
        target: Array,
        table: BallModel,
        *,
        serving: bool = False,
        asked: ShotSpec | None = None,
    ) -> None:
        self.number = number
        self.serving = serving
        self._table = table
        self.flight = self._as_known(flight)
        self.target = target
        self.asked = asked or ShotSpec((target[0], target[1]), serve=serving)
        self.stroke: Stroke | None = None
        self.reason = Refusal(RefusalReason.OUT_OF_REACH)
        """Why the last attempt found no stroke."""
        self.planned_at = -math.inf
        x, _, z = flight.position
        low_on_our_side = x < 0 and z < table.table_height + JUST_BOUNCED_HEIGHT_M
        just_bounced = low_on_our_side and flight.velocity[2] > 0 and not serving
        self._bounce_times = [flight.time] if just_bounced else []
        """Of the bounces on our court that have been seen."""

    def follow(self, flight: PredictedFlight) -> bool:
        """Take a prediction if it is of this ball, and return whether it was."""
        before = self.flight
        if flight.continues(before):
            bounced = flight.bounces > before.bounces
        elif flight.velocity[0] < OUTGOING_SPEED_M_S and self._lies_on_path(flight):
            bounced = before.velocity[2] < 0 < flight.velocity[2]
        else:
            return False
        if bounced and flight.position[0] < 0:
            self._bounce_times.append(flight.time)
        self.flight = self._as_known(flight)
        return True

    def window(self, now: float) -> tuple[float, float] | Refusal:
        """Return the times between which the rules allow a hit, or why the ball is left alone."""
        flight = self.flight
        unseen_for = now - flight.time + flight.unseen_for
        if unseen_for > LONGEST_UNSEEN_S:
            return Refusal(RefusalReason.LOST_FROM_SIGHT, f"for {1e3 * unseen_for:.0f} ms")
        if flight.carried:
            return Refusal(RefusalReason.NOT_IN_FLIGHT)
        if self.serving:
            return self._serving_window()
        on_our_court = flight.bounce_points[:, 0] < 0
        bounce_times = self._bounce_times + flight.bounce_times[on_our_court].tolist()
        if not bounce_times:
            return Refusal(RefusalReason.OFF_OUR_COURT)
        first, *later = bounce_times
        return first, later[0] if later else flight.end

    def _as_known(self, flight: PredictedFlight) -> PredictedFlight:
        """Our own toss has no spin, though a tracker that missed it in the cup may give it one."""
        return flight.without_spin(self._table) if self.serving else flight

    def _serving_window(self) -> tuple[float, float] | Refusal:
        """Return when the toss is falling, behind the end line and above the table's level."""
        flight = self.flight
        table = self._table
        falling = flight.time + flight.velocity[2] / table.gravity + FALL_BEFORE_SERVE_S
        x, _, z = flight.states[:, :3].T
        behind = x < -(table.table_length / 2 + table.radius + END_LINE_ROOM_M)
        legal = flight.times[behind & (z > table.table_height + table.radius)]
        if flight.bounces or flight.position[2] < table.table_height:
            return falling, flight.time  # It is over.
        if not len(legal) or legal[-1] < falling:
            return Refusal(RefusalReason.NO_TOSS, "it does not come down behind the end line")
        return max(falling, legal[0]), min([legal[-1], *flight.bounce_times])

    def _lies_on_path(self, flight: PredictedFlight) -> bool:
        return math.dist(self.flight.position_at(flight.time), flight.position) < SAME_BALL_M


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
