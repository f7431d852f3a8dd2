"""The guard's states, and every transition between them.

    DISARMED -> (MEASURING ->) ARMED <-> STOPPED -> (FINISHING_STEP ->) BRAKING -> DISARMED

`ARMED` stands down as `STOPPED` does, and `disarm` leads to `DISARMED` from any state.
"""

from enum import Enum, auto

STEP_TIME = 3.0
"""The longest that a walking robot is given to put both feet down, in seconds."""
TAKE_OVER_TIME = 0.2
"""Seconds from arming until the references are followed.

A loaded servo sags, so the controller's set point is not quite the measured pose from which the
guard starts. The first command closes that gap in this time.
"""
BRAKING_TIME = 0.3
"""How long a force-driven robot is braked before its force is released, in seconds."""


class GuardState(Enum):
    """What the guard does with the owners' references."""

    DISARMED = auto()
    """No command goes out."""
    MEASURING = auto()
    """The guard moves one joint a little, to time its commands. Then it arms."""
    ARMED = auto()
    """Every joint follows its owner, within the limits."""
    STOPPED = auto()
    """The task's joints brake and hold. Balance goes on."""
    FINISHING_STEP = auto()
    """As `STOPPED`, until a walking robot stands on both feet. Then it disarms."""
    BRAKING = auto()
    """As `STOPPED`, until a force-driven robot is at rest. Then it disarms."""


class StateMachine:
    """An event that does not apply to the present state changes nothing.

    A trajectory controller needs no `braking_time`, since its last trajectory ends at rest.
    """

    def __init__(self, braking_time: float = 0.0) -> None:
        self.state = GuardState.DISARMED
        self.stop_reason = ""
        """Why the stop is latched, or nothing. The latch outlasts disarming and arming."""
        self._braking_time = braking_time
        self._deadline = 0.0

    @property
    def standing_down(self) -> bool:
        """Whether the guard is on its way to `DISARMED`."""
        return self.state in (GuardState.FINISHING_STEP, GuardState.BRAKING)

    @property
    def halt_reason(self) -> str:
        """Why the task may not move even if the guard commands the robot, or nothing."""
        return "the guard is disarming" if self.standing_down else self.stop_reason

    def measure(self) -> None:
        """Start to time the commands, which a latched stop forbids like any other motion."""
        if self.state is GuardState.DISARMED and not self.stop_reason:
            self.state = GuardState.MEASURING

    def arm(self) -> None:
        """Start to follow the owners."""
        if self.state in (GuardState.DISARMED, GuardState.MEASURING):
            self.state = GuardState.STOPPED if self.stop_reason else GuardState.ARMED

    def stop(self, reason: str) -> None:
        """Latch the stop. The first reason stands until it is released."""
        self.stop_reason = self.stop_reason or reason
        if self.state is GuardState.ARMED:
            self.state = GuardState.STOPPED

    def release(self) -> None:
        """Release the stop."""
        self.stop_reason = ""
        if self.state is GuardState.STOPPED:
            self.state = GuardState.ARMED

    def stand_down(self, now: float, *, stepping: bool) -> None:
        """Begin to disarm in good order."""
        if self.state not in (GuardState.ARMED, GuardState.STOPPED):
            return
        if stepping:
            self.state = GuardState.FINISHING_STEP
            self._deadline = now + STEP_TIME
        else:
            self._brake(now)

    def advance(self, now: float, *, stepping: bool) -> None:
        """Go on to braking once the step has ended, or has taken too long."""
        if self.state is GuardState.FINISHING_STEP and (not stepping or now >= self._deadline):
            self._brake(now)

    def has_braked(self, now: float) -> bool:
        """Return whether standing down is complete, so that `disarm` is due."""
        return self.state is GuardState.BRAKING and now >= self._deadline

    def disarm(self) -> None:
        """Stop commanding at once."""
        self.state = GuardState.DISARMED

    def _brake(self, now: float) -> None:
        self.state = GuardState.BRAKING
        self._deadline = now + self._braking_time
