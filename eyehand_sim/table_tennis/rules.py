"""The laws of table tennis, for one ball from one hit to the next."""

import math
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from eyehand_core.arrays import Array
from eyehand_sim.ball import VELOCITY, VX, VY, WX, WY, WZ, X
from eyehand_sim.table_tennis import court
from eyehand_sim.table_tennis.court import Court

# The table's two ends, as the sign of their x.
NEAR = -1
FAR = 1
# A flight is judged by at most this many bounces, net touches and crossings.
MOST_EVENTS = 12


class HitterFault(StrEnum):
    """Why a struck ball is no good ball. The texts appear in results and on `truth/shots`."""

    SHORT = "short"
    NET = "net"
    LONG_OR_WIDE = "long or wide"
    TOO_SLOW = "too slow"
    SERVE_MISSED_OWN_COURT = "the serve missed its own court"
    TOUCHED_AGAIN = "touched again before it landed"
    NEVER_LANDED = "it never landed"
    VOLLEY = "hit before its bounce"
    NO_SERVE = "no serve"
    TOSS_NOT_HIT = "the toss was not hit"


class ReceiverMiss(StrEnum):
    """How the receiver lost a good ball."""

    NOT_HIT = "not hit"
    HIT_THE_ROBOT = "it hit the robot"
    NO_RETURN_FOUND = "the player found no return"


@dataclass
class Hit:
    """One stroke's ball. Pass `judge` the court's events until `fault` or `missed` is set."""

    hitter: int
    """NEAR or FAR."""
    serve: bool = False
    """Whether it must first bounce on the hitter's own court."""
    clean: bool = True
    """Whether touching the net is a fault. For a serve it always is."""
    slowest_crossing: float = 0.0
    """The least speed over the net, m/s."""
    landing: Array | None = None
    """Where it bounced on the receiver's court, which makes it a good ball."""
    fault: str = ""
    """A `HitterFault`, or empty."""
    missed: str = ""
    """A `ReceiverMiss`, or empty."""
    _own_bounces: int = field(default=0, repr=False)

    @property
    def landed(self) -> bool:
        """Whether it is a good ball."""
        return self.landing is not None

    @property
    def decided(self) -> bool:
        """Whether it is known if this is a good ball."""
        return self.landed or bool(self.fault)

    def judge(self, event: int, ball: Array) -> None:
        """Take any event but a legal hit by the receiver."""
        if self.fault or self.missed or event == court.NOTHING:
            return
        if self.landed:
            on_robot = event == court.BODY
            self.missed = ReceiverMiss.HIT_THE_ROBOT if on_robot else ReceiverMiss.NOT_HIT
        elif event == court.TABLE:
            self._bounce(ball)
        else:
            self.fault = self._fault_in_flight(event, ball)

    def _bounce(self, ball: Array) -> None:
        required_own_bounces = 1 if self.serve else 0
        if np.sign(ball[X]) == self.hitter:
            self._own_bounces += 1
            if self._own_bounces > required_own_bounces:
                self.fault = HitterFault.SHORT
        elif self._own_bounces < required_own_bounces:
            self.fault = HitterFault.SERVE_MISSED_OWN_COURT
        else:
            self.landing = ball[:2].copy()

    def _fault_in_flight(self, event: int, ball: Array) -> str:
        if event == court.CROSSED:
            too_slow = np.linalg.norm(ball[VELOCITY]) < self.slowest_crossing
            return HitterFault.TOO_SLOW if too_slow else ""
        if event == court.NET:
            return HitterFault.NET if self.clean or self.serve else ""
        if event == court.BODY or event >= court.PADDLE:
            return HitterFault.TOUCHED_AGAIN
        return HitterFault.LONG_OR_WIDE


def spin_of(ball: Array) -> tuple[float, float]:
    """Return a ball's topspin and sidespin in rad/s: about the left of its heading, and about z."""
    heading = math.atan2(ball[VY], ball[VX])
    return float(ball[WY] * math.cos(heading) - ball[WX] * math.sin(heading)), float(ball[WZ])


def foresee(table: Court, ball: Array, hitter: int, *, serve: bool, clean: bool) -> Hit:
    """Return how a hit will be judged if no robot is in its way."""
    return play_out(table, ball, Hit(hitter, serve, clean))


def play_out(table: Court, ball: Array, hit: Hit) -> Hit:
    """Judge the rest of a ball's flight at once, as it will be with no robot in its way."""
    for event, state in table.foresee(ball, MOST_EVENTS):
        if not hit.decided:
            hit.judge(event, state)
    if not hit.decided:
        hit.fault = HitterFault.NEVER_LANDED
    return hit
