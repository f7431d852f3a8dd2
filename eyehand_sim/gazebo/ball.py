"""A ball that DART flies and bounces. Only the air's forces on it are ours."""

import numpy as np

from eyehand_core.arrays import Array
from eyehand_sim.ball import BALL_MASS, GRAVITY, RADIUS, SPIN_FADE, Air, air_acceleration, fly
from eyehand_sim.world import STEP

INERTIA = 2 / 3 * BALL_MASS * RADIUS**2
# A step that changes the velocity by this much more than air and gravity do has had an impact, m/s.
LEAST_KICK = 0.01
HOLDING_UP = [0.0, 0.0, BALL_MASS * GRAVITY, 0.0, 0.0, 0.0]


class GazeboBall:
    """Call `follow` after each step of a flight. While nobody does, it waits under the floor."""

    def __init__(self, body: int, air: Air) -> None:
        self.body, self._air = body, air
        self.flying = False
        self._followed = False
        self._given, self._reached = np.zeros((2, 9))
        self._expected = np.zeros(3)
        # It is never turned when it is placed: Gazebo would turn that step's wrench with it.
        self._wxyz = [1.0, 0.0, 0.0, 0.0]
        self._placement: list[float] | None = self._parked()

    def follow(self, state: Array) -> bool:
        """Move a ball's state on by the last step, and return whether it has struck anything.

        A state that is not the one left by the last call starts a new flight.
        """
        struck = False
        if self.flying and (state == self._given).all():
            state[:] = self._reached
            struck = bool(np.abs(state[3:6] - self._expected).max() > LEAST_KICK)
        else:
            fly(state, STEP, self._air)
            self._placement = [*state[:3].tolist(), *self._wxyz, *state[3:].tolist()]
        self._given[:], self._followed = state, True
        return struck

    def begin_step(self) -> tuple[list[float] | None, list[float]]:
        """Return the pose and velocity to which it is to be set, if any, and the wrench on it."""
        placement = self._parked() if self.flying and not self._followed else self._placement
        self.flying, self._followed, self._placement = self._followed, False, None
        if not self.flying:
            return placement, HOLDING_UP
        velocity, spin = self._given[3:6], self._given[6:]
        acceleration = air_acceleration(velocity, spin, self._air)
        self._expected = velocity + STEP * acceleration
        self._expected[2] -= STEP * GRAVITY
        return placement, (BALL_MASS * acceleration).tolist() + (
            -SPIN_FADE * INERTIA * spin
        ).tolist()

    def end_step(self, measured: Array) -> None:
        """Take Gazebo's position, quaternion, velocity and spin."""
        self._reached[:3], self._reached[3:] = measured[:3], measured[7:]
        self._wxyz = measured[3:7].tolist()

    def _parked(self) -> list[float]:
        return [0.1 * self.body, 0.0, -2.0, *self._wxyz, *[0.0] * 6]
