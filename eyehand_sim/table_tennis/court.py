"""The true ball among the table, the net and the paddles, a millisecond at a time.

MuJoCo's soft contacts cannot give a set restitution, so the ball is no MuJoCo body. Each step
finds the instant at which it reaches an obstacle, and applies the impact's impulse there.
"""

import copy
import math

import numpy as np
from numba import njit

from eyehand_core.arrays import Array
from eyehand_sim.ball import RADIUS, Air, TrueSurface, cross, dot, fly, rebound
from eyehand_sim.world import STEP

LENGTH, WIDTH, HEIGHT, TOP_THICKNESS = 2.74, 1.525, 0.76, 0.025
NET_HEIGHT, NET_OVERHANG, NET_THICKNESS = 0.1525, 0.1525, 0.004
TABLE_SURFACE = TrueSurface(restitution=0.98, softening=0.02, friction=0.25, grip=0.0)
NET_SURFACE = TrueSurface(restitution=0.1, softening=0.0, friction=1.0, grip=0.0)
RUBBER = TrueSurface(restitution=0.878, softening=0.02, friction=1.0, grip=0.4)
NORMAL_SCATTER = math.radians(0.2)

# What a step can report. Paddle i is `PADDLE + i`.
NOTHING, TABLE, TABLE_SIDE, NET, CROSSED, FLOOR, BODY, PADDLE = range(8)

# An obstacle is a row: its pose, its motion, and its half sizes. A disc has `round` set.
CENTRE, ROTATION, TURNING, VELOCITY, HALF_SIZE, ROUND = 0, 3, 12, 15, 18, 21
FIXED_OBSTACLES = 2
# A touch whose normal points less upward than this is on the table's side, and no bounce.
LEAST_UPWARD = 0.5


class Court:
    """Holds this seed's coefficients and the obstacles, whose paddle rows the plant keeps fresh."""

    def __init__(self, random: np.random.Generator, paddles: list[tuple[float, float]]) -> None:
        """Draw the coefficients. `paddles` holds each blade's radius and thickness."""
        self.air = Air.drawn(random)
        self._surfaces = np.array(
            [TABLE_SURFACE.drawn(random), NET_SURFACE.drawn(random)]
            + [RUBBER.drawn(random) for _ in paddles]
        )
        self._random = random
        self._scatter = random.normal(0.0, NORMAL_SCATTER, 2)
        self.obstacles = np.zeros((len(self._surfaces), ROUND + 1))
        self.obstacles[:, ROTATION:TURNING] = np.eye(3).ravel()
        self.obstacles[:FIXED_OBSTACLES, 2] = HEIGHT - TOP_THICKNESS / 2, HEIGHT + NET_HEIGHT / 2
        sizes = [
            (LENGTH, WIDTH, TOP_THICKNESS),
            (NET_THICKNESS, WIDTH + 2 * NET_OVERHANG, NET_HEIGHT),
        ]
        sizes += [(2 * radius, 2 * radius, thickness) for radius, thickness in paddles]
        self.obstacles[:, HALF_SIZE:ROUND] = np.array(sizes) / 2
        self.obstacles[FIXED_OBSTACLES:, ROUND] = 1.0

    def step(self, ball: Array, most_steps: int = 1) -> int:
        """Move the ball on until something happens, or for `most_steps`; return what happened."""
        event = _advance(ball, most_steps, self.obstacles, self._surfaces, self._scatter, *self.air)
        if event == TABLE:
            self._draw_scatter()
        return event

    def follow(self, ball: Array) -> int:
        """Move the ball in play on by the physics step just taken; return what happened."""
        return self.step(ball)

    def nearest(self, ball: Array) -> int:
        """Return the event of an impact on the obstacle that is nearest to the ball."""
        normals = np.empty((len(self.obstacles), 3))
        gaps = [_gap(ball, row, 0.0, up) for row, up in zip(self.obstacles, normals, strict=True)]
        index = int(np.argmin(gaps))
        return _impact(index, normals[index])

    def foresee(self, ball: Array, events: int) -> list[tuple[int, Array]]:
        """Return the next events with the ball's state at each, as they will be with no paddle."""
        empty, ball = copy.copy(self), ball.copy()
        empty.obstacles = self.obstacles[:FIXED_OBSTACLES]
        empty._random = copy.deepcopy(self._random)
        seen: list[tuple[int, Array]] = []
        while len(seen) < events and not (seen and seen[-1][0] in {FLOOR, NOTHING}):
            seen.append((empty.step(ball, round(5.0 / STEP)), ball.copy()))
        return seen

    def _draw_scatter(self) -> None:
        self._scatter = self._random.normal(0.0, NORMAL_SCATTER, 2)


@njit(cache=True)
def _advance(
    ball: Array,
    most_steps: int,
    obstacles: Array,
    surfaces: Array,
    scatter: Array,
    drag: float,
    magnus: float,
) -> int:
    air, normal = Air(drag, magnus), np.empty(3)
    for _ in range(most_steps):
        before = ball.copy()
        fly(ball, STEP, air)
        for index in range(len(obstacles)):
            depth = -_gap(ball, obstacles[index], STEP, normal)
            if depth <= 0.0:
                continue
            gap = max(_gap(before, obstacles[index], 0.0, normal), 0.0)
            when, touching = STEP * gap / (gap + depth), before.copy()
            fly(touching, when, air)
            _gap(touching, obstacles[index], when, normal)
            event = _impact(index, normal)
            if index == 0:
                _tilt(normal, scatter)
            row = surfaces[index]
            surface = TrueSurface(row[0], row[1], row[2], row[3])
            if rebound(touching, normal, _velocity_at(touching, obstacles[index]), surface) > 0.0:
                fly(touching, STEP - when, air)
                for k in range(9):
                    ball[k] = touching[k]
                return event
        if ball[2] < RADIUS:
            return FLOOR
        if (before[0] < 0.0) != (ball[0] < 0.0):
            return CROSSED
    return NOTHING


@njit(cache=True)
def _impact(obstacle: int, normal: Array) -> int:
    if obstacle == 0:
        return TABLE if normal[2] > LEAST_UPWARD else TABLE_SIDE
    return PADDLE + obstacle - FIXED_OBSTACLES if obstacle >= FIXED_OBSTACLES else NET


@njit(cache=True)
def _gap(ball: Array, obstacle: Array, elapsed: float, normal: Array) -> float:
    """Return the distance from the ball's surface to the obstacle, and fill in its normal."""
    offset, local = np.empty(3), np.zeros(3)
    for k in range(3):
        offset[k] = ball[k] - obstacle[CENTRE + k] - elapsed * obstacle[VELOCITY + k]
    turned = cross(obstacle[TURNING:VELOCITY], offset)
    for axis in range(3):
        for k in range(3):
            local[axis] += obstacle[ROTATION + 3 * k + axis] * (offset[k] - elapsed * turned[k])
    outside_rim = max(1.0 - obstacle[HALF_SIZE] / max(math.hypot(local[0], local[1]), 1e-12), 0.0)
    for axis in range(3):
        half = obstacle[HALF_SIZE + axis]
        if obstacle[ROUND] and axis < 2:
            local[axis] *= outside_rim
        else:
            local[axis] -= min(max(local[axis], -half), half)
    distance = max(math.sqrt(dot(local, local)), 1e-12)
    for k in range(3):
        normal[k] = dot(obstacle[ROTATION + 3 * k : ROTATION + 3 * k + 3], local) / distance
    return distance - RADIUS


@njit(cache=True)
def _velocity_at(ball: Array, obstacle: Array) -> Array:
    lever = np.empty(3)
    for k in range(3):
        lever[k] = ball[k] - obstacle[CENTRE + k]
    velocity = cross(obstacle[TURNING:VELOCITY], lever)
    for k in range(3):
        velocity[k] += obstacle[VELOCITY + k]
    return velocity


@njit(cache=True)
def _tilt(normal: Array, scatter: Array) -> None:
    normal[0] += scatter[0]
    normal[1] += scatter[1]
    length = math.sqrt(dot(normal, normal))
    for k in range(3):
        normal[k] /= length
