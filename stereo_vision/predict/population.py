"""The distribution from which flights draw their spin and their slightly different coefficients.

`learn` alternates between the flights, given the distribution, and the distribution, given the
flights (empirical Bayes). Where the flights say nothing, a reference model holds.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.ball.model import SpinPrior, shot_axes
from stereo_vision.predict.arcs import Arc, ArcFitter
from stereo_vision.track.belief import SPIN, VELOCITY

ROUNDS = 4
FLIGHT_MEMORY_S = 3.0  # the spreads are from flight to flight, so one says little of the next


class _Quantities(NamedTuple):
    """What the distribution covers, in the order of an arc's parameters and in SI units."""

    forward_spin: float
    topspin: float
    sidespin: float
    drag: float
    magnus: float
    restitution: float
    friction: float
    table_height: float
    forward_kick: float
    left_kick: float


class _Prior(NamedTuple):
    """What is believed of one quantity before any flight is seen, as standard deviations."""

    rig_freedom: float
    """How far a rig's mean may lie from the literature's."""
    kind_freedom: float
    """How far a kind of shot's mean may lie from its rig's."""
    wide_spread: float
    """How much flights are allowed to differ in the first pass."""
    usual_spread: float
    """How much they usually differ."""
    least_spread: float
    most_spread: float


# The bounce alone tells much spin with little lift from little spin with much. If kicks or friction
# could spread widely enough to explain every bounce, spin and friction would both dwindle to zero.
_FIXED = 1e-6
_PRIORS = (
    _Prior(30.0, 30.0, 50.0, 25.0, 5.0, 300.0),  # forward spin
    _Prior(100.0, 100.0, 120.0, 40.0, 5.0, 300.0),  # topspin
    _Prior(50.0, 50.0, 50.0, 25.0, 5.0, 300.0),  # sidespin
    _Prior(0.05, 0.05, 0.03, 0.004, 0.001, 0.05),  # drag
    _Prior(0.001, 2e-4, 3e-4, 2e-4, 1e-4, 3e-4),  # Magnus
    _Prior(0.1, 0.02, 0.06, 0.01, 0.003, 0.06),  # restitution
    _Prior(0.05, 0.02, 0.03, 0.015, 0.005, 0.03),  # friction
    _Prior(0.05, _FIXED, 0.015, 0.001, 5e-4, 0.015),  # table height
    _Prior(_FIXED, 0.15, 0.02, 0.007, 0.002, 0.05),  # forward kick
    _Prior(_FIXED, 0.15, 0.02, 0.007, 0.002, 0.05),  # left kick
)
RIG_FREEDOM = np.array([prior.rig_freedom for prior in _PRIORS])
KIND_FREEDOM = np.array([prior.kind_freedom for prior in _PRIORS])
WIDE_SPREAD = np.array([prior.wide_spread for prior in _PRIORS])
USUAL_SPREAD = np.array([prior.usual_spread for prior in _PRIORS])
LEAST_SPREAD = np.array([prior.least_spread for prior in _PRIORS])
MOST_SPREAD = np.array([prior.most_spread for prior in _PRIORS])

SHARED = slice(SPIN.start, SPIN.start + len(_PRIORS))  # the quantities among an arc's parameters
# Among the quantities:
_SPINS = slice(0, _Quantities._fields.index("drag"))
_ALL_BUT_SPINS = slice(_SPINS.stop, None)
KICK = slice(_Quantities._fields.index("forward_kick"), None)

REFITTING_TOLERANCES = (5.0,)
SATURATED_MAGNUS_SPREAD = 8e-4  # at most: where lift levels off, it does so unevenly
MOST_COUPLING = 0.9
USUAL_WEIGHT = 0.5  # flights' worth of belief in the usual spread
ODD_FLIGHT_DEVIATIONS = 4.0  # standard deviations beyond which a flight's coefficients count less

SHORTEST_SHOT_S = 0.25
SLOWEST_SHOT_M_S = 1.0  # over the ground
MOST_TIED_ARCS = 500  # the line takes their number squared
MOST_TIED_COUPLING = 0.95
LEAST_TIED_SPREAD_RAD_S = 15.0
# Sidespin has long tails. Its spread is taken where a normal one is this many deviations out.
TAIL_SHARE = 0.87
TAIL_DEVIATIONS = 1.5
MEDIAN_DEVIATIONS = 0.6745  # of a normal error's size


def widened(model: BallModel) -> BallModel:
    """Return the model with a spread so wide that it hardly holds the first flights back."""
    return _with_distribution(model, _means(model), WIDE_SPREAD)


def learn(
    model: BallModel, arcs: list[Arc], reference: BallModel, freedom: Array
) -> tuple[BallModel, list[Arc]]:
    """Return the model and the arcs, fitted to each other. The arcs come fitted under `model`."""
    most_spread = _Quantities(*MOST_SPREAD)
    if model.lift_saturation:
        most_spread = most_spread._replace(magnus=SATURATED_MAGNUS_SPREAD)
    for _ in range(ROUNDS):
        means, spread = _pooled(arcs, _means(model), _spread(model), _means(reference), freedom)
        model = _with_distribution(model, means, np.clip(spread, LEAST_SPREAD, most_spread))
        fitter = ArcFitter(model)
        arcs = [fitter.refine(arc.samples, arc.parameters, REFITTING_TOLERANCES) for arc in arcs]
    return model, arcs


def with_spin_coupling(model: BallModel, arcs: list[Arc]) -> BallModel:
    """Return the model with the correlation of corkscrew and sidespin that the bounces show."""
    scatter = np.diag(USUAL_WEIGHT * np.square(model.spin.deviation))
    for arc in arcs:
        if arc.bounces:
            axes = shot_axes(arc.parameters[VELOCITY])
            offset = arc.parameters[SPIN] @ axes - model.spin.mean
            scatter += np.outer(offset, offset) + axes.T @ arc.covariance[SPIN, SPIN] @ axes
    coupling = np.clip(
        scatter[0, 2] / np.sqrt(scatter[0, 0] * scatter[2, 2]), -MOST_COUPLING, MOST_COUPLING
    )
    return replace(model, spin=replace(model.spin, coupling=float(coupling)))


def with_known_spin(arcs: list[Arc]) -> list[Arc]:
    """Return the shots that show their whole spin, which takes a bounce."""
    return [
        arc
        for arc in arcs
        if arc.bounces and arc.duration > SHORTEST_SHOT_S and arc.ground_speed > SLOWEST_SHOT_M_S
    ]


def tied_spin(arcs: list[Arc]) -> SpinPrior:
    """Return the spin prior of varied shots, with corkscrew spin tied to sidespin by a line.

    A launcher or a stroke turns the ball about few axes. Stray arcs do not loosen the tie.
    """
    some = arcs[:: 1 + len(arcs) // MOST_TIED_ARCS]
    corkscrews, topspins, sidespins = np.transpose([arc.shot_spin for arc in some])
    # Theil and Sen's line: the median of the slopes between all pairs.
    runs = np.subtract.outer(sidespins, sidespins)
    rises = np.subtract.outer(corkscrews, corkscrews)
    slope = np.median(rises[runs > 0.0] / runs[runs > 0.0]) if runs.any() else 0.0
    intercept = np.median(corkscrews - slope * sidespins)
    sidespin = float(np.median(sidespins))
    spreads = [
        np.median(np.abs(corkscrews - intercept - slope * sidespins)) / MEDIAN_DEVIATIONS,
        topspins.std(),
        np.quantile(np.abs(sidespins - sidespin), TAIL_SHARE) / TAIL_DEVIATIONS,
    ]
    untied_spread, top_spread, side_spread = np.maximum(spreads, LEAST_TIED_SPREAD_RAD_S).tolist()
    corkscrew_spread = float(np.hypot(slope * side_spread, untied_spread))
    coupling = slope * side_spread / corkscrew_spread
    return SpinPrior(
        mean=(float(intercept + slope * sidespin), float(topspins.mean()), sidespin),
        deviation=(corkscrew_spread, top_spread, side_spread),
        coupling=float(np.clip(coupling, -MOST_TIED_COUPLING, MOST_TIED_COUPLING)),
    )


def _means(model: BallModel) -> Array:
    """Return the model's mean of each of the `_Quantities`."""
    return np.array(
        [
            *model.spin.mean,
            model.drag,
            model.magnus,
            model.table.restitution,
            model.table.friction,
            model.table_height,
            *model.bounce_bias,
        ]
    )


def _spread(model: BallModel) -> Array:
    """Return the model's standard deviation of each of the `_Quantities`."""
    deviations = model.deviations
    return np.array(
        [
            *model.spin.deviation,
            deviations.drag,
            deviations.magnus,
            deviations.restitution,
            deviations.friction,
            deviations.table_height,
            deviations.bounce,
            deviations.bounce,
        ]
    )


def _with_distribution(model: BallModel, means: Array, spread: Array) -> BallModel:
    mean = _Quantities(*means.tolist())
    deviation = _Quantities(*spread.tolist())
    return replace(
        model,
        drag=max(mean.drag, 0.0),
        magnus=max(mean.magnus, 0.0),
        table=replace(model.table, restitution=mean.restitution, friction=max(mean.friction, 0.0)),
        table_height=mean.table_height,
        bounce_bias=(mean.forward_kick, mean.left_kick),
        spin=SpinPrior(
            (mean.forward_spin, mean.topspin, mean.sidespin),
            (deviation.forward_spin, deviation.topspin, deviation.sidespin),
        ),
        deviations=replace(
            model.deviations,
            drag=deviation.drag,
            magnus=deviation.magnus,
            restitution=deviation.restitution,
            friction=deviation.friction,
            table_height=deviation.table_height,
            bounce=deviation.forward_kick,
            memory=FLIGHT_MEMORY_S,
        ),
    )


def _evidence(arcs: list[Arc], means: Array, spread: Array) -> tuple[Array, Array]:
    """Return what each arc says of the quantities, in units of their spread.

    That is its offsets from the means (arcs, 10), and its gains (arcs, 10, 10): the share of the
    prior's variance that its samples removed, from 0 where they say nothing to 1.
    """
    size = len(means)
    offsets = np.empty((len(arcs), size))
    gains = np.empty((len(arcs), size, size))
    for index, arc in enumerate(arcs):
        scaled = np.eye(size)
        scaled[_SPINS, _SPINS] = shot_axes(arc.parameters[VELOCITY]).T
        scaled /= spread[:, None]
        offsets[index] = scaled @ arc.mode[SHARED] - means / spread
        gains[index] = np.eye(size) - scaled @ arc.covariance[SHARED, SHARED] @ scaled.T
    return offsets, gains


def _pooled(
    arcs: list[Arc], means: Array, spread: Array, reference: Array, freedom: Array
) -> tuple[Array, Array]:
    """Return better means, by a Newton step on the evidence, and spreads, by MacKay's rule."""
    offsets, gains = _evidence(arcs, means, spread)
    measured = np.clip(np.einsum("nii->ni", gains), 0.0, 1.0)
    standard_scores = np.abs(offsets) / np.sqrt(measured + 0.01)
    oddness = standard_scores[:, _ALL_BUT_SPINS].max(axis=1)
    weights = ODD_FLIGHT_DEVIATIONS / np.maximum(oddness, ODD_FLIGHT_DEVIATIONS)

    stiffness = (spread / freedom) ** 2
    information = np.einsum("n,nij->ij", weights, gains) + np.diag(stiffness)
    gradient = weights @ offsets + stiffness * (reference - means) / spread
    shift = np.linalg.solve(information, gradient)

    squares = weights @ np.square((offsets - gains @ shift) * spread)
    counts = weights @ measured
    # The model has one spread for both directions of a kick.
    squares[KICK] = squares[KICK].sum()
    counts[KICK] = counts[KICK].sum()
    variances = (squares + USUAL_WEIGHT * USUAL_SPREAD**2) / (counts + USUAL_WEIGHT)
    return means + shift * spread, np.sqrt(variances)
