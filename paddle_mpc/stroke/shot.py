"""One ball, from its first sight to the verdict on its return."""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel, step
from paddle_mpc.stroke.flight import PredictedFlight
from paddle_mpc.stroke.search import Stroke

# A ball is incoming once it has been seen this long, at this speed toward the robot.
SEEN_FOR, INCOMING_SPEED = 0.03, 0.8
LONGEST_UNSEEN = 0.25
# A new track continues a shot if its ball is within this distance of where that one should be.
SAME_BALL = 0.2
# A ball first seen this low and rising over our court has just bounced there.
JUST_BOUNCED_HEIGHT = 0.35
# A return tells about the paddle once it has been followed this long.
RETURN_MEASURED_AFTER = 0.22
# The verdict is given at the latest this long after the hit.
RETURN_TIME = 1.0
OUTGOING_SPEED = 1.0
# A tossed ball is hit on its way down, once it has fallen for this long.
FALL_BEFORE_SERVE = 0.08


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


def is_incoming(flight: PredictedFlight) -> bool:
    """Return whether a ball flies freely toward the robot, and is not nearly there already."""
    x, speed = flight.now[0], -flight.now[3]
    return (
        not flight.carried and flight.seen_for >= SEEN_FOR and speed > INCOMING_SPEED and x > -1.2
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
    ) -> None:
        self.number, self.flight, self.target, self.serving = number, flight, target, serving
        self.stroke: Stroke | None = None
        self.reason = "out of reach"
        """Why the last attempt found no stroke."""
        self.planned_at = -math.inf
        self._table = table
        x, _, z, _, _, rise = flight.now[:6]
        low = z < table.table_height + JUST_BOUNCED_HEIGHT
        self._bounces = [flight.time] if x < 0 and low and rise > 0 and not serving else []

    def follow(self, flight: PredictedFlight) -> bool:
        """Take a prediction if it is of this ball, and return whether it was."""
        before = self.flight
        if (flight.identity, flight.hits) == (before.identity, before.hits):
            bounced = flight.bounces > before.bounces
        elif flight.now[3] < OUTGOING_SPEED and self._lies_on_path(flight):
            bounced = flight.now[5] > 0 > before.now[5]
        else:
            return False
        if bounced and flight.now[0] < 0:
            self._bounces.append(flight.time)
        self.flight = flight
        return True

    def window(self, now: float) -> tuple[float, float] | str:
        """Return the times between which the rules allow a hit, or why the ball is left alone."""
        flight, end = self.flight, float(self.flight.times[-1])
        if now - flight.time + flight.unseen_for > LONGEST_UNSEEN:
            return "lost from sight"
        if flight.carried:
            return "not in free flight"
        if self.serving:
            apex = flight.time + flight.now[5] / self._table.gravity
            landed = flight.time if flight.bounces else min([end, *flight.bounce_times])
            return apex + FALL_BEFORE_SERVE, landed
        ours = [*self._bounces, *flight.bounce_times[flight.bounce_points[:, 0] < 0].tolist(), end]
        if len(ours) == 1:
            return "it will not land on our court"
        return ours[0], ours[1]

    def _lies_on_path(self, flight: PredictedFlight) -> bool:
        expected = self.flight.at(min(flight.time, self.flight.times[-1]))
        return math.dist(expected[:3], flight.now[:3]) < SAME_BALL


class Return:
    """A ball after the planned hit: where it lands, and how it left the paddle."""

    def __init__(self, shot: Shot, stroke: Stroke, table: BallModel) -> None:
        self.shot, self.stroke, self._table = shot, stroke, table
        self.rebound: tuple[Array, Array] | None = None
        """The ball's state just after the hit and its covariance, once they are well measured."""
        self._flight: PredictedFlight | None = None
        self._landing: Array | None = None
        self._landed = False

    def follow(self, flight: PredictedFlight) -> None:
        """Take a prediction if it is of this ball."""
        if flight.time < self.stroke.time or flight.now[3] < OUTGOING_SPEED or self._landed:
            return
        self._flight = flight
        remaining = self.shot.serving - flight.bounces
        self._landed = remaining < 0
        if 0 <= remaining < len(flight.bounce_points):
            self._landing = flight.bounce_points[remaining]
        elif not self._landed:
            self._landing = None
        measured = flight.seen_for >= RETURN_MEASURED_AFTER and not flight.bounces
        if measured and self.rebound is None:
            state = flight.now
            for _ in range(10):
                state = step(state, (self.stroke.time - flight.time) / 10, flight.coefficients)
            self.rebound = state, flight.covariance

    def verdict(self, now: float) -> Verdict | None:
        """Return the verdict once the ball has landed or should have."""
        if not self._landed and now < self.stroke.time + RETURN_TIME:
            return None
        shot, landing = self.shot, self._landing
        if self._flight is None:
            return Verdict(shot.number, ShotOutcome.MISSED, "no hit was seen", shot.target)
        half = np.array([self._table.table_length, self._table.table_width]) / 2
        if landing is None or (np.abs(landing) > half).any():
            return Verdict(shot.number, ShotOutcome.OUT, "long or wide", shot.target, landing)
        if landing[0] < 0 or not (self._landed or self._flight.now[0] > 0):
            return Verdict(
                shot.number, ShotOutcome.OUT, "short or in the net", shot.target, landing
            )
        return Verdict(shot.number, ShotOutcome.RETURNED, "", shot.target, landing)
