"""The motion that the playing arm follows, and its ways to the ready pose and to other postures."""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.robot.state import TICK
from eyehand_core.trajectory import Spline
from paddle_mpc.stroke.arm import PlayingArm
from paddle_mpc.stroke.flight import Placement
from paddle_mpc.stroke.refusal import Refusal
from paddle_mpc.stroke.swing import Swings

# From an awkward pose, the way home may take this many times as long.
SLOW_HOMING_FACTOR = 3.0
# It always does from rest further away than this, as when a goal finds the arm parked.
PARKED_RAD = 1.0


class ArmMotion:
    """One spline, to which each new motion is joined. Call `advance` at least once a tick."""

    def __init__(self, arm: PlayingArm, swings: Swings) -> None:
        self.spline = Spline.at_rest(0.0, arm.chain.home)
        self.trailing = np.zeros(len(arm.chain.home))
        """How far a driver that lags will be behind the spline when a new motion takes over."""
        self._chain = arm.chain
        self._swings = swings
        self._now = 0.0
        self._trailing_at = -math.inf

    def restart(self, time: float, posture: Array) -> None:
        """Forget the motion, and rest in a measured posture."""
        self.spline = Spline.at_rest(time, posture)

    def advance(self, now: float, start: float) -> None:
        """Move on to the tick at `now`, from which a new motion would take over at `start`."""
        self._now = now
        lag = self._swings.settings.driver_lag
        if lag and abs(start - self._trailing_at) > TICK / 2:
            self._trailing_at = start
            _, speeds, _ = self.spline.at(start - TICK / 2)
            settled = lag * speeds
            self.trailing = settled + math.exp(-TICK / lag) * (self.trailing - settled)

    def follow(self, motion: Spline) -> None:
        """Go over to a motion at its start."""
        self.spline = self.spline.since(self._now).then(motion)

    def ends_in(self, posture: Array) -> bool:
        """Return whether the motion ends in a posture."""
        return np.allclose(self.spline.knots[-1, 0], posture)

    def move_to(self, start: float, posture: Array, root_to_world: Array) -> bool:
        """Move a resting arm slowly to a posture; return whether the straight way there is free."""
        present, _, _ = self.spline.at(start)
        motion = self._swings.straight(start, present, posture, SLOW_HOMING_FACTOR)
        if self._swings.refusal(motion, root_to_world):
            return False
        self.follow(motion)
        return True

    def go_home(self, start: float, root_to_world: Placement) -> Refusal | None:
        """Head for the ready pose, or say why no way there passes the checks."""
        state = self.spline.at(start)
        position, velocity, _ = state
        chain = self._chain
        far = (np.abs(position - chain.home) > PARKED_RAD * chain.per_radian).any()
        leisure = SLOW_HOMING_FACTOR if far and not velocity.any() else 1.0
        motion = self._swings.homeward(start, state, root_to_world, leisure)
        if isinstance(motion, Refusal):
            if self.ends_in(chain.home):
                # The stroke under way was checked, and leads there too.
                return None
            motion = self._swings.homeward(start, state, root_to_world, SLOW_HOMING_FACTOR)
        if isinstance(motion, Refusal):
            return motion
        self.follow(motion)
        return None
