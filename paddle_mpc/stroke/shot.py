"""One ball, from its first sight until it is hit or let go."""

import math

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from paddle_mpc.stroke.drill import ShotSpec
from paddle_mpc.stroke.flight import PredictedFlight
from paddle_mpc.stroke.protocol import Stroke
from paddle_mpc.stroke.refusal import Refusal, RefusalReason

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
# A tossed ball is hit on its way down, once it has fallen for this long.
FALL_BEFORE_SERVE_S = 0.08
# All of it must then be behind the end line, by this much.
END_LINE_ROOM_M = 0.005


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
