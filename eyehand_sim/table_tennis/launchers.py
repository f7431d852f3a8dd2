"""Where incoming balls come from: a file of recorded shots, a launcher, or a simulated player."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.optimize import brentq

from eyehand_core.arrays import Array
from eyehand_core.errors import InputError
from eyehand_core.files import MEGABYTE, read_table
from eyehand_sim.ball import Air, fly
from eyehand_sim.table_tennis.court import HEIGHT, LENGTH, Court
from eyehand_sim.table_tennis.rules import FAR, foresee

COLUMNS = ("x", "y", "z", "vx", "vy", "vz", "wx", "wy", "wz")
# No ball in play passes these: metres, m/s and rad/s.
LARGEST = np.repeat([10.0, 60.0, 2000.0], 3)
UNITS = np.repeat(["m", "m/s", "rad/s"], 3)

SLOWEST, FASTEST = 3.0, 10.0
# A slow ball starts near the net, and a fast one far back and high: speeds, then x and z.
LAUNCH_SPEEDS, LAUNCH_X, LAUNCH_Z = (3.0, 5.0, 10.0), (0.15, 1.3, 2.5), (1.15, 1.15, 1.35)

# The recorded human shots that pass within the robot's reach, as normal distributions: speed,
# spin (forward, topspin, up), x of the bounce, and y where the ball passes PASSING_X.
HUMAN_MEAN = np.array([5.66, -1.6, 37.7, -0.8, -0.80, -0.01])
HUMAN_DEVIATION = np.array([0.65, 20.9, 34.5, 22.5, 0.23, 0.28])
# They are hit around this point, and the faster the further back and the lower, in (m/s)/m.
HUMAN_STRIKE, HUMAN_STRIKE_DEVIATION_X = np.array([1.23, 0.0, 1.17]), 0.28
SPEED_BY_PLACE = np.array([1.75, 0.0, -2.6])
PASSING_X, WIDEST = -1.45, 0.5
HUMAN_TRIES = 200
AIMING_STEP = 0.005


def read_shots(path: Path) -> Array:
    """Return a file's ball states, one a row."""
    shots = []
    for row in read_table(path, COLUMNS, 50 * MEGABYTE):
        shots.append([row.number(column) for column in COLUMNS])
        for column, value, largest, unit in zip(COLUMNS, shots[-1], LARGEST, UNITS, strict=True):
            if abs(value) > largest:
                raise InputError(f"{row.place}: {column} is {value:g}, beyond {largest:g} {unit}")
    if not shots:
        raise InputError(f"{path}: there are no shots under the header")
    return np.array(shots)


def launched_shots(court: Court, random: np.random.Generator) -> Iterator[Array]:
    """Yield legal shots of 3 to 10 m/s, with varied spin and placement, without end."""
    while True:
        speed = random.uniform(SLOWEST, FASTEST)
        x, z = (np.interp(speed, LAUNCH_SPEEDS, places) for places in (LAUNCH_X, LAUNCH_Z))
        start = np.array([x, random.uniform(-0.4, 0.4), z + random.uniform(-0.05, 0.05)])
        spin = random.normal([0.0, 10 * speed - 20, 0.0], [15.0, 30.0, 20.0])
        bounce_x, passing_y = random.uniform(-1.0, -0.6), random.uniform(-0.35, 0.35)
        if (ball := _aimed(court, start, speed, spin, bounce_x, passing_y)) is not None:
            yield ball


def human_return(court: Court, position: Array, random: np.random.Generator) -> Array | None:
    """Return a legal shot from `position`, drawn from the spread of recorded human shots."""
    for _ in range(HUMAN_TRIES):
        speed, *spin, bounce_x, passing_y = random.normal(HUMAN_MEAN, HUMAN_DEVIATION)
        speed += SPEED_BY_PLACE @ (position - HUMAN_STRIKE)
        if abs(passing_y) < WIDEST and -LENGTH / 2 < bounce_x < 0:
            ball = _aimed(court, position, speed, np.array(spin), bounce_x, passing_y)
            if ball is not None:
                return ball
    return None


def _aimed(
    court: Court, start: Array, speed: float, spin: Array, bounce_x: float, passing_y: float
) -> Array | None:
    """Return the flat shot that bounces at `bounce_x`, if it is legal. `spin` follows its axes."""
    heading = math.atan2(passing_y - start[1], PASSING_X - start[0])
    cosine, sine = math.cos(heading), math.sin(heading)
    axes = np.array([[cosine, -sine, 0.0], [sine, cosine, 0.0], [0.0, 0.0, 1.0]])

    def shot(elevation: float) -> Array:
        velocity = speed * np.array([math.cos(elevation), 0.0, math.sin(elevation)])
        return np.concatenate([start, axes @ velocity, axes @ spin])

    def overshoot(elevation: float) -> float:
        return bounce_x - _landing_x(shot(elevation), court.air)

    if not overshoot(-0.4) < 0 < overshoot(0.65):
        return None
    ball = shot(brentq(overshoot, -0.4, 0.65, xtol=2e-3))
    return ball if foresee(court, ball, FAR, serve=False, clean=True).landed else None


def _landing_x(ball: Array, air: Air) -> float:
    while ball[2] > HEIGHT + 0.02 or ball[5] > 0:
        fly(ball, AIMING_STEP, air)
    return float(ball[0])
