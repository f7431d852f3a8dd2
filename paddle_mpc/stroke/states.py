"""The stroke planner's states, and every transition between them."""

from dataclasses import dataclass
from enum import Enum, auto


class PlayPhase(Enum):
    """What the planner is doing about the ball."""

    STOPPED = auto()
    """There is no goal, and balls are ignored."""
    WAITING = auto()
    """No ball is coming."""
    SEARCHING = auto()
    """A ball is coming, and there is no stroke for it."""
    SWINGING = auto()
    """A stroke is under way, and is replanned as predictions come."""


class Homing(Enum):
    """Whether the arm needs a motion to the ready pose."""

    NOT_DUE = auto()
    DUE = auto()
    BLOCKED = auto()
    """It needed one, and none passed the checks."""


class PlayEvent(Enum):
    """All that changes the planner's state."""

    STARTED = auto()
    STOPPED = auto()
    RELEASED = auto()
    """The guard no longer follows the planner."""
    BRAKED = auto()
    """The guard has braked the arm, and follows again from where it is."""
    TOSS_RELEASED = auto()
    TOSS_ABANDONED = auto()
    BALL_TAKEN = auto()
    BALL_DISMISSED = auto()
    """It is let go, or its stroke can no longer change."""
    STROKE_FOUND = auto()
    STROKE_DROPPED = auto()
    HOMING_PLANNED = auto()
    HOMING_REFUSED = auto()


# An event leaves a phase as it is, unless it is listed here.
_NEXT_PHASE = {
    (PlayPhase.STOPPED, PlayEvent.STARTED): PlayPhase.WAITING,
    (PlayPhase.WAITING, PlayEvent.BALL_TAKEN): PlayPhase.SEARCHING,
    (PlayPhase.SEARCHING, PlayEvent.STROKE_FOUND): PlayPhase.SWINGING,
    (PlayPhase.SEARCHING, PlayEvent.BALL_DISMISSED): PlayPhase.WAITING,
    (PlayPhase.SWINGING, PlayEvent.BALL_DISMISSED): PlayPhase.WAITING,
    (PlayPhase.SWINGING, PlayEvent.STROKE_DROPPED): PlayPhase.SEARCHING,
    (PlayPhase.SWINGING, PlayEvent.BRAKED): PlayPhase.SEARCHING,
    **{(phase, PlayEvent.STOPPED): PlayPhase.STOPPED for phase in PlayPhase},
    **{(phase, PlayEvent.RELEASED): PlayPhase.STOPPED for phase in PlayPhase},
}


@dataclass(frozen=True)
class PlayState:
    """The planner's whole discrete state."""

    phase: PlayPhase = PlayPhase.STOPPED
    homing: Homing = Homing.NOT_DUE
    serve_expected: bool = False
    """Whether the next ball that rises freely is our own toss."""

    def after(self, event: PlayEvent) -> "PlayState":
        """Return the state that an event leads to."""
        return PlayState(
            _NEXT_PHASE.get((self.phase, event), self.phase),
            self._homing_after(event),
            self._serve_expected_after(event),
        )

    def _homing_after(self, event: PlayEvent) -> Homing:
        match event:
            case PlayEvent.STARTED | PlayEvent.STROKE_DROPPED:
                return Homing.DUE
            case PlayEvent.STOPPED if self.phase is PlayPhase.SWINGING:
                return Homing.DUE
            case PlayEvent.BRAKED if self.phase is not PlayPhase.STOPPED:
                return Homing.DUE
            case PlayEvent.STOPPED | PlayEvent.RELEASED | PlayEvent.BRAKED:
                return Homing.BLOCKED if self.homing is Homing.BLOCKED else Homing.NOT_DUE
            case PlayEvent.STROKE_FOUND | PlayEvent.HOMING_PLANNED:
                return Homing.NOT_DUE
            case PlayEvent.HOMING_REFUSED:
                return Homing.BLOCKED
        return self.homing

    def _serve_expected_after(self, event: PlayEvent) -> bool:
        match event:
            case PlayEvent.TOSS_RELEASED:
                return True
            case PlayEvent.TOSS_ABANDONED | PlayEvent.BALL_TAKEN:
                return False
            case PlayEvent.STOPPED | PlayEvent.RELEASED:
                return False
        return self.serve_expected
