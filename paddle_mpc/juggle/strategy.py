"""When and where the ball being served should come down, and the stroke that sends it there.

`others` holds a row for each other ball: when it lands, in seconds after this hit, then the x and y
of its landing, and its horizontal velocity.
"""

import math
from typing import NamedTuple

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball.physics import GRAVITY, RADIUS, ROLLING_SHARE
from eyehand_core.compiled import njit
from paddle_mpc.juggle.bounce import RESTITUTION, VX, VZ, BounceConstants, X, Y, Z, fly, hit

# The columns of `others`.
OTHER_WAIT, OTHER_X, OTHER_Y, OTHER_VX, OTHER_VY, OTHER_COLUMNS = range(6)

# To restore the rhythm, a flight may be made this short or this long, as shares of the usual one.
SHORTEST_FLIGHT_SHARE = 0.85
LONGEST_FLIGHT_SHARE = 1.2
# About what drag leaves of the distance that a change of velocity would gain.
DRAG_SHORTENING = 0.88
STROKE_ITERATIONS = 6

# The pattern search halves its stride from the first of these to the last.
FIRST_STRIDE_M = 0.02
LAST_STRIDE_M = 0.0005
MOST_STRIDES = 40
# A margin of more standard deviations than this counts as this many, so that nothing overflows.
LARGEST_SCORE = 30.0
# With this, `exp(-s^2 / 2 - TAIL_SLOPE s)` is about twice the normal distribution's tail beyond s.
TAIL_SLOPE = 0.8
# Another ball is taken to land no sooner than this share of the served ball's flight.
LEAST_PHASE = 0.1
# See `Risks.drift`.
DRIFT_M = 1.5
# The share of the paddle's radius by which a hit may be off centre.
PADDLE_SLACK_SHARE = 0.5
# The share of the force limit that the vertical stroke leaves for travel.
SIDEWAYS_FORCE_SHARE = 0.5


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
    paddle leans outward. Correcting for that adds spin, until the paddle is too slow for it."""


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
    wanted = float(others[-1, OTHER_WAIT]) + usual / (len(others) + 1)
    return min(max(wanted, SHORTEST_FLIGHT_SHARE * usual), LONGEST_FLIGHT_SHARE * usual)


def fixed_target(others: Array, separation: float) -> Array:
    """Kulchenko's rule: `separation` from the next landing, on its line through the centre."""
    landing = others[0, [OTHER_X, OTHER_Y]]
    distance = math.hypot(*landing)
    outward = landing / distance if distance > 0.0 else np.array([1.0, 0.0])
    return landing - separation * outward


def landing_spread(usual: float, restitution: float, physics: BounceConstants) -> float:
    """Return the standard deviation of a landing along each axis, from the normal's scatter."""
    approach = physics.coefficients[GRAVITY] * usual / (1.0 + restitution)
    # A tilted normal turns the rebound, and friction takes a part of that back.
    sideways = (1.0 + restitution - ROLLING_SHARE) * approach * physics.scatter
    return float(DRAG_SHORTENING * sideways * usual)


def assess(
    physics: BounceConstants, restitution: float, usual: float, balls: int, acceleration: float
) -> Risks:
    """Derive the risks from the rig, given the paddle's greatest acceleration."""
    beat = usual / balls
    slack = PADDLE_SLACK_SHARE * physics.paddle_radius
    sideways_speed = 0.5 * SIDEWAYS_FORCE_SHARE * acceleration * beat
    return Risks(
        spread=landing_spread(usual, restitution, physics),
        touching=2.0 * physics.coefficients[RADIUS],
        reach=physics.workspace_radius,
        travel=0.5 * sideways_speed * beat + 2.0 * slack,
        steering=DRAG_SHORTENING * ROLLING_SHARE * sideways_speed * usual,
        drift=DRIFT_M,
    )


@njit(cache=True)
def _tail(margin: float, deviation: float) -> float:
    """Return about the chance that a Gaussian error uses up a margin, up to a factor.

    It keeps growing as the margin goes negative, so that a search still finds its way out.
    """
    score = min(max(margin / deviation, -LARGEST_SCORE), LARGEST_SCORE)
    return math.exp(-0.5 * score * abs(score) - TAIL_SLOPE * score)


@njit(cache=True)
def risk(
    x: float, y: float, start: Array, unsteered: Array, others: Array, flight: float, risks: Risks
) -> float:
    """Return, up to a factor, the chance that aiming at (x, y) ends the game.

    The ball passes each other ball's height twice: while that one still falls, and after its next
    hit, which is taken to send it straight up. `unsteered` is where the ball would land from a
    paddle with no sideways speed.
    """
    pair_spread = math.sqrt(2.0) * risks.spread  # Of the difference between two landings.
    total = _tail(risks.reach - math.hypot(x, y), pair_spread)
    total += _tail(risks.steering - math.hypot(x - unsteered[X], y - unsteered[Y]), pair_spread)
    sum_x = x
    sum_y = y
    for other in others:
        sum_x += other[OTHER_X]
        sum_y += other[OTHER_Y]
        phase = min(max(other[OTHER_WAIT] / flight, LEAST_PHASE), 1.0)
        # Each passing: the share of our flight that is done, and how long until the other lands.
        while_it_falls = (0.5 * phase, 0.5 * other[OTHER_WAIT])
        after_its_hit = (0.5 + 0.5 * phase, 0.0)
        for share, early in (while_it_falls, after_its_hit):
            apart = math.hypot(
                start[X] + share * (x - start[X]) - other[OTHER_X] + early * other[OTHER_VX],
                start[Y] + share * (y - start[Y]) - other[OTHER_Y] + early * other[OTHER_VY],
            )
            total += _tail(apart - risks.touching, risks.spread * math.hypot(share, 1.0 - share))
        apart = math.hypot(x - other[OTHER_X], y - other[OTHER_Y])
        too_near = _tail(apart - risks.touching, pair_spread)
        too_far = _tail(risks.travel - apart, pair_spread)
        total += too_near + too_far
    drift = math.hypot(sum_x, sum_y) / (1 + len(others))
    return total + (drift / risks.drift) ** 2


@njit(cache=True)
def safest_target(
    start: Array, unsteered: Array, others: Array, flight: float, risks: Risks
) -> Array:
    """Return the landing place of least risk, by a pattern search from where the ball is hit."""
    best = start[:Z].copy()
    least = risk(best[X], best[Y], start, unsteered, others, flight, risks)
    stride = FIRST_STRIDE_M
    for _ in range(MOST_STRIDES):
        x, y = best
        for step_x, step_y in ((stride, 0.0), (-stride, 0.0), (0.0, stride), (0.0, -stride)):
            tried = risk(x + step_x, y + step_y, start, unsteered, others, flight, risks)
            if tried < least:
                least = tried
                best[X] = x + step_x
                best[Y] = y + step_y
        if best[X] == x and best[Y] == y:
            stride *= 0.5
        if stride < LAST_STRIDE_M:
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
    paddle[X] = place[X]
    paddle[Y] = place[Y]
    for _ in range(STROKE_ITERATIONS):
        landed = fly(hit(ball, paddle, learnt, physics), flight, learnt, physics)
        for axis in (X, Y):
            paddle[VX + axis] += (target[axis] - landed[axis]) / (ROLLING_SHARE * flight)
        height_per_speed = DRAG_SHORTENING * (1.0 + learnt[RESTITUTION]) * flight
        paddle[VZ] += (ball[Z] - landed[Z]) / height_per_speed
    return paddle[VX:]


def unsteered_landing(target: Array, paddle_velocity: Array, flight: float) -> Array:
    """Return about where a stroke to `target` would land the ball without its sideways speed."""
    return target - ROLLING_SHARE * flight * paddle_velocity[:2]
