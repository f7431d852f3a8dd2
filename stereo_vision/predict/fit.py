"""Learns a rig's ball model from its flights."""

import math
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel
from eyehand_core.ball.model import save_ball_model
from eyehand_core.ball.physics import Z
from eyehand_core.errors import InputError, Report
from eyehand_core.settings import parse
from stereo_vision.predict import population
from stereo_vision.predict.arcs import RESTARTING_TOLERANCES, Arc, ArcFitter
from stereo_vision.predict.backtest import prediction_scales
from stereo_vision.predict.curves import curves_cost, learn_curves
from stereo_vision.predict.flights import LEAST_NOISE_M, Flight, measurement_noise
from stereo_vision.predict.kinds import fall_into_groups, find_kinds, is_varied_play
from stereo_vision.predict.net import UNBOUNDED_M, are_in_world
from stereo_vision.predict.stamps import sample_period, with_even_stamps
from stereo_vision.predict.table import above_table, find_bounce_level, levelled, with_table_slope
from stereo_vision.track.belief import SPIN

SHORTEST_ARC_S = 0.15  # that says anything of the model
PASSES = 3  # of splitting the flights into arcs, each under a better model
# Of the upward turns on a level. If the impact law explains fewer, they are catches and throws.
LEAST_BOUNCE_SHARE = 0.1
# How lift levels off with spin varies among balls. If heavy spin shows it, these laws of the air
# are tried on some flights, and one must be clearly better than the usual to be taken.
FADE_SHARES = (1.0, 0.5, 0.0)  # of the literature's `magnus_fade`
# In place of any fade, the lift coefficient levels off near 0.28, and drag grows.
SATURATING_AIR: dict[str, Any] = {"magnus_fade": 0.0, "lift_saturation": 3.5, "spin_drag": 0.15}
FEWEST_BOUNCES_FOR_CURVES = 25
HEAVY_SPIN_RAD_S = 150.0
HEAVY_SPIN_SAMPLES_PER_ERROR = 2.5  # at least, since the law's own errors then pass for spin
MOST_FLIGHTS_TRIED = 100
DECISIVE_COST = 20.0
FIRST_NOISE_M = 1e-3  # at least, until the residuals show how well the model fits
ERROR_SPAN_S = 0.08  # over which residuals are averaged to see how much they have in common


@dataclass(frozen=True)
class Fit:
    """A fitted model, and what it rests on."""

    model: BallModel
    flights: int
    bounces: int
    outlier_share: float
    """Of the samples along the fitted arcs."""

    def save(self, path: Path | str) -> None:
        """Write the model as YAML, for the nodes' parameter `model` and `eyehand predict`."""
        save_ball_model(self.model, Path(path))

    def __str__(self) -> str:
        model = self.model
        table = "none"
        if model.table_length:
            table = (
                f"{model.table_height:.4f} m high, restitution {model.table.restitution:.3f}, "
                f"friction {model.table.friction:.2f}"
            )
        _, topspin, _ = model.spin.mean
        _, topspin_deviation, _ = model.spin.deviation
        noise_mm = ", ".join(f"{1e3 * deviation:.1f}" for deviation in model.deviations.position)
        return (
            f"{self.flights} flights, {self.bounces} bounces, {self.outlier_share:.1%} outliers\n"
            f"air    drag {model.drag:.3f} /m, Magnus {model.magnus:.4f}\n"
            f"table  {table}\n"
            f"spin   {topspin:.0f} +/- {topspin_deviation:.0f} rad/s of topspin\n"
            f"noise  {noise_mm} mm"
        )


def with_unbounded_table(model: BallModel) -> BallModel:
    """Return the model with its table, if it has one, as a plane without edges.

    The net stays only if it is known where it stands.
    """
    if not model.table_length:
        return model
    net_height = model.net_height if model.in_world else 0.0
    return replace(model, table_length=UNBOUNDED_M, table_width=UNBOUNDED_M, net_height=net_height)


def for_unknown_rig(model: BallModel) -> BallModel:
    """Return the model with as much doubt as real balls, tables and sensors call for."""
    deviations = replace(
        model.deviations,
        drag=0.025,
        magnus=0.0008,
        restitution=0.03,
        table_height=0.004,
        bounce=0.03,
        samples_per_error=2.0,
    )
    return replace(model, deviations=deviations)


def with_noise(model: BallModel, noise: Array) -> BallModel:
    """Return the model with this noise along x, y and z."""
    x, y, z = np.maximum(noise, LEAST_NOISE_M).tolist()
    return replace(model, deviations=replace(model.deviations, position=(x, y, z)))


def fit_model(flights: list[Flight], report: Report) -> Fit:
    """Return the model that best explains the flights, and report those that it cannot."""
    usual = BallModel(sample_period=sample_period(flights))
    flights = [with_even_stamps(flight, usual.sample_period) for flight in flights]
    level = find_bounce_level(flights)
    if level is None:
        return _fit_from(_without_bounces(usual, flights, report), flights, report)
    problems: list[str] = []
    on_level = replace(usual, table_height=level.height - usual.radius)
    fit = _fit_from(on_level, flights, problems.append)
    if fit.bounces < LEAST_BOUNCE_SHARE * level.turns:
        report(
            f"the balls turn upward near z = {level.height:.2f} m, but as if caught and thrown; "
            "so the model has no table"
        )
        return _fit_from(replace(usual, table_length=0.0), flights, report)
    for problem in problems:
        report(problem)
    return fit


def _without_bounces(usual: BallModel, flights: list[Flight], report: Report) -> BallModel:
    """Return the usual model, without its table if balls pass below that."""
    lowest = np.percentile(np.concatenate([flight.positions[:, Z] for flight in flights]), 1)
    if lowest < usual.table_height:
        report("no flight bounces, so the model has no table")
        return replace(usual, table_length=0.0)
    report(f"no flight bounces, so the table keeps its usual height, {usual.table_height} m")
    return usual


def _fit_from(usual: BallModel, flights: list[Flight], report: Report) -> Fit:
    """Fit a model that keeps `usual`'s values wherever the flights say nothing."""
    model, by_flight = _learn(usual, flights)
    has_heavy_spin = _has_heavy_spin(by_flight)
    if has_heavy_spin:
        likeliest = _with_likeliest_air(usual, model, [arc for found in by_flight for arc in found])
        if likeliest != usual:
            model, by_flight = _learn(likeliest, flights)
    arcs = [arc for found in by_flight for arc in found]
    if is_varied_play(arcs):
        model, arcs = _with_curves_if_likelier(model, arcs)
        by_flight = _regrouped(arcs, by_flight)
    least = HEAVY_SPIN_SAMPLES_PER_ERROR if has_heavy_spin else 1.0
    deviations = replace(model.deviations, samples_per_error=max(_samples_per_error(arcs), least))
    model = population.with_spin_coupling(replace(model, deviations=deviations), arcs)
    model = replace(
        model,
        kinds=find_kinds(model, arcs),
        table_length=usual.table_length,
        table_width=usual.table_width,
        net_height=usual.net_height,
    )
    paths = [arc.samples.positions[arc.inliers] for arc in arcs]
    model = replace(model, in_world=are_in_world(paths, model))
    scales = prediction_scales(flights, by_flight, with_unbounded_table(model))
    model = replace(model, deviations=replace(model.deviations, prediction_scales=scales))
    parse(BallModel, asdict(model), "the flights give an implausible model")
    if any(model.table_slope):
        report(
            f"the table leans by {math.degrees(math.hypot(*model.table_slope)):.1f} degrees in "
            "these flights; `predict` and `shots` allow for that, but the nodes need a level frame"
        )
    for flight, found in zip(flights, by_flight, strict=True):
        if not found:
            report(
                f"flight {flight.name[:60]!r} does not fly like a ball for {SHORTEST_ARC_S} s; "
                "it is left out"
            )
    inliers = np.concatenate([arc.inliers for arc in arcs])
    bounces = sum(arc.bounces for arc in arcs)
    return Fit(model, sum(map(bool, by_flight)), bounces, 1.0 - float(inliers.mean()))


def _learn(usual: BallModel, flights: list[Flight]) -> tuple[BallModel, list[list[Arc]]]:
    """Return the model, with an unbounded table, and each flight's arcs under it."""
    noise = np.maximum(measurement_noise(flights), FIRST_NOISE_M)
    model = with_noise(population.widened(with_unbounded_table(usual)), noise)
    for done in range(PASSES):
        fitter = ArcFitter(model)
        by_flight = [_long_arcs(fitter, flight) for flight in flights]
        arcs = [arc for found in by_flight for arc in found]
        if not arcs:
            raise InputError(f"no flight flies like a ball for {SHORTEST_ARC_S} s or longer")
        model, arcs = population.learn(model, arcs, usual, population.RIG_FREEDOM)
        model = with_noise(model, _noise(arcs))
        if not done:
            model = with_table_slope(model, arcs)
    return model, _regrouped(arcs, by_flight)


def _regrouped(arcs: list[Arc], by_flight: list[list[Arc]]) -> list[list[Arc]]:
    """Return refitted arcs flight by flight, as they were before."""
    refitted = iter(arcs)
    return [[next(refitted) for _ in found] for found in by_flight]


def _has_heavy_spin(by_flight: list[list[Arc]]) -> bool:
    spins = [np.linalg.norm(arc.parameters[SPIN]) for found in by_flight for arc in found]
    return bool(np.percentile(spins, 90) > HEAVY_SPIN_RAD_S)


def _with_likeliest_air(usual: BallModel, fitted: BallModel, arcs: list[Arc]) -> BallModel:
    """Return `usual` with the law of lift and drag under which the arcs are likeliest.

    Under a wrong one, the spin that the air shows is not the spin that the bounce shows. The fit
    would put that down to scatter at the bounce, and find too little friction.
    """
    if fall_into_groups(arcs):  # Each group will have its own Magnus, which a fade would blur.
        return replace(usual, magnus_fade=0.0)
    bouncing = [arc for arc in arcs if arc.bounces]
    some = bouncing[:: 1 + len(bouncing) // MOST_FLIGHTS_TRIED]
    if not some:
        return usual
    laws: list[dict[str, Any]] = [
        {"magnus_fade": share * usual.magnus_fade} for share in FADE_SHARES
    ]
    laws.append(SATURATING_AIR)
    costs = []
    for law in laws:
        model = replace(fitted, **law)
        fitter = ArcFitter(model)
        refitted = [
            fitter.refine(arc.samples, arc.parameters, RESTARTING_TOLERANCES) for arc in some
        ]
        for _ in range(PASSES - 1):
            model, refitted = population.learn(model, refitted, usual, population.RIG_FREEDOM)
        costs.append(_costs(model, refitted))
    gains = _gains(costs)
    best = int(np.argmax(gains))
    return replace(usual, **laws[best]) if gains[best] > DECISIVE_COST else usual


def _with_curves_if_likelier(model: BallModel, arcs: list[Arc]) -> tuple[BallModel, list[Arc]]:
    """Return the model with curves of lift and drag, and its arcs, if they fit clearly better."""
    if len(population.with_known_spin(arcs)) < FEWEST_BOUNCES_FOR_CURVES:
        return model, arcs
    curved, refitted = learn_curves(replace(model, **SATURATING_AIR), arcs)
    curved, refitted = population.learn(curved, refitted, curved, population.RIG_FREEDOM)
    gain = _gains([_costs(model, arcs), _costs(curved, refitted)])[1] - curves_cost(curved)
    return (curved, refitted) if gain > DECISIVE_COST else (model, arcs)


def _costs(model: BallModel, arcs: list[Arc]) -> list[float]:
    fitter = ArcFitter(model)
    return [fitter.cost(arc.samples, [arc]) for arc in arcs]


def _gains(costs: list[list[float]]) -> Array:
    """Return by how much each model explains some arcs better than the first model does.

    No one arc decides, since it may be one that no model fits.
    """
    return np.clip(np.subtract(costs[0], costs), -DECISIVE_COST, DECISIVE_COST).sum(axis=1)


def _long_arcs(fitter: ArcFitter, flight: Flight) -> list[Arc]:
    arcs = fitter.split(above_table(levelled(flight, fitter.model), fitter.model))
    return [arc for arc in arcs if arc.duration >= SHORTEST_ARC_S]


def _noise(arcs: list[Arc]) -> Array:
    noise: Array = np.median([arc.noise for arc in arcs if arc.inliers.any()], axis=0)
    return noise


def _samples_per_error(arcs: list[Arc]) -> float:
    """Return the variance of the residuals' running sums over that of white noise; at least 1."""
    ratios = []
    for arc in arcs:
        errors = arc.residuals[arc.inliers] / np.maximum(arc.noise, LEAST_NOISE_M)
        count = max(1, round(ERROR_SPAN_S / np.median(np.diff(arc.samples.times))))
        if len(errors) > count:
            sums = np.cumsum(errors, axis=0)
            ratios.append(np.mean(np.square(sums[count:] - sums[:-count])) / count)
    return max(1.0, float(np.median(ratios))) if ratios else 1.0
