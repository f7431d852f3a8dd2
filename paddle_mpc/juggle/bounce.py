"""A ball over the paddle: the shared ball model, with the coefficients that are learnt in play.

A *ball* is position, velocity and spin; a *paddle* is its face's position and velocity. `learnt` is
a vector whose entries the constants below name; `FACE_HEIGHT` takes up the calibration's error.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from eyehand_core.arrays import Array
from eyehand_core.ball import impact, step
from eyehand_core.ball.physics import DRAG, GRAVITY, MAGNUS, RADIUS
from paddle_mpc.juggle.paddle import paddle_at

RESTITUTION, TILT_X, TILT_Y, RIM_TILT, SPIN_KEPT, DRAG_SCALE, MAGNUS_SCALE, FACE_HEIGHT = range(8)

LONGEST_STEP = 0.08
SLOWEST_HIT = 0.3
"""A ball that meets the paddle slower than this, in m/s, is coming to rest on it."""


class BounceConstants(NamedTuple):
    """The fixed numbers, in a form that compiled code takes."""

    coefficients: Array
    """`BallModel.coefficients`."""
    paddle_radius: float
    workspace_radius: float
    friction: float
    scatter: float
    marker_noise: float


@njit(cache=True)
def fly(ball: Array, duration: float, learnt: Array, physics: BounceConstants) -> Array:
    """Return the ball after a free flight, forward or back in time."""
    coefficients = physics.coefficients.copy()
    coefficients[DRAG] *= learnt[DRAG_SCALE]
    coefficients[MAGNUS] *= learnt[MAGNUS_SCALE]
    steps = 1 + int(abs(duration) / LONGEST_STEP)
    for _ in range(steps):
        ball = step(ball, duration / steps, coefficients)
    return ball


@njit(cache=True)
def clearance(ball: Array, height: float, learnt: Array, physics: BounceConstants) -> float:
    """Return how far the ball is above the face of a paddle at that height."""
    return ball[2] - physics.coefficients[RADIUS] - learnt[FACE_HEIGHT] - height


@njit(cache=True)
def hit(ball: Array, paddle: Array, learnt: Array, physics: BounceConstants) -> Array:
    """Return the ball just after the paddle strikes it."""
    normal = np.empty(3)
    for axis in range(2):
        lean = learnt[RIM_TILT] * paddle[axis] / physics.workspace_radius
        normal[axis] = learnt[TILT_X + axis] + lean
    normal[2] = math.sqrt(1.0 - normal[0] * normal[0] - normal[1] * normal[1])
    radius = physics.coefficients[RADIUS]
    after = impact(
        ball, normal, paddle[3:], learnt[RESTITUTION], 0.0, physics.friction, 0.0, radius
    )
    for axis in range(6, 9):
        after[axis] *= learnt[SPIN_KEPT]
    return after


@njit(cache=True)
def will_hit(
    ball: Array, start: float, end: float, track: Array, learnt: Array, physics: BounceConstants
) -> bool:
    """Whether the ball, as it is at `start`, strikes the paddle's face by `end`."""
    paddle = paddle_at(track, start)
    if ball[2] < paddle[2] or ball[5] - paddle[5] > -SLOWEST_HIT:
        return False
    ball, paddle = fly(ball, end - start, learnt, physics), paddle_at(track, end)
    offset = math.hypot(ball[0] - paddle[0], ball[1] - paddle[1])
    return clearance(ball, paddle[2], learnt, physics) <= 0.0 and offset <= physics.paddle_radius


@njit(cache=True)
def advance(
    ball: Array,
    start: float,
    end: float,
    struck: bool,
    track: Array,
    learnt: Array,
    physics: BounceConstants,
) -> Array:
    """Return the ball at `end`. Told whether it is `struck` on the way, this is smooth."""
    if not struck:
        return fly(ball, end - start, learnt, physics)
    time, paddle = start, paddle_at(track, start)
    for _ in range(3):
        wait = clearance(ball, paddle[2], learnt, physics) / (paddle[5] - ball[5])
        time += wait
        ball, paddle = fly(ball, wait, learnt, physics), paddle_at(track, time)
    return fly(hit(ball, paddle, learnt, physics), end - time, learnt, physics)


@njit(cache=True)
def land(ball: Array, learnt: Array, physics: BounceConstants) -> tuple[float, Array]:
    """Return when and how the ball comes down on a paddle at height zero.

    The time is negative if it has passed that height, and NaN if it never reaches it.
    """
    gravity, time = physics.coefficients[GRAVITY], 0.0
    for _ in range(3):
        squared_speed = ball[5] * ball[5] + 2.0 * gravity * clearance(ball, 0.0, learnt, physics)
        if not squared_speed > 0.0:
            return math.nan, ball
        wait = (ball[5] + math.sqrt(squared_speed)) / gravity
        time += wait
        ball = fly(ball, wait, learnt, physics)
    return time, ball
