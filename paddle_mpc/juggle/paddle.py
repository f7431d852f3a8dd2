"""The paddle's motion, from its encoders and the forces sent, across the command delay.

Each axis obeys `a = gain * force + bias - friction * direction(v)`, and has a Kalman filter on its
position, its velocity and those three coefficients. A *track* has one row for each recent and
coming tick: the time, then position, velocity and acceleration.
"""

import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from eyehand_core.guard.effort import Workspace
from eyehand_core.robot.state import TICK
from paddle_mpc.juggle.kalman import observe, propagate
from paddle_mpc.juggle.settings import JugglingProfile

# The entries of an axis's filter state.
POSITION, VELOCITY, GAIN, BIAS, FRICTION, AXIS_SIZE = range(6)
# The columns of a track: the time, and where each vector begins.
TRACK_TIME = 0
TRACK_POSITION = 1
TRACK_VELOCITY = 4
TRACK_ACCELERATION = 7
TRACK_COLUMNS = 10
# A track has this many rows before the present one, which cover the markers' latency.
REMEMBERED_TICKS = 12

# Dry friction reaches most of its size at this speed.
SLIDING_SPEED_M_S = 0.02
# The standard deviations at the start: of the velocity, the gain, the bias and the friction.
FIRST_VELOCITY_DEVIATION_M_S = 0.1
FIRST_GAIN_DEVIATION_SHARE = 0.1
FIRST_BIAS_DEVIATION_M_S2 = 0.5
FIRST_FRICTION_DEVIATION_M_S2 = 0.3
# The standard deviation of the acceleration that the model leaves unexplained.
ACCELERATION_NOISE_M_S2 = 0.2
# What one tick adds to that of the bias, and of the friction.
COEFFICIENT_DRIFT_M_S2 = 0.002
# Squared standard deviations of an encoder reading that noise alone may explain.
GREATEST_SURPRISE = 25.0
# Each one more adds this multiple of the usual variance to the acceleration's.
NOISE_PER_SURPRISE = 5.0


@njit(cache=True)
def direction(speed: float) -> float:
    """A smooth sign."""
    return speed / math.sqrt(speed * speed + SLIDING_SPEED_M_S * SLIDING_SPEED_M_S)


@njit(cache=True)
def paddle_at(track: Array, time: float) -> Array:
    """Return the paddle's position and velocity at a time in or near the track."""
    row = len(track) - 1
    while row > 0 and track[row, TRACK_TIME] > time:
        row -= 1
    elapsed = time - track[row, TRACK_TIME]
    state = np.empty(6)
    for axis in range(3):
        velocity = track[row, TRACK_VELOCITY + axis]
        gained = elapsed * track[row, TRACK_ACCELERATION + axis]
        state[axis] = track[row, TRACK_POSITION + axis] + elapsed * (velocity + 0.5 * gained)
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
        self.axes = np.zeros((3, AXIS_SIZE))
        self.axes[:, POSITION] = position
        self.axes[:, GAIN] = 1.0 / workspace.mass
        deviations = np.empty(AXIS_SIZE)
        deviations[POSITION] = rig.encoder_noise
        deviations[VELOCITY] = FIRST_VELOCITY_DEVIATION_M_S
        deviations[GAIN] = FIRST_GAIN_DEVIATION_SHARE / workspace.mass
        deviations[BIAS] = FIRST_BIAS_DEVIATION_M_S2
        deviations[FRICTION] = FIRST_FRICTION_DEVIATION_M_S2
        self._covariances = np.array([np.diag(deviations**2)] * 3)
        # Oldest first: the force that acted until now, then those still on their way.
        self._forces = np.zeros((workspace.delay_ticks + 1, 3))
        self.track = np.zeros((REMEMBERED_TICKS + workspace.delay_ticks + 1, TRACK_COLUMNS))
        self.track[:, TRACK_TIME] = time
        self.track[:, TRACK_POSITION:TRACK_VELOCITY] = position

    @property
    def time(self) -> float:
        """Of the last measurement."""
        return float(self.track[REMEMBERED_TICKS, TRACK_TIME])

    @property
    def start_time(self) -> float:
        """When the next force will begin to act."""
        return float(self.track[-1, TRACK_TIME])

    @property
    def start(self) -> Array:
        """The position and the velocity at `start_time`."""
        return self.track[-1, TRACK_POSITION:TRACK_ACCELERATION]

    @property
    def start_position(self) -> Array:
        """The position at `start_time`."""
        return self.track[-1, TRACK_POSITION:TRACK_VELOCITY]

    @property
    def start_velocity(self) -> Array:
        """The velocity at `start_time`."""
        return self.track[-1, TRACK_VELOCITY:TRACK_ACCELERATION]

    def set_delay(self, ticks: int) -> None:
        """Take forces to act this many ticks after their measurement. Call it before `measure`."""
        added = ticks + 1 - len(self._forces)
        if added:
            self._forces = _resized(self._forces, added)
            self.track = _resized(self.track, added)

    def measure(self, time: float, position: Array) -> None:
        """Take in the encoders."""
        elapsed = time - self.time
        self.measured = position
        _filter(self.axes, self._covariances, self._forces[0], elapsed, position, self._variance)
        _extend(self.track, self.axes, self._forces, time)

    def command(self, force: Array) -> None:
        """Note the force sent in this tick."""
        self._forces[:-1] = self._forces[1:]
        self._forces[-1] = force


def _resized(rows: Array, added: int) -> Array:
    """Repeat the last row `added` times, or drop rows from the end if that is negative."""
    return rows[np.minimum(np.arange(len(rows) + added), len(rows) - 1)]


@njit(cache=True)
def _acceleration(axis: Array, force: float, velocity: float) -> float:
    return axis[GAIN] * force + axis[BIAS] - axis[FRICTION] * direction(velocity)


@njit(cache=True)
def _filter(
    axes: Array, covariances: Array, force: Array, elapsed: float, position: Array, variance: float
) -> None:
    """Predict each axis over `elapsed` seconds under `force`, and take in its encoder."""
    by_acceleration = (0.5 * elapsed * elapsed, elapsed)  # How position and velocity change.
    jacobian = np.zeros((2, AXIS_SIZE))
    for i in range(3):
        axis = axes[i]
        covariance = covariances[i]
        acceleration = _acceleration(axis, force[i], axis[VELOCITY])
        jacobian[POSITION, VELOCITY] = elapsed
        for row in (POSITION, VELOCITY):
            jacobian[row, row] = 1.0
            jacobian[row, GAIN] = by_acceleration[row] * force[i]
            jacobian[row, BIAS] = by_acceleration[row]
            jacobian[row, FRICTION] = -by_acceleration[row] * direction(axis[VELOCITY])
        axis[POSITION] += elapsed * axis[VELOCITY] + by_acceleration[POSITION] * acceleration
        axis[VELOCITY] += elapsed * acceleration
        propagate(covariance, np.arange(AXIS_SIZE), jacobian)
        # A force that was not sent from here, such as the guard's, must not change coefficients.
        surprise = (position[i] - axis[POSITION]) ** 2 / (covariance[POSITION, POSITION] + variance)
        excess = max(surprise - GREATEST_SURPRISE, 0.0)
        noise = ACCELERATION_NOISE_M_S2**2 * (1.0 + NOISE_PER_SURPRISE * excess)
        for row in (POSITION, VELOCITY):
            for column in (POSITION, VELOCITY):
                covariance[row, column] += noise * by_acceleration[row] * by_acceleration[column]
        covariance[BIAS, BIAS] += COEFFICIENT_DRIFT_M_S2**2
        covariance[FRICTION, FRICTION] += COEFFICIENT_DRIFT_M_S2**2
        observe(axis, covariance, np.intp(POSITION), position[i], variance)


@njit(cache=True)
def _extend(track: Array, axes: Array, forces: Array, time: float) -> None:
    """Move the track on by a tick, and predict its rows from the present on."""
    for tick in range(REMEMBERED_TICKS):
        for column in range(TRACK_COLUMNS):
            track[tick, column] = track[tick + 1, column]
    previous = track[REMEMBERED_TICKS - 1]
    for i in range(3):
        axis = axes[i]
        previous[TRACK_ACCELERATION + i] = _acceleration(
            axis, forces[0, i], previous[TRACK_VELOCITY + i]
        )
        position = axis[POSITION]
        velocity = axis[VELOCITY]
        for ahead in range(len(forces)):
            force = forces[min(ahead + 1, len(forces) - 1), i]
            acceleration = _acceleration(axis, force, velocity)
            row = track[REMEMBERED_TICKS + ahead]
            row[TRACK_TIME] = time + ahead * TICK
            row[TRACK_POSITION + i] = position
            row[TRACK_VELOCITY + i] = velocity
            row[TRACK_ACCELERATION + i] = acceleration
            position += TICK * (velocity + 0.5 * TICK * acceleration)
            velocity += TICK * acceleration
