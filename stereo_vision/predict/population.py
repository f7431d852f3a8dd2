"""The distribution from which flights draw their spin and their slightly different coefficients.

`learn` alternates between the flights, given the distribution, and the distribution, given the
flights (empirical Bayes). Where the flights say nothing, a reference model holds.
"""

from dataclasses import replace

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.ball.model import SpinPrior, shot_axes
from stereo_vision.predict.arcs import KICKS, Arc, ArcFitter
from stereo_vision.track.belief import SPIN, VELOCITY

ROUNDS = 4
FLIGHT_MEMORY = 3.0  # s; the spreads are from flight to flight, so one says little of the next

# The distribution covers spin along the shot's axes (3), drag, Magnus, restitution, friction, table
# height, and the kick of a bounce along the table (2).
SHARED, KICK = slice(SPIN.start, KICKS.start + 2), slice(8, None)
# How far a rig's means may lie from the literature's, and a kind of shot's from its rig's.
RIG_FREEDOM = np.array([30.0, 100.0, 50.0, 0.05, 0.001, 0.1, 0.05, 0.05, 1e-6, 1e-6])
KIND_FREEDOM = np.array([30.0, 100.0, 50.0, 0.05, 2e-4, 0.02, 0.02, 1e-6, 0.15, 0.15])
# How much flights differ: before any is seen, usually, at the least and at the most.
WIDE_SPREAD = np.array([50.0, 80.0, 50.0, 0.03, 3e-4, 0.06, 0.05, 0.015, 0.02, 0.02])
USUAL_SPREAD = np.array([25.0, 40.0, 25.0, 0.004, 2e-4, 0.01, 0.015, 0.001, 0.007, 0.007])
LEAST_SPREAD = np.array([5.0, 5.0, 5.0, 0.001, 1e-4, 0.003, 0.005, 5e-4, 0.002, 0.002])
MOST_SPREAD = np.array([300.0, 300.0, 300.0, 0.05, 3e-4, 0.1, 0.1, 0.015, 0.3, 0.3])
USUAL_WEIGHT = 0.5  # flights' worth of belief in the usual spread
ODD_FLIGHT = 4.0  # standard deviations beyond which a flight's coefficients count less


def widened(model: BallModel) -> BallModel:
    """Return the model with a spread that lets the first flights speak for themselves."""
    return _with_distribution(model, _distribution(model)[0], WIDE_SPREAD)


def learn(
    model: BallModel, arcs: list[Arc], reference: BallModel, freedom: Array
) -> tuple[BallModel, list[Arc]]:
    """Return the model and the arcs, fitted to each other. The arcs come fitted under `model`."""
    for _ in range(ROUNDS):
        pooled = _pooled(arcs, *_distribution(model), _distribution(reference)[0], freedom)
        model = _with_distribution(model, *pooled)
        fitter = ArcFitter(model)
        arcs = [fitter.refine(arc.samples, arc.parameters, (5.0,)) for arc in arcs]
    return model, arcs


def _distribution(model: BallModel) -> tuple[Array, Array]:
    """Return the model's means and spreads."""
    table, widths = model.table, model.deviations
    means = model.drag, model.magnus, table.restitution, table.friction, model.table_height
    spread = widths.drag, widths.magnus, widths.restitution, widths.friction, widths.table_height
    return (
        np.array([*model.spin.mean, *means, *model.bounce_bias]),
        np.array([*model.spin.deviation, *spread, widths.bounce, widths.bounce]),
    )


def _with_distribution(model: BallModel, means: Array, spread: Array) -> BallModel:
    forward, left, up, drag, magnus, restitution, friction, height = means[:8].tolist()
    widths = spread.tolist()
    return replace(
        model,
        drag=max(drag, 0.0),
        magnus=max(magnus, 0.0),
        table=replace(model.table, restitution=restitution, friction=max(friction, 0.0)),
        table_height=height,
        bounce_bias=(float(means[8]), float(means[9])),
        spin=SpinPrior((forward, left, up), (widths[0], widths[1], widths[2])),
        deviations=replace(
            model.deviations,
            drag=widths[3],
            magnus=widths[4],
            restitution=widths[5],
            friction=widths[6],
            table_height=widths[7],
            bounce=widths[8],
            memory=FLIGHT_MEMORY,
        ),
    )


def _pooled(
    arcs: list[Arc], means: Array, spread: Array, reference: Array, freedom: Array
) -> tuple[Array, Array]:
    """Return better means, by a Newton step on the evidence, and spreads, by MacKay's rule."""
    offsets, gains = np.empty((len(arcs), len(means))), np.empty((len(arcs), *2 * [len(means)]))
    for index, arc in enumerate(arcs):
        scaled = np.eye(len(means))
        scaled[:3, :3] = shot_axes(arc.parameters[VELOCITY]).T
        scaled /= spread[:, None]
        offsets[index] = scaled @ arc.mode[SHARED] - means / spread
        gains[index] = np.eye(len(means)) - scaled @ arc.covariance[SHARED, SHARED] @ scaled.T
    measured = np.clip(np.einsum("nii->ni", gains), 0.0, 1.0)
    oddness = (np.abs(offsets) / np.sqrt(measured + 0.01))[:, 3:].max(axis=1)
    weights = ODD_FLIGHT / np.maximum(oddness, ODD_FLIGHT)

    stiffness = (spread / freedom) ** 2
    information = np.einsum("n,nij->ij", weights, gains) + np.diag(stiffness)
    shift = np.linalg.solve(
        information, weights @ offsets + stiffness * (reference - means) / spread
    )
    squares = weights @ np.square((offsets - gains @ shift) * spread)
    counts = weights @ measured
    squares[KICK], counts[KICK] = squares[KICK].sum(), counts[KICK].sum()
    variances = (squares + USUAL_WEIGHT * USUAL_SPREAD**2) / (counts + USUAL_WEIGHT)
    return means + shift * spread, np.clip(np.sqrt(variances), LEAST_SPREAD, MOST_SPREAD)
