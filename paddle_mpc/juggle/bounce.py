"""A ball over the paddle: the shared ball model, with the coefficients that are learnt in play.

A *ball* is position, velocity and spin; a *paddle* is its face's position and velocity. `learnt` is
a vector whose entries the constants below name; `FACE_HEIGHT` takes up the calibration's error.
"""

import math
from typing import NamedTuple

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import impact, step
from eyehand_core.ball.physics import DRAG, GRAVITY, MAGNUS, RADIUS
from eyehand_core.compiled import njit
from paddle_mpc.juggle.paddle import paddle_at

RESTITUTION, TILT_X, TILT_Y, RIM_TILT, SPIN_KEPT, DRAG_SCALE, MAGNUS_SCALE, FACE_HEIGHT = range(8)

# The entries of a ball, of which a paddle has the first six.
X, Y, Z, VX, VY, VZ, SPIN_X, SPIN_Y, SPIN_Z, BALL_SIZE = range(10)

# The longest step of a flight's integration.
LONGEST_STEP_S = 0.08
# A ball that meets the paddle slower than this is coming to rest on it.
SLOWEST_HIT_M_S = 0.3
# Newton's method finds the time of a contact in this many iterations.
CONTACT_ITERATIONS = 3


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
    steps = 1 + int(abs(duration) / LONGEST_STEP_S)
    for _ in range(steps):
        ball = step(ball, duration / steps, coefficients)
    return ball


@njit(cache=True)
def clearance(ball: Array, height: float, learnt: Array, physics: BounceConstants) -> float:
    """Return how far the ball is above the face of a paddle at that height."""
    return ball[Z] - physics.coefficients[RADIUS] - learnt[FACE_HEIGHT] - height


@njit(cache=True)
def hit(ball: Array, paddle: Array, learnt: Array, physics: BounceConstants) -> Array:
    """Return the ball just after the paddle strikes it."""
    normal = np.empty(3)
    for axis in (X, Y):
        lean = learnt[RIM_TILT] * paddle[axis] / physics.workspace_radius
        normal[axis] = learnt[TILT_X + axis] + lean
    normal[Z] = math.sqrt(1.0 - normal[X] * normal[X] - normal[Y] * normal[Y])
    radius = physics.coefficients[RADIUS]
    restitution_slope = 0.0
    grip = 0.0
    after = impact(
        ball,
        normal,
        paddle[VX:],
        learnt[RESTITUTION],
        restitution_slope,
        physics.friction,
        grip,
        radius,
    )
    for axis in (SPIN_X, SPIN_Y, SPIN_Z):
        after[axis] *= learnt[SPIN_KEPT]
    return after


@njit(cache=True)
def will_hit(
    ball: Array, start: float, end: float, track: Array, learnt: Array, physics: BounceConstants
) -> bool:
    """Whether the ball, as it is at `start`, strikes the paddle's face by `end`."""
    paddle = paddle_at(track, start)
    if ball[Z] < paddle[Z] or ball[VZ] - paddle[VZ] > -SLOWEST_HIT_M_S:
        return False
    ball = fly(ball, end - start, learnt, physics)
    paddle = paddle_at(track, end)
    offset = math.hypot(ball[X] - paddle[X], ball[Y] - paddle[Y])
    return clearance(ball, paddle[Z], learnt, physics) <= 0.0 and offset <= physics.paddle_radius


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
    """Return the ball at `end`.

    The caller decides whether it is `struck` on the way, so that the result is differentiable.
    """
    if not struck:
        return fly(ball, end - start, learnt, physics)
    time = start
    paddle = paddle_at(track, start)
    for _ in range(CONTACT_ITERATIONS):
        wait = clearance(ball, paddle[Z], learnt, physics) / (paddle[VZ] - ball[VZ])
        time += wait
        ball = fly(ball, wait, learnt, physics)
        paddle = paddle_at(track, time)
    return fly(hit(ball, paddle, learnt, physics), end - time, learnt, physics)


@njit(cache=True)
def land(ball: Array, learnt: Array, physics: BounceConstants) -> tuple[float, Array]:
    """Return when and how the ball comes down on a paddle at height zero.

    The time is negative if it has passed that height, and NaN if it never reaches it.
    """
    gravity = physics.coefficients[GRAVITY]
    time = 0.0
    for _ in range(CONTACT_ITERATIONS):
        squared_speed = ball[VZ] * ball[VZ] + 2.0 * gravity * clearance(ball, 0.0, learnt, physics)
        if not squared_speed > 0.0:
            return math.nan, ball
        wait = (ball[VZ] + math.sqrt(squared_speed)) / gravity
        time += wait
        ball = fly(ball, wait, learnt, physics)
    return time, ball
