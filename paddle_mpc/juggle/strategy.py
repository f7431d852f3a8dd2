"""When and where the ball being served should come down, and the stroke that sends it there.

`others` holds a row for each other ball: when it lands, in seconds after this hit, then the x and y
of its landing, and its horizontal velocity.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from eyehand_core.arrays import Array
from eyehand_core.ball.physics import GRAVITY, RADIUS, ROLLING_SHARE
from paddle_mpc.juggle.bounce import RESTITUTION, BounceConstants, fly, hit

SHORTEST_FLIGHT, LONGEST_FLIGHT = 0.85, 1.2
"""As shares of the usual flight: how far a flight is bent to restore the rhythm."""
DRAG_SHORTENING = 0.88
"""About what drag leaves of the distance that a change of velocity would gain."""
STROKE_ITERATIONS = 6

FIRST_STRIDE, LAST_STRIDE = 0.02, 0.0005
LARGEST_SCORE = 30.0
DRIFT = 1.5
PADDLE_SLACK = 0.5
"""The share of the paddle's radius by which a hit may be off centre."""
SIDEWAYS_FORCE = 0.5
"""The share of the force limit that the vertical stroke leaves for travel."""


class Risks(NamedTuple):
    """What the choice of a landing place weighs, in metres."""

    spread: float
    """Standard deviation of a landing, along each axis."""
    touching: float
    """The distance between the centres of two balls that collide."""
    reach: float
    """From the centre, within which a ball can be hit with room to swing."""
    travel: float
    """Between two landings in a row that the paddle can both serve."""
    steering: float
    """By which the paddle's sideways speed can move a landing."""
    drift: float
    """The scale of a squared penalty on the balls' mean distance from the centre. Off centre the
    paddle leans out, making up for that adds spin, and in the end it is too slow for the spin."""


def usual_flight(apex: float, gravity: float) -> float:
    """Return the seconds from hit to hit. Drag changes this by about one part in a thousand."""
    return math.sqrt(8.0 * apex / gravity)


def flight_time(usual: float, others: Array) -> float:
    """Return the flight that lands one beat after the last of the others.

    With n balls a beat is 1/n of the usual flight, so of two balls each is at its apex when the
    other is hit.
    """
    if not len(others):
        return usual
    wanted = float(others[-1, 0]) + usual / (len(others) + 1)
    return min(max(wanted, SHORTEST_FLIGHT * usual), LONGEST_FLIGHT * usual)


def fixed_target(others: Array, separation: float) -> Array:
    """Kulchenko's rule: `separation` from the next landing, on its line through the centre."""
    landing = others[0, 1:3]
    distance = math.hypot(*landing)
    outward = landing / distance if distance > 0.0 else np.array([1.0, 0.0])
    return landing - separation * outward


def assess(
    physics: BounceConstants, restitution: float, usual: float, balls: int, acceleration: float
) -> Risks:
    """Derive the risks from the rig, given the paddle's greatest acceleration."""
    rebound = 0.5 * physics.coefficients[GRAVITY] * usual
    approach = 2.0 * rebound / (1.0 + restitution)
    # A tilted normal turns the rebound, and friction takes a part of that back.
    sideways = (1.0 + restitution - ROLLING_SHARE) * approach * physics.scatter
    beat, slack = usual / balls, PADDLE_SLACK * physics.paddle_radius
    sideways_speed = 0.5 * SIDEWAYS_FORCE * acceleration * beat
    return Risks(
        spread=DRAG_SHORTENING * sideways * usual,
        touching=2.0 * physics.coefficients[RADIUS],
        reach=physics.workspace_radius,
        travel=0.5 * sideways_speed * beat + 2.0 * slack,
        steering=DRAG_SHORTENING * ROLLING_SHARE * sideways_speed * usual,
        drift=DRIFT,
    )


@njit(cache=True)
def _tail(margin: float, deviation: float) -> float:
    """About the chance that a Gaussian error uses up the margin; it grows on once that is gone."""
    score = min(max(margin / deviation, -LARGEST_SCORE), LARGEST_SCORE)
    return math.exp(-0.5 * score * abs(score) - 0.8 * score)


@njit(cache=True)
def risk(
    x: float, y: float, start: Array, unsteered: Array, others: Array, flight: float, risks: Risks
) -> float:
    """Return, up to a factor, the chance that aiming at (x, y) ends the game.

    The ball passes each other ball's height twice: while that one still falls, and after its next
    hit, which is taken to send it straight up. `unsteered` is where the ball would land from a
    paddle with no sideways speed.
    """
    spread, pair = risks.spread, math.sqrt(2.0) * risks.spread
    total = _tail(risks.reach - math.hypot(x, y), pair)
    total += _tail(risks.steering - math.hypot(x - unsteered[0], y - unsteered[1]), pair)
    sum_x, sum_y = x, y
    for other in others:
        sum_x, sum_y = sum_x + other[1], sum_y + other[2]
        phase = min(max(other[0] / flight, 0.1), 1.0)
        for share, early in ((0.5 * phase, 0.5 * other[0]), (0.5 + 0.5 * phase, 0.0)):
            apart = math.hypot(
                start[0] + share * (x - start[0]) - other[1] + early * other[3],
                start[1] + share * (y - start[1]) - other[2] + early * other[4],
            )
            total += _tail(apart - risks.touching, spread * math.hypot(share, 1.0 - share))
        apart = math.hypot(x - other[1], y - other[2])
        total += _tail(apart - risks.touching, pair) + _tail(risks.travel - apart, pair)
    drift = math.hypot(sum_x, sum_y) / (1 + len(others))
    return total + (drift / risks.drift) ** 2


@njit(cache=True)
def safest_target(
    start: Array, unsteered: Array, others: Array, flight: float, risks: Risks
) -> Array:
    """Return the landing place of least risk, by a pattern search from where the ball is hit."""
    best = start[:2].copy()
    least, stride = risk(best[0], best[1], start, unsteered, others, flight, risks), FIRST_STRIDE
    for _ in range(40):
        x, y = best[0], best[1]
        for step_x, step_y in ((stride, 0.0), (-stride, 0.0), (0.0, stride), (0.0, -stride)):
            tried = risk(x + step_x, y + step_y, start, unsteered, others, flight, risks)
            if tried < least:
                least, best[0], best[1] = tried, x + step_x, y + step_y
        if best[0] == x and best[1] == y:
            stride *= 0.5
        if stride < LAST_STRIDE:
            break
    return best


@njit(cache=True)
def stroke(
    ball: Array, place: Array, target: Array, flight: float, learnt: Array, physics: BounceConstants
) -> Array:
    """Return the velocity with which a paddle at `place` lands the ball on `target` after `flight`.

    Newton's method on the whole impact and flight, so spin, tilt, drag and lift are allowed for.
    """
    paddle = np.zeros(6)
    paddle[0], paddle[1] = place[0], place[1]
    for _ in range(STROKE_ITERATIONS):
        landed = fly(hit(ball, paddle, learnt, physics), flight, learnt, physics)
        for axis in range(2):
            paddle[3 + axis] += (target[axis] - landed[axis]) / (ROLLING_SHARE * flight)
        lift = DRAG_SHORTENING * (1.0 + learnt[RESTITUTION]) * flight
        paddle[5] += (ball[2] - landed[2]) / lift
    return paddle[3:]


def unsteered_landing(target: Array, paddle_velocity: Array, flight: float) -> Array:
    """Return about where a stroke to `target` would land the ball without its sideways speed."""
    return target - ROLLING_SHARE * flight * paddle_velocity[:2]
