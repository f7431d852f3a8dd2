"""One extended Kalman filter for all the balls, and for what they teach about the paddle.

The tracker says which marker is which ball, but only here is the paddle's velocity at each impact
known. Carrying the state through the impact keeps the spin, which a flight alone shows poorly, and
makes restitution and tilt observable. The state is what is learnt, then nine numbers a ball.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.compiled import njit
from paddle_mpc.juggle.bounce import (
    BALL_SIZE,
    DRAG_SCALE,
    MAGNUS_SCALE,
    RESTITUTION,
    RIM_TILT,
    SPIN_KEPT,
    SPIN_X,
    TILT_X,
    TILT_Y,
    VX,
    BounceConstants,
    advance,
    will_hit,
)
from paddle_mpc.juggle.kalman import observe, propagate
from paddle_mpc.juggle.settings import JugglingProfile

MOST_BALLS = 4
# How many coefficients are learnt, and the first standard deviation of each, in `bounce`'s order.
LEARNT = 8
LEARNT_DEVIATIONS = np.array([0.04, 0.002, 0.002, 0.004, 0.1, 0.2, 0.2, 0.002])
# The share of that by which a coefficient may wander with each hit.
LEARNT_DRIFT = 0.003
# The standard deviations of a new ball's velocity and spin.
NEW_SPEED_DEVIATION_M_S = 2.0
NEW_SPIN_DEVIATION_RAD_S = 5.0

# The variance that a second of flight adds to position, velocity and spin.
FLIGHT_NOISE = np.repeat([0.0, 0.003, 0.1], 3) ** 2
# What a hit adds, beside the scatter of its normal; mostly from the paddle's velocity. The
# height is uncertain because a contact lasts about a millisecond, at over 3 m/s.
HIT_NOISE = np.array([0.0, 0.0, 1.5e-3, 0.004, 0.004, 0.015, 0.3, 0.3, 0.3]) ** 2
# The step of the finite differences.
PROBE = 1e-6
# Sightings this close in time are of one frame.
SAME_FRAME_S = 1e-4

# Squared standard deviations beyond which a marker does not fit free flight.
GATE = 25.0
# The weight of each marker in the running estimate of the markers' variance.
NOISE_LEARNING_RATE = 0.01
# Markers that must fit before a ball counts as flying. A held ball fails at about the sixth.
FLYING_AFTER_MARKERS = 8


class MarkerSighting(NamedTuple):
    """A marker that the tracker gave to a ball, and the tracker's velocity for it, in `world`."""

    ball: int
    time: float
    marker: Array
    velocity: Array


@dataclass
class Ball:
    """What the filter keeps of one ball, beside its state."""

    first: int
    """The index of its x in the filter's state."""
    time: float
    """The time that its state is for."""
    fitted: int = 0
    """How many markers it has taken since it last started afresh."""
    doubted: bool = False
    """Whether the last of them failed the gate."""
    hits: int = 0

    @property
    def flying(self) -> bool:
        return self.fitted >= FLYING_AFTER_MARKERS


class Estimator:
    """Follows up to `MOST_BALLS` balls by the tracker's ids.

    Attributes:
        marker_noise: The markers' standard deviation as flying balls show it, in m. It is never
            less than the profile's.
    """

    def __init__(self, rig: JugglingProfile, physics: BounceConstants) -> None:
        self._physics = physics
        self._mean = np.zeros(LEARNT + BALL_SIZE * MOST_BALLS)
        self._mean[RESTITUTION] = rig.restitution
        self._mean[RIM_TILT] = rig.rim_tilt
        self._mean[SPIN_KEPT] = rig.spin_kept
        self._mean[DRAG_SCALE] = 1.0
        self._mean[MAGNUS_SCALE] = 1.0
        self._covariance = np.zeros((len(self._mean), len(self._mean)))
        self._covariance[:LEARNT, :LEARNT] = np.diag(LEARNT_DEVIATIONS**2)
        self.learnt = self._mean[:LEARNT]
        self.balls: dict[int, Ball] = {}
        self.marker_noise = physics.marker_noise
        self.hits = 0
        self.spin_after_hit = np.zeros(3)

    def state(self, ball: Ball) -> Array:
        """Return position, velocity and spin at the ball's own time."""
        return self._mean[ball.first : ball.first + BALL_SIZE]

    def state_at(self, ball: Ball, time: float, track: Array) -> Array:
        """Predict a little ahead, through a hit if the paddle's track makes one."""
        return _predict(self.state(ball), ball.time, time, track, self.learnt, self._physics)

    def update(self, sightings: Iterable[MarkerSighting], track: Array) -> None:
        """Take in markers, in the order of their times."""
        for sighting in sightings:
            ball = self.balls.get(sighting.ball)
            if not math.isfinite(sighting.time + sighting.marker.sum()):
                continue
            if ball is None:
                self._add(sighting)
            elif sighting.time > ball.time + SAME_FRAME_S:
                self._follow(ball, sighting, track)

    def forget(self, before: float) -> None:
        """Drop the balls that have not been seen since that time."""
        self.balls = {name: ball for name, ball in self.balls.items() if ball.time >= before}

    def _add(self, sighting: MarkerSighting) -> None:
        taken = {ball.first for ball in self.balls.values()}
        free = set(range(LEARNT, len(self._mean), BALL_SIZE)) - taken
        if free:
            ball = Ball(min(free), sighting.time)
            self.balls[sighting.ball] = ball
            self.state(ball)[SPIN_X:] = 0.0
            self._restart(ball, sighting)

    def _restart(self, ball: Ball, sighting: MarkerSighting) -> None:
        ball.time = sighting.time
        ball.fitted = 1
        ball.doubted = False
        self.state(ball)[:VX] = sighting.marker
        self.state(ball)[VX:SPIN_X] = sighting.velocity
        own = slice(ball.first, ball.first + BALL_SIZE)
        deviations = [self.marker_noise, NEW_SPEED_DEVIATION_M_S, NEW_SPIN_DEVIATION_RAD_S]
        self._covariance[own] = 0.0
        self._covariance[:, own] = 0.0
        self._covariance[own, own] = np.diag(np.repeat(deviations, 3) ** 2)

    def _follow(self, ball: Ball, sighting: MarkerSighting, track: Array) -> None:
        distance, struck = _follow(
            self._mean,
            self._covariance,
            ball.first,
            ball.time,
            sighting.time,
            sighting.marker,
            self.marker_noise**2,
            ball.flying,
            track,
            self._physics,
        )
        fits = distance < GATE
        if fits and ball.flying:
            self._learn_noise(distance)
        if struck:
            ball.hits += 1
            self.hits += 1
            self.spin_after_hit = self.state(ball)[SPIN_X:].copy()
        if fits or (ball.flying and not ball.doubted):  # One stray marker is forgiven.
            ball.time = sighting.time
            ball.fitted = ball.fitted + 1
            ball.doubted = not fits
        else:
            self._restart(ball, sighting)

    def _learn_noise(self, distance: float) -> None:
        """Bring the mean of the markers' squared distances to 1 for each of the three axes."""
        growth = math.sqrt(1.0 + NOISE_LEARNING_RATE * (distance / 3.0 - 1.0))
        self.marker_noise = max(growth * self.marker_noise, self._physics.marker_noise)


@njit(cache=True)
def _predict(
    ball: Array, start: float, end: float, track: Array, learnt: Array, physics: BounceConstants
) -> Array:
    struck = will_hit(ball, start, end, track, learnt, physics)
    return advance(ball, start, end, struck, track, learnt, physics)


@njit(cache=True)
def _linearise(
    inputs: Array, start: float, end: float, struck: bool, track: Array, physics: BounceConstants
) -> tuple[Array, Array]:
    """Return the next state, and its Jacobian by `inputs`: the ball, then what is learnt."""
    ball = inputs[:BALL_SIZE]
    learnt = inputs[BALL_SIZE:]
    nominal = advance(ball, start, end, struck, track, learnt, physics)
    jacobian = np.empty((BALL_SIZE, len(inputs)))
    for j in range(len(inputs)):
        kept = inputs[j]
        inputs[j] += PROBE
        moved = advance(ball, start, end, struck, track, learnt, physics)
        inputs[j] = kept
        for i in range(BALL_SIZE):
            jacobian[i, j] = (moved[i] - nominal[i]) / PROBE
    return nominal, jacobian


@njit(cache=True)
def _follow(
    mean: Array,
    covariance: Array,
    first: int,
    start: float,
    end: float,
    marker: Array,
    variance: float,
    flying: bool,
    track: Array,
    physics: BounceConstants,
) -> tuple[float, bool]:
    """Advance one ball, and take in its marker if that is within the gate.

    Returns the marker's squared distance in standard deviations, and whether the ball was hit.
    """
    # The inputs of the motion are the ball, and then what is learnt.
    indices = np.empty(BALL_SIZE + LEARNT, np.intp)
    inputs = np.empty(len(indices))
    for i in range(len(indices)):
        indices[i] = first + i if i < BALL_SIZE else i - BALL_SIZE
        inputs[i] = mean[indices[i]]
    ball = inputs[:BALL_SIZE]
    learnt = inputs[BALL_SIZE:]
    struck = flying and will_hit(ball, start, end, track, learnt, physics)
    moved, jacobian = _linearise(inputs, start, end, struck, track, physics)
    # A ball that may be in a hand must not change what is learnt.
    propagate(covariance, indices if flying else indices[:BALL_SIZE], jacobian)
    for i in range(BALL_SIZE):
        mean[first + i] = moved[i]
        covariance[first + i, first + i] += FLIGHT_NOISE[i] * (end - start)
    if struck:
        _add_hit_noise(covariance, first, jacobian, physics.scatter)

    distance = 0.0
    for axis in range(3):
        miss = marker[axis] - moved[axis]
        distance += miss * miss / (covariance[first + axis, first + axis] + variance)
    if distance < GATE:
        for axis in range(3):
            observe(mean, covariance, first + axis, marker[axis], variance)
    return distance, struck


@njit(cache=True)
def _add_hit_noise(covariance: Array, first: int, jacobian: Array, scatter: float) -> None:
    """The scatter of the normal acts as a tilt that lasts for one hit."""
    for i in range(BALL_SIZE):
        covariance[first + i, first + i] += HIT_NOISE[i]
        for j in range(BALL_SIZE):
            for tilt in (BALL_SIZE + TILT_X, BALL_SIZE + TILT_Y):
                spread = jacobian[i, tilt] * jacobian[j, tilt]
                covariance[first + i, first + j] += spread * scatter * scatter
    for i in range(LEARNT):
        covariance[i, i] += (LEARNT_DRIFT * LEARNT_DEVIATIONS[i]) ** 2
