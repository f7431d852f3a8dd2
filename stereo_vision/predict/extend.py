"""Continues a measured flight, with the filter and the predictor that the nodes run."""

import math
from collections.abc import Iterator

import numpy as np

from eyehand_core.ball import BallModel
from eyehand_core.errors import InputError
from stereo_vision.predict.arcs import LONGEST_ARC_S, Arc, ArcFitter
from stereo_vision.predict.flights import Flight, Report
from stereo_vision.predict.path import predict_path
from stereo_vision.track.belief import GROUND_VELOCITY, POSITION, VELOCITY, Belief, Dynamics
from stereo_vision.track.sensing import SensorFrame

OUTPUT_STEP_S = 0.005
# The filter starts from the fitted arc with these wide deviations, as it uses the samples again.
START_DEVIATION_M = 0.1
START_DEVIATION_M_S = 3.0
WIDEST_HIT_GAP_M = 0.04  # between an arc and the one that follows a hit
SMALLEST_HIT_M_S = 1.5  # of change in velocity
OTHER_SHOTS_DENSITY = 0.02  # the density, per m/s of speed, of shots that are of no known kind
LEAST_EXPLAINED = 0.3  # the share of a flight's samples that must lie on its arcs


def extend_all(
    flights: list[Flight], model: BallModel, horizon: float, report: Report
) -> Iterator[Flight]:
    """Yield each flight's coming path, and report those that have none; raise if none has."""
    problems = []
    for flight in flights:
        try:
            yield extend(flight, model, horizon)
        except InputError as error:
            problems.append(str(error))
    if len(problems) == len(flights):
        raise InputError(problems[0])
    for problem in problems:
        report(f"{problem}; it is left out")


def extend(flight: Flight, model: BallModel, horizon: float) -> Flight:
    """Return the path for `horizon` seconds after the flight's last sample.

    Raises:
        InputError: The samples do not fly like a ball.
    """
    recent = flight[flight.times > flight.times[-1] - LONGEST_ARC_S]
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
    paths = []
    log_weights = []
    for candidate, log_prior in _candidates(model, ground_speed):
        belief, cost = _filtered(arc, candidate)
        belief.advance(flight.times[-1])
        paths.append(predict_path(belief, horizon, OUTPUT_STEP_S).states[1:, POSITION])
        log_weights.append(log_prior - 0.5 * cost)
    weights = np.exp(np.array(log_weights) - max(log_weights))
    positions = np.average(paths, axis=0, weights=weights)
    times = flight.times[-1] + OUTPUT_STEP_S * np.arange(1, len(positions) + 1)
    return Flight(flight.name, times, positions)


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
