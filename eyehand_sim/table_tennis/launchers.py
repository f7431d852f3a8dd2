"""Where incoming balls come from: a file of recorded shots, a launcher, or a simulated player."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import brentq

from eyehand_core.arrays import Array
from eyehand_core.compiled import in_place
from eyehand_core.errors import InputError
from eyehand_core.files import MEGABYTE
from eyehand_core.tables import read_table
from eyehand_sim.ball import RADIUS, VX, VY, VZ, Air, X, Y, Z, fly
from eyehand_sim.table_tennis.court import HEIGHT, LENGTH, Court
from eyehand_sim.table_tennis.rules import FAR, foresee

COLUMNS = ("x", "y", "z", "vx", "vy", "vz", "wx", "wy", "wz")
UNITS = np.repeat(["m", "m/s", "rad/s"], 3)
# No ball in play exceeds these, column by column.
LARGEST = np.repeat([10.0, 60.0, 2000.0], 3)

SLOWEST_LAUNCH_M_S = 3.0
FASTEST_LAUNCH_M_S = 10.0
# A slow ball starts near the net, and a fast one far back and high. These are interpolated.
LAUNCH_SPEEDS_M_S = (3.0, 5.0, 10.0)
LAUNCH_X_M = (0.15, 1.3, 2.5)
LAUNCH_Z_M = (1.15, 1.15, 1.35)

# A shot is aimed by the y at which it passes this x, near the robot's hitting plane.
PASSING_X = -1.45  # m
# The recorded human shots that pass within the robot's reach, as normal distributions: speed
# (m/s), spin about the forward, left and up axes (rad/s), x of the bounce and y at PASSING_X (m).
HUMAN_MEAN = np.array([5.66, -1.6, 37.7, -0.8, -0.80, -0.01])
HUMAN_DEVIATION = np.array([0.65, 20.9, 34.5, 22.5, 0.23, 0.28])
# They are hit around this point, m.
HUMAN_STRIKE = np.array([1.23, 0.0, 1.17])
HUMAN_STRIKE_DEVIATION_X = 0.28
# They are faster from further back and from lower down, (m/s)/m.
SPEED_BY_PLACE = np.array([1.75, 0.0, -2.6])
WIDEST_PASSING_Y_M = 0.5
HUMAN_TRIES = 200
# The recorded human serves just after the hit, as normal distributions over `COLUMNS`. A higher
# one is slower, and one from the side crosses the table: the slopes of vx by z and vy by y, 1/s.
SERVE_MEAN = np.array([1.42, 0.06, 1.02, -5.07, -0.23, -1.88, -0.9, -2.5, -3.7])
SERVE_DEVIATION = np.array([0.08, 0.37, 0.08, 0.67, 0.72, 0.52, 18.3, 17.6, 17.3])
SERVE_VX_BY_Z = 5.9
SERVE_VY_BY_Y = -2.5

# The search for a shot's elevation.
LOWEST_ELEVATION_RAD = -0.4
HIGHEST_ELEVATION_RAD = 0.65
ELEVATION_TOLERANCE_RAD = 2e-3
AIMING_STEP_S = 0.005


def read_shots(path: Path) -> Array:
    """Return a file's ball states, one a row."""
    shots = []
    for row in read_table(path, COLUMNS, 50 * MEGABYTE):
        shot = [row.number(column) for column in COLUMNS]
        shots.append(shot)
        for column, value, largest, unit in zip(COLUMNS, shot, LARGEST, UNITS, strict=True):
            if abs(value) > largest:
                raise InputError(f"{row.place}: {column} is {value:g}, beyond {largest:g} {unit}")
    if not shots:
        raise InputError(f"{path}: there are no shots under the header")
    return np.array(shots)


def launched_shots(
    court: Court,
    random: np.random.Generator,
    speeds: tuple[float, float] = (SLOWEST_LAUNCH_M_S, FASTEST_LAUNCH_M_S),
) -> Iterator[Array]:
    """Yield legal shots between two speeds, with varied spin and placement, without end."""
    while True:
        speed = random.uniform(*speeds)
        x = np.interp(speed, LAUNCH_SPEEDS_M_S, LAUNCH_X_M)
        y = random.uniform(-0.4, 0.4)
        z = np.interp(speed, LAUNCH_SPEEDS_M_S, LAUNCH_Z_M) + random.uniform(-0.05, 0.05)
        mean_topspin = 10 * speed - 20  # rad/s; a faster ball needs more to land
        spin = random.normal([0.0, mean_topspin, 0.0], [15.0, 30.0, 20.0])
        bounce_x = random.uniform(-1.0, -0.6)
        passing_y = random.uniform(-0.35, 0.35)
        ball = _aimed(court, np.array([x, y, z]), speed, spin, bounce_x, passing_y)
        if ball is not None:
            yield ball


def human_return(court: Court, position: Array, random: np.random.Generator) -> Array | None:
    """Return a legal shot from `position`, drawn from the spread of recorded human shots."""
    for _ in range(HUMAN_TRIES):
        speed, *spin, bounce_x, passing_y = random.normal(HUMAN_MEAN, HUMAN_DEVIATION)
        speed += SPEED_BY_PLACE @ (position - HUMAN_STRIKE)
        if abs(passing_y) < WIDEST_PASSING_Y_M and -LENGTH / 2 < bounce_x < 0:
            ball = _aimed(court, position, speed, np.array(spin), bounce_x, passing_y)
            if ball is not None:
                return ball
    return None


def human_serves(
    court: Court, random: np.random.Generator, recorded: Array | None = None
) -> Iterator[Array]:
    """Yield legal serves from the far end without end: `recorded` ones, or others like them."""
    while True:
        ball = _drawn_serve(random) if recorded is None else random.choice(recorded)
        if foresee(court, ball, FAR, serve=True, clean=True).landed:
            yield ball


def _drawn_serve(random: np.random.Generator) -> Array:
    offset = random.normal(0.0, SERVE_DEVIATION)
    offset[VX] += SERVE_VX_BY_Z * offset[Z]
    offset[VY] += SERVE_VY_BY_Y * offset[Y]
    return SERVE_MEAN + offset


def _aimed(
    court: Court, start: Array, speed: float, spin: Array, bounce_x: float, passing_y: float
) -> Array | None:
    """Return the low shot that bounces at `bounce_x`, or None if there is no legal one.

    `spin` is about the shot's own forward, left and up axes.
    """
    heading = math.atan2(passing_y - start[Y], PASSING_X - start[X])
    cosine = math.cos(heading)
    sine = math.sin(heading)
    axes = np.array([[cosine, -sine, 0.0], [sine, cosine, 0.0], [0.0, 0.0, 1.0]])

    def shot(elevation: float) -> Array:
        velocity = speed * np.array([math.cos(elevation), 0.0, math.sin(elevation)])
        return np.concatenate([start, axes @ velocity, axes @ spin])

    def overshoot(elevation: float) -> float:
        return bounce_x - _landing_x(shot(elevation), *court.air)

    if not overshoot(LOWEST_ELEVATION_RAD) < 0 < overshoot(HIGHEST_ELEVATION_RAD):
        return None
    elevation = brentq(
        overshoot, LOWEST_ELEVATION_RAD, HIGHEST_ELEVATION_RAD, xtol=ELEVATION_TOLERANCE_RAD
    )
    ball = shot(elevation)
    return ball if foresee(court, ball, FAR, serve=False, clean=True).landed else None


@in_place("(f8[::1], f8, f8, f8)")
def _landing_x(ball: Array, drag: float, magnus: float, constant_cd: float) -> float:
    air = Air(drag, magnus, constant_cd)
    while ball[Z] > HEIGHT + RADIUS or ball[VZ] > 0:
        fly(ball, AIMING_STEP_S, air)
    return float(ball[X])
