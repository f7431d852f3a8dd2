"""Continues a measured flight, with the filter and the predictor that the nodes run."""

import math
import pathlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from eyehand_core.arrays import Array
from eyehand_core.ball import BallModel, physics
from eyehand_core.errors import InputError, Report
from eyehand_core.tables import write_table
from stereo_vision.predict.arcs import LONGEST_ARC_S, Arc, ArcFitter
from stereo_vision.predict.flights import COLUMNS, Flight, each_usable
from stereo_vision.predict.net import net_of
from stereo_vision.predict.path import Path, predict_path
from stereo_vision.predict.stamps import with_even_stamps
from stereo_vision.track.belief import BALL, GROUND_VELOCITY, POSITION, VELOCITY, Belief, Dynamics
from stereo_vision.track.sensing import SensorFrame

UNCERTAINTY_COLUMNS = ("x_sd", "y_sd", "z_sd", "radius_90")
OUTPUT_STEP_S = 0.005
# The filter starts from the fitted arc with these wide deviations, as it uses the samples again.
START_DEVIATION_M = 0.1
START_DEVIATION_M_S = 3.0
WIDEST_HIT_GAP_M = 0.04  # between an arc and the one that follows a hit
SMALLEST_HIT_M_S = 1.5  # of change in velocity
OTHER_SHOTS_DENSITY = 0.02  # the density, per m/s of speed, of shots that are of no known kind
LEAST_WEIGHT = 1e-4  # of the likeliest kind's, for another to be predicted at all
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
    recent = with_even_stamps(as_stamped, model.sample_period)
    arcs = ArcFitter(model).split(recent)
    explained = sum(int(arc.inliers.sum()) for arc in arcs)
    if explained < LEAST_EXPLAINED * len(recent):
        raise InputError(
            f"flight {flight.name[:60]!r} does not fly like the model's ball: only {explained} of "
            f"its last {len(recent)} samples fit"
        )
    # Predict under each kind of shot, and weigh the paths by how well each explains the samples.
    arc = _last_arc(arcs)
    ground_speed = math.hypot(*arc.parameters[GROUND_VELOCITY])
    now = float(flight.times[-1])
    filtered = [(*_filtered(arc, each), prior) for each, prior in _candidates(model, ground_speed)]
    log_weights = np.array([log_prior - 0.5 * cost for _, cost, log_prior in filtered])
    weights = np.exp(log_weights - log_weights.max())
    likely = np.flatnonzero(weights > LEAST_WEIGHT)
    paths = [_path_from(filtered[index][0], now, horizon, model) for index in likely]
    means = np.array([path.states[1:, POSITION] for path in paths])
    positions = np.average(means, axis=0, weights=weights[likely])
    scatters = np.square([path.deviations[1:] for path in paths]) + np.square(means - positions)
    variances = np.average(scatters, axis=0, weights=weights[likely])
    ahead = OUTPUT_STEP_S * np.arange(1, len(positions) + 1)
    scales = np.interp(ahead, SCALED_HORIZONS_S, model.deviations.prediction_scales)
    variances *= np.square(scales)[:, None]
    # The samples to come will have the same noise, and the same jitter in their stamps.
    jitter = np.std(as_stamped.times - recent.times)
    velocities = paths[int(np.argmax(weights[likely]))].states[1:, VELOCITY]
    variances += np.square(model.deviations.position) + np.square(jitter * velocities)
    return PredictedPath(flight.name, now + ahead, positions, np.sqrt(variances))


def _path_from(belief: Belief, now: float, horizon: float, model: BallModel) -> Path:
    """Return the path from `now` on, which a mended stamp may have left the belief just past."""
    belief.mean[BALL] = physics.step(belief.mean, min(now - belief.time, 0.0), model.coefficients)
    belief.advance(now)
    return predict_path(belief, horizon, OUTPUT_STEP_S, net=net_of(model))


def _candidates(model: BallModel, speed: float) -> Iterator[tuple[BallModel, float]]:
    """Yield the rig's model and that of each kind of shot, with its log density at this speed."""
    yield model, math.log(OTHER_SHOTS_DENSITY)
    for kind in model.kinds:
        mean, deviation = kind.speed
        density = kind.share / (math.sqrt(math.tau) * deviation)
        yield model.of_kind(kind), math.log(density) - 0.5 * ((speed - mean) / deviation) ** 2


def _last_arc(arcs: list[Arc]) -> Arc:
    """Return the arc that the ball is on: a short one counts only if it starts with a hit."""
    current = arcs[0]
    for arc in arcs[1:]:
        if 2 * arc.inliers.sum() > current.inliers.sum() or _follows_hit(current, arc):
            current = arc
    return current


def _follows_hit(before: Arc, after: Arc) -> bool:
    """Whether the two arcs meet at an angle. A run of outliers lies beside the path instead."""
    times = before.samples.times
    path = before.samples.positions - before.residuals
    incoming = (path[-1] - path[-2]) / (times[-1] - times[-2])
    change = after.parameters[VELOCITY] - incoming
    speed = math.hypot(*change)
    if not speed > SMALLEST_HIT_M_S:
        return False
    unseen_for = after.samples.times[0] - times[-1]
    offset = after.parameters[POSITION] - path[-1] - incoming * unseen_for
    closest_approach = math.hypot(*np.cross(offset, change)) / speed
    return closest_approach < WIDEST_HIT_GAP_M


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
