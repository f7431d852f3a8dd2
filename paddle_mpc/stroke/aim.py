"""How the paddle must face and move to send a ball to a target, by shooting on the ball model.

The paddle moves along its normal, which leaves three unknowns: the normal's yaw and pitch, and the
speed. Newton's method finds them from three conditions: the landing's x and y, and for a return
its time, or for a serve the x of its first bounce.
"""

import math
from dataclasses import dataclass

import numpy as np
from numba import njit

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel, impact, step, table_impact
from eyehand_core.ball.physics import (
    GRAVITY,
    RADIUS,
    TABLE_HALF_LENGTH,
    TABLE_HALF_WIDTH,
    TABLE_HEIGHT,
    time_to_table,
)

# What `fly_to_landing` returns.
LANDING_X, LANDING_Y, FLIGHT_TIME, FIRST_BOUNCE_X, HEIGHT_AT_NET, SPEED_AT_NET = range(6)

FLIGHT_STEP, LONGEST_FLIGHT = 0.025, 2.0
ITERATIONS, TOLERANCE, PROBE, LONGEST_STEP = 12, 1e-3, 1e-4, 0.5
# A return that passes the net too low is tried again this much slower, and so higher.
SLOWER, ATTEMPTS = 1.12, 5
# Where a serve may first bounce, as shares of the way from the net to the ball.
SERVE_BOUNCES = (0.45, 0.55, 0.37)
# A serve that crosses the net slower than this, in m/s, is a lob.
SLOWEST_SERVE = 3.2
# A serve cannot be both fast and high, and the toss is better known than a ball that has bounced.
SERVE_MARGIN_SHARE = 0.5


@dataclass(frozen=True)
class Contact:
    """The paddle at the instant of the hit: the unit normal of the face used, and its velocity."""

    normal: Array
    velocity: Array


@dataclass(frozen=True)
class Aim:
    """Solves for the contact. `rubber` holds the restitution, its slope, friction and grip."""

    model: BallModel
    coefficients: Array
    rubber: Array
    ground_speed: float
    net_margin: float

    def returning(self, ball: Array, target: Array) -> Contact | None:
        """Return the contact that lands `ball` on `target` over the net, if there is one."""
        duration = math.dist(ball[:2], target) / self.ground_speed
        times = [duration * SLOWER**attempt for attempt in range(ATTEMPTS)]
        return self._first_over_the_net(ball, target, FLIGHT_TIME, times)

    def serving(self, ball: Array, target: Array) -> Contact | None:
        """Return the contact that bounces `ball` on our court and then on `target`."""
        places = [share * ball[0] for share in SERVE_BOUNCES]
        return self._first_over_the_net(ball, target, FIRST_BOUNCE_X, places)

    def _first_over_the_net(
        self, ball: Array, target: Array, condition: int, values: list[float]
    ) -> Contact | None:
        margin = self.net_margin * (1.0 if condition == FLIGHT_TIME else SERVE_MARGIN_SHARE)
        lowest = self.model.net_height + self.model.radius + margin
        for value in values:
            goal = np.array([target[0], target[1], value])
            swing, height, speed = _shoot(ball, goal, condition, self.rubber, self.coefficients)
            if height >= lowest and (condition == FLIGHT_TIME or speed >= SLOWEST_SERVE):
                normal = direction(swing[0], swing[1])
                return Contact(normal, swing[2] * normal)
        return None


@njit(cache=True)
def direction(yaw: float, pitch: float) -> Array:
    """Return the unit vector that is turned `yaw` from x toward y, and raised by `pitch`."""
    level = math.cos(pitch)
    return np.array([level * math.cos(yaw), level * math.sin(yaw), math.sin(pitch)])


@njit(cache=True)
def fly_to_landing(ball: Array, bounces: int, coefficients: Array) -> Array:
    """Follow a ball over an endless table to its bounce number `bounces`; NaN if it has none."""
    endless = coefficients.copy()
    endless[TABLE_HALF_LENGTH] = endless[TABLE_HALF_WIDTH] = np.inf
    flight = np.full(6, np.nan)
    time = 0.0
    while time < LONGEST_FLIGHT:
        after = step(ball, FLIGHT_STEP, endless)
        when = time_to_table(ball, after, FLIGHT_STEP, endless)
        if when >= 0.0:
            after = step(ball, when, endless)
        if ball[0] < 0.0 <= after[0]:
            share = ball[0] / (ball[0] - after[0])
            flight[HEIGHT_AT_NET] = ball[2] + share * (after[2] - ball[2]) - endless[TABLE_HEIGHT]
            flight[SPEED_AT_NET] = math.hypot(after[3], after[4])
        ball = after
        time += FLIGHT_STEP if when < 0.0 else when
        if when >= 0.0:
            bounces -= 1
            if bounces == 0:
                flight[LANDING_X], flight[LANDING_Y], flight[FLIGHT_TIME] = ball[0], ball[1], time
                break
            flight[FIRST_BOUNCE_X] = ball[0]
            ball = table_impact(ball, endless)
    return flight


@njit(cache=True)
def _miss(
    ball: Array, swing: Array, goal: Array, condition: int, rubber: Array, coefficients: Array
) -> Array:
    """Return by how much a swing misses each condition, and height and speed at the net."""
    normal = direction(swing[0], swing[1])
    velocity = np.array([swing[2] * normal[0], swing[2] * normal[1], swing[2] * normal[2]])
    radius = coefficients[RADIUS]
    hit = impact(ball, normal, velocity, rubber[0], rubber[1], rubber[2], rubber[3], radius)
    flight = fly_to_landing(hit, 1 if condition == FLIGHT_TIME else 2, coefficients)
    along, across = flight[LANDING_X] - goal[0], flight[LANDING_Y] - goal[1]
    third = flight[condition] - goal[2]
    return np.array([along, across, third, flight[HEIGHT_AT_NET], flight[SPEED_AT_NET]])


@njit(cache=True)
def _first_guess(ball: Array, goal: Array, condition: int, coefficients: Array) -> Array:
    """Return the swing for a ball without drag or spin, and a paddle of restitution 0.8."""
    dx, dy, duration = goal[0] - ball[0], goal[1] - ball[1], goal[2]
    if condition == FIRST_BOUNCE_X:
        dx, dy = goal[2] - ball[0], dy * (goal[2] - ball[0]) / dx
        duration = dx / 4.0
    drop = coefficients[TABLE_HEIGHT] + coefficients[RADIUS] - ball[2]
    rise = drop / duration + 0.5 * coefficients[GRAVITY] * duration
    x, y, z = 1.15 * dx / duration - ball[3], 1.15 * dy / duration - ball[4], rise - ball[5]
    change = math.sqrt(x * x + y * y + z * z)
    closing = (x * ball[3] + y * ball[4] + z * ball[5]) / change
    return np.array([math.atan2(y, x), math.asin(z / change), change / 1.8 + closing])


@njit(cache=True)
def _shoot(
    ball: Array, goal: Array, condition: int, rubber: Array, coefficients: Array
) -> tuple[Array, float, float]:
    """Return the swing (yaw, pitch, speed), and height and speed at the net; NaN for no swing."""
    swing = _first_guess(ball, goal, condition, coefficients)
    slopes = np.empty((3, 3))
    for _ in range(ITERATIONS):
        miss = _miss(ball, swing, goal, condition, rubber, coefficients)
        if abs(miss[0]) + abs(miss[1]) + abs(miss[2]) < TOLERANCE:
            return swing, miss[3], miss[4]
        for unknown in range(3):
            probe = swing.copy()
            probe[unknown] += PROBE
            probed = _miss(ball, probe, goal, condition, rubber, coefficients)
            for row in range(3):
                slopes[unknown, row] = (probed[row] - miss[row]) / PROBE
        volume = _triple(slopes[0], slopes[1], slopes[2])
        if not abs(volume) > 1e-9:
            break
        for unknown in range(3):  # Cramer's rule.
            change = _triple(miss, slopes[(unknown + 1) % 3], slopes[(unknown + 2) % 3]) / volume
            swing[unknown] -= min(max(change, -LONGEST_STEP), LONGEST_STEP)
    return swing, np.nan, np.nan


@njit(cache=True)
def _triple(a: Array, b: Array, c: Array) -> float:
    return (
        a[0] * (b[1] * c[2] - b[2] * c[1])
        + a[1] * (b[2] * c[0] - b[0] * c[2])
        + a[2] * (b[0] * c[1] - b[1] * c[0])
    )
