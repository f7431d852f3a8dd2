"""Learns how a real ball's lift and drag vary with its spin ratio and its speed.

Both rise with spin, fall into a valley where the ball's surface turns about as fast as the ball
flies, and rise again. So lift alone does not tell a ball that will slide at its bounce from one
that will roll, but lift and drag together mostly do. A rolling bounce shows the spin whatever the
air does, and that fixes the curves.

They are factors on the model's smooth law, with a Gaussian process as their prior. Each flight's
own parameters are eliminated by Schur's complement.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel, physics
from eyehand_core.ball.model import Curves
from eyehand_core.compiled import njit
from stereo_vision.predict import population
from stereo_vision.predict.arcs import FINITE_DIFFERENCE, Arc, ArcFitter, fly_arc, linearise
from stereo_vision.track.motion import FRICTION_INDEX, RESTITUTION_INDEX

MOST_FLIGHTS = 300  # from which the curves are learned
ROUNDS = 6
RESTARTING_ROUNDS = (0, 2, 5)  # in which each arc is also fitted from other spin ratios:
RESTARTING_RATIOS = (0.35, 0.6, 0.85)
LEAST_RESTARTED_RATIO = 0.25  # below it, lift tells the spin
SAME_RATIO = 0.12
TOLERANCES = (10.0, 4.0, 4.0)
NOISE_FACTOR = 1.3  # Neighbouring samples share some of their error.
USUAL_STRANGENESS = 15.0  # squared deviations from the prior, beyond which an arc counts less
FACTOR_RANGE = (0.2, 3.0)

# How much flights may differ meanwhile: little, so that the curves must explain them.
LEARNING_DEVIATIONS: dict[str, Any] = {
    "drag": 0.005,
    "magnus": 0.0004,
    "restitution": 0.03,
    "friction": 0.02,
    "bounce": 0.02,
}

# The prior's mean has a peak and a valley: each a share, its spin ratio and its width.
LIFT_BUMPS = ((0.2, 0.55, 0.25), (-0.12, 0.9, 0.2))
DRAG_BUMPS = ((0.08, 0.6, 0.25), (-0.12, 1.0, 0.2))
LIFT_DEVIATION = 0.12
DRAG_DEVIATION = 0.07
# Lift is better known at little spin: the share of its deviation, at two spin ratios.
LIFT_DOUBT = ((0.15, 0.6), (0.25, 1.0))
SMOOTH_OVER_RATIO = 0.18
SMOOTH_OVER_M_S = 4.0
_ROUGH_SHARE = 1e-3  # of the variance

_RATIOS = np.tile(physics.CURVE_RATIO_STEP * np.arange(physics.CURVE_RATIOS), physics.CURVE_SPEEDS)
_SPEEDS = np.repeat(
    physics.CURVE_SPEED_STEP_M_S * np.arange(physics.CURVE_SPEEDS), physics.CURVE_RATIOS
)


def learn_curves(model: BallModel, arcs: list[Arc]) -> tuple[BallModel, list[Arc]]:
    """Return the model with curves, and the arcs under it."""
    prior_mean, prior_information = _prior()
    own_deviations = model.deviations
    x, y, z = (NOISE_FACTOR * noise for noise in own_deviations.position)
    deviations = replace(own_deviations, position=(x, y, z), **LEARNING_DEVIATIONS)
    model = replace(model, drag=BallModel.drag, magnus=BallModel.magnus, deviations=deviations)
    model = _with_factors(model, prior_mean)
    for done in range(ROUNDS):
        fitter = ArcFitter(model)
        arcs = [fitter.refine(arc.samples, arc.parameters, TOLERANCES) for arc in arcs]
        if done in RESTARTING_ROUNDS:
            arcs = [fitter.likeliest(arc, _other_spins(arc, model.radius)) for arc in arcs]
        factors = model.coefficients[physics.AIR_CURVES :]
        information = prior_information.copy()
        gradient = prior_information @ (prior_mean - factors)
        for arc in arcs[:: 1 + len(arcs) // MOST_FLIGHTS]:
            own_information, own_gradient = _eliminated(fitter, arc)
            information += own_information
            gradient += own_gradient
        model = _with_factors(model, factors + np.linalg.solve(information, gradient))
        model = _with_bounces_of(model, population.with_known_spin(arcs))
    fitter = ArcFitter(model)
    arcs = [fitter.refine(arc.samples, arc.parameters, TOLERANCES) for arc in arcs]
    return replace(model, deviations=own_deviations), arcs


def curves_cost(model: BallModel) -> float:
    """Return the squared deviations by which a model's curves differ from the usual ones."""
    prior_mean, prior_information = _prior()
    offset = model.coefficients[physics.AIR_CURVES :] - prior_mean
    return float(offset @ prior_information @ offset)


def _prior() -> tuple[Array, Array]:
    """Return the mean and the information matrix of lift's factors and then drag's."""
    means = [
        1.0 + sum(share * np.exp(-np.square((_RATIOS - at) / width)) for share, at, width in bumps)
        for bumps in (LIFT_BUMPS, DRAG_BUMPS)
    ]
    apart = np.hypot(
        np.subtract.outer(_RATIOS, _RATIOS) / SMOOTH_OVER_RATIO,
        np.subtract.outer(_SPEEDS, _SPEEDS) / SMOOTH_OVER_M_S,
    )
    correlations = np.exp(-0.5 * np.square(apart)) + _ROUGH_SHARE * np.eye(physics.CURVE_SIZE)
    deviations = np.append(
        LIFT_DEVIATION * np.interp(_RATIOS, *LIFT_DOUBT), [DRAG_DEVIATION] * physics.CURVE_SIZE
    )
    covariance = np.kron(np.eye(2), correlations) * np.outer(deviations, deviations)
    return np.concatenate(means), np.asarray(np.linalg.inv(covariance), float)


def _with_factors(model: BallModel, factors: Array) -> BallModel:
    def curves(grid: Array) -> Curves:
        return tuple(map(tuple, grid.round(4).tolist()))

    lift, drag = np.clip(factors, *FACTOR_RANGE).reshape(2, physics.CURVE_SPEEDS, -1)
    return replace(model, lift_curves=curves(lift), drag_curves=curves(drag))


def _with_bounces_of(model: BallModel, arcs: list[Arc]) -> BallModel:
    """Return the model with the spins and the table that these arcs show."""
    parameters = np.array([arc.parameters for arc in arcs])
    table = replace(
        model.table,
        restitution=float(np.median(parameters[:, RESTITUTION_INDEX])),
        friction=max(float(np.median(parameters[:, FRICTION_INDEX])), 0.0),
    )
    return replace(model, table=table, spin=population.tied_spin(arcs))


def _other_spins(arc: Arc, radius: float) -> list[Array]:
    """Return spins about the arc's axis that may give the same lift."""
    ratio = radius * np.hypot(*arc.shot_spin[1:]) / max(arc.ground_speed, 1e-9)
    if not arc.bounces or ratio < LEAST_RESTARTED_RATIO:
        return []
    others = [other for other in RESTARTING_RATIOS if abs(other - ratio) > SAME_RATIO]
    return [arc.shot_spin * other / ratio for other in others]


def _eliminated(fitter: ArcFitter, arc: Arc) -> tuple[Array, Array]:
    """Return an arc's normal equations in the factors."""
    model = fitter.model
    times = arc.samples.times - arc.samples.times[0]
    noise = np.array(model.deviations.position)
    positions, slopes, _ = linearise(arc.parameters, times, model.coefficients)
    errors = (arc.samples.positions - positions) / noise
    roots = 1.0 / np.hypot(1.0, np.linalg.norm(errors, axis=1, keepdims=True) / TOLERANCES[-1])
    errors = (roots * errors).ravel()
    by_own = (slopes * roots / noise).reshape(-1, len(errors))
    factor_slopes = _factor_slopes(arc.parameters, times, model.coefficients, positions)
    by_factor = (factor_slopes * roots / noise).reshape(-1, len(errors))

    prior_mean, prior_information = fitter.prior_about(arc.parameters)
    offset = prior_mean - arc.parameters
    coupling = by_factor @ by_own.T
    response = np.linalg.solve(by_own @ by_own.T + prior_information, coupling.T)
    information = by_factor @ by_factor.T - coupling @ response
    gradient = by_factor @ errors - response.T @ (by_own @ errors + prior_information @ offset)
    weight = USUAL_STRANGENESS / max(float(offset @ prior_information @ offset), USUAL_STRANGENESS)
    return weight * information, weight * gradient


@njit(cache=True)
def _factor_slopes(parameters: Array, times: Array, coefficients: Array, positions: Array) -> Array:
    """The derivatives (factors, n, 3) of an arc's `positions`."""
    slopes = np.empty((2 * physics.CURVE_SIZE, len(times), 3))
    for index in range(len(slopes)):
        moved = coefficients.copy()
        moved[physics.AIR_CURVES + index] += FINITE_DIFFERENCE
        fly_arc(parameters, times, moved, slopes[index])
        for sample in range(len(times)):
            for axis in range(3):
                change = slopes[index, sample, axis] - positions[sample, axis]
                slopes[index, sample, axis] = change / FINITE_DIFFERENCE
    return slopes
