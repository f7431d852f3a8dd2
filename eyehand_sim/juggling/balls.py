"""The true balls: in a hand, in the calibration ring, or flying over an imperfect paddle."""

import math
from typing import NamedTuple

import numpy as np

from eyehand_core.arrays import Array, Indices
from eyehand_core.compiled import njit
from eyehand_sim.ball import (
    BALL_MASS,
    GRAVITY,
    POSITION,
    RADIUS,
    STATE_SIZE,
    VELOCITY,
    VX,
    VY,
    VZ,
    WX,
    Air,
    TrueSurface,
    X,
    Y,
    Z,
    dot,
    fly,
    rebound,
)
from eyehand_sim.conditions import STANDARD
from eyehand_sim.draws import Draws
from eyehand_sim.world import STEP

MOST_BALLS = 4
FLOOR = -0.29  # m, the floor's height under the paddle's home
PADDLE_RADIUS = 0.075  # m
# A ball's mode. These are plain integers because compiled code reads them.
ABSENT, HELD, SEATED, FLYING = range(4)
NO_HIT = -1

PADDLE = TrueSurface(restitution=0.8, softening=0.0, friction=0.6, grip=0.0)
RESTITUTION_ERROR = 0.03
SPIN_KEPT = 1 - max(STANDARD.juggling_spin_loss)
# The paddle's normal scatters from hit to hit, is off level, and leans outward toward the rim of
# the workspace.
NORMAL_SCATTER_RAD = math.radians(0.3)
OFF_LEVEL_RAD = math.radians(0.1)
RIM_TILT_RAD = math.radians(0.5)
BALL_RESTITUTION = 0.85  # between two balls
# The ratio of sideways to upward force at which a ball rolls out of the calibration ring.
RING_GRIP = 0.4


class TrueRig(NamedTuple):
    """The rig's true coefficients and dimensions for one seed, in SI units."""

    air: Air
    surface: TrueSurface
    off_level: tuple[float, float]
    paddle_radius: float
    workspace_radius: float
    moving_mass: float
    spin_kept: float = SPIN_KEPT
    """The share of a ball's spin that survives an impact."""


class Balls:
    """Up to `MOST_BALLS`, each with a row of `states` and an entry of `modes`."""

    def __init__(
        self,
        paddle_radius: float,
        workspace_radius: float,
        mass: float,
        random: np.random.Generator,
        draws: Draws | None = None,
    ) -> None:
        draws = draws or Draws()
        heading = random.uniform(0.0, 2.0 * math.pi)
        self.rig = TrueRig(
            air=Air.drawn(random, draws),
            surface=PADDLE.drawn(random, RESTITUTION_ERROR),
            off_level=(OFF_LEVEL_RAD * math.cos(heading), OFF_LEVEL_RAD * math.sin(heading)),
            paddle_radius=paddle_radius,
            workspace_radius=workspace_radius,
            moving_mass=mass,
            spin_kept=1 - draws.value("juggling_spin_loss"),
        )
        draws.note("juggling_restitution", self.rig.surface.restitution)
        draws.note("juggling_friction", self.rig.surface.friction)
        self.states = np.zeros((MOST_BALLS, STATE_SIZE))
        self.modes = np.full(MOST_BALLS, ABSENT)
        self.collisions = 0
        self._random = random
        self._scatter = random.normal(0.0, NORMAL_SCATTER_RAD, 2)

    def add(self, position: Array, mode: int) -> int:
        """Bring a ball in, at rest, and return its index."""
        index = self.modes.tolist().index(ABSENT)
        self.states[index] = 0.0
        self.states[index, POSITION] = position
        self.modes[index] = mode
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
        """Return where the balls that are present were `earlier` seconds ago, within a step."""
        present = self.states[self.modes != ABSENT]
        return present[:, POSITION] - earlier * present[:, VELOCITY]

    def _draw_scatter(self) -> None:
        self._scatter = self._random.normal(0.0, NORMAL_SCATTER_RAD, 2)


@njit(cache=True)
def _step(
    states: Array, modes: Indices, position: Array, velocity: Array, scatter: Array, rig: TrueRig
) -> tuple[int, int]:
    """Move every ball by a step. Return the ball that the paddle hit, and how many collided."""
    struck = NO_HIT
    collisions = 0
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
    """Carry a ball with the paddle; return False if the ring cannot give it that acceleration."""
    sideways = math.hypot(velocity[X] - ball[VX], velocity[Y] - ball[VY])
    if sideways > RING_GRIP * (velocity[Z] - ball[VZ] + GRAVITY * STEP):
        return False
    for axis in range(3):
        ball[VX + axis] = velocity[axis]
        ball[X + axis] += STEP * velocity[axis]
    return True


@njit(cache=True)
def _fly_over_paddle(
    ball: Array, position: Array, velocity: Array, scatter: Array, rig: TrueRig
) -> bool:
    """Fly for a step, with an impact at the instant at which the ball meets the face."""
    fly(ball, STEP, rig.air)
    depth = position[Z] + RADIUS - ball[Z]
    closing = velocity[Z] - ball[VZ]
    offset = math.hypot(ball[X] - position[X], ball[Y] - position[Y])
    if not 0.0 <= depth < RADIUS or closing <= 0.0 or offset > rig.paddle_radius:
        return False
    ago = min(depth / closing, STEP)
    fly(ball, -ago, rig.air)
    before = ball.copy()
    rebound(ball, tilt(position, scatter, rig), velocity, rig.surface)
    for axis in range(3):
        ball[WX + axis] *= rig.spin_kept
        velocity[axis] -= BALL_MASS / rig.moving_mass * (ball[VX + axis] - before[VX + axis])
    fly(ball, ago, rig.air)
    return True


@njit(cache=True)
def tilt(position: Array, scatter: Array, rig: TrueRig) -> Array:
    """Return the normal of the next impact, with the paddle at `position`."""
    normal = np.ones(3)
    for axis in range(2):
        outward = RIM_TILT_RAD * position[axis] / rig.workspace_radius
        normal[axis] = rig.off_level[axis] + outward + scatter[axis]
    normal[Z] = math.sqrt(1.0 - normal[X] * normal[X] - normal[Y] * normal[Y])
    return normal


@njit(cache=True)
def _collide(first: Array, second: Array) -> bool:
    """Push two balls apart along their line of centres, if they touch and are closing."""
    apart = np.empty(3)
    for axis in range(3):
        apart[axis] = first[axis] - second[axis]
    squared = dot(apart, apart)
    closing = dot(apart, second[VELOCITY]) - dot(apart, first[VELOCITY])
    if squared >= 4.0 * RADIUS * RADIUS or closing <= 0.0:
        return False
    for axis in range(3):
        kick = 0.5 * (1.0 + BALL_RESTITUTION) * closing * apart[axis] / squared
        first[VX + axis] += kick
        second[VX + axis] -= kick
    return True
