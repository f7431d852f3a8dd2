"""The true ball among the table, the net and the paddles, a millisecond at a time.

MuJoCo's soft contacts cannot give a set restitution, so the ball is no MuJoCo body. Each step
finds the instant at which it reaches an obstacle, and applies the impact's impulse there.
"""

import copy
import math

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.compiled import in_place, njit
from eyehand_sim.ball import (
    RADIUS,
    STATE_SIZE,
    Air,
    TrueSurface,
    X,
    Y,
    Z,
    cross,
    crossed,
    dot,
    fly,
    rebound,
    vector_at,
)
from eyehand_sim.draws import Draws
from eyehand_sim.world import STEP

# The ITTF's table and net, in m. HEIGHT is that of the playing surface.
LENGTH = 2.74
WIDTH = 1.525
HEIGHT = 0.76
TOP_THICKNESS = 0.025
NET_HEIGHT = 0.1525
NET_OVERHANG = 0.1525
NET_THICKNESS = 0.004

TABLE_SURFACE = TrueSurface(restitution=0.98, softening=0.02, friction=0.25, grip=0.0)
NET_SURFACE = TrueSurface(restitution=0.1, softening=0.0, friction=1.0, grip=0.0)
RUBBER = TrueSurface(restitution=0.878, softening=0.02, friction=1.0, grip=0.4)
# The standard deviation of the table's normal from one bounce to the next.
NORMAL_SCATTER_RAD = math.radians(0.2)
# A contact whose normal's z is less than this is on the table's side, and is no bounce.
LEAST_UPWARD = 0.5
# `foresee` gives up on a ball that meets nothing for this long.
LONGEST_FLIGHT_S = 5.0

# The events that a step reports, as plain integers for compiled code. CROSSED is a passage
# through the net's plane, BODY is a contact with a robot, and paddle i is `PADDLE + i`.
NOTHING, TABLE, TABLE_SIDE, NET, CROSSED, FLOOR, BODY, PADDLE = range(8)

# An obstacle is a row of `Court.obstacles`. Its parts start at these columns.
CENTRE = 0
ROTATION = 3  # a 3 x 3 matrix, row by row
TURNING = 12  # angular velocity
VELOCITY = 15
HALF_SIZE = 18
ROUND = 21  # 1 for a disc about its z axis, 0 for a box
# The rows are the table, the net, and then the paddles.
TABLE_ROW = 0
NET_ROW = 1
FIXED_OBSTACLES = 2


class Court:
    """This seed's coefficients, and the obstacles. The simulator updates the paddles' rows."""

    def __init__(
        self,
        random: np.random.Generator,
        paddles: list[tuple[float, float]],
        draws: Draws | None = None,
    ) -> None:
        """Draw the coefficients. `paddles` holds each blade's radius and thickness."""
        draws = draws or Draws()
        self.air = Air.drawn(random, draws)
        table = TABLE_SURFACE.drawn(random)
        net = NET_SURFACE.drawn(random)
        players = [draws, draws.of("far")][: len(paddles)]
        self._surfaces = np.array([table, net, *(_rubber(random, player) for player in players)])
        draws.note("table_restitution", table.restitution)
        draws.note("table_friction", table.friction)
        self._random = random
        self._scatter = random.normal(0.0, NORMAL_SCATTER_RAD, 2)
        self.obstacles = np.zeros((len(self._surfaces), ROUND + 1))
        self.obstacles[:, ROTATION:TURNING] = np.eye(3).ravel()
        self.obstacles[TABLE_ROW, CENTRE + Z] = HEIGHT - TOP_THICKNESS / 2
        self.obstacles[NET_ROW, CENTRE + Z] = HEIGHT + NET_HEIGHT / 2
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
        """Return up to `events` coming events, each with the ball's state, if no paddle interferes.

        Neither the ball nor this court's random stream is changed.
        """
        without_paddles = copy.copy(self)
        without_paddles.obstacles = self.obstacles[:FIXED_OBSTACLES]
        without_paddles._random = copy.deepcopy(self._random)
        ball = ball.copy()
        coming = []
        for _ in range(events):
            event = without_paddles.step(ball, round(LONGEST_FLIGHT_S / STEP))
            coming.append((event, ball.copy()))
            if event in {FLOOR, NOTHING}:
                break
        return coming

    def _draw_scatter(self) -> None:
        self._scatter = self._random.normal(0.0, NORMAL_SCATTER_RAD, 2)


def _rubber(random: np.random.Generator, draws: Draws) -> TrueSurface:
    published = RUBBER.drawn(random)
    return TrueSurface(
        restitution=draws.value("paddle_restitution", published.restitution),
        softening=draws.value("paddle_softening"),
        friction=draws.value("paddle_friction", published.friction),
        grip=draws.value("paddle_grip"),
    )


@njit(cache=True)
def _advance(
    ball: Array,
    most_steps: int,
    obstacles: Array,
    surfaces: Array,
    scatter: Array,
    drag: float,
    magnus: float,
    constant_cd: float,
) -> int:
    """Step the ball until the first event, and return it."""
    air = Air(drag, magnus, constant_cd)
    normal = np.empty(3)
    for _ in range(most_steps):
        before = ball.copy()
        fly(ball, STEP, air)
        for index in range(len(obstacles)):
            depth = -_gap(ball, obstacles[index], STEP, normal)
            if depth <= 0.0:
                continue
            gap = max(_gap(before, obstacles[index], 0.0, normal), 0.0)
            # Go back to the instant of contact, found by linear interpolation.
            when = STEP * gap / (gap + depth)
            touching = before.copy()
            fly(touching, when, air)
            _gap(touching, obstacles[index], when, normal)
            event = _impact(index, normal)
            if index == TABLE_ROW:
                _tilt(normal, scatter)
            restitution, softening, friction, grip = surfaces[index]
            surface = TrueSurface(restitution, softening, friction, grip)
            if rebound(touching, normal, _velocity_at(touching, obstacles[index]), surface) > 0.0:
                fly(touching, STEP - when, air)
                for k in range(STATE_SIZE):
                    ball[k] = touching[k]
                return event
        if ball[Z] < RADIUS:
            return FLOOR
        if (before[X] < 0.0) != (ball[X] < 0.0):
            return CROSSED
    return NOTHING


@njit(cache=True)
def _impact(obstacle: int, normal: Array) -> int:
    """Return the event of an impact on the obstacle in this row."""
    if obstacle == TABLE_ROW:
        return TABLE if normal[Z] > LEAST_UPWARD else TABLE_SIDE
    if obstacle == NET_ROW:
        return NET
    return PADDLE + obstacle - FIXED_OBSTACLES


@in_place()
def _gap(ball: Array, obstacle: Array, elapsed: float, normal: Array) -> float:
    """Return the distance from the ball's surface to the obstacle, and fill in the normal there.

    The obstacle is taken `elapsed` seconds on from the pose in its row.
    """
    offset = (
        ball[X] - obstacle[CENTRE + X] - elapsed * obstacle[VELOCITY + X],
        ball[Y] - obstacle[CENTRE + Y] - elapsed * obstacle[VELOCITY + Y],
        ball[Z] - obstacle[CENTRE + Z] - elapsed * obstacle[VELOCITY + Z],
    )
    turned = crossed(vector_at(obstacle, TURNING), offset)
    local = normal  # It serves as scratch space until the end.
    for axis in range(3):
        local[axis] = 0.0
        for k in range(3):
            local[axis] += obstacle[ROTATION + 3 * k + axis] * (offset[k] - elapsed * turned[k])
    # Reduce `local`, the ball in the obstacle's frame, to its offset from the nearest point.
    outside_rim = max(1.0 - obstacle[HALF_SIZE] / max(math.hypot(local[X], local[Y]), 1e-12), 0.0)
    for axis in range(3):
        half = obstacle[HALF_SIZE + axis]
        if obstacle[ROUND] and axis != Z:
            local[axis] *= outside_rim
        else:
            local[axis] -= min(max(local[axis], -half), half)
    away = vector_at(local, 0)
    distance = max(math.sqrt(dot(away, away)), 1e-12)
    for k in range(3):
        normal[k] = dot(vector_at(obstacle, ROTATION + 3 * k), away) / distance
    return distance - RADIUS


@njit(cache=True)
def _velocity_at(ball: Array, obstacle: Array) -> Array:
    """Return the velocity of the obstacle's point that lies at the ball's centre."""
    lever = np.empty(3)
    for k in range(3):
        lever[k] = ball[k] - obstacle[CENTRE + k]
    velocity = cross(obstacle[TURNING:VELOCITY], lever)
    for k in range(3):
        velocity[k] += obstacle[VELOCITY + k]
    return velocity


@njit(cache=True)
def _tilt(normal: Array, scatter: Array) -> None:
    normal[X] += scatter[X]
    normal[Y] += scatter[Y]
    length = math.sqrt(dot(normal, normal))
    for k in range(3):
        normal[k] /= length
