"""Learns a rig's ball model from its flights.

Each flight has its own spin and its own slightly different coefficients, drawn from a distribution
that belongs to the rig. The fit alternates between the flights, given that distribution, and the
distribution, given the flights (empirical Bayes). The literature's values hold wherever the flights
say nothing.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.ndimage import median_filter

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.ball.model import SpinPrior, shot_axes
from eyehand_core.errors import InputError
from stereo_vision.predict.arcs import KICKS, Arc, ArcFitter
from stereo_vision.predict.flights import LEAST_NOISE, Flight, Report, measurement_noise
from stereo_vision.track.belief import SPIN, VELOCITY
from stereo_vision.track.motion import CORE_SIZE

UNBOUNDED = 1e6  # m
SHORTEST_ARC = 0.15  # s
ROUNDS = 5  # after each of the two splits into arcs
V_SPAN, V_SPEED = 0.04, 0.6  # a bounce falls and rises for this long (s), this fast (m/s)
TABLE_BAND = 0.04  # m; bounces within it are on one surface

# What the rig's distribution covers: spin along the shot's axes (3), drag, Magnus, restitution,
# friction, table height, and the unexplained change of velocity at a bounce (3).
SHARED = slice(SPIN.start, KICKS.start + 3)
# How far a rig's means may lie from the literature's.
RIG_DEVIATIONS = np.array([30.0, 100.0, 50.0, 0.05, 0.001, 0.1, 0.1, 0.05, 1e-6, 1e-6, 1e-6])
# How much its flights differ: at first, and at the least.
FIRST_SPREAD = np.array([50.0, 80.0, 50.0, 0.03, 3e-4, 0.06, 0.05, 0.015, 0.05, 0.05, 0.05])
LEAST_SPREAD = np.array([8.0, 8.0, 8.0, 0.001, 1e-4, 0.003, 0.005, 5e-4, 0.005, 0.005, 0.005])
USUAL_SPREAD = np.array([35.0, 55.0, 35.0, 0.004, 2e-4, 0.01, 0.015, 0.001, 0.02, 0.02, 0.02])
USUAL_WEIGHT = 1.0  # flights' worth of belief in the usual spread
ODD_FLIGHT = 3.0  # standard deviations beyond which a flight's coefficients count less


@dataclass(frozen=True)
class Fit:
    """A fitted model, and what it rests on."""

    model: BallModel
    flights: int
    bounces: int
    outlier_share: float
    """Of the samples along the fitted arcs."""


def with_unbounded_table(model: BallModel) -> BallModel:
    """Return the model with its table, if it has one, as a plane without edges."""
    if not model.table_length:
        return model
    return replace(model, table_length=UNBOUNDED, table_width=UNBOUNDED)


def with_noise(model: BallModel, noise: Array) -> BallModel:
    """Return the model with this noise along x, y and z."""
    x, y, z = np.maximum(noise, LEAST_NOISE).tolist()
    return replace(model, deviations=replace(model.deviations, position=(x, y, z)))


def fit_model(flights: list[Flight], report: Report) -> Fit:
    """Return the model that best explains the flights, and report those that it cannot."""
    usual = _with_table(BallModel(), flights, report)
    literature = _means(usual)
    means, spread = literature, FIRST_SPREAD
    model = with_noise(_with_distribution(usual, means, spread), measurement_noise(flights))
    arcs: list[Arc] = []
    for _ in range(2):
        fitter = ArcFitter(with_unbounded_table(model))
        by_flight = [_long_arcs(fitter, flight) for flight in flights]
        arcs = [arc for found in by_flight for arc in found]
        if not arcs:
            raise InputError(f"no flight flies like a ball for {SHORTEST_ARC} s or longer")
        for _ in range(ROUNDS):
            means, spread = _pooled(arcs, means, spread, literature)
            model = with_noise(_with_distribution(usual, means, spread), _noise(arcs))
            fitter = ArcFitter(with_unbounded_table(model))
            arcs = [fitter.refine(arc.samples, arc.parameters, (5.0,)) for arc in arcs]
    for flight, found in zip(flights, by_flight, strict=True):
        if not found:
            report(
                f"flight {flight.name[:60]!r} does not fly like a ball for {SHORTEST_ARC} s; "
                "it is left out"
            )
    inliers = np.concatenate([arc.inliers for arc in arcs])
    bounces = sum(arc.bounces for arc in arcs)
    return Fit(model, sum(map(bool, by_flight)), bounces, 1.0 - float(inliers.mean()))


def _long_arcs(fitter: ArcFitter, flight: Flight) -> list[Arc]:
    model = fitter.model
    if model.table_length:  # What falls past the table's edge would bounce on the unbounded plane.
        below = median_filter(flight.positions[:, 2], 5) < model.table_height - TABLE_BAND
        if below.any():
            flight = flight[: int(np.argmax(below))]
            above = flight.positions[:, 2] > model.table_height + model.radius + TABLE_BAND
            flight = flight[: int(np.flatnonzero(above).max(initial=0))]
    return [arc for arc in fitter.split(flight) if np.ptp(arc.samples.times) >= SHORTEST_ARC]


def _with_table(model: BallModel, flights: list[Flight], report: Report) -> BallModel:
    """Return the model with its table near the highest level on which many flights bounce."""
    heights = np.sort([height for flight in flights for height in _bounce_heights(flight)])
    if not len(heights):
        lowest = np.percentile(np.concatenate([flight.positions[:, 2] for flight in flights]), 1)
        if lowest < model.table_height:
            report("no flight bounces, so the model has no table")
            return replace(model, table_length=0.0)
        report(f"no flight bounces, so the table keeps its usual height, {model.table_height} m")
        return model
    support = np.searchsorted(heights, heights + TABLE_BAND) - np.arange(len(heights))
    first = np.flatnonzero(support > 0.6 * support.max())[-1]
    band = heights[np.abs(heights - heights[first]) < TABLE_BAND]
    return replace(model, table_height=float(np.percentile(band, 20)) - model.radius)


def _bounce_heights(flight: Flight) -> list[float]:
    """Return z at each sharp minimum that the ball passes without turning back."""
    times, smooth = flight.times, median_filter(flight.positions, (5, 1), mode="nearest")
    reach = max(3, round(V_SPAN / np.median(np.diff(times))))
    heights, index = [], reach
    while index < len(times) - reach:
        before, after = smooth[index - reach] - smooth[index], smooth[index + reach] - smooth[index]
        rise = 0.5 * V_SPEED * (times[index + reach] - times[index - reach])
        if min(before[2], after[2]) > rise and before[:2] @ after[:2] < rise * rise:
            around = flight.positions[index - 1 : index + reach, 2]
            lowest = smooth[index - 1 : index + reach, 2].min()
            heights.append(float(around[around > lowest - 2.0 * TABLE_BAND].min()))
            index += 2 * reach
        index += 1
    return heights


def _means(model: BallModel) -> Array:
    table = model.table
    learned = model.drag, model.magnus, table.restitution, table.friction, model.table_height
    return np.array([*model.spin.mean, *learned, 0.0, 0.0, 0.0])


def _with_distribution(model: BallModel, means: Array, spread: Array) -> BallModel:
    forward, left, up, drag, magnus, restitution, friction, height = means[:8].tolist()
    widths = spread.tolist()
    return replace(
        model,
        drag=max(drag, 0.0),
        magnus=max(magnus, 0.0),
        table=replace(model.table, restitution=restitution, friction=max(friction, 0.0)),
        table_height=height,
        spin=SpinPrior((forward, left, up), (widths[0], widths[1], widths[2])),
        deviations=replace(
            model.deviations,
            drag=widths[3],
            magnus=widths[4],
            restitution=widths[5],
            friction=widths[6],
            table_height=widths[7],
            table_normal=0.0,
            bounce_velocity=widths[8],
        ),
    )


def _pooled(arcs: list[Arc], means: Array, spread: Array, literature: Array) -> tuple[Array, Array]:
    """Return better means, by a Newton step on the evidence, and spreads, by MacKay's rule."""
    offsets, gains = np.empty((len(arcs), len(means))), np.empty((len(arcs), *2 * [len(means)]))
    for index, arc in enumerate(arcs):
        scaled = np.eye(len(means))
        scaled[:3, :3] = shot_axes(arc.parameters[VELOCITY]).T
        scaled /= spread[:, None]
        offsets[index] = scaled @ arc.parameters[SHARED] - means / spread
        gains[index] = np.eye(len(means)) - scaled @ arc.covariance[SHARED, SHARED] @ scaled.T
    measured = np.clip(np.einsum("nii->ni", gains), 0.0, 1.0)
    oddness = (np.abs(offsets) / np.sqrt(measured + 0.01))[:, 3:].max(axis=1)
    weights = (ODD_FLIGHT / np.maximum(oddness, ODD_FLIGHT)) ** 2

    stiffness = (spread / RIG_DEVIATIONS) ** 2
    information = np.einsum("n,nij->ij", weights, gains) + np.diag(stiffness)
    shift = np.linalg.solve(
        information, weights @ offsets + stiffness * (literature - means) / spread
    )
    squares = weights @ np.square((offsets - gains @ shift) * spread)
    counts = weights @ measured
    kicks = slice(CORE_SIZE - SHARED.start, None)
    squares[kicks], counts[kicks] = squares[kicks].sum(), counts[kicks].sum()
    variances = (squares + USUAL_WEIGHT * USUAL_SPREAD**2) / (counts + USUAL_WEIGHT)
    return means + shift * spread, np.maximum(np.sqrt(variances), LEAST_SPREAD)


def _noise(arcs: list[Arc]) -> Array:
    residuals = np.concatenate([arc.residuals[arc.inliers] for arc in arcs])
    noise: Array = np.sqrt(np.mean(np.square(residuals), axis=0))
    return noise
