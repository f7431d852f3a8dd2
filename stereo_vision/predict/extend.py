"""Continues a measured flight, with the filter and the predictor that the nodes run."""

import math
import pathlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import chdtri, ndtri

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel, physics
from eyehand_core.errors import InputError, Report
from eyehand_core.tables import write_table
from stereo_vision.predict.arcs import LONGEST_ARC_S, Arc, ArcFitter
from stereo_vision.predict.flights import COLUMNS, Flight, each_usable
from stereo_vision.predict.last_arc import last_arc, with_odd_bounces
from stereo_vision.predict.mixture import PathMixture
from stereo_vision.predict.net import net_of
from stereo_vision.predict.path import Path, predict_path
from stereo_vision.predict.stamps import with_even_stamps
from stereo_vision.predict.table import levelled, table_rise
from stereo_vision.track.belief import BALL, POSITION, VELOCITY, Belief, Dynamics
from stereo_vision.track.sensing import SensorFrame

UNCERTAINTY_COLUMNS = ("x_sd", "y_sd", "z_sd", "radius_90")
OUTPUT_STEP_S = 0.005
# The filter starts from the fitted arc with these wide deviations, as it uses the samples again.
START_DEVIATION_M = 0.1
START_DEVIATION_M_S = 3.0
OTHER_SHOTS_DENSITY = 0.02  # the density, per m/s of speed, of shots that are of no known kind
ODD_BOUNCES_DENSITY = 0.001  # the same, of those that bounce on an edge or a seam
LEAST_WEIGHT = 1e-4  # of the likeliest kind's, for another to be predicted at all
# Equally likely errors of a ball's height at the net, in deviations, the lowest first.
NET_LUCKS = ndtri((np.arange(15) + 0.5) / 15).tolist()
REGION_SHARE = 0.9
SCALED_HORIZONS_S = (0.15, 0.4)  # those of `Deviations.prediction_scales`
LEAST_EXPLAINED = 0.3  # the share of a flight's samples that must lie on its arcs


@dataclass(frozen=True, eq=False)
class PredictedPath(Flight):
    """A flight's coming path, and how far its measured samples are expected to lie from that."""

    deviations: Array
    """(n, 3): one standard deviation of x, y and z, in m."""

    @property
    def radii(self) -> Array:
        """(n,): of the spheres about the positions that hold the ball nine times in ten, in m."""
        variances = np.square(self.deviations)
        total = variances.sum(axis=1)
        # Satterthwaite's approximation of a weighted sum of squares.
        freedom = total**2 / np.square(variances).sum(axis=1)
        return np.asarray(np.sqrt(total / freedom * chdtri(freedom, 1.0 - REGION_SHARE)))


def extend_all(
    flights: list[Flight], model: BallModel, horizon: float, report: Report
) -> Iterator[PredictedPath]:
    """Yield each flight's coming path, and report those that have none; raise if none has."""
    return each_usable(flights, lambda flight: extend(flight, model, horizon), report)


def write_with_uncertainty(file: pathlib.Path, paths: Iterable[PredictedPath]) -> int:
    """Write paths as `write_flights` does, with `UNCERTAINTY_COLUMNS`, and return how many."""
    listed = list(paths)
    rows = (
        [path.name, *sample]
        for path in listed
        for sample in np.column_stack(
            [path.times, path.positions, path.deviations, path.radii]
        ).tolist()
    )
    write_table(file, COLUMNS + UNCERTAINTY_COLUMNS, rows, float_format=".6f")
    return len(listed)


def extend(flight: Flight, model: BallModel, horizon: float) -> PredictedPath:
    """Return the path for `horizon` seconds after the flight's last sample.

    Raises:
        InputError: The samples do not fly like a ball.
    """
    as_stamped = flight[flight.times > flight.times[-1] - LONGEST_ARC_S]
    recent = levelled(with_even_stamps(as_stamped, model.sample_period), model)
    arcs = ArcFitter(model).split(recent)
    explained = sum(int(arc.inliers.sum()) for arc in arcs)
    if explained < LEAST_EXPLAINED * len(recent):
        raise InputError(
            f"flight {flight.name[:60]!r} does not fly like the model's ball: only {explained} of "
            f"its last {len(recent)} samples fit"
        )
    arc = last_arc(arcs, recent, model)
    now = float(flight.times[-1])
    # The paths start at the last sample that fits, since the ball may have met the net since.
    last_fitted = arc.samples.times[arc.inliers][-1]
    steps_back = max(0, round((now - last_fitted) / OUTPUT_STEP_S))
    start = now - OUTPUT_STEP_S * steps_back
    mixture = PathMixture.of(_outcomes(arc, model, start, horizon + OUTPUT_STEP_S * steps_back))
    unexplained = recent[recent.times > last_fitted]
    mixture = mixture.given(
        unexplained.times - start, unexplained.positions, arc.white_noise(model)
    )

    coming = slice(steps_back + 1, None)
    positions, variances = (each[coming] for each in mixture.median())
    ahead = OUTPUT_STEP_S * np.arange(1, len(positions) + 1)
    scales = np.interp(ahead, SCALED_HORIZONS_S, model.deviations.prediction_scales)
    variances *= np.square(scales)[:, None]
    # The samples to come will have the same noise, and the same jitter in their stamps.
    jitter = np.std(as_stamped.times - recent.times)
    velocities = mixture.likeliest.states[coming, VELOCITY]
    variances += np.square(model.deviations.position) + np.square(jitter * velocities)
    positions += table_rise(positions, model)
    return PredictedPath(flight.name, now + ahead, positions, np.sqrt(variances))


def _outcomes(
    arc: Arc, model: BallModel, start: float, horizon: float
) -> Iterator[tuple[Path, float]]:
    """Yield a path and its log weight for each kind of shot, and each way to meet the net."""
    filtered = [(*_filtered(arc, each), prior) for each, prior in _candidates(model, arc)]
    log_weights = np.array([log_prior - 0.5 * cost for _, cost, log_prior in filtered])
    net = net_of(model)
    for index in np.flatnonzero(log_weights > log_weights.max() + math.log(LEAST_WEIGHT)):
        belief, _, _ = filtered[index]
        # The belief may be just past the start.
        back = min(start - belief.time, 0.0)
        belief.mean[BALL] = physics.step(belief.mean, back, model.coefficients)
        belief.advance(start)
        with_luck = partial(predict_path, belief, horizon, OUTPUT_STEP_S, -math.inf, net)
        paths = [with_luck(NET_LUCKS[0])]
        if paths[0].touches_net:
            paths += map(with_luck, NET_LUCKS[1:])
        for path in paths:
            yield path, log_weights[index] - math.log(len(paths))


def _candidates(model: BallModel, arc: Arc) -> Iterator[tuple[BallModel, float]]:
    """Yield the rig's model and that of each kind of shot, with its log density at this speed."""
    yield model, math.log(OTHER_SHOTS_DENSITY)
    if arc.bounces:
        yield with_odd_bounces(model), math.log(ODD_BOUNCES_DENSITY)
    speed = arc.ground_speed
    for kind in model.kinds:
        mean, deviation = kind.speed
        own = model.of_kind(kind)
        if kind.spin_follows_speed and mean:
            corkscrew, topspin, sidespin = own.spin.mean
            spin = replace(own.spin, mean=(corkscrew, topspin * speed / mean, sidespin))
            own = replace(own, spin=spin)
        density = kind.share / (math.sqrt(math.tau) * deviation)
        yield own, math.log(density) - 0.5 * ((speed - mean) / deviation) ** 2


def _filtered(arc: Arc, model: BallModel) -> tuple[Belief, float]:
    """Return the tracker's belief after the arc's inliers, and their summed cost."""
    belief = Dynamics.of(model).prior(arc.samples.times[0])
    belief.reset(POSITION, arc.parameters[POSITION], START_DEVIATION_M**2 * np.eye(3))
    belief.reset(VELOCITY, arc.parameters[VELOCITY], START_DEVIATION_M_S**2 * np.eye(3))
    belief.assume_spin(model.spin)
    samples = arc.samples[arc.inliers]
    noise = arc.white_noise(model)
    frame = SensorFrame(belief.time, 0, np.eye(4), samples.positions, noise)
    cost = 0.0
    for index, time in enumerate(samples.times.tolist()):
        frame.time = time
        belief.advance(time)
        cost += belief.correct(frame, index)
    return belief, cost
