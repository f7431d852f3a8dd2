"""The laws of table tennis, for one ball from one hit to the next."""

from dataclasses import dataclass, field

import numpy as np

from eyehand_core.arrays import Array
from eyehand_sim.table_tennis import court
from eyehand_sim.table_tennis.court import Court

# The two ends, as the sign of their x.
NEAR, FAR = -1, 1
MOST_EVENTS = 12


@dataclass
class Hit:
    """A ball that `hitter` has sent. Feed it the court's events until `fault` or `missed` is set.

    With `clean`, a ball that touches the net is at fault; a serve that does so always is.
    """

    hitter: int
    serve: bool = False
    clean: bool = True
    slowest_crossing: float = 0.0
    landing: Array | None = None
    """Where it bounced on the receiver's court, which makes it a good ball."""
    fault: str = ""
    """Why it is no good ball."""
    missed: str = ""
    """Why the receiver has lost it."""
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
            self.missed = "it hit the robot" if event == court.BODY else "not hit"
        elif event == court.TABLE:
            self._bounce(ball)
        else:
            self.fault = self._fault_in_flight(event, ball)

    def _bounce(self, ball: Array) -> None:
        own = np.sign(ball[0]) == self.hitter
        self._own_bounces += own
        if self._own_bounces > self.serve:
            self.fault = "short"
        elif not own and self._own_bounces < self.serve:
            self.fault = "the serve missed its own court"
        elif not own:
            self.landing = ball[:2].copy()

    def _fault_in_flight(self, event: int, ball: Array) -> str:
        if event == court.CROSSED:
            return "too slow" if np.linalg.norm(ball[3:6]) < self.slowest_crossing else ""
        if event == court.NET:
            return "net" if self.clean or self.serve else ""
        if event >= court.BODY:
            return "touched again before it landed"
        return "long or wide"


def foresee(table: Court, ball: Array, hitter: int, *, serve: bool, clean: bool) -> Hit:
    """Return how a hit will be judged if no robot is in its way."""
    return play_out(table, ball, Hit(hitter, serve, clean))


def play_out(table: Court, ball: Array, hit: Hit) -> Hit:
    """Judge the rest of a ball's flight at once, as it will be with no robot in its way."""
    for event, state in table.foresee(ball, MOST_EVENTS):
        if not hit.decided:
            hit.judge(event, state)
    hit.fault = hit.fault or ("" if hit.landed else "it never landed")
    return hit
