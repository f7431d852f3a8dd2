"""The next second and a half of sway, as a linear function of what is known and what is chosen.

The body tips by a small angle `s` on its ankles and soles, which act as a spring and a damper.
With the momentum `l` about the floor and all moments divided by the weight, on each axis:

    l' = e - zmp                         e: the centre of mass, plus the outside push
    zmp = stiffness s + damping s'
    inertia s' = l - (the modes' and the stroke's momentum)

Every signal here is a matrix whose last axis runs over one vector of variables: the known ones
in the order of `known`, and then the modes' accelerations at the knots that are still free.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from balance_control.axes import ACCELERATION, POSITION, VELOCITY, Z
from balance_control.biped import Biped
from balance_control.full.modes import CENTRE, EFFECTS, SHIFT, SPIN, TILT, TIPPING, Modes
from balance_control.law import LEAD_TICKS
from eyehand_core.arrays import Array

# All three are in control ticks.
HORIZON = 150
# The accelerations are linear between these. Two are commanded already, and the last is 0. With a
# longer lead, more are commanded already and the free ones come later.
KNOTS = np.array([0, 1, 2, 4, 7, 11, 16, 22, 29, 38, 49, 63, 80, 100, 125, HORIZON])
# The stroke's effect is sampled at these.
PREVIEW = np.array([0, 2, 4, 7, 10, 14, 18, 23, 29, 36, 44, 54, 66, 82, 110])
# From a tip (forward, left) to a roll and a pitch.
_TIP_TO_TILT = np.array([[0, -1], [1, 0]])


@dataclass(frozen=True)
class Prediction:
    """Signals shaped (tick, axis or mode, variable)."""

    known: int
    """How many of the variables are known."""
    zmp: Array
    yaw_torque: Array
    """Divided by the weight, m."""
    position: Array
    velocity: Array
    acceleration: Array
    departure: Array
    """How far the pelvis and the arm truly are from where they will rest, tipping included."""


def known(sway: Array, modes: Array, preview: Array, commanded: Sequence[Array] = ()) -> Array:
    """Join what a prediction starts from.

    `sway` holds l, e and the ZMP. `modes` holds their positions, velocities and accelerations now,
    and it or `commanded` their accelerations at the later ticks that are commanded already.
    `preview` is the stroke's effect at `PREVIEW`.
    """
    return np.concatenate([sway, modes, *commanded, preview], axis=None)


def predict(
    biped: Biped, modes: Modes, period: float, firmness: Array, lead: int = LEAD_TICKS
) -> Prediction:
    """Build the prediction for a support that is `firmness` times as stiff as both feet."""
    free_ticks = KNOTS[LEAD_TICKS:-1] + lead - LEAD_TICKS
    # The arguments of `known`.
    known_sizes = [3 * 2, (ACCELERATION + lead) * modes.count, len(PREVIEW) * EFFECTS]
    variables = np.eye(sum(known_sizes) + len(free_ticks) * modes.count)
    sway, start, preview, chosen = np.split(variables, np.cumsum(known_sizes))
    sway = sway.reshape(3, 2, -1)
    start = start.reshape(ACCELERATION + lead, modes.count, -1)
    knots = [
        *start[ACCELERATION:],
        *chosen.reshape(-1, *start.shape[1:]),
        np.zeros(start.shape[1:]),
    ]
    acceleration = _interpolate(np.array([*range(lead), *free_ticks, HORIZON]), np.array(knots))
    velocity = start[VELOCITY] + _integral(acceleration, period)
    position = start[POSITION] + _integral(velocity, period)
    # This makes the trapezoidal rule exact for a piecewise linear acceleration.
    position -= period**2 / 12 * (acceleration - acceleration[0])
    stroke = _interpolate(PREVIEW, preview.reshape(len(PREVIEW), EFFECTS, -1))

    centre = modes.effect[CENTRE] @ position + stroke[:, CENTRE]
    momentum = modes.effect[TIPPING] @ velocity + stroke[:, TIPPING]
    zmp, tip, bias = _sway(biped, period, firmness, sway, centre, momentum)
    spin = modes.effect[SPIN] @ velocity + stroke[:, SPIN]
    yaw_torque = np.gradient(spin, period, axis=0)[:, None]

    departure = position.copy()
    at_rest = -np.linalg.solve(modes.effect[CENTRE, SHIFT], bias + stroke[-1, CENTRE])
    departure[:, SHIFT] += biped.height * tip - at_rest
    departure[:, TILT] += _TIP_TO_TILT @ tip
    return Prediction(
        sum(known_sizes), zmp, yaw_torque, position, velocity, acceleration, departure
    )


def _integral(rates: Array, period: float) -> Array:
    """Integrate from the first tick on, by the trapezoidal rule."""
    return np.asarray(period * (rates.cumsum(axis=0) - (rates[0] + rates) / 2))


def _interpolate(ticks: Array, values: Array) -> Array:
    """Join values at some ticks by straight lines, over the whole horizon."""
    hats = [np.interp(np.arange(HORIZON + 1), ticks, unit) for unit in np.eye(len(ticks))]
    return np.tensordot(np.transpose(hats), values, axes=1)


def _sway(
    biped: Biped, period: float, firmness: Array, start: Array, centre: Array, momentum: Array
) -> tuple[Array, Array, Array]:
    """Return the ZMP and `s` under the joints' motion, and the part of `e` that stays constant."""
    height = biped.home_centre_of_mass()[Z]
    inertia = biped.tipping_inertia()[:, None] / biped.weight
    stiffness = (firmness * biped.sway_stiffness())[:, None] / biped.weight
    decay = 2 * np.pi * np.multiply(biped.body.ringing, biped.body.damping)[:, None]
    damping = 2 * decay * inertia * firmness[:, None]
    spring = stiffness - height

    tip = np.empty_like(centre)
    rate = np.empty_like(centre)
    start_momentum, start_centre, start_zmp = start
    rate[0] = (start_momentum - momentum[0]) / inertia
    tip[0] = (start_zmp - damping * rate[0]) / stiffness
    bias = start_centre - height * tip[0] - centre[0]
    # The trapezoidal rule, which adds no damping of its own.
    drag = period / 2 * (damping + spring * period / 2)
    for tick in range(HORIZON):
        load = bias + (centre[tick] + centre[tick + 1]) / 2 - spring * tip[tick]
        kick = period * load - (momentum[tick + 1] - momentum[tick])
        rate[tick + 1] = ((inertia - drag) * rate[tick] + kick) / (inertia + drag)
        tip[tick + 1] = tip[tick] + period / 2 * (rate[tick] + rate[tick + 1])
    return stiffness * tip + damping * rate, tip, bias
