"""The robot as a pendulum that heads for a goal, on both feet or by one step.

It is the model of `walking/pattern.py`. A path that is foreseen here is the very one that is
commanded later, unless the step's place or time is changed on the way.

The ZMP `p` follows its command `u` with a short lag `T`. With the capture point `x`, the point
`z = x + omega T (x - p)` then obeys `z' = omega (z - u)`, so `u` can be chosen as if the ZMP could
jump. Points are complex.
"""

import cmath
import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eyehand_core.compiled import njit
from eyehand_core.humanoid import LEFT, RIGHT

# How far the ZMP goes beyond the capture point, for each metre that this is from its goal.
CAPTURE_GAIN = 3.0
# Before a step it pushes harder, since the goal is only passed through.
PUSH_GAIN = 12.0
# `T` above, in the pendulum's time constants, and how many of it pass before a foot is unloaded.
ZMP_LAG = 0.1
UNLOADING_LAGS = 2.4
# A foot that stays down keeps this share of the weight, and with it some grip.
LEAST_SHARE = 0.06
# A foot lifts once the capture point would land this near to its goal: along the line between the
# feet and across it, in lengths of that line.
MISS_ALONG = 0.18
MISS_ACROSS = 0.02
# The swing foot is over its place this long before it lands.
ARRIVAL_LEAD_S = 0.03

Points = NDArray[np.complex128]


class StepPhase(IntEnum):
    """What the feet are doing. A step goes through these in turn."""

    STANDING = 0
    PUSHING = 1
    UNLOADING = 2
    SWINGING = 3


class Pendulum(NamedTuple):
    """The constants. `lag` and `coupling` are as in `pattern.Preview`."""

    lag: float
    coupling: float
    sole: complex
    """How far a centre of pressure may go from its sole's centre, forward and sideways."""
    period: float


class Stride(NamedTuple):
    """Where the feet stand, where the centre of mass is to rest, and the step on the way."""

    left: complex
    right: complex
    heading: float
    goal: complex
    foot: int = LEFT
    """The one that steps, to `place`."""
    place: complex = 0j
    swing_time: float = 0.0


class Travel(NamedTuple):
    """How far the stepping foot has come from where it stood."""

    way: complex = 0j
    speed: complex = 0j
    acceleration: complex = 0j


class Sway(NamedTuple):
    """The pendulum's state."""

    cart: complex
    speed: complex = 0j
    share: float = 0.5
    """The right foot's share of the weight."""
    pressure: complex = 0j
    """Both centres of pressure, from their soles' centres."""
    phase: StepPhase = StepPhase.STANDING
    elapsed: float = 0.0
    """In this phase."""
    travel: Travel = Travel()


@njit(cache=True)
def feet_of(stride: Stride, sway: Sway) -> tuple[complex, complex]:
    """Return where the feet are, one of which may be in the air."""
    if stride.foot == LEFT:
        return stride.left + sway.travel.way, stride.right
    return stride.left, stride.right + sway.travel.way


@njit(cache=True)
def centre_of(pendulum: Pendulum, stride: Stride, sway: Sway) -> complex:
    """Return the centre of mass."""
    return sway.cart - pendulum.coupling * (stride.left + stride.right + sway.travel.way)


@njit(cache=True)
def advance(pendulum: Pendulum, stride: Stride, sway: Sway) -> tuple[Stride, Sway]:
    """Return the stride and the state a tick later."""
    period = pendulum.period
    omega = 1 / math.sqrt(pendulum.lag)
    centre = centre_of(pendulum, stride, sway)
    zmp = zmp_of(stride, sway.share, sway.pressure)
    capture = centre + sway.speed / omega
    capture += ZMP_LAG * (capture - zmp)
    phase, share, pressure = _command(pendulum, stride, sway, capture)

    closing = 1 - math.exp(-period * omega / ZMP_LAG)
    if phase != StepPhase.SWINGING:
        share = sway.share + closing * (share - sway.share)
    pressure = sway.pressure + closing * (pressure - sway.pressure)
    mean_zmp = (zmp + zmp_of(stride, share, pressure)) / 2
    speed = sway.speed + period * (centre + period / 2 * sway.speed - mean_zmp) / pendulum.lag
    cart = sway.cart + period * (sway.speed + speed) / 2
    elapsed = period + (sway.elapsed if phase == sway.phase else 0.0)
    travel = sway.travel
    if phase == StepPhase.SWINGING:
        start = stride.left if stride.foot == LEFT else stride.right
        time_left = stride.swing_time - ARRIVAL_LEAD_S - elapsed + period
        travel = _travel_on(travel, stride.place - start, time_left, period)
    if phase == StepPhase.SWINGING and elapsed > stride.swing_time - period / 2:
        left = stride.place if stride.foot == LEFT else stride.left
        right = stride.place if stride.foot == RIGHT else stride.right
        stride = Stride(left, right, stride.heading, stride.goal, stride.foot, stride.place, 0.0)
        phase = StepPhase.STANDING
        elapsed = 0.0
        travel = Travel(0j, 0j, 0j)
    return stride, Sway(cart, speed, share, pressure, phase, elapsed, travel)


@njit(cache=True)
def _travel_on(travel: Travel, way: complex, time: float, period: float) -> Travel:
    """Go a tick along the path of least jerk that comes to rest at `way` in `time`."""
    if time < 1.5 * period:
        return Travel(way, 0j, 0j)
    start, speed, acceleration = travel
    rest = way - start
    cubic = (10 * rest - time * (6 * speed + 1.5 * time * acceleration)) / time**3
    quartic = (time * (8 * speed + 1.5 * time * acceleration) - 15 * rest) / time**4
    quintic = (6 * rest - time * (3 * speed + 0.5 * time * acceleration)) / time**5
    t = period
    return Travel(
        start + t * (speed + t * (acceleration / 2 + t * (cubic + t * (quartic + t * quintic)))),
        speed + t * (acceleration + t * (3 * cubic + t * (4 * quartic + t * 5 * quintic))),
        acceleration + t * (6 * cubic + t * (12 * quartic + t * 20 * quintic)),
    )


@njit(cache=True)
def foresee(
    pendulum: Pendulum, stride: Stride, sway: Sway, every: int, count: int
) -> tuple[Points, float]:
    """Return a path, and the seconds until a step on it lands.

    Its rows are the centre of mass, the left foot and the right, now and after `every` more ticks.
    """
    landing = 0.0
    path = np.empty((3, count), dtype=np.complex128)
    for sample in range(count):
        path[0, sample] = centre_of(pendulum, stride, sway)
        path[1, sample], path[2, sample] = feet_of(stride, sway)
        for _ in range(every):
            if sway.phase != StepPhase.STANDING:
                landing += pendulum.period
            stride, sway = advance(pendulum, stride, sway)
    return path, landing


@njit(cache=True)
def zmp_of(stride: Stride, share: float, pressure: complex) -> complex:
    """Return the ZMP for the right foot's share and the centres of pressure."""
    return stride.left + share * (stride.right - stride.left) + pressure


@njit(cache=True)
def _command(
    pendulum: Pendulum, stride: Stride, sway: Sway, capture: complex
) -> tuple[StepPhase, float, complex]:
    """Return the next phase, and the share and the pressure to head for."""
    if sway.phase == StepPhase.STANDING:
        wanted = capture + CAPTURE_GAIN * (capture - stride.goal)
        share, pressure = _on_both_feet(pendulum, stride, wanted, LEAST_SHARE)
        return sway.phase, share, pressure

    omega = 1 / math.sqrt(pendulum.lag)
    unloading_time = UNLOADING_LAGS * ZMP_LAG / omega
    phase = sway.phase
    to_landing = stride.swing_time
    if phase == StepPhase.SWINGING:
        to_landing -= sway.elapsed
    elif phase == StepPhase.PUSHING:
        to_landing += unloading_time
    elif sway.elapsed < unloading_time:
        to_landing += unloading_time - sway.elapsed
    else:
        phase = StepPhase.SWINGING

    # The steady pressure under the other foot that has the capture point at the goal on landing.
    support = stride.right if stride.foot == LEFT else stride.left
    growth = math.exp(omega * to_landing)
    needed = (growth * capture - stride.goal) / (growth - 1) - support
    pressure = _within_sole(pendulum, stride, needed)
    if phase == StepPhase.PUSHING:
        miss = (needed - pressure) * (growth - 1) / (stride.place - support)
        if abs(miss.real) > MISS_ALONG or abs(miss.imag) > MISS_ACROSS:
            lift_off = support + (stride.goal - support) / growth
            wanted = capture + PUSH_GAIN * (capture - lift_off)
            share, pressure = _on_both_feet(pendulum, stride, wanted, LEAST_SHARE)
            return phase, share, pressure
        phase = StepPhase.UNLOADING
    return phase, 1.0 if stride.foot == LEFT else 0.0, pressure


@njit(cache=True)
def _on_both_feet(
    pendulum: Pendulum, stride: Stride, zmp: complex, least_share: float
) -> tuple[float, complex]:
    """Return the share and the pressure that come nearest to a ZMP."""
    share = ((zmp - stride.left) / (stride.right - stride.left)).real
    share = min(max(share, least_share), 1 - least_share)
    return share, _within_sole(pendulum, stride, zmp - zmp_of(stride, share, 0j))


@njit(cache=True)
def _within_sole(pendulum: Pendulum, stride: Stride, pressure: complex) -> complex:
    forward = cmath.rect(1.0, stride.heading)
    own = pressure / forward
    most = pendulum.sole
    x = min(max(own.real, -most.real), most.real)
    y = min(max(own.imag, -most.imag), most.imag)
    return forward * complex(x, y)
