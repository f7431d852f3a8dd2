"""A ball that DART flies and bounces. Only the air's forces on it are ours."""

import numpy as np

from eyehand_core.arrays import Array
from eyehand_sim.ball import (
    BALL_MASS,
    GRAVITY,
    POSITION,
    RADIUS,
    SPIN,
    SPIN_FADE,
    STATE_SIZE,
    VELOCITY,
    Air,
    Z,
    air_acceleration,
    fly,
)
from eyehand_sim.gazebo import state as measured_state
from eyehand_sim.world import STEP

# Of a thin shell.
INERTIA_KG_M2 = 2 / 3 * BALL_MASS * RADIUS**2
# A step that changes the velocity by this much more than air and gravity do has had an impact.
LEAST_KICK_M_S = 0.01
# The force and the torque that keep a parked ball where it is.
HOLDING_UP = [0.0, 0.0, BALL_MASS * GRAVITY, 0.0, 0.0, 0.0]
# Parked balls stand in a row under the floor, clear of each other.
PARKING_GAP_M = 0.1
PARKING_HEIGHT_M = -2.0


class GazeboBall:
    """Call `follow` after each step of a flight. While nobody does, it waits under the floor."""

    def __init__(self, body: int, air: Air) -> None:
        self.body = body
        self.flying = False
        self._air = air
        self._followed = False
        # The state that `follow` last gave out, and the one that DART's step made of it.
        self._given = np.zeros(STATE_SIZE)
        self._reached = np.zeros(STATE_SIZE)
        self._velocity_without_impact = np.zeros(3)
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
            kick = np.abs(state[VELOCITY] - self._velocity_without_impact).max()
            struck = bool(kick > LEAST_KICK_M_S)
        else:
            fly(state, STEP, self._air)
            parts = (state[POSITION], self._wxyz, state[VELOCITY], state[SPIN])
            self._placement = np.concatenate(parts).tolist()
        self._given[:] = state
        self._followed = True
        return struck

    def begin_step(self) -> tuple[list[float] | None, list[float]]:
        """Return the pose and velocity to which it is to be set, if any, and the wrench on it."""
        flight_has_ended = self.flying and not self._followed
        placement = self._parked() if flight_has_ended else self._placement
        self.flying = self._followed
        self._followed = False
        self._placement = None
        if not self.flying:
            return placement, HOLDING_UP
        velocity = self._given[VELOCITY]
        spin = self._given[SPIN]
        acceleration = air_acceleration(velocity, spin, self._air)
        self._velocity_without_impact = velocity + STEP * acceleration
        self._velocity_without_impact[Z] -= STEP * GRAVITY
        force = BALL_MASS * acceleration
        torque = -SPIN_FADE * INERTIA_KG_M2 * spin
        return placement, force.tolist() + torque.tolist()

    def end_step(self, measured: Array) -> None:
        """Take Gazebo's position, quaternion, velocity and spin."""
        self._reached[POSITION] = measured[measured_state.POSITION]
        self._reached[VELOCITY] = measured[measured_state.VELOCITY]
        self._reached[SPIN] = measured[measured_state.SPIN]
        self._wxyz = measured[measured_state.WXYZ].tolist()

    def _parked(self) -> list[float]:
        position = [PARKING_GAP_M * self.body, 0.0, PARKING_HEIGHT_M]
        at_rest = [0.0] * 6
        return position + self._wxyz + at_rest
