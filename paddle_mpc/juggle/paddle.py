"""The paddle's motion, from its encoders and the forces sent, across the command delay.

Each axis obeys `a = gain * force + bias - friction * direction(v)`, and has a Kalman filter on its
position, its velocity and those three coefficients. A *track* has one row for each recent and
coming tick: the time, then position, velocity and acceleration.
"""

import math

import numpy as np
from numba import njit

from eyehand_core.arrays import Array
from eyehand_core.guard.effort import Workspace
from eyehand_core.robot.state import TICK
from paddle_mpc.juggle.kalman import observe, propagate
from paddle_mpc.juggle.settings import JugglingProfile

POSITION, VELOCITY, GAIN, BIAS, FRICTION = range(5)

SLIDING_SPEED = 0.02
"""Dry friction reaches most of its size at this speed, in m/s."""
ACCELERATION_NOISE = 0.2
COEFFICIENT_DRIFT = 0.002
"""Standard deviations that one tick adds: to the acceleration, and to the bias and the friction."""
GREATEST_SURPRISE = 25.0
"""Squared standard deviations of an encoder reading that noise alone may explain."""
REMEMBERED_TICKS = 12


@njit(cache=True)
def direction(speed: float) -> float:
    """A smooth sign."""
    return speed / math.sqrt(speed * speed + SLIDING_SPEED * SLIDING_SPEED)


@njit(cache=True)
def paddle_at(track: Array, time: float) -> Array:
    """Return the paddle's position and velocity at a time in or near the track."""
    row = len(track) - 1
    while row > 0 and track[row, 0] > time:
        row -= 1
    elapsed, state = time - track[row, 0], np.empty(6)
    for axis in range(3):
        velocity, gained = track[row, 4 + axis], elapsed * track[row, 7 + axis]
        state[axis] = track[row, 1 + axis] + elapsed * (velocity + 0.5 * gained)
        state[3 + axis] = velocity + gained
    return state


class PaddleObserver:
    """Call `measure`, then `command`, once a tick.

    Attributes:
        track: The last ticks, the present, and the ticks until a new force can act.
        axes: Each axis's filter state.
        measured: The encoders' last reading.
    """

    def __init__(
        self, rig: JugglingProfile, workspace: Workspace, time: float, position: Array
    ) -> None:
        self._variance = rig.encoder_noise**2
        self.measured = position
        self.axes = np.zeros((3, 5))
        self.axes[:, POSITION], self.axes[:, GAIN] = position, 1.0 / workspace.mass
        deviations = np.array([rig.encoder_noise, 0.1, 0.1 / workspace.mass, 0.5, 0.3])
        self._covariances = np.array([np.diag(deviations**2)] * 3)
        # Oldest first: the force that acted until now, then those still on their way.
        self._forces = np.zeros((workspace.delay_ticks + 1, 3))
        self.track = np.zeros((REMEMBERED_TICKS + workspace.delay_ticks + 1, 10))
        self.track[:, 0], self.track[:, 1:4] = time, position

    @property
    def time(self) -> float:
        """Of the last measurement."""
        return float(self.track[REMEMBERED_TICKS, 0])

    @property
    def start_time(self) -> float:
        """When the next force will begin to act."""
        return float(self.track[-1, 0])

    @property
    def start(self) -> Array:
        """The position and the velocity at `start_time`."""
        return self.track[-1, 1:7]

    def measure(self, time: float, position: Array) -> None:
        """Take in the encoders."""
        elapsed, self.measured = time - self.time, position
        _filter(self.axes, self._covariances, self._forces[0], elapsed, position, self._variance)
        _extend(self.track, self.axes, self._forces, time)

    def command(self, force: Array) -> None:
        """Note the force sent in this tick."""
        self._forces[:-1] = self._forces[1:]
        self._forces[-1] = force


@njit(cache=True)
def _acceleration(axis: Array, force: float, velocity: float) -> float:
    return axis[GAIN] * force + axis[BIAS] - axis[FRICTION] * direction(velocity)


@njit(cache=True)
def _filter(
    axes: Array, covariances: Array, force: Array, elapsed: float, position: Array, variance: float
) -> None:
    reach = (0.5 * elapsed * elapsed, elapsed)
    jacobian = np.zeros((2, 5))
    for i in range(3):
        axis, covariance = axes[i], covariances[i]
        acceleration = _acceleration(axis, force[i], axis[VELOCITY])
        jacobian[POSITION, VELOCITY] = elapsed
        for row in range(2):
            jacobian[row, row] = 1.0
            jacobian[row, GAIN] = reach[row] * force[i]
            jacobian[row, BIAS] = reach[row]
            jacobian[row, FRICTION] = -reach[row] * direction(axis[VELOCITY])
        axis[POSITION] += elapsed * axis[VELOCITY] + reach[0] * acceleration
        axis[VELOCITY] += elapsed * acceleration
        propagate(covariance, np.arange(5), jacobian)
        # A force that was not sent from here, such as the guard's, must not teach coefficients.
        surprise = (position[i] - axis[POSITION]) ** 2 / (covariance[0, 0] + variance)
        noise = ACCELERATION_NOISE**2 * (1.0 + 5.0 * max(surprise - GREATEST_SURPRISE, 0.0))
        for row in range(2):
            for column in range(2):
                covariance[row, column] += noise * reach[row] * reach[column]
        covariance[BIAS, BIAS] += COEFFICIENT_DRIFT**2
        covariance[FRICTION, FRICTION] += COEFFICIENT_DRIFT**2
        observe(axis, covariance, np.intp(POSITION), position[i], variance)


@njit(cache=True)
def _extend(track: Array, axes: Array, forces: Array, time: float) -> None:
    for row in range(REMEMBERED_TICKS):
        for column in range(track.shape[1]):
            track[row, column] = track[row + 1, column]
    for i in range(3):
        track[REMEMBERED_TICKS - 1, 7 + i] = _acceleration(
            axes[i], forces[0, i], track[REMEMBERED_TICKS - 1, 4 + i]
        )
        position, velocity = axes[i, POSITION], axes[i, VELOCITY]
        for ahead in range(len(forces)):
            row = track[REMEMBERED_TICKS + ahead]
            acceleration = _acceleration(
                axes[i], forces[min(ahead + 1, len(forces) - 1), i], velocity
            )
            row[0], row[1 + i], row[4 + i] = time + ahead * TICK, position, velocity
            row[7 + i] = acceleration
            position += TICK * (velocity + 0.5 * TICK * acceleration)
            velocity += TICK * acceleration
