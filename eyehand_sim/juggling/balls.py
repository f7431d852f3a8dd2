"""The true balls: in a hand, in the calibration ring, or flying over an imperfect paddle."""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from eyehand_core.arrays import Array, Indices
from eyehand_sim.ball import BALL_MASS, GRAVITY, RADIUS, Air, TrueSurface, dot, fly, rebound
from eyehand_sim.world import STEP

MOST_BALLS = 4
FLOOR, PADDLE_RADIUS = -0.29, 0.075
ABSENT, HELD, SEATED, FLYING = range(4)
NO_HIT = -1

PADDLE = TrueSurface(restitution=0.8, softening=0.0, friction=0.6, grip=0.0)
RESTITUTION_ERROR = 0.03
SPIN_KEPT = 0.9
SCATTER, OFF_LEVEL, RIM_TILT = (math.radians(degrees) for degrees in (0.3, 0.1, 0.5))
BALL_RESTITUTION = 0.85
RING_GRIP = 0.4
"""The ratio of sideways to upward force at which a ball rolls out of the calibration ring."""


class TrueRig(NamedTuple):
    """This seed's truth."""

    air: Air
    surface: TrueSurface
    off_level: tuple[float, float]
    paddle_radius: float
    workspace_radius: float
    moving_mass: float


class Balls:
    """Up to `MOST_BALLS`, each with a row of `states` and an entry of `modes`."""

    def __init__(
        self,
        paddle_radius: float,
        workspace_radius: float,
        mass: float,
        random: np.random.Generator,
    ) -> None:
        heading = random.uniform(0.0, 2.0 * math.pi)
        self.rig = TrueRig(
            air=Air.drawn(random),
            surface=PADDLE.drawn(random, RESTITUTION_ERROR),
            off_level=(OFF_LEVEL * math.cos(heading), OFF_LEVEL * math.sin(heading)),
            paddle_radius=paddle_radius,
            workspace_radius=workspace_radius,
            moving_mass=mass,
        )
        self.states = np.zeros((MOST_BALLS, 9))
        self.modes = np.full(MOST_BALLS, ABSENT)
        self.collisions = 0
        self._random = random
        self._scatter = random.normal(0.0, SCATTER, 2)

    def add(self, position: Array, mode: int) -> int:
        """Bring a ball in, at rest, and return its index."""
        index = self.modes.tolist().index(ABSENT)
        self.states[index], self.modes[index] = (*position, *np.zeros(6)), mode
        return index

    def step(self, position: Array, velocity: Array) -> int:
        """Follow a step of the paddle, given its state at the end, and return the ball hit, if any.

        A hit pushes back: it changes `velocity`.
        """
        struck, collisions = _step(
            self.states, self.modes, position, velocity, self._scatter, self.rig
        )
        self.collisions += collisions
        if struck != NO_HIT:
            self._draw_scatter()
        return struck

    def positions(self, earlier: float) -> Array:
        """Return where the balls that are present were, less than a step ago."""
        present = self.states[self.modes != ABSENT]
        return present[:, :3] - earlier * present[:, 3:6]

    def _draw_scatter(self) -> None:
        self._scatter = self._random.normal(0.0, SCATTER, 2)


@njit(cache=True)
def _step(
    states: Array, modes: Indices, position: Array, velocity: Array, scatter: Array, rig: TrueRig
) -> tuple[int, int]:
    struck, collisions = NO_HIT, 0
    for index in range(len(states)):
        ball = states[index]
        if modes[index] == SEATED and not ride(ball, velocity):
            modes[index] = FLYING
        if modes[index] == FLYING:
            if _fly_over_paddle(ball, position, velocity, scatter, rig):
                struck = index
            for other in range(index):
                if modes[other] == FLYING and _collide(ball, states[other]):
                    collisions += 1
    return struck, collisions


@njit(cache=True)
def ride(ball: Array, velocity: Array) -> bool:
    """Carry a ball with the paddle, unless the ring cannot give it that acceleration."""
    sideways = math.hypot(velocity[0] - ball[3], velocity[1] - ball[4])
    if sideways > RING_GRIP * (velocity[2] - ball[5] + GRAVITY * STEP):
        return False
    for axis in range(3):
        ball[3 + axis] = velocity[axis]
        ball[axis] += STEP * velocity[axis]
    return True


@njit(cache=True)
def _fly_over_paddle(
    ball: Array, position: Array, velocity: Array, scatter: Array, rig: TrueRig
) -> bool:
    """Fly for a step, with an impact at the instant at which the ball meets the face."""
    fly(ball, STEP, rig.air)
    depth, closing = position[2] + RADIUS - ball[2], velocity[2] - ball[5]
    offset = math.hypot(ball[0] - position[0], ball[1] - position[1])
    if not 0.0 <= depth < RADIUS or closing <= 0.0 or offset > rig.paddle_radius:
        return False
    ago = min(depth / closing, STEP)
    fly(ball, -ago, rig.air)
    before = ball.copy()
    rebound(ball, tilt(position, scatter, rig), velocity, rig.surface)
    for axis in range(3):
        ball[6 + axis] *= SPIN_KEPT
        velocity[axis] -= BALL_MASS / rig.moving_mass * (ball[3 + axis] - before[3 + axis])
    fly(ball, ago, rig.air)
    return True


@njit(cache=True)
def tilt(position: Array, scatter: Array, rig: TrueRig) -> Array:
    """Return the normal of the next impact, with the paddle at `position`."""
    normal = np.ones(3)
    for axis in range(2):
        outward = RIM_TILT * position[axis] / rig.workspace_radius
        normal[axis] = rig.off_level[axis] + outward + scatter[axis]
    normal[2] = math.sqrt(1.0 - normal[0] * normal[0] - normal[1] * normal[1])
    return normal


@njit(cache=True)
def _collide(first: Array, second: Array) -> bool:
    """Push two balls apart along their line of centres, if they touch and are closing."""
    apart = np.empty(3)
    for axis in range(3):
        apart[axis] = first[axis] - second[axis]
    squared = dot(apart, apart)
    closing = dot(apart, second[3:6]) - dot(apart, first[3:6])
    if squared >= 4.0 * RADIUS * RADIUS or closing <= 0.0:
        return False
    for axis in range(3):
        kick = 0.5 * (1.0 + BALL_RESTITUTION) * closing * apart[axis] / squared
        first[3 + axis] += kick
        second[3 + axis] -= kick
    return True
