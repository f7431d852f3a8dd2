"""How the paddle must face and move to send a ball to a target, by shooting on the ball model.

There are three unknowns: the normal's yaw and pitch, and the speed along it. Any motion across the
normal follows from the spin that is asked for. Newton's method finds them from three conditions:
the landing's x and y, and for a return its time, or for a serve the x of its first bounce.
"""

import math
from dataclasses import dataclass

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel, impact, step, table_impact
from eyehand_core.ball.physics import (
    GRAVITY,
    RADIUS,
    TABLE_HALF_LENGTH,
    TABLE_HALF_WIDTH,
    TABLE_HEIGHT,
    VX,
    VY,
    time_to_table,
)
from eyehand_core.compiled import njit
from eyehand_core.kinematics import Triple, cross, triple
from paddle_mpc.stroke.brush import FLAT, brush_velocity, rough_brush, spin_change

# What `fly_to_landing` returns.
LANDING_X, LANDING_Y, FLIGHT_TIME, FIRST_BOUNCE_X, HEIGHT_AT_NET, SPEED_AT_NET = range(6)

# The entries of a *swing*, which are the unknowns: rad, rad and m/s.
YAW, PITCH, SPEED = range(3)

# The step of the flight's integration, and when it is given up.
FLIGHT_STEP_S = 0.025
LONGEST_FLIGHT_S = 2.0
# Newton's method: its most iterations,
ITERATIONS = 12
# the summed miss (m and s) at which it stops,
TOLERANCE = 1e-3
# the step of its finite differences,
PROBE = 1e-4
# and the most that one iteration changes an unknown.
LONGEST_STEP = 0.5
# Topspin is about the heading with which the ball leaves, which is found in so many passes.
HEADINGS = 2
# The first guess takes the paddle's restitution to be this,
GUESSED_RESTITUTION = 0.8
# the ball to leave this many times as fast as its mean speed, because of drag,
GUESSED_DRAG_FACTOR = 1.15
# and a serve to fly at this speed to its first bounce.
GUESSED_SERVE_SPEED_M_S = 4.0
# A return that passes the net too low is tried again this many times as slow, and so higher.
SLOWER = 1.12
ATTEMPTS = 5
# Where a serve may first bounce: before the net, by these shares of its target's distance from it,
SERVE_BOUNCES = (0.8, 0.96, 0.65, 1.2, 0.5)
# but not further back than this share of the way to the ball,
EARLIEST_BOUNCE_SHARE = 0.72
# nor beyond this x, from where it would rise so steeply that a small error finds the net.
LATEST_BOUNCE_X_M = -0.42
# Any serve is a lob if it crosses the net higher than this over the table.
HIGHEST_SERVE_AT_NET_M = 0.45
# A flat serve to this x or beyond is a lob if it crosses the net slower than this.
LONG_SERVE_X_M = 0.75
SLOWEST_SERVE_M_S = 3.3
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
    spin: tuple[float, float] | None = None
    """The topspin and the sidespin, in rad/s; None for a flat hit."""

    def returning(self, ball: Array, target: Array) -> Contact | None:
        """Return the contact that lands `ball` on `target` over the net, if there is one."""
        duration = math.dist(ball[:2], target) / self.ground_speed
        times = [duration * SLOWER**attempt for attempt in range(ATTEMPTS)]
        return self._first_over_the_net(ball, target, FLIGHT_TIME, times)

    def serving(self, ball: Array, target: Array) -> Contact | None:
        """Return the contact that bounces `ball` on our court and then on `target`."""
        earliest = EARLIEST_BOUNCE_SHARE * ball[0]
        places = np.clip(
            np.multiply(SERVE_BOUNCES, -target[0]), earliest, LATEST_BOUNCE_X_M
        ).tolist()
        return self._first_over_the_net(ball, target, FIRST_BOUNCE_X, places)

    def _first_over_the_net(
        self, ball: Array, target: Array, condition: int, values: list[float]
    ) -> Contact | None:
        """Try each of `values` for the third condition: `FLIGHT_TIME` or `FIRST_BOUNCE_X`."""
        serving = condition == FIRST_BOUNCE_X
        margin = self.net_margin * (SERVE_MARGIN_SHARE if serving else 1.0)
        lowest = self.model.net_height + self.model.radius + margin
        flat_and_long = self.spin is None and target[0] >= LONG_SERVE_X_M
        slowest = SLOWEST_SERVE_M_S if serving and flat_and_long else 0.0
        highest = HIGHEST_SERVE_AT_NET_M if serving else math.inf
        spin = FLAT if self.spin is None else np.array(self.spin, dtype=float)
        for value in values:
            goal = np.array([*target[:2], value])
            given = (goal, condition, spin, self.rubber, self.coefficients)
            swing, height, speed = _shoot(ball, *given)
            if lowest <= height <= highest and speed >= slowest:
                return Contact(*_contact(ball, swing, goal, spin, self.rubber, self.model.radius))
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
    endless[TABLE_HALF_LENGTH] = np.inf
    endless[TABLE_HALF_WIDTH] = np.inf
    flight = np.full(6, np.nan)
    time = 0.0
    while time < LONGEST_FLIGHT_S:
        after = step(ball, FLIGHT_STEP_S, endless)
        until_bounce = time_to_table(ball, after, FLIGHT_STEP_S, endless)
        bounced = until_bounce >= 0.0
        if bounced:
            after = step(ball, until_bounce, endless)
        x_before, _, z_before = triple(ball, 0)
        x, y, z = triple(after, 0)
        if x_before < 0.0 <= x:
            share = x_before / (x_before - x)
            flight[HEIGHT_AT_NET] = z_before + share * (z - z_before) - endless[TABLE_HEIGHT]
            vx, vy, _ = triple(after, 3)
            flight[SPEED_AT_NET] = math.hypot(vx, vy)
        ball = after
        time += until_bounce if bounced else FLIGHT_STEP_S
        if bounced:
            bounces -= 1
            if bounces == 0:
                flight[LANDING_X] = x
                flight[LANDING_Y] = y
                flight[FLIGHT_TIME] = time
                break
            flight[FIRST_BOUNCE_X] = x
            ball = table_impact(ball, endless)
    return flight


@njit(cache=True)
def _contact(
    ball: Array, swing: Array, goal: Array, spin: Array, rubber: Array, radius: float
) -> tuple[Array, Array]:
    """Return the paddle's normal and velocity."""
    normal = direction(swing[YAW], swing[PITCH])
    restitution, slope, friction, grip = rubber
    velocity = np.zeros(3)
    heading = math.atan2(goal[1] - ball[1], goal[0] - ball[0])
    for attempt in range(HEADINGS if len(spin) else 1):
        if attempt:
            hit = impact(ball, normal, velocity, restitution, slope, friction, grip, radius)
            heading = math.atan2(hit[VY], hit[VX])
        if len(spin):
            change = spin_change(ball, heading, spin, triple(normal, 0))
            velocity = brush_velocity(ball, normal, change, grip, radius)
        for axis in range(3):
            velocity[axis] += swing[SPEED] * normal[axis]
    return normal, velocity


@njit(cache=True)
def _miss(
    ball: Array,
    swing: Array,
    goal: Array,
    condition: int,
    spin: Array,
    rubber: Array,
    coefficients: Array,
) -> tuple[Triple, Array]:
    """Return by how much a swing misses each of the three conditions, and the ball's flight."""
    normal, velocity = _contact(ball, swing, goal, spin, rubber, coefficients[RADIUS])
    restitution, slope, friction, grip = rubber
    hit = impact(ball, normal, velocity, restitution, slope, friction, grip, coefficients[RADIUS])
    flight = fly_to_landing(hit, 1 if condition == FLIGHT_TIME else 2, coefficients)
    x, y, third = triple(goal, 0)
    return (flight[LANDING_X] - x, flight[LANDING_Y] - y, flight[condition] - third), flight


@njit(cache=True)
def rough_departure(ball: Array, goal: Array, condition: int, coefficients: Array) -> Triple:
    """Return the velocity with which a ball leaves for the goal, if it flies on a parabola."""
    x, y, z = triple(ball, 0)
    goal_x, goal_y, third = triple(goal, 0)
    if condition == FIRST_BOUNCE_X:
        dx = third - x
        dy = (goal_y - y) * dx / (goal_x - x)
        duration = dx / GUESSED_SERVE_SPEED_M_S
    else:
        dx = goal_x - x
        dy = goal_y - y
        duration = third
    dz = coefficients[TABLE_HEIGHT] + coefficients[RADIUS] - z
    upward = dz / duration + 0.5 * coefficients[GRAVITY] * duration
    return GUESSED_DRAG_FACTOR * dx / duration, GUESSED_DRAG_FACTOR * dy / duration, upward


@njit(cache=True)
def first_guess(ball: Array, goal: Array, condition: int, coefficients: Array) -> Array:
    """Return the swing for a ball that flies on a parabola, and a paddle without friction."""
    vx, vy, vz = triple(ball, 3)
    leaving_x, leaving_y, leaving_z = rough_departure(ball, goal, condition, coefficients)
    # The change of velocity that the hit must give, along which the paddle faces.
    kick_x = leaving_x - vx
    kick_y = leaving_y - vy
    kick_z = leaving_z - vz
    kick = math.sqrt(kick_x * kick_x + kick_y * kick_y + kick_z * kick_z)
    ball_along_normal = (kick_x * vx + kick_y * vy + kick_z * vz) / kick
    speed = kick / (1.0 + GUESSED_RESTITUTION) + ball_along_normal
    return np.array([math.atan2(kick_y, kick_x), math.asin(kick_z / kick), speed])


@njit(cache=True)
def rough_brushes(
    balls: Array, target: Array, pace: float, spin: Array, rubber: Array, coefficients: Array
) -> tuple[Array, Array]:
    """Return about the paddle's normal and velocity for a return with spin, from each state."""
    normals = np.empty((len(balls), 3))
    velocities = np.empty((len(balls), 3))
    for index, ball in enumerate(balls):
        distance = math.hypot(target[0] - ball[0], target[1] - ball[1])
        goal = np.array([target[0], target[1], distance / pace])
        leaving = rough_departure(ball, goal, FLIGHT_TIME, coefficients)
        normal, velocity = rough_brush(ball, spin, leaving, rubber, coefficients)
        for axis in range(3):
            normals[index, axis] = normal[axis]
            velocities[index, axis] = velocity[axis]
    return normals, velocities


@njit(cache=True)
def _shoot(
    ball: Array, goal: Array, condition: int, spin: Array, rubber: Array, coefficients: Array
) -> tuple[Array, float, float]:
    """Return the swing (yaw, pitch, speed), and height and speed at the net; NaN for no swing."""
    swing = first_guess(ball, goal, condition, coefficients)
    if len(spin):
        leaving = rough_departure(ball, goal, condition, coefficients)
        normal, velocity = rough_brush(ball, spin, leaving, rubber, coefficients)
        swing[YAW] = math.atan2(normal[1], normal[0])
        swing[PITCH] = math.asin(normal[2])
        swing[SPEED] = normal[0] * velocity[0] + normal[1] * velocity[1] + normal[2] * velocity[2]
    slopes = np.empty((3, 3))
    for _ in range(ITERATIONS):
        miss, flight = _miss(ball, swing, goal, condition, spin, rubber, coefficients)
        if abs(miss[0]) + abs(miss[1]) + abs(miss[2]) < TOLERANCE:
            return swing, flight[HEIGHT_AT_NET], flight[SPEED_AT_NET]
        for unknown in range(3):
            probe = swing.copy()
            probe[unknown] += PROBE
            probed, _ = _miss(ball, probe, goal, condition, spin, rubber, coefficients)
            for row in range(3):
                slopes[unknown, row] = (probed[row] - miss[row]) / PROBE
        columns = triple(slopes[YAW], 0), triple(slopes[PITCH], 0), triple(slopes[SPEED], 0)
        determinant = _determinant(*columns)
        if not abs(determinant) > 1e-9:
            break
        for unknown in range(3):  # Cramer's rule.
            replaced = _determinant(miss, columns[(unknown + 1) % 3], columns[(unknown + 2) % 3])
            swing[unknown] -= min(max(replaced / determinant, -LONGEST_STEP), LONGEST_STEP)
    return swing, np.nan, np.nan


@njit(cache=True)
def _determinant(a: Triple, b: Triple, c: Triple) -> float:
    x, y, z = cross(b, c)
    return a[0] * x + a[1] * y + a[2] * z
