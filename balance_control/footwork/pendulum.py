"""The robot as a pendulum that heads for a goal, on both feet or by one step.

It is the model of `walking/pattern.py`. It takes no measurement, so a path that is foreseen here
is the very one that is commanded later. The ZMP `p` follows its command `u` with a short lag `T`.
With the capture point `x`, the point `z = x + omega T (x - p)` then obeys `z' = omega (z - u)`, so
`u` can be chosen as if the ZMP could jump. Points are complex.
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
UNLOADING_LAGS = 3.0
# A foot that stays down keeps this share of the weight, and with it some grip.
LEAST_SHARE = 0.06
# A foot lifts once the capture point would land this near to its goal: along the line between the
# feet and across it, in lengths of that line.
MISS_ALONG = 0.18
MISS_ACROSS = 0.02
# The swing foot is over its place after this share of the swing.
TRAVEL_SHARE = 0.9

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
    swing_time: float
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


@njit(cache=True)
def travelled(pendulum: Pendulum, sway: Sway) -> float:
    """Return the share of its way that the stepping foot has come."""
    if sway.phase != StepPhase.SWINGING:
        return 0.0
    part = min(sway.elapsed / (TRAVEL_SHARE * pendulum.swing_time), 1.0)
    return part**3 * (10 + part * (6 * part - 15))


@njit(cache=True)
def feet_sum(pendulum: Pendulum, stride: Stride, sway: Sway) -> complex:
    """Return the sum of the feet's places, one of which may be in the air."""
    start = stride.left if stride.foot == LEFT else stride.right
    return stride.left + stride.right + travelled(pendulum, sway) * (stride.place - start)


@njit(cache=True)
def advance(pendulum: Pendulum, stride: Stride, sway: Sway) -> tuple[Stride, Sway]:
    """Return the stride and the state a tick later."""
    period = pendulum.period
    omega = 1 / math.sqrt(pendulum.lag)
    centre = sway.cart - pendulum.coupling * feet_sum(pendulum, stride, sway)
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
    if phase == StepPhase.SWINGING and elapsed > pendulum.swing_time - period / 2:
        left = stride.place if stride.foot == LEFT else stride.left
        right = stride.place if stride.foot == RIGHT else stride.right
        stride = Stride(left, right, stride.heading, stride.goal, stride.foot, stride.place)
        phase = StepPhase.STANDING
        elapsed = 0.0
    return stride, Sway(cart, speed, share, pressure, phase, elapsed)


@njit(cache=True)
def foresee(
    pendulum: Pendulum, stride: Stride, sway: Sway, every: int, count: int
) -> tuple[Points, float]:
    """Return a path, and the seconds until a step on it lands.

    Its rows are the centre of mass and the feet's sum, now and after `every` more ticks.
    """
    landing = 0.0
    path = np.empty((2, count), dtype=np.complex128)
    for sample in range(count):
        feet = feet_sum(pendulum, stride, sway)
        path[0, sample] = sway.cart - pendulum.coupling * feet
        path[1, sample] = feet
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
    to_landing = pendulum.swing_time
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
