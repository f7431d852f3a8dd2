"""The phases of a table-tennis match, and every transition between them.

    WAITING -> IN_HAND -> TOSSED -> IN_FLIGHT <-> LANDED

A launcher's shot goes from WAITING straight to IN_FLIGHT. A decided point leads back to WAITING,
as does a toss that may be made again, and the match can end in any phase.
"""

from enum import Enum, auto
from typing import Protocol

from eyehand_core.arrays import Array


class MatchPhase(Enum):
    """Where the ball is in the course of a point."""

    WAITING = auto()
    """No ball is in play."""
    IN_HAND = auto()
    """The ball lies in the server's cup."""
    TOSSED = auto()
    """It has left the cup, and has not been struck."""
    IN_FLIGHT = auto()
    """It has been struck, and has not yet bounced on the receiver's court."""
    LANDED = auto()
    """It has bounced on the receiver's court, and the receiver must return it."""
    OVER = auto()
    """The match has ended."""


class MatchEvent(Enum):
    """What moves a match on."""

    BALL_LAID = auto()
    TOSS = auto()
    TOSS_LEFT = auto()
    STRIKE = auto()
    GOOD_BOUNCE = auto()
    POINT_DECIDED = auto()
    END = auto()


TRANSITIONS: dict[tuple[MatchPhase, MatchEvent], MatchPhase] = {
    (MatchPhase.WAITING, MatchEvent.BALL_LAID): MatchPhase.IN_HAND,
    (MatchPhase.WAITING, MatchEvent.STRIKE): MatchPhase.IN_FLIGHT,
    (MatchPhase.IN_HAND, MatchEvent.TOSS): MatchPhase.TOSSED,
    (MatchPhase.TOSSED, MatchEvent.STRIKE): MatchPhase.IN_FLIGHT,
    (MatchPhase.TOSSED, MatchEvent.TOSS_LEFT): MatchPhase.WAITING,
    (MatchPhase.IN_FLIGHT, MatchEvent.GOOD_BOUNCE): MatchPhase.LANDED,
    (MatchPhase.IN_FLIGHT, MatchEvent.POINT_DECIDED): MatchPhase.WAITING,
    (MatchPhase.LANDED, MatchEvent.STRIKE): MatchPhase.IN_FLIGHT,
    (MatchPhase.LANDED, MatchEvent.POINT_DECIDED): MatchPhase.WAITING,
    **{(phase, MatchEvent.END): MatchPhase.OVER for phase in MatchPhase},
}


class MatchState:
    """The present phase, which only `handle` changes."""

    def __init__(self) -> None:
        self._phase = MatchPhase.WAITING

    @property
    def phase(self) -> MatchPhase:
        return self._phase

    def handle(self, event: MatchEvent) -> None:
        """Make the event's transition. An event that cannot occur now is a referee's bug."""
        if (self._phase, event) not in TRANSITIONS:
            raise RuntimeError(f"{event.name} cannot occur in the phase {self._phase.name}")
        self._phase = TRANSITIONS[self._phase, event]


class BallReferee(Protocol):
    """Takes a ball through these phases, as a simulator tells it what the ball does."""

    state: MatchState
    ball: Array | None
    """The ball in play."""
    server: int
    """The end that serves, as the sign of its x."""

    def lay(self, ball: Array) -> None:
        """Note that this ball now lies in the server's cup."""

    def note_toss(self, ball: Array) -> None:
        """Note that the ball has left the cup."""

    def follow(self, ball: Array) -> None:
        """Take the ball before each step of its flight, which a toss is judged by."""

    def judge(self, event: int) -> None:
        """Take one of the court's events."""
