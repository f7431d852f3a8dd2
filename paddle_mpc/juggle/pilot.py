"""The control step: observe the paddle, ask the activity for a force, or else hold still."""

import math
from typing import Protocol

from eyehand_core.arrays import Array
from eyehand_core.guard.effort import Workspace
from paddle_mpc.juggle.paddle import PaddleObserver
from paddle_mpc.juggle.settings import JugglingProfile

# The paddle rests once it has been slower than this for so many ticks.
RESTING_SPEED_M_S = 0.01
RESTING_TICKS = 10


class Activity(Protocol):
    """A game or a calibration."""

    def force(self, paddle: PaddleObserver) -> Array | None:
        """Return this tick's force, or None to have the paddle held still."""


class Pilot:
    """Lives for as long as its forces reach the robot, and keeps what it learns of the paddle."""

    def __init__(
        self, rig: JugglingProfile, workspace: Workspace, time: float, position: Array
    ) -> None:
        self.paddle = PaddleObserver(rig, workspace, time, position)
        self._workspace = workspace
        self._rest_place: Array | None = None
        self._still_ticks = 0

    @property
    def at_rest(self) -> bool:
        """Whether the paddle is being held, and has stopped."""
        return self._still_ticks >= RESTING_TICKS

    def step(self, time: float, position: Array, activity: Activity | None) -> Array:
        """Return the force that answers these encoder readings."""
        self.paddle.measure(time, position)
        force = activity.force(self.paddle) if activity else None
        if force is None:
            force = self._holding_force()
        else:
            self._rest_place = None
            self._still_ticks = 0
        self.paddle.command(force)
        return force

    def _holding_force(self) -> Array:
        position = self.paddle.start_position
        velocity = self.paddle.start_velocity
        if self._rest_place is None:
            self._rest_place = self._workspace.rest_place(position, velocity)
        still = math.hypot(*velocity) < RESTING_SPEED_M_S
        self._still_ticks = self._still_ticks + 1 if still else 0
        return self._workspace.servo(self._rest_place - position, -velocity)
