"""Finds the flights among synchronised cameras' candidates.

The robot's tracker picks up each ball. From there an arc is fitted in hindsight, and grown both
ways for as long as it finds candidates: that is, from one hit to the next.
"""

import heapq
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eyehand_core.arrays import Array, Indices
from eyehand_core.ball import BallModel
from eyehand_core.ball.physics import Z
from stereo_vision.predict.arcs import PARAMETER_COUNT
from stereo_vision.track.belief import BALL, GROUND_VELOCITY, POSITION, VELOCITY, Mounting
from stereo_vision.track.sensing import SensorFrame
from stereo_vision.track.tracker import MultiBallTracker, TrackerSettings
from stereo_vision.videos.camera import VideoCamera
from stereo_vision.videos.pixel_arcs import TOLERANCE, PixelArc, PixelArcFitter

TRACKER_SETTINGS = TrackerSettings(fastest=30.0, coast_time=0.3)
TRACKER_NOISE_FACTOR = 1.5  # A filter has no hindsight to tell a poor candidate by.
SEED_INTERVAL_S = 0.06  # between the seeds that one track gives
SEED_REACH_S = 0.06  # to either side, and at least
SEED_FRAMES = 3.0
SEED_DEVIATION_M = 0.01  # added to the tracker's
SEED_DEVIATION_M_S = 0.2
SLOWEST_SHOT_M_S = 0.8  # over the ground
SAME_BALL_M = 0.08  # between a seed and an arc that explains it

GROWTH_S = 0.1  # added to an arc at once
LONGEST_GAP_S = 0.3  # in which no camera sees the ball
LONGEST_FLIGHT_S = 2.5
GATE = 20.0  # squared deviations
SCORE_WEIGHT = 4.0  # squared deviations, that a candidate's score must make up for by a factor e
NEIGHBOUR_FRAMES = 3  # to either side, in which a sighting must have two more
FITTING_TOLERANCES = (10.0 * TOLERANCE, 2.0 * TOLERANCE, TOLERANCE)
MOST_SHARED = 0.5  # of an arc's sightings, that another may have too
FEWEST_JOINING = 5  # shared sightings; two flights share only those at the instant of the hit
JOINING_TOLERANCES = (30.0 * TOLERANCE, *FITTING_TOLERANCES)
JOINED_SHARE = 0.95  # of two arcs' sightings, that must lie within twice the gate of one

# What a shot is. A toss, or a ball that dribbles off the net or the floor, is none.
FEWEST_SIGHTINGS = 3  # by each of two cameras
MOST_STRANGENESS = 200.0  # With enough spin and lift, the model would fit a carried ball too.
SHORTEST_SHOT_S = 0.12
SHORTEST_SHOT_M = 0.5  # over the ground
TABLE_SURROUNDINGS_M = 0.5
TABLE_HALF_SIZE_M = 0.5 * np.array([BallModel.table_length, BallModel.table_width])


class _Seed(NamedTuple):
    """The tracker's belief about a flying ball."""

    time: float
    state: Array
    covariance: Array


def find_arcs(
    fitter: PixelArcFitter,
    spans: Sequence[tuple[float, float]],
    show_progress: Callable[[float], None] = lambda _: None,
) -> list[PixelArc]:
    """Return the shots that the tracker picks up within these times, in the order of time."""
    found: list[PixelArc] = []
    for start, end in spans:
        for seed in _seeds(fitter.cameras, fitter.model, start, end):
            show_progress((seed.time - spans[0][0]) / (spans[-1][1] - spans[0][0]))
            recent = found[-2:]
            if any(_explains(fitter, arc, seed) for arc in recent):
                continue
            arc = _grown(fitter, seed)
            if arc is None or not _is_shot(fitter, arc):
                continue
            rivals = [other for other in recent if _are_one(arc, other)]
            if all(len(arc) > len(other) for other in rivals):
                found[-2:] = [*(other for other in recent if other not in rivals), arc]
    return _without_overlaps(fitter, sorted(found, key=fitter.span))


def _without_overlaps(fitter: PixelArcFitter, arcs: list[PixelArc]) -> list[PixelArc]:
    """Join arcs that are one flight which the model hardly fits, and part the others at the hit."""
    kept = arcs[:1]
    for arc in arcs[1:]:
        earlier = kept[-1]
        shared = sum(map(len, map(np.intersect1d, earlier.sightings, arc.sightings)))
        if shared >= FEWEST_JOINING:
            both = tuple(map(np.union1d, earlier.sightings, arc.sightings))
            joined = fitter.refine(replace(earlier, sightings=both), JOINING_TOLERANCES)
            if np.mean(np.square(fitter.errors(joined)).sum(axis=1) < 4.0 * GATE) > JOINED_SHARE:
                kept[-1] = joined
                continue
        if shared:
            start, _ = fitter.span(arc)
            times = fitter.times(earlier)
            before = tuple(
                own[when < start] for own, when in zip(earlier.sightings, times, strict=True)
            )
            kept[-1] = replace(earlier, sightings=before)
        kept.append(arc)
    return [arc for arc in kept if _is_shot(fitter, arc)]


def _seeds(
    cameras: Sequence[VideoCamera], model: BallModel, start: float, end: float
) -> Iterator[_Seed]:
    tracker = MultiBallTracker(model, [Mounting()] * len(cameras), TRACKER_SETTINGS)
    seeded_at: dict[int, float] = {}
    for frame in _sensor_frames(cameras, start, end):
        tracker.update(frame)
        for track in tracker.tracks:
            state = track.belief.mean[BALL]
            if (
                track.last_seen == tracker.time
                and tracker.time > seeded_at.get(track.id, -np.inf) + SEED_INTERVAL_S
                and np.hypot(*state[GROUND_VELOCITY]) > SLOWEST_SHOT_M_S
                and state[Z] > model.table_height
                and not track.is_carried
            ):
                seeded_at[track.id] = tracker.time
                yield _Seed(tracker.time, state.copy(), track.belief.covariance[BALL, BALL].copy())


def _sensor_frames(
    cameras: Sequence[VideoCamera], start: float, end: float
) -> Iterator[SensorFrame]:
    """Yield the cameras' frames in the order of time, with the candidates that move smoothly."""

    def frames_of(sensor: int, camera: VideoCamera) -> Iterator[SensorFrame]:
        moving = np.unique(camera.seen.steps)
        moving = moving[slice(*np.searchsorted(camera.frame_times[moving], [start, end]))]
        rays = camera.lens.undistort(camera.seen.pixels[moving])
        times = camera.times(moving)
        noise = np.full(2, TRACKER_NOISE_FACTOR * camera.noise / camera.lens.pinhole.fx)
        _, firsts, counts = np.unique(
            camera.seen.frames[moving], return_index=True, return_counts=True
        )
        for first, count in zip(firsts, counts, strict=True):
            detections = rays[first : first + count]
            yield SensorFrame(
                float(times[first]), sensor, camera.camera_to_world, detections, noise
            )

    return heapq.merge(
        *itertools.starmap(frames_of, enumerate(cameras)), key=lambda frame: frame.time
    )


def _explains(fitter: PixelArcFitter, arc: PixelArc, seed: _Seed) -> bool:
    if seed.time > arc.start + LONGEST_FLIGHT_S or seed.time > fitter.span(arc)[1] + SEED_REACH_S:
        return False
    (position,) = fitter.positions(arc, np.array([seed.time]))
    return bool(np.linalg.norm(position - seed.state[POSITION]) < SAME_BALL_M)


def _are_one(arc: PixelArc, other: PixelArc) -> bool:
    shared = sum(map(len, map(np.intersect1d, arc.sightings, other.sightings)))
    return shared > MOST_SHARED * min(len(arc), len(other))


def _grown(fitter: PixelArcFitter, seed: _Seed) -> PixelArc | None:
    """Return the arc through a seed, if the candidates around it bear it out."""
    reach = max(SEED_REACH_S, SEED_FRAMES * max(camera.period for camera in fitter.cameras))
    arc = _fitted_between(fitter, _seed_arc(fitter, seed), seed.time - reach, seed.time + reach)
    if arc is None or not _is_seen_by_two(arc):
        return None
    # Forward first, since the bounce that may lie behind is easier to find from a long arc.
    for before, after in ((0.0, 1.0), (1.0, 0.0)):
        growth = GROWTH_S
        while growth < LONGEST_GAP_S + 1.5 * GROWTH_S:
            first, last = fitter.span(arc)
            if last - first > LONGEST_FLIGHT_S:
                break
            longer = _fitted_between(fitter, arc, first - before * growth, last + after * growth)
            if longer is not None and len(longer) > len(arc):
                arc = longer
                growth = GROWTH_S
            else:
                growth += GROWTH_S
    return arc


def _seed_arc(fitter: PixelArcFitter, seed: _Seed) -> PixelArc:
    parameters = np.zeros(PARAMETER_COUNT)
    parameters[BALL] = seed.state
    parameters, information = fitter.prior_about(parameters)
    covariance = np.asarray(np.linalg.inv(information), float)
    for part, deviation in ((POSITION, SEED_DEVIATION_M), (VELOCITY, SEED_DEVIATION_M_S)):
        covariance[part, part] = seed.covariance[part, part] + deviation**2 * np.eye(3)
    nothing = tuple(np.empty(0, np.intp) for _ in fitter.cameras)
    return PixelArc(seed.time, parameters, covariance, nothing)


def _fitted_between(
    fitter: PixelArcFitter, arc: PixelArc, start: float, end: float
) -> PixelArc | None:
    """Return the arc with the candidates that fit it between two times; None if it gains none."""
    margin = max(camera.period for camera in fitter.cameras)  # for rolling shutters
    if start - 0.5 * margin < arc.start:
        arc = fitter.started_at(arc, start - margin)
        if not np.isfinite(arc.parameters).all():  # Backward in time, drag makes a ball run away.
            return None
        if len(arc):
            arc = fitter.refine(arc, FITTING_TOLERANCES[::2])
    chosen = _with_sightings(fitter, arc, start - 0.5 * margin, end + 0.5 * margin)
    if len(chosen) <= len(arc):
        return None
    fitted = fitter.refine(chosen, FITTING_TOLERANCES)
    return _with_sightings(fitter, fitted, start - 0.5 * margin, end + 0.5 * margin)


def _with_sightings(fitter: PixelArcFitter, arc: PixelArc, start: float, end: float) -> PixelArc:
    """Give the arc the likeliest candidate of each frame, among those within its gate."""
    cameras = fitter.cameras
    within = tuple(np.arange(*np.searchsorted(each.frame_times, [start, end])) for each in cameras)
    views = fitter.reproject(replace(arc, sightings=within))
    sightings = []
    for camera, candidates, view in zip(cameras, within, views, strict=True):
        spreads = view.by_parameter @ arc.covariance @ view.by_parameter.transpose(0, 2, 1)
        whitened = np.linalg.solve(spreads + np.eye(2), view.errors[:, :, None])[:, :, 0]
        distances = (view.errors * whitened).sum(axis=1)
        gated = candidates[distances < GATE]
        costs = distances[distances < GATE] - SCORE_WEIGHT * np.log(camera.seen.scores[gated])
        gated = gated[np.argsort(costs)]
        frames, best = np.unique(camera.seen.frames[gated], return_index=True)
        sightings.append(gated[best][_has_neighbours(frames)])
    return replace(arc, sightings=tuple(sightings))


def _has_neighbours(frames: Indices) -> np.ndarray:
    """A lone candidate may be clutter that happens to lie in a wide gate."""
    first = np.searchsorted(frames, frames - NEIGHBOUR_FRAMES)
    beyond = np.searchsorted(frames, frames + NEIGHBOUR_FRAMES, side="right")
    return beyond - first >= FEWEST_SIGHTINGS


def _is_seen_by_two(arc: PixelArc) -> bool:
    return sum(len(own) >= FEWEST_SIGHTINGS for own in arc.sightings) >= 2


def _is_shot(fitter: PixelArcFitter, arc: PixelArc) -> bool:
    if not _is_seen_by_two(arc) or fitter.strangeness(arc) > MOST_STRANGENESS:
        return False
    first, last = fitter.span(arc)
    positions = fitter.positions(arc, np.linspace(first, last))
    is_near = (np.abs(positions[:, :Z]) < TABLE_HALF_SIZE_M + TABLE_SURROUNDINGS_M).all(axis=1)
    return bool(
        last - first >= SHORTEST_SHOT_S
        and np.linalg.norm(positions[-1, :Z] - positions[0, :Z]) >= SHORTEST_SHOT_M
        and (is_near & (positions[:, Z] > fitter.model.table_height)).any()
    )
