"""One point, from the serve to the call."""

import math
from enum import StrEnum

from eyehand_core.ball import BallModel
from eyehand_core.ball.physics import VX, X
from eyehand_core.scoring import EXPEDITE_STROKES, Call, End
from stereo_vision.umpire.sighting import (
    EDGE_TOLERANCE_M,
    Sighting,
    TableContact,
    bounce_between,
    touched_net,
    turning_point,
)

# A ball that comes back along the table faster than this has been struck.
SLOWEST_STROKE_M_S = 1.0
# One that turns back this near to the net has rebounded from it.
NET_ZONE_M = 0.15
# A ball this far below the table's top can no longer land on it.
FALLEN_M = 0.1
# A ball is dead if it is not seen for this long after it was due at the table's level.
DEAD_AFTER_S = 0.8


class CallReason(StrEnum):
    """Why a point ended. The texts appear on `score`."""

    NOT_RETURNED = "not returned"
    OUT = "long or wide"
    SHORT = "short or in the net"
    SERVE_MISSED_OWN_COURT = "the serve missed its own court"
    TOSS_NOT_HIT = "the toss was not hit"
    OBSTRUCTED = "hit before its bounce"
    EXPEDITED = "13 good returns"
    LET = "the serve touched the net"


class TrackedPoint:
    """Give `see` each sighting of the ball, and `wait` the time, until there is a `call`."""

    def __init__(self, table: BallModel, server: End, served: Sighting) -> None:
        """Begin with the first sighting of the ball after the server has struck it."""
        self.server = server
        self.strokes = 1
        self.landed = False
        """Whether the last stroke's ball has bounced on the other court."""
        self.latest = served
        self.call: Call | None = None
        self._table = table
        self._before_net = served
        self._own_bounce_due = not served.last_contact(table).is_on(table)

    @property
    def hitter(self) -> End:
        """Who made the last stroke."""
        return self.server if self.strokes % 2 else self.server.other

    def see(self, ball: Sighting) -> None:
        """Judge what has happened since the last sighting."""
        if -FALLEN_M <= ball.height(self._table) < 0:
            return  # At the table's edge a tracker may take a ball through that has bounced.
        turned_back = self.hitter * ball.state[VX] > SLOWEST_STROKE_M_S
        turn = turning_point(self.latest, ball) if turned_back else None
        if turn and self.hitter.other * turn.x > NET_ZONE_M:
            self._on_stroke(turn)
        elif bounce := bounce_between(self.latest, ball, self._table):
            # A ball that is still on the hitter's side has bounced there, stopped by the net.
            has_not_crossed = self.hitter * ball.state[X] > 0
            self._on_bounce(bounce._replace(x=ball.state[X]) if has_not_crossed else bounce)
        self.latest = ball
        if self.hitter * ball.state[X] > NET_ZONE_M:
            self._before_net = ball
        if not self.landed and ball.height(self._table) < -FALLEN_M:
            self._decide(self.hitter.other, self._why_not_landed())

    def wait(self, time: float) -> None:
        """Call a ball that has vanished. It is taken to have flown on as it was last seen."""
        contact = self.latest.next_contact(self._table)
        if time < max(self.latest.time, contact.time) + DEAD_AFTER_S:
            return
        over_the_net = self.hitter.other * self.latest.state[X] > NET_ZONE_M
        coming_down = self.latest.height(self._table) > 0 and contact.is_on(self._table)
        if not self.landed and over_the_net and coming_down:
            self._on_bounce(contact)
        if self.landed:
            self._decide(self.hitter, CallReason.NOT_RETURNED)
        else:
            self._decide(self.hitter.other, self._why_not_landed())

    def _on_stroke(self, turn: TableContact) -> None:
        contact = self.latest.next_contact(self._table)
        on_table = contact.is_on(self._table, EDGE_TOLERANCE_M)
        if not self.landed and on_table and contact.time < turn.time:
            self._on_bounce(contact)
        if self.call:
            return
        if self.landed:
            self.strokes += 1
            self.landed = False
        elif turn.is_on(self._table):
            self._decide(self.hitter, CallReason.OBSTRUCTED)
        else:
            self._decide(self.hitter.other, CallReason.OUT)

    def _on_bounce(self, bounce: TableContact) -> None:
        if self.landed:
            self._decide(self.hitter, CallReason.NOT_RETURNED)
        elif math.copysign(1, bounce.x) != self.hitter:
            self._on_landing()
        elif self._own_bounce_due:
            self._own_bounce_due = False
        else:
            self._decide(self.hitter.other, CallReason.SHORT)

    def _on_landing(self) -> None:
        if self._own_bounce_due:
            self._decide(self.hitter.other, CallReason.SERVE_MISSED_OWN_COURT)
            return
        self.landed = True
        if self.strokes == 1 and touched_net(self._before_net, self.latest, self._table):
            self._decide(End.NOBODY, CallReason.LET)
        elif self.strokes == EXPEDITE_STROKES:
            self._decide(self.hitter, CallReason.EXPEDITED)

    def _why_not_landed(self) -> CallReason:
        at_the_net = abs(self.latest.state[X]) < NET_ZONE_M
        return CallReason.SHORT if at_the_net else CallReason.OUT

    def _decide(self, winner: End, reason: CallReason) -> None:
        """Make the call. The first one stands."""
        self.call = self.call or Call(winner, reason)
